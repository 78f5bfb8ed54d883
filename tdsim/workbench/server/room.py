"""Who is here: one person alone, or a teacher and a class."""

import asyncio
import os
import secrets
import unicodedata
from dataclasses import replace
from pathlib import Path

from starlette.exceptions import HTTPException

from tdsim.dataclass import dataclass
from tdsim.workbench.limits import NAME_LENGTH, STUDENTS, Ration
from tdsim.workbench.messages import Reply, Setup
from tdsim.workbench.server.records import Records
from tdsim.workbench.server.seat import Seat

HOST = 0  # the seat of whoever started the server
_PLAIN_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"  # none that is misread from a projector


@dataclass(frozen=True)
class Secrets:
    host: str
    students: str | None  # None if there is no class


def is_secret(given: str, secret: str | None) -> bool:
    return secret is not None and secrets.compare_digest(given.encode(), secret.encode())


class Room:
    """`setup` is that of the host. In a class its folder is the class's, and holds everyone's."""

    def __init__(self, setup: Setup, ration: Ration, *, is_class: bool) -> None:
        self.is_class, self.ration, self._setup = is_class, ration, setup
        self.lessons = setup.folder / "lessons" if is_class else None
        self.records = Records(setup.folder / "class.sqlite" if is_class else None)
        self._seats: dict[int, Seat] = {}
        self._starting = asyncio.Semaphore(1 + (os.cpu_count() or 1))
        # They are kept, so that the links still work after a restart.
        if not (kept := self.records.value(HOST, "secrets")):
            kept = [secrets.token_urlsafe(24), _readable(12) if is_class else None]
            self.records.set_value(HOST, "secrets", kept)
        self.secrets = Secrets(*kept)

    def seat(self, number: int) -> Seat:
        if number not in self._seats:
            setup = self._setup_of(number)
            self._seats[number] = Seat(number, setup, self.ration, self.records, self._starting)
        return self._seats[number]

    def _setup_of(self, number: int) -> Setup:
        if not self.is_class:
            return self._setup
        folder = self._setup.folder / (
            "teacher" if number == HOST else Path("students", str(number))
        )
        return replace(
            self._setup,
            folder=folder,
            database=folder / "system.tdsim",
            class_lessons=self.lessons,
            is_confined=True,
            is_student=number != HOST,
        )

    async def close(self) -> None:
        await asyncio.gather(*(seat.close() for seat in self._seats.values()))

    # The class

    def student(self, token: str) -> Reply | None:
        return next((s for s in self.records.students() if is_secret(token, s["token"])), None)

    def join(self, name: str, code: str) -> str:
        """The token for the student's browser. A name that is taken needs its return code."""
        name = " ".join(unicodedata.normalize("NFC", name).split())
        if not (0 < len(name) <= NAME_LENGTH and name.isprintable()):
            raise HTTPException(422, f"A name has 1 to {NAME_LENGTH} ordinary characters.")
        students, folded = self.records.students(), unicodedata.normalize("NFKC", name).casefold()
        if known := next((each for each in students if each["folded"] == folded), None):
            if not code:
                raise HTTPException(
                    409, "That name is taken. If it is yours, give its return code."
                )
            if not is_secret("".join(filter(str.isalnum, code.lower())), known["code"]):
                raise HTTPException(403, "That is not its return code. Your teacher can see it.")
            return str(known["token"])
        if code:
            raise HTTPException(404, "Nobody has joined by that name. Check its spelling.")
        if len(students) >= STUDENTS:
            raise HTTPException(403, f"The class is full: it has {STUDENTS} students.")
        self.records.add_student(name, folded, _readable(8), token := secrets.token_urlsafe(24))
        return token

    @property
    def assigned(self) -> list[str]:
        """The keys of the lessons that have been set. The last is the current one."""
        return list(self.records.value(HOST, "assigned") or ())

    def assign(self, key: str) -> None:
        self.records.set_value(HOST, "assigned", [*(k for k in self.assigned if k != key), key])
        for seat in self._seats.values():
            seat.announce()


def _readable(length: int) -> str:
    return "".join(secrets.choice(_PLAIN_LETTERS) for _ in range(length))
