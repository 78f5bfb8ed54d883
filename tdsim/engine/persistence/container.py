"""The SQLite file. SQLite gives it atomic commits, and runs none of the user's SQL."""

import json
import os
import secrets
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

from tdsim import errors
from tdsim.dataclass import dataclass
from tdsim.engine.persistence.lock import FileLock

FORMAT = 3
APPLICATION_ID = int.from_bytes(b"TDSM")

# Each table's last column is a checksum of the others, but for the first.
_SCHEMA = {
    "system": "details TEXT",
    "objects": "kind TEXT, database TEXT, name TEXT, sql TEXT, details TEXT",
    "statistics": "object INTEGER, histogram TEXT",
    "blocks": "object INTEGER, rows INTEGER, data BLOB",
}
_ORPHANS = (
    "SELECT object FROM blocks UNION SELECT object FROM statistics EXCEPT SELECT id FROM objects"
)
_CHECKSUMS = "SELECT (SELECT sum(checksum) FROM objects), (SELECT sum(checksum) FROM blocks)"
_NOT_OURS = "it is not a tdsim database file"
_REASONS = {
    sqlite3.SQLITE_BUSY: ("another session has it open", "Close that one, or work on a copy."),
    sqlite3.SQLITE_NOTADB: (_NOT_OURS, None),
    sqlite3.SQLITE_CORRUPT: ("it is damaged", "Go back to a copy."),
    sqlite3.SQLITE_FULL: ("the disk is full", "Make room, and try again."),
    sqlite3.SQLITE_READONLY: ("it or its folder is read-only", None),
    sqlite3.SQLITE_CANTOPEN: ("it is not a file in a folder that exists and may be used", None),
    sqlite3.SQLITE_IOERR: ("the disk failed, or has no room for it", None),
}


@dataclass(frozen=True)
class Header:
    """What the file says of itself. Format 1 says none of it."""

    amps: int | None = None  # that the system last had
    backup_of: str | None = None  # a database's name; None in a working database
    has_deletions: bool = False  # whose values may linger in the file
    commit: str = ""  # differs after every commit


