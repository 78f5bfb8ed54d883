"""Keeps other sessions out of an open file.

SQLite's own locks do that on Windows. Elsewhere they are POSIX record locks, which a process loses
when it closes any descriptor of the file, as it does by copying or reading it. A `flock` belongs to
one descriptor, so there it takes their place.
"""

import os
import sys
import weakref
from contextlib import suppress
from pathlib import Path

if sys.platform == "win32":

    class FileLock:
        def __init__(self, path: Path, *, shared: bool) -> None:
            if not shared and not path.exists():
                path.touch()
            self.identity = path.stat()
            # By its path, since SQLite refuses the URI of a file on a network share.
            self.sqlite_name, self.is_uri = str(path), False

        def renew(self) -> None:
            pass

        def release(self) -> None:
            pass

else:
    import fcntl

    class FileLock:
        """Raises BlockingIOError if another session has the file."""

        def __init__(self, path: Path, *, shared: bool) -> None:
            shared = shared or (path.exists() and not os.access(path, os.W_OK))
            self._mode = (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB
            self._file = os.open(path, os.O_RDONLY if shared else os.O_RDWR | os.O_CREAT, 0o644)
            self.release = weakref.finalize(self, _release, self._file, os.getpid())
            self.release.atexit = False  # a session may still be writing while Python ends
            try:
                fcntl.lockf(self._file, self._mode)  # fails if a program holds SQLite's lock
                fcntl.lockf(self._file, fcntl.LOCK_UN)
                fcntl.flock(self._file, self._mode)
            except OSError:
                self.release()
                raise
            self.renew()
            self.identity = os.fstat(self._file)
            self.sqlite_name, self.is_uri = f"{path.as_uri()}?vfs=unix-none", True

        def renew(self) -> None:
            """Take a record lock too, for other programs that use SQLite.

            On macOS and NFS the flock is one already, and so this fails.
            """
            with suppress(OSError):
                fcntl.lockf(self._file, self._mode)

    def _release(file: int, owner: int) -> None:
        if os.getpid() == owner:  # a forked child shares the lock, and would otherwise keep it
            with suppress(OSError):
                fcntl.flock(file, fcntl.LOCK_UN)
        os.close(file)
