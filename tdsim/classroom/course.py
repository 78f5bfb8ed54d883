"""The lessons that ship with tdsim: the files of sessions/ whose names begin with a number."""

from pathlib import Path

from tdsim import bundled
from tdsim.classroom.lesson import DIRECTIVE, Kind
from tdsim.dataclass import dataclass

# By the number of the first lesson in each.
_PARTS = {1: "Part 1: physical design", 19: "Part 2: tuning", 34: "Cases"}


@dataclass(frozen=True)
class Listed:
    number: int  # in the course; 0 for a teacher's own
    title: str
    exercises: tuple[str, ...]  # their titles
    predictions: tuple[int, ...]  # the numbers of the exercises of that kind
    path: Path

    @property
    def key(self) -> str:
        """What marks and progress know it by."""
        return self.path.name

    @property
    def name(self) -> str:
        return self.path.stem.partition("-")[2]

    @property
    def part(self) -> str:
        return _PARTS[max(n for n in _PARTS if n <= self.number)] if self.number else "Your class"


def listed(path: Path, text: str, number: int = 0) -> Listed:
    """From a glance at its directives, which is quicker than reading the lesson."""
    found = filter(None, (DIRECTIVE.match(line.strip()) for line in text.splitlines()))
    directives = [(each["name"].lower(), each["rest"].removeprefix(":").strip()) for each in found]
    exercises = [(name, rest) for name, rest in directives if name in set(Kind)]
    return Listed(
        number,
        next((rest for name, rest in directives if name == "lesson"), ""),
        tuple(title for _, title in exercises),
        tuple(n for n, (name, _) in enumerate(exercises, 1) if name == Kind.PREDICTION),
        path,
    )


def lessons() -> list[Listed]:
    paths = sorted(bundled.folder("sessions").glob("[0-9][0-9]-*.sql"))
    return [listed(path, path.read_text(encoding="utf-8"), int(path.stem[:2])) for path in paths]


def named(name: str) -> Listed | None:
    """By its number, its name, or both."""
    for each in lessons():
        if name.lower() in (str(each.number), f"{each.number:02}", each.name, each.path.stem):
            return each
    return None


def about(words: str) -> list[Listed]:
    wanted = words.lower().split()
    return [e for e in lessons() if all(w in f"{e.name} {e.title.lower()}" for w in wanted)]
