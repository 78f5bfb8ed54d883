"""What the server remembers: names, transcripts and histories, in one SQLite file.

Each change is committed as it is made, so a kill loses none. Alone, the file is in memory.
"""

import json
import sqlite3
import time
from pathlib import Path
from typing import Any

from tdsim import errors
from tdsim.workbench.limits import CARD_BYTES, CARDS_KEPT, STATEMENT_LENGTH, STATEMENTS_KEPT
from tdsim.workbench.messages import Card, Reply

_SCHEMA = """
PRAGMA locking_mode = EXCLUSIVE;  -- keeps a second server out
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
BEGIN EXCLUSIVE;
CREATE TABLE IF NOT EXISTS students (
    seat INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT, folded TEXT UNIQUE, code TEXT,
    token TEXT UNIQUE);
CREATE TABLE IF NOT EXISTS named_values (
    seat INTEGER, name TEXT, json TEXT, PRIMARY KEY (seat, name));
CREATE TABLE IF NOT EXISTS cards (
    id INTEGER PRIMARY KEY AUTOINCREMENT, seat INTEGER, space TEXT, json TEXT);
CREATE INDEX IF NOT EXISTS cards_of_seat ON cards (seat, space, id);
CREATE TABLE IF NOT EXISTS statements (
    id INTEGER PRIMARY KEY, seat INTEGER, at REAL, space TEXT, text TEXT, error TEXT);
CREATE INDEX IF NOT EXISTS statements_of_seat ON statements (seat, id);
COMMIT;
"""


class Records:
    def __init__(self, path: Path | None) -> None:
        try:
            self._file = sqlite3.connect(path or ":memory:", timeout=0, isolation_level=None)
            self._file.executescript(_SCHEMA)
        except sqlite3.Error as error:
            is_busy = error.sqlite_errorname == "SQLITE_BUSY"
            reason = "another tdsim is serving this class" if is_busy else error
            raise errors.FILE_PROBLEM("open", path, reason) from error
        self._file.row_factory = sqlite3.Row

    def close(self) -> None:
        self._file.close()

    def _rows(self, sql: str, *values: object) -> list[Reply]:
        return [dict(row) for row in self._file.execute(sql, values)]

    # Students

    def students(self) -> list[Reply]:
        return self._rows("SELECT * FROM students ORDER BY folded")

    def add_student(self, name: str, folded: str, code: str, token: str) -> None:
        self._rows("INSERT INTO students VALUES (NULL, ?, ?, ?, ?)", name, folded, code, token)

    # Small things by name: a status, a draft, a secret

    def value(self, seat: int, name: str) -> Any:
        found = self._rows("SELECT json FROM named_values WHERE seat = ? AND name = ?", seat, name)
        return json.loads(found[0]["json"]) if found else None

    def set_value(self, seat: int, name: str, value: object) -> None:
        self._rows("REPLACE INTO named_values VALUES (?, ?, ?)", seat, name, json.dumps(value))

    # Transcripts

    def add_card(self, seat: int, card: Card) -> None:
        shown = {name: getattr(card, name) for name in ("space", "html", "key", "views", "session")}
        self._rows("INSERT INTO cards VALUES (NULL, ?, ?, ?)", seat, card.space, json.dumps(shown))
        self._trim("cards", "seat = ? AND space = ?", CARDS_KEPT, seat, card.space)
        if card.typed:
            row = seat, time.time(), card.space, card.typed[:STATEMENT_LENGTH], card.error[:300]
            self._rows("INSERT INTO statements VALUES (NULL, ?, ?, ?, ?, ?)", *row)
            self._trim("statements", "seat = ?", STATEMENTS_KEPT, seat)

    def _trim(self, table: str, whose: str, kept: int, *values: object) -> None:
        latest_to_go = f"SELECT id FROM {table} WHERE {whose} ORDER BY id DESC LIMIT {kept}, 1"
        self._rows(
            f"DELETE FROM {table} WHERE {whose} AND id <= ({latest_to_go})", *values, *values
        )

    def clear_cards(self, seat: int, space: str) -> None:
        self._rows("DELETE FROM cards WHERE seat = ? AND space = ?", seat, space)

    def cards(self, seat: int, after: int) -> tuple[list[Reply], bool]:
        """As many as make one reply of modest size, and whether they are all."""
        cards, size = list[Reply](), 0
        for each in self._rows(
            "SELECT id FROM cards WHERE seat = ? AND id > ? ORDER BY id", seat, after
        ):
            if size > CARD_BYTES:
                return cards, False
            [row] = self._rows("SELECT json FROM cards WHERE id = ?", each["id"])
            cards.append({**each, **json.loads(row["json"])})
            size += len(row["json"])
        return cards, True

    def oldest_cards(self, seat: int) -> Reply:
        sql = "SELECT space, MIN(id) AS id FROM cards WHERE seat = ? GROUP BY space"
        return {row["space"]: row["id"] for row in self._rows(sql, seat)}

    def statements(self, seat: int, most: int = STATEMENTS_KEPT) -> list[Reply]:
        """The latest first."""
        sql = (
            "SELECT at, space, text, error FROM statements WHERE seat = ? ORDER BY id DESC LIMIT ?"
        )
        return self._rows(sql, seat, most)
