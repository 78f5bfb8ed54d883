"""What the workbench allows. docs/limits.md lists these for users."""

from tdsim.dataclass import dataclass

MEGABYTE = 1 << 20

REQUEST_BYTES = 1 * MEGABYTE  # a script or a lesson
DRAFT_BYTES = 100_000  # a longer one is kept only by its browser's tab
UPLOADS_KEPT = 5  # for each person
LEFT_LESSONS_KEPT = 5  # for each person, with their work
WAITING_JOBS = 16  # of one person
STUDENTS = 100
NAME_LENGTH = 40
CARD_BYTES = 2 * MEGABYTE
CARDS_KEPT = 200  # of each transcript
STATEMENTS_KEPT = 1_000  # of each person's history
STATEMENT_LENGTH = 20_000  # characters of each that the history keeps
ANSWER_BYTES_KEPT = 100 * MEGABYTE  # for scrolling and downloads; the newest is kept at any size


@dataclass(frozen=True)
class Ration:
    """What one person may take of the machine. None is no limit."""

    upload_bytes: int
    memory_bytes: int | None = None
    processor_seconds: float | None = None  # for each run


ALONE = Ration(upload_bytes=500 * MEGABYTE)
IN_CLASS = Ration(upload_bytes=20 * MEGABYTE, memory_bytes=1024 * MEGABYTE, processor_seconds=30)
