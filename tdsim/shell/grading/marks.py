"""A class's marks: a row for each answer and exercise, the notes, and how many passed."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import pyarrow as pa

from tdsim.datatypes.types import INTEGER, varchar
from tdsim.display.parts import Gap, Layout, Listing, Note, Part, Shortfalls
from tdsim.engine.result import Activity, Result, ResultColumn
from tdsim.executor.profile import Profile
from tdsim.explain.layout import counted
from tdsim.shell import DATA_FORMATS
from tdsim.shell.teaching.answers import Mark

_TEXT = varchar(64_000)
_NUMBERS = ("Exercise", "Met", "Goals")
_FORMULA = ("=", "+", "-", "@", "\t", "\r")  # a spreadsheet would run a cell that begins so


Marked: TypeAlias = tuple[str, Mapping[int, Mark]]  # an answer's name, and its mark by exercise


def parts(answers: Sequence[Marked], titles: Mapping[int, str], format: str) -> Iterator[Part]:
    rows = [_row(format, name, *each) for name, marks in answers for each in marks.items()]
    yield Listing(_sheet(rows, for_spreadsheet=format == "csv"), Layout())
    yield Gap()
    if format not in DATA_FORMATS:  # beside the marks, the notes would not fit a screen
        for answer in answers:
            yield from (_notes(*answer), Gap())
    total = counted(len(answers), "answer")
    for number, title in titles.items():
        passed = sum(marks[number].word == "pass" for _, marks in answers)
        yield Note(f"Exercise {number} ({title}): {passed:,} of {total} passed.")
    if len(titles) > 1:
        passed = sum(all(m.word == "pass" for m in marks.values()) for _, marks in answers)
        yield Note(f"Every exercise: {passed:,} of {total} passed.")


def _row(format: str, name: str, number: int, mark: Mark) -> dict[str, Any]:
    row = {"Answer": name, "Exercise": number, "Mark": mark.word}
    if format in ("csv", "json"):
        row |= {"Met": mark.met, "Goals": mark.goals}
    else:
        row["Goals met"] = f"{mark.met} of {mark.goals}" if mark.goals else ""
    if format in DATA_FORMATS:
        row["Notes"] = " ".join(mark.notes)
    return row


def _notes(name: str, marks: Mapping[int, Mark]) -> Shortfalls:
    lists = [(f"{name}, exercise {number}", mark.notes) for number, mark in marks.items()]
    if len({notes for _, notes in lists}) == 1:
        lists = [(name, lists[0][1])]
    return Shortfalls(tuple((heading, notes) for heading, notes in lists if notes))


def _sheet(rows: Sequence[dict[str, Any]], for_spreadsheet: bool) -> Result:
    def cell(text: str) -> str:
        text = text.encode(errors="backslashreplace").decode()  # a file's name can be any bytes
        return f"'{text}" if for_spreadsheet and text.startswith(_FORMULA) else text

    columns = []
    for name in rows[0]:
        type_, values = INTEGER if name in _NUMBERS else _TEXT, [row[name] for row in rows]
        array = pa.array(list(map(cell, values)) if type_ is _TEXT else values, type_.arrow)
        columns.append(ResultColumn(name, name, type_, True, array))
    return Result(Activity.HELP, len(rows), tuple(columns), Profile())
