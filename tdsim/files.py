"""The one place through which tdsim writes a file, apart from commits to the open database.

`replacing` and `append` never write over or into a database file or its journal, and never leave
half a file where a whole one was. A `Guard` adds what only one run of the shell knows: which
files it has read, and whether there is a user to ask.
"""

import os
import secrets
import shutil
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from tdsim import errors

_DATABASE_HEADER = b"SQLite format 3\0"
_JOURNAL_ENDINGS = ("-journal", "-wal", "-shm")  # what SQLite adds to a database file's name
_OTHER_NAME = "Choose another name."


@contextmanager
def replacing(path: Path, *, earlier_backup: bool = False) -> Iterator[Path]:
    """An empty file to write and close, which takes the place of `path` if the block succeeds.

    With `earlier_backup`, the caller has made sure that a database file at `path` is a backup,
    and is writing a newer one.
    """
    require_replaceable(path, earlier_backup=earlier_backup)
    with worded("write", path):
        target = _real(path)  # a link keeps pointing at the file
        unfinished = target.with_name(f".tdsim-{secrets.token_hex(6)}.part")
        try:
            unfinished.touch(exist_ok=False)
            if target.exists():
                shutil.copymode(target, unfinished)
            yield unfinished
            with unfinished.open("r+b") as file:
                os.fsync(file.fileno())  # or a power cut could leave the name on an empty file
            try:
                unfinished.replace(target)
            except PermissionError as error:  # Windows cannot replace a file that is open
                hint = "If another program has it open, close it there."
                raise errors.FILE_PROBLEM("write", path, error.strerror, hint=hint) from error
        finally:
            with suppress(OSError):
                unfinished.unlink()


def state_file(name: str) -> Path:
    """Where tdsim keeps something of its user's from one run to the next."""
    return platformdirs.user_state_path("tdsim", appauthor=False) / name


def write_text(path: Path, text: str) -> None:
    with replacing(path) as unfinished:
        unfinished.write_text(text, encoding="utf-8", errors="backslashreplace")


def append(path: Path, texts: Iterable[str], newline: str | None = None) -> None:
    """Add all of the texts to a file, old or new, or none of them."""
    with (
        _appending(path),
        path.open("a", encoding="utf-8", errors="backslashreplace", newline=newline) as file,
    ):
        file.writelines(texts)


def append_bytes(path: Path, parts: Iterable[bytes]) -> None:
    with _appending(path), path.open("ab") as file:
        file.writelines(parts)


@contextmanager
def _appending(path: Path) -> Iterator[None]:
    with worded("write", path):
        _require_no_database(path)
        size = path.stat().st_size if path.exists() else 0
        try:
            yield
        except BaseException:
            with suppress(OSError):  # a device or a pipe cannot take back what it was given
                os.truncate(path, size)
            raise


def require_replaceable(path: Path, *, earlier_backup: bool = False) -> None:
    """What `replacing` will insist on, for a caller that wants to know before it starts work."""
    with worded("write", path):
        with suppress(FileNotFoundError, NotADirectoryError):  # exists() hides other failures too
            if not stat.S_ISREG(path.stat().st_mode):
                raise errors.FILE_PROBLEM("write", path, "it is not a file")
        _require_no_database(path, earlier_backup)
        if path.exists() and not os.access(path, os.W_OK):
            raise errors.FILE_PROBLEM("write", path, "it is read-only")


def is_same(one: Path, other: Path) -> bool:
    """Whether two names are of one file, whatever their case and through any link."""
    try:
        return _real(one) == _real(other) or one.samefile(other)
    except (OSError, ValueError):
        return False


@contextmanager
def worded(verb: str, path: Path) -> Iterator[None]:
    """Turn the operating system's complaint about a file into a numbered failure."""
    try:
        yield
    except (OSError, ValueError) as error:
        raise errors.FILE_PROBLEM(verb, path, getattr(error, "strerror", None) or error) from error


class Guard:
    """Keeps one run from destroying its own inputs: its database, its data and its scripts."""

    def __init__(self) -> None:
        self.database: Path | None = None  # the open one
        self._inputs: set[Path] = set()
        self._appended: set[Path] = set()

    def note_input(self, path: Path) -> None:
        """Call this before reading a file."""
        self.require_not_open("read", path)
        with worded("read", path):
            if path.is_file():
                self._inputs.add(_real(path))

    def allow_replacing(
        self, path: Path, confirm: Callable[[str], bool] | None = None, *, backup: bool = False
    ) -> None:
        """Fail unless the file may be replaced. `confirm` asks the user, if there is one."""
        self.require_not_open("write", path)
        require_replaceable(path, earlier_backup=backup)
        if path.exists():
            self._require_no_input(path)
            if confirm and not confirm(f"{path} exists. Replace it?"):
                raise errors.FILE_PROBLEM("write", path, "it exists, and was kept as it is")

    def allow_appending(self, path: Path) -> None:
        """A script may go on adding to a file that it exported to before it read it."""
        self.require_not_open("write", path)
        with worded("write", path):
            if path.exists() and _real(path) not in self._appended:
                self._require_no_input(path)
            self._appended.add(_real(path))

    def _require_no_input(self, path: Path) -> None:
        if any(is_same(path, read) for read in self._inputs):
            reason = "tdsim has read it as data or as a script"
            raise errors.FILE_PROBLEM("write", path, reason, hint=_OTHER_NAME)

    def require_not_open(self, verb: str, path: Path) -> None:
        if self.database is None:
            return
        if is_same(path, self.database):
            raise errors.FILE_PROBLEM(verb, path, "it is the open database file")
        if any(is_same(path, Path(f"{_real(self.database)}{end}")) for end in _JOURNAL_ENDINGS):
            raise errors.FILE_PROBLEM(verb, path, "it is the open database file's journal")


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # unlike Path.resolve, it accepts a loop of links


def _require_no_database(path: Path, earlier_backup: bool = False) -> None:
    if _is_database(path) and not earlier_backup:
        raise errors.FILE_PROBLEM("write", path, "it is a database file", hint=_OTHER_NAME)
    name = str(_real(path))
    for ending in _JOURNAL_ENDINGS:
        if name.lower().endswith(ending) and _is_database(Path(name[: -len(ending)])):
            reason = "that is the name of a database file's journal"
            raise errors.FILE_PROBLEM("write", path, reason, hint=_OTHER_NAME)


def _is_database(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_DATABASE_HEADER)) == _DATABASE_HEADER
