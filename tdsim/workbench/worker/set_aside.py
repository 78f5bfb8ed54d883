"""A learner's work in the lessons that they have left, kept for their return.

Each is a database file whose name also holds the place that was reached, so that one rename keeps
both. The name begins with a hash of the lesson, since a place means nothing in another text.
"""

from hashlib import sha256
from pathlib import Path

from tdsim.dataclass import dataclass
from tdsim.workbench.limits import LEFT_LESSONS_KEPT


@dataclass(frozen=True)
class Work:
    path: Path
    steps: int
    hints_given: int


class SetAside:
    def __init__(self, folder: Path, key: str, text: str) -> None:
        self._folder = folder / "left-lessons"
        self._lesson = sha256(f"{key}\n{text}".encode()).hexdigest()[:16]

    def keep(self, work: Work) -> None:
        self._folder.mkdir(exist_ok=True)
        work.path.replace(self._folder / f"{self._lesson}-{work.steps}-{work.hints_given}.tdsim")

    def forget_oldest(self) -> None:
        kept = sorted(self._folder.glob("*.tdsim"), key=lambda path: -path.stat().st_mtime_ns)
        for old in kept[LEFT_LESSONS_KEPT:]:
            old.unlink()

    def find(self) -> Work | None:
        if not (path := next(self._folder.glob(f"{self._lesson}-*-*.tdsim"), None)):
            return None
        _, steps, hints_given = path.stem.split("-")
        return Work(path, int(steps), int(hints_given))