class Container:
    """A transaction begins with the first write, so a commit that changes nothing is free."""

    def __init__(
        self, path: Path, *, read_only: bool = False, shown_as: Path | None = None
    ) -> None:
        self.path = path.absolute()
        self.format = 0  # of a new file, until its first commit
        self.header = Header()
        self._name = str(shown_as or path)
        self._has_deleted = False
        with ExitStack() as opened, self._worded("open"):
            if read_only and not path.is_file():
                raise self.problem("open", "there is no such file")
            self._lock = self._locked(read_only)
            opened.callback(self._lock.release)
            # Even a reader opens it for writing, to undo a commit that a crash cut short.
            self._db = sqlite3.connect(
                self._lock.sqlite_name,
                uri=self._lock.is_uri,
                timeout=0,
                isolation_level=None,
                check_same_thread=False,
            )
            opened.callback(self._db.close)
            self._take_over(read_only)
            self.close = opened.pop_all().close

    def _locked(self, read_only: bool) -> FileLock:
        try:
            if self.path.is_file() or not self.path.exists():
                return FileLock(self.path, shared=read_only)
        except BlockingIOError as error:
            raise self.problem("open", *_REASONS[sqlite3.SQLITE_BUSY]) from error
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            pass
        raise self.problem("open", *_REASONS[sqlite3.SQLITE_CANTOPEN])

    def _take_over(self, read_only: bool) -> None:
        run = self._db.execute
        run("PRAGMA locking_mode = EXCLUSIVE")  # a lock, once taken, is kept until the file closes
        run("PRAGMA synchronous = FULL")
        run("PRAGMA fullfsync = ON")
        run("PRAGMA secure_delete = ON")
        run("PRAGMA journal_size_limit = 1000000")
        if self.path.stat().st_size == 1:  # SQLite takes such a file for an empty one
            raise self.problem("open", _NOT_OURS)
        if not read_only and self.path.stat().st_size == 0:
            run("PRAGMA auto_vacuum = FULL")  # so that the file shrinks when tables go
        run("BEGIN" if read_only else "BEGIN EXCLUSIVE")
        owner, version = (
            run(f"PRAGMA {p}").fetchone()[0] for p in ("application_id", "user_version")
        )
        if not (read_only or owner or version or run("SELECT 1 FROM sqlite_master").fetchone()):
            pass  # it is new
        elif owner != APPLICATION_ID or version < 1:
            raise self.problem("open", _NOT_OURS)
        elif version > FORMAT:
            reason = f"it has format {version}, and this tdsim reads up to format {FORMAT}"
            raise self.problem("open", reason, "Upgrade tdsim.")
        elif run("PRAGMA integrity_check(1)").fetchone() != ("ok",):
            raise self.damage("its pages do not fit together")
        elif run(_ORPHANS).fetchone():
            raise self.damage("it has rows or statistics of a table that is missing")
        self.read_header()
        run("COMMIT")

    def read_header(self) -> None:
        self.format, self.header = self._header_on_disk()

    def _header_on_disk(self) -> tuple[int, Header]:
        run = self._db.execute
        run("PRAGMA shrink_memory")  # SQLite then reads the disk, and not its cache
        (version,) = run("PRAGMA user_version").fetchone()
        if version < 2:
            return version, Header(commit=str(run(_CHECKSUMS).fetchone()) if version else "")
        for _, text in list(self.read("system")):
            details = json.loads(text)
            known = {f.name: details[f.name] for f in fields(Header) if f.name in details}
            return version, Header(**known)
        raise self.damage("its header is missing")

    def problem(self, verb: str, reason: str, hint: str | None = None) -> errors.Error:
        return errors.FILE_PROBLEM(verb, self._name, reason, hint=hint)

    def damage(self, what: str) -> errors.Error:
        return self.problem("read", f"it is damaged: {what}", "Go back to a copy.")

    @contextmanager
    def _worded(self, verb: str) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, ValueError) as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if verb == "open" and code == sqlite3.SQLITE_ERROR:  # such as a table that is missing
                raise self.damage(str(error)) from error
            raise self.problem(verb, *_REASONS.get(code, (str(error), None))) from error

    # Reading

    def read(self, table: str, where: str = "1", *values: object) -> Iterator[tuple[Any, ...]]:
        """Rows in the order of their ids, without their checksums."""
        query = f"SELECT * FROM {table} WHERE {where} ORDER BY id"
        try:
            for *row, checksum in self._db.execute(query, values):
                if checksum != _checksum(*row[1:]):
                    raise self.damage(f"a checksum in its {table} is wrong")
                yield tuple(row)
        except (sqlite3.Error, ValueError) as error:
            raise self.damage(str(error)) from error

    def block_sizes(self, number: int) -> list[int]:
        """The number of rows in each block of an object, negative if they were removed."""
        found = self._db.execute("SELECT rows FROM blocks WHERE object = ?", (number,))
        return [count for (count,) in found]

    # Writing

    @property
    def in_transaction(self) -> bool:
        return self._db.in_transaction

    def run(self, command: str, *values: object) -> None:
        with self._worded("write"):
            self._db.execute(command, values)

    def begin(self) -> None:
        if not self.in_transaction:
            self._require_unchanged()
            self._lock.renew()
            self._has_deleted = self.header.has_deletions
            self.run("BEGIN")

    def clear(self) -> None:
        """Make it an empty file of the present format."""
        self.begin()
        self.run(f"PRAGMA application_id = {APPLICATION_ID}")
        self.run(f"PRAGMA user_version = {FORMAT}")
        for table, columns in _SCHEMA.items():
            self.run(f"DROP TABLE IF EXISTS {table}")
            self.run(f"CREATE TABLE {table} (id INTEGER PRIMARY KEY, {columns}, checksum INTEGER)")
        self.run("CREATE INDEX blocks_of_object ON blocks (object, rows)")
        self._has_deleted = bool(self.format)

    def put(self, table: str, number: int | None, *values: object) -> int:
        """Add a row, or replace the one with this id. Returns the id."""
        self.begin()
        command = f"INSERT OR REPLACE INTO {table} VALUES (?{', ?' * (len(values) + 1)})"
        with self._worded("write"):
            return self._db.execute(command, (number, *values, _checksum(*values))).lastrowid or 0

    def delete(self, table: str, where: str, *values: object) -> None:
        self.begin()
        before = self._db.total_changes
        self.run(f"DELETE FROM {table} WHERE {where}", *values)
        self._has_deleted |= self._db.total_changes > before

    def commit(self, header: Header) -> None:
        self.begin()
        header = replace(header, has_deletions=self._has_deleted, commit=secrets.token_hex(8))
        text = json.dumps(asdict(header))
        self.run("INSERT OR REPLACE INTO system VALUES (1, ?, ?)", text, _checksum(text))
        self.run("COMMIT")
        self._require_in_place()
        self.format, self.header = FORMAT, header

    def rollback(self) -> None:
        if self.in_transaction:
            self.run("ROLLBACK")

    def erase_deleted(self) -> None:
        """SQLite zeroes what it deletes, but can leave a copy behind when it moves a row."""
        if self.header.has_deletions:
            self._require_unchanged()
            self.run("VACUUM")
            self.begin()
            self._has_deleted = False
            self.commit(self.header)

    def _require_in_place(self) -> None:
        """Once the name leads to another file, or to none, a commit would go nowhere."""
        try:
            is_in_place = os.path.samestat(self._lock.identity, self.path.stat())
        except OSError:
            is_in_place = False
        if not is_in_place:
            raise self._lost("it was moved, replaced or deleted while it was open")

    def _require_unchanged(self) -> None:
        """A commit holds only what differs, so it would damage a file that was copied over."""
        self._require_in_place()
        try:
            is_unchanged = self._header_on_disk() == (self.format, self.header)
        except (sqlite3.DatabaseError, errors.Error, ValueError):
            is_unchanged = False
        if not is_unchanged:
            raise self._lost("another program has written over it")

    def _lost(self, reason: str) -> errors.Error:
        hint = "This session still has all that it committed: .backup copies a database out."
        return self.problem("write", reason, hint)


def _checksum(*values: object) -> int:
    crc = 0
    for value in values:
        crc = zlib.crc32(value if isinstance(value, bytes) else f"{value}\n".encode(), crc)
    return crc
