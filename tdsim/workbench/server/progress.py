"""How each student is getting on: for the teacher's page, and for the marks file."""

import csv
import io
from datetime import datetime
from itertools import takewhile

import pyarrow as pa

from tdsim.classroom.progress import Standing
from tdsim.datatypes.arrays import TEXT
from tdsim.engine.files.formulas import guarded
from tdsim.workbench import shelf
from tdsim.workbench.messages import Reply
from tdsim.workbench.server.room import Room

_LOOKED_BACK = 20  # statements, for a run of failures
_HEADINGS = ("Student", "Lesson", "Exercise", "Title", "Mark", "Met", "Goals", "Checks", "Hints")


def of(room: Room, student: Reply) -> Reply:
    number, records = student["seat"], room.records
    seat, latest = room.seat(number), records.statements(number, _LOOKED_BACK)
    failures = list(takewhile(lambda statement: statement["error"], latest))
    return {
        "seat": number,
        "name": student["name"],
        "code": student["code"],
        "isPresent": seat.is_present,
        "isBusy": seat.is_busy,
        "place": (records.value(number, "status") or {}).get("place"),
        "marks": [{**each._asdict(), "answer": None} for each in seat.standings()],
        "lastAt": latest[0]["at"] if latest else None,
        "error": failures[0]["error"] if failures else None,
        "failures": len(failures),
    }


def lessons_taken(room: Room) -> set[str]:
    """Those that a student has open, or has a mark for. Many file systems ignore case."""
    students = [of(room, student) for student in room.records.students()]
    marked = [mark["lesson"] for student in students for mark in student["marks"]]
    opened = [student["place"]["key"] for student in students if student["place"]]
    return {key.casefold() for key in (*marked, *opened)}


def marks_csv(room: Room) -> bytes:
    """A row for each student, and each exercise that was set or that anyone has tried."""
    students = room.records.students()
    marks = {
        (student["seat"], mark.lesson, mark.exercise): mark
        for student in students
        for mark in room.seat(student["seat"]).standings()
    }
    titles = {
        (lesson.key, number): title
        for lesson in shelf.lessons(room.lessons)
        for number, title in enumerate(lesson.exercises, 1)
    }
    exercises = {each for each in titles if each[0] in room.assigned} | {key[1:] for key in marks}
    writer = csv.writer(text := io.StringIO(), quoting=csv.QUOTE_ALL)
    writer.writerow((*_HEADINGS, "Passed at"))
    for student in students:
        for lesson, number in sorted(exercises):
            row = student["name"], lesson, number, titles.get((lesson, number), "")
            mark = marks.get((student["seat"], lesson, number))
            cells = [str(cell) for cell in (*row, *_cells(mark))]
            writer.writerow(guarded(pa.array(cells, TEXT))[0].to_pylist())
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel misreads accents


def _cells(mark: Standing | None) -> tuple[object, ...]:
    if mark is None:
        return "not tried", "", "", 0, "", ""
    at = mark.passed_at
    when = datetime.fromtimestamp(at).isoformat(" ", "seconds") if at else ""
    return "pass" if at else "fail", mark.met, mark.goals, mark.checks, mark.hints, when
