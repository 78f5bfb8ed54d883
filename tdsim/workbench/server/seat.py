"""One person's place at the server: their worker, their jobs, and news for their browser."""

import asyncio
import time
from contextlib import suppress
from dataclasses import asdict
from secrets import token_hex
from typing import assert_never

from starlette.exceptions import HTTPException

from tdsim import errors
from tdsim.classroom.progress import Standing
from tdsim.display.html.markup import markup, tag
from tdsim.shell.splitter import without_passwords
from tdsim.workbench import messages as jobs
from tdsim.workbench.limits import STATEMENT_LENGTH, WAITING_JOBS, Ration
from tdsim.workbench.messages import Card, Cleared, Event, Job, Reply, Setup, Status
from tdsim.workbench.server.process import Ended, Process
from tdsim.workbench.server.records import Records

_LONGEST_POLL = 20  # seconds
_CHANGES = jobs.Run | jobs.Step | jobs.OpenLesson | jobs.CloseSession
_TAKES_TIME = _CHANGES | jobs.Inspect | jobs.Preview | jobs.Save | jobs.Vet


class Seat:
    """`starting` is shared by all, so that a rush of newcomers leaves room for those at work."""

    def __init__(
        self,
        number: int,
        setup: Setup,
        ration: Ration,
        records: Records,
        starting: asyncio.Semaphore,
    ) -> None:
        self._starting = starting
        self.number, self.setup, self.ration, self._records = number, setup, ration, records
        self.seen_at = 0.0  # when its browser last asked for news
        self._process: Process | None = None
        self._turn = asyncio.Lock()
        self._jobs: list[Job] = []  # the one under way, and those that wait
        self._cancelled: Job | None = None
        self._news, self._version = asyncio.Event(), token_hex(4)
        self._is_closed = False

    @property
    def is_busy(self) -> bool:
        return any(isinstance(job, _TAKES_TIME) for job in self._jobs)

    @property
    def is_present(self) -> bool:
        return time.time() - self.seen_at < _LONGEST_POLL + 5

    def standings(self) -> list[Standing]:
        try:
            return self.setup.progress.standings()
        except errors.Error:  # its owner is told so at each check
            return []

    async def do(self, job: Job) -> Reply:
        if isinstance(job, jobs.Complete) and self.is_busy:
            return {"words": []}  # they would come too late to be of use
        if isinstance(job, _CHANGES) and any(isinstance(each, _CHANGES) for each in self._jobs):
            raise HTTPException(409, "Something is still running. Wait for it, or cancel it.")
        if len(self._jobs) >= WAITING_JOBS:
            raise HTTPException(429, "Too many requests are waiting.")
        self._set_jobs([*self._jobs, job])
        try:
            async with self._turn:
                process = await self._started()
                if job is self._cancelled:
                    raise HTTPException(422, "Cancelled.")
                done = await process.ask(job, lambda: job is self._cancelled)
        except Ended as why:
            raise HTTPException(422, self._note_end(job, why)) from None
        finally:
            self._set_jobs([each for each in self._jobs if each is not job])
        if done.problem:
            raise HTTPException(422, done.problem)
        return done.reply

    def cancel(self) -> None:
        self._cancelled = next((job for job in self._jobs if isinstance(job, _TAKES_TIME)), None)

    async def news(self, version: str, after: int) -> Reply:
        """Waits until there is any, unless the browser's version is already out of date."""
        self.seen_at = time.time()
        if version == self._version and not self._is_closed:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._news.wait(), _LONGEST_POLL)
        cards, are_all = self._records.cards(self.number, after)
        return {
            "version": self._version if are_all else "",  # so it comes straight back for more
            "isBusy": self.is_busy,
            "status": self._records.value(self.number, "status"),
            "cards": cards,
            "oldest": self._records.oldest_cards(self.number),
        }

    def announce(self) -> None:
        self._news.set()
        self._news, self._version = asyncio.Event(), token_hex(4)

    async def close(self) -> None:
        self._is_closed = True
        self.announce()
        if self._process:
            await self._process.stop()

    async def _started(self) -> Process:
        if self._process and self._process.is_alive:
            return self._process
        if self._process:
            await self._process.stop()
        place = (self._records.value(self.number, "status") or {}).get("place")
        fields = ("key", "visit", "steps", "hints_given")
        bookmark = jobs.Begin(*(place[name] for name in fields)) if place else jobs.Begin()
        async with self._starting:
            if self._is_closed:
                raise HTTPException(503, "The server is stopping.")
            self._process = process = Process(self.setup, self.ration, self._hear)
            problem = (await process.begin(bookmark)).problem
        if problem:
            await process.stop()
            raise HTTPException(500, problem)
        return process

    def _set_jobs(self, waiting: list[Job]) -> None:
        was_busy, self._jobs = self.is_busy, waiting
        if self.is_busy != was_busy:
            self.announce()

    def _note_end(self, job: Job, why: Ended) -> str:
        kept = (
            "What was committed is kept. Open transactions and volatile tables are gone."
            if self.setup.database
            else "Without --db, its tables are gone."
        )
        said = f"Your system was restarted. {why} {kept}"
        html = markup(tag("section.exchange", tag("div.output", tag("p.failure", said))))
        if isinstance(job, jobs.Run):
            typed = without_passwords(job.text[:STATEMENT_LENGTH], ())
            self._hear(Card(job.space, html, error=str(why), typed=typed))
        return said

    def _hear(self, event: Event) -> None:
        match event:
            case Card():
                self._records.add_card(self.number, event)
            case Cleared(space):
                self._records.clear_cards(self.number, space)
            case Status():
                self._records.set_value(self.number, "status", asdict(event))
            case _:
                assert_never(event)
        self.announce()
