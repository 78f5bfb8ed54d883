"""The command that recommends a better design, and makes it."""

import re
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from tdsim import errors
from tdsim.catalog.dictionary import USER
from tdsim.display.figures import Code, Heading, Subject
from tdsim.display.parts import Note, picture
from tdsim.display.pictures import advice
from tdsim.display.text import Style
from tdsim.explain.layout import counted
from tdsim.insight.advisor.advice import advise
from tdsim.insight.advisor.applying import apply
from tdsim.insight.advisor.proposals import Cure
from tdsim.insight.advisor.trials import Bench
from tdsim.insight.statements import has_statement, statements_in
from tdsim.insight.workloads import Statement, Workload, compressed, from_log
from tdsim.shell.commands.tuning import given_statements
from tdsim.shell.context import Context
from tdsim.shell.registry import InAnswers, Needs, Parts, Takes, command, placed
from tdsim.shell.splitter import BUDGET, starts_statement
from tdsim.shell.teaching import working
from tdsim.shell.workload_files import read_workload
from tdsim.syntax.parser import parse

MAX_STATEMENTS = 100
_LONG = 10  # statements, from which the advisor's progress is printed
_UNITS = {"": 1, "KB": 1 << 10, "MB": 1 << 20, "GB": 1 << 30}


@command(
    "advise",
    usage="[within SPACE] [statement | FILE | log] | apply",
    example=".advise SELECT Order_Date FROM Order_Table WHERE Customer_Number = 12345;",
    words=("within", "log", "apply"),
    takes=Takes.SQL,
    in_answers=InAnswers.SKIPPED,
    needs=Needs.LOCKS,
)
def _advise(context: Context, argument: str) -> Parts:
    """Recommend a better design for a statement or a workload.

    The workload is a file's statements, or with log those that the query log holds. Statistics,
    rewrites, primary indexes, partitions, and secondary and join indexes are tried on a copy. Those
    that help may take as much space again as the tables do, or what you give: within 600 KB, or
    within 20%. Then .advise apply makes the changes, and .save FILE writes the advice down.
    """
    if argument.lower().rstrip("; ") == "apply":
        yield from _apply(context)
        return
    context.workloads.advice = context.workloads.report = None
    if given := re.match(BUDGET, argument, re.IGNORECASE):
        argument = argument[given.end() :].strip()
    elif re.match(r"(?i)within\s", argument):
        hint = "Write it as within 600 KB, within 1.5 MB or within 20%."
        raise errors.MISUSE("The space to spend cannot be read.", hint=hint)
    working = partial(context.front.working, since=time.monotonic())
    with working("Running the workload"), context.session.same_clock():
        heading, bench = _bench(context, argument)
    budget = int(bench.space(bench.original.state).sum())
    if given:
        amount, unit = float(given["amount"].replace(",", "")), (given["unit"] or "").upper()
        budget = int(amount * (budget / 100 if unit == "%" else _UNITS[unit]))

    def say(news: str) -> None:
        if len(bench.statements) >= _LONG:
            context.show(Note(news, Style.HINT))

    advised = advise(bench, budget, working, say)
    figures = tuple(advice.figures(advised))
    top = (heading,) if isinstance(heading, Heading) else (Heading("Advice"), Code(heading.sql))
    context.workloads.advice, context.workloads.report = advised, (top[0].title, (*top, *figures))
    yield picture([heading], figures)


def _bench(context: Context, argument: str) -> tuple[Heading | Subject, Bench]:
    session = context.session
    if not argument or starts_statement(argument):
        statements = tuple(Statement(each.sql) for each in given_statements(context, argument))
        context.history.mention(argument)
        is_replay = not argument and context.history.last_run is not None
        bench = Bench(session, _limited(Workload("", statements)), is_replay)
        for measured in bench.left_out:
            with placed(context, measured.statement.sql):
                raise measured.failure or AssertionError
        return Subject("Advice for", "; ".join(each.sql for each in statements)), bench
    if is_log := argument.lower().rstrip("; ") == "log":
        workload = from_log(
            r for r in session.system.log.requests if session.user in (USER, r.user)
        )
    else:
        workload = read_workload(context, argument)
        workload = replace(workload, statements=tuple(_without_explain(workload)))
    bench = Bench(session, _limited(workload), is_log)
    for measured in () if is_log else bench.left_out:
        if measured.failure and has_statement(measured.statement.sql):
            raise _at_line(measured.failure, workload, measured.statement)
    if not (taken := [each for each in bench.statements if has_statement(each.sql)]):
        if is_log:
            hint = "Run the workload first, or give its file."
            raise errors.MISUSE("The query log has no query or change that runs now.", hint=hint)
        raise errors.FILE_PROBLEM("advise on", workload.name, "it has no query or change")
    aside = [counted(len(taken), "statement")]
    if (runs := sum(each.weight for each in taken)) > len(taken):
        aside.append(counted(runs, "run"))
    if bench.left_out:
        aside.append(f"without {len(bench.left_out):,} that failed")
    return Heading(f"Advice for {workload.name}", ", ".join(aside)), bench


def _without_explain(workload: Workload) -> Iterator[Statement]:
    for statement in workload.statements:
        try:
            planned = statements_in(statement.sql, strict=False)
        except errors.Error as error:
            raise _at_line(error, workload, statement) from None
        if len(planned) == len(parse(statement.sql).statements):
            yield replace(statement, sql="; ".join(each.sql for each in planned))
        else:
            yield statement


def _at_line(error: errors.Error, workload: Workload, statement: Statement) -> errors.Error:
    place = f"The statement is at {workload.name}, line {statement.line}."
    error.span, error.hint = None, f"{place} {error.hint or ''}".strip()
    return error


def _limited(workload: Workload) -> Workload:
    def count() -> int:
        return sum(has_statement(each.sql) for each in workload.statements)

    if count() > MAX_STATEMENTS:
        workload = replace(workload, statements=compressed(workload.statements))
    if count() > MAX_STATEMENTS:
        hint = "Put those that matter most in a file."
        raise errors.MISUSE(f"A workload has at most {MAX_STATEMENTS} statements.", hint=hint)
    return workload


def _apply(context: Context) -> Parts:
    if (advised := context.workloads.advice) is None:
        raise errors.MISUSE("There is no advice to apply.", hint="Use .advise first.")
    cures = [change.proposal.cure for change in advised.changes]
    rewrites = cures.count(Cure.REWRITE)
    if len(cures) > rewrites:
        with context.front.working("Making the changes"):
            apply(context.session, advised)
        working.note_statements(context, (s for change in advised.changes for s in change.ddl))
        yield Note(f"Made {counted(len(cures) - rewrites, 'change')}.")
    else:
        yield Note("The advice has no change of design.")
    if rewrites:
        yield Note(f"Left for you to make: {counted(rewrites, 'rewrite')}.", Style.HINT)
    context.workloads.advice = None
