"""Reads the text files that scripts are, and that scripts name."""

import codecs
import os.path
from pathlib import Path

from tdsim import bundled, errors
from tdsim.files import worded

NAME_IT = "Name its encoding with --encoding, such as cp1252 or utf-16."


# Unlike Path's own, these two accept any name, and leave it to `open` to say what is wrong.
def path(name: str) -> Path:
    return Path(os.path.expanduser(name))  # noqa: PTH111


def exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110


def or_bundled(path: Path) -> Path:
    """The user's own script if there is one, or else the bundled session of that name or number."""
    if os.path.isfile(path) or path.parent not in (Path(), Path("sessions")):  # noqa: PTH113
        return path
    from tdsim.classroom import course

    if lesson := course.named(path.name):
        return lesson.path
    session = bundled.folder("sessions") / path.name
    return session if exists(session) and not exists(path) else path


def is_bundled(path: Path) -> bool:
    return exists(path) and path.resolve().parent == bundled.folder("sessions")


def read_text(path: Path, encoding: str) -> str:
    with worded("read", path):
        data = path.read_bytes()
    return decode(data, "UTF-8" if is_bundled(path) else encoding, str(path))


def decode(data: bytes, encoding: str, name: str) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) and encoding == "UTF-8":
        encoding = "UTF-16"  # as Windows PowerShell's > writes a file; no UTF-8 starts so
    try:
        text = data.decode(encoding)
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise errors.FILE_PROBLEM(
            "read", name, f"line {line} is not {encoding}", hint=NAME_IT
        ) from error
    if "\0" in text:
        raise errors.FILE_PROBLEM("read", name, f"it is not {encoding} text", hint=NAME_IT)
    return text.removeprefix("\ufeff")
