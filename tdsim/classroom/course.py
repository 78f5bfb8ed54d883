"""The lessons that ship with tdsim: the files of sessions/ whose names begin with a number."""

from pathlib import Path

from tdsim import bundled
from tdsim.classroom.lesson import DIRECTIVE
from tdsim.dataclass import dataclass


@dataclass(frozen=True)
class Listed:
    number: int
    name: str
    title: str
    path: Path


def lessons() -> list[Listed]:
    found = []
    for path in sorted(bundled.folder("sessions").glob("[0-9][0-9]-*.sql")):
        heading = DIRECTIVE.search(path.read_text(encoding="utf-8"))
        title = heading["rest"].strip() if heading else ""
        found.append(Listed(int(path.stem[:2]), path.stem[3:], title, path))
    return found


def named(name: str) -> Listed | None:
    """By its number, its name, or both."""
    for each in lessons():
        if name.lower() in (str(each.number), f"{each.number:02}", each.name, each.path.stem):
            return each
    return None


def about(words: str) -> list[Listed]:
    wanted = words.lower().split()
    return [e for e in lessons() if all(w in f"{e.name} {e.title.lower()}" for w in wanted)]
