"""The lessons on offer: the course, and those in a class's folder."""

from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from tdsim import errors
from tdsim.classroom import course
from tdsim.classroom.lesson import DIRECTIVE, Kind
from tdsim.dataclass import dataclass
from tdsim.shell import files


@dataclass(frozen=True)
class Shelved:
    key: str  # the file's name
    number: int  # in the course, or 0
    title: str
    exercises: tuple[str, ...]  # their titles
    path: Path


def lessons(folder: Path | None) -> list[Shelved]:
    own = []
    for path in sorted(folder.glob("*.sql")) if folder else ():
        with suppress(errors.Error):
            own.append(_shelved(path, 0))
    own = [each for each in own if each.title and not in_course(each.key)]
    titles = [each.title for each in (*own, *_course())]
    told_apart = (
        replace(each, title=f"{each.title} ({each.key})") if titles.count(each.title) > 1 else each
        for each in own
    )
    return [*told_apart, *_course()]


def find(key: str, folder: Path | None) -> Shelved | None:
    return next((each for each in lessons(folder) if each.key == key), None)


def in_course(key: str) -> bool:
    return any(each.key == key for each in _course())


@cache
def _course() -> list[Shelved]:
    return [_shelved(each.path, each.number) for each in course.lessons()]


def _shelved(path: Path, number: int) -> Shelved:
    lines = files.read_text(path, "UTF-8").splitlines()
    directives = [found for line in lines if (found := DIRECTIVE.match(line.strip()))]

    def titles(*names: str) -> tuple[str, ...]:
        named = (each for each in directives if each["name"].lower() in names)
        return tuple(each["rest"].removeprefix(":").strip() for each in named)

    return Shelved(path.name, number, "".join(titles("lesson")[:1]), titles(*Kind), path)
