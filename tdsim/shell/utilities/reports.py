"""What a load says of its records and of its work."""

from collections.abc import Iterable, Mapping, Sequence

from tdsim.display import amounts
from tdsim.display.parts import Note, Verbatim, picture
from tdsim.display.pictures import profiles
from tdsim.display.text import Style
from tdsim.engine.result import Result
from tdsim.engine.utilities.acquisition import Fault
from tdsim.engine.utilities.tasks import Changes
from tdsim.explain.layout import counted
from tdsim.insight.profiles import Effort, report
from tdsim.shell.context import Context
from tdsim.shell.load_job import LoadJob
from tdsim.shell.registry import Parts

_PROFILES_SHOWN = 10
_CAUSES = {
    2616: "a number is too large",
    2618: "a division by zero",
    2665: "not a date in the column's format",
    **dict.fromkeys((2620, 2621, 2679, 3535, 3754), "not a number"),
    2683: "the number is too large",
    2689: "no value for a NOT NULL column",
    2794: "its primary index value is taken",
    2795: "a duplicate row",
    2797: "no row to change",
    2801: "its primary index value is taken",
    2802: "a duplicate row",
    2803: "its value in a USI is taken",
    2818: "no row to change",
    3604: "no value for a NOT NULL column",
    5317: "it fails a CHECK",
    5728: "it fits no partition",
    6706: "a character that a LATIN column lacks",
    6760: "not a timestamp in the column's format",
}


def totals(lines: Mapping[str, int]) -> Verbatim:
    """Programs search a job's log for these lines, so their numbers have no commas."""
    width = max(map(len, lines))
    return Verbatim(tuple(f"{label:{width}} = {count}" for label, count in lines.items()))


def changed(tables: Mapping[str, Changes]) -> Parts:
    for number, (name, done) in enumerate(tables.items(), 1):
        counts = f"Inserts: {done.inserts}", f"Updates: {done.updates}", f"Deletes: {done.deletes}"
        yield Verbatim((f"Target table {number}: {name}", *(f"  {line}" for line in counts)))


def error_rows(tables: Iterable[tuple[str, int]]) -> Verbatim:
    return Verbatim(tuple(f"Number of rows in error table {n} = {rows}" for n, rows in tables))


def rejected(faults: Sequence[Fault], heading_hint: str) -> Parts:
    for file, record, code, column, text in faults:
        said = f"Rejected {file}, record {record}" + f", for {column}" * bool(column)
        said += f": error {code}" + (f", {_CAUSES[code]}." if code in _CAUSES else ".")
        said += f" It is {text if len(text) <= 60 else text[:57] + '...'!r}." * bool(text)
        is_heading = record == 1 and not any(map(str.isdigit, text or "0"))
        yield Note(said + f" If it is a heading, {heading_hint}." * is_heading, Style.HINT)


def effort_of(results: Iterable[Result]) -> Effort:
    return sum((Effort.of(result.profile) for result in results), Effort())


def work(effort: Effort) -> str:
    return (
        f"{counted(effort.read, 'row')} read, {effort.moved:,} moved and {effort.written:,} "
        f"written, in {amounts.time(effort.seconds)} simulated"
    )


def worked(context: Context, job: LoadJob, sql: str, results: Sequence[Result]) -> Parts:
    """Count a load's work, and keep its steps for .profile."""
    job.effort += (effort := effort_of(results))
    yield Note(f"{work(effort)}.", Style.QUIET)
    context.history.note(sql, results[:_PROFILES_SHOWN], context.session.current)
    for result in results[:_PROFILES_SHOWN] if context.profiling else ():
        assert result.plan is not None
        yield picture(profiles.figures(sql, report(result.plan, result.profile)))
