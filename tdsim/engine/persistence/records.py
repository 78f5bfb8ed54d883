"""One object in the file: its entry, its statistics and its blocks of rows."""

import json
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from tdsim.catalog.statistics import Statistics
from tdsim.dataclass import dataclass
from tdsim.engine.persistence import blocks, statistics
from tdsim.engine.persistence.container import Container
from tdsim.engine.persistence.entries import KINDS, Entry


@dataclass(frozen=True)
class Record:
    container: Container
    number: int
    entry: Entry
    statistics: dict[str, Any] | None = None

    def rows(self) -> pa.Table | None:
        """Read when they are wanted, so that only one table's blocks are in memory at a time."""
        held = [block[2:] for block in self.container.read("blocks", "object = ?", self.number)]
        if not held:
            return None
        rows = blocks.remaining(held)
        if len(rows) != sum(count for count, _ in held):
            name = f"{self.entry.database}.{self.entry.name}"
            raise self.container.damage(f"rows of {name} are missing")
        return rows


def read_records(container: Container) -> Iterator[Record]:
    if not container.format:
        return
    collected = {number: json.loads(text) for _, number, text in container.read("statistics")}
    for number, kind, database, name, sql, details in list(container.read("objects")):
        if kind not in KINDS:
            reason = f"it holds a {kind}, which this tdsim does not know"
            raise container.problem("open", reason, "Upgrade tdsim.")
        entry = Entry(kind, database, name, sql, json.loads(details))
        yield Record(container, number, entry, collected.get(number))


def write_entry(container: Container, number: int | None, entry: Entry) -> int:
    values = entry.kind, entry.database, entry.name, entry.sql, _json(entry.details)
    return container.put("objects", number, *values)


def write_statistics(container: Container, number: int, collected: Statistics) -> None:
    container.delete("statistics", "object = ?", number)
    if collected.summary:
        container.put("statistics", None, number, _json(statistics.described(collected)))


def write_blocks(container: Container, number: int, rows: pa.Table, sign: int = 1) -> list[int]:
    """Add rows, or with a negative sign remove them. Returns the number in each block."""
    if len(rows) == 1:  # it is a slice, which Arrow would write with some bytes of its neighbours
        rows = rows.take([0])
    sizes = []
    for count, data in blocks.encoded(rows):
        container.put("blocks", None, number, sign * count, data)
        sizes.append(count)
    return sizes


def remove_record(container: Container, number: int) -> None:
    container.delete("objects", "id = ?", number)
    container.delete("statistics", "object = ?", number)
    container.delete("blocks", "object = ?", number)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
