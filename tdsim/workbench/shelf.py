"""The lessons on offer: the course, and those in a class's folder."""

from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from tdsim import errors
from tdsim.classroom import course
from tdsim.classroom.course import Listed
from tdsim.shell import files


def lessons(folder: Path | None) -> list[Listed]:
    own = []
    for path in sorted(folder.glob("*.sql")) if folder else ():
        with suppress(errors.Error):
            own.append(course.listed(path, files.read_text(path, "UTF-8")))
    own = [each for each in own if each.title and not in_course(each.key)]
    titles = [each.title for each in (*own, *_course())]
    told_apart = (
        replace(each, title=f"{each.title} ({each.key})") if titles.count(each.title) > 1 else each
        for each in own
    )
    return [*told_apart, *_course()]


def find(key: str, folder: Path | None) -> Listed | None:
    return next((each for each in lessons(folder) if each.key == key), None)


def in_course(key: str) -> bool:
    return any(each.key == key for each in _course())


@cache
def _course() -> list[Listed]:
    return course.lessons()
