"""`--html`: renders a replay as a page too, and writes that to a file."""

import os.path
from pathlib import Path

from tdsim import errors, files
from tdsim.display.html.document import DOCTYPE
from tdsim.display.html.renderer import Page
from tdsim.display.parts import Part, Statement
from tdsim.shell import COMMAND_LINE


def require_writable(path: Path) -> None:
    """Asked before the replay, so that a wrong name runs nothing and overwrites no script."""
    with files.worded("write", path):
        if path.exists():
            with path.open("rb") as file:
                is_page = DOCTYPE.encode().startswith(file.read(len(DOCTYPE)).lower())
            if not is_page and path.suffix.lower() not in (".html", ".htm"):
                hint = "Name the page first, as in --html page.html lesson.sql."
                raise errors.FILE_PROBLEM("write", path, "it exists, and is not a page", hint=hint)
        folder = Path(os.path.realpath(path)).parent
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise errors.FILE_PROBLEM("write", path, "its folder is missing or read-only")


class Publisher:
    def __init__(self) -> None:
        self._page = Page()
        self._script = ""  # the first one's name, for a page that has no lesson's title

    def receive(self, part: Part) -> None:
        if isinstance(part, Statement) and part.source != COMMAND_LINE:
            self._script = self._script or part.source or ""
        self._page.render(part)

    def write(self, path: Path, *, is_whole: bool) -> None:
        untitled = Path(self._script).name or "tdsim"
        files.write_text(path, self._page.document(untitled, is_whole=is_whole))
