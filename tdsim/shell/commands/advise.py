"""The command that recommends a better design."""

import re
from collections.abc import Iterator
from pathlib import Path

from tdsim import errors
from tdsim.display.figures import Figure, Heading, Subject
from tdsim.display.parts import picture
from tdsim.display.pictures import advice
from tdsim.display.status import counted
from tdsim.insight.advisor import Advisor
from tdsim.insight.statements import statements_in
from tdsim.shell.commands.tuning import given_statements
from tdsim.shell.context import Context
from tdsim.shell.registry import (
    InAnswers,
    Parts,
    Takes,
    command,
    names,
    placed,
    unquoted,
)
from tdsim.shell.splitter import PieceKind, split, starts_statement
from tdsim.syntax import nodes as ast
from tdsim.syntax.parser import parse


@command(
    "advise",
    usage="[statement | FILE]",
    example=".advise SELECT Order_Date FROM Order_Table WHERE Customer_Number = 12345;",
    takes=Takes.SQL,
    in_answers=InAnswers.SKIPPED,
)
def _advise(context: Context, argument: str) -> Parts:
    """Propose a better design for a statement or a workload.

    Statistics, primary indexes, partitions, and secondary, join and hash indexes are tried on a
    copy, and those that help are printed as DDL. A file's queries and changes are the workload.
    """
    advisor = Advisor(context.session)
    heading: Figure
    with context.front.working("Trying designs"):
        if not argument or starts_statement(argument):
            statements = given_statements(context, argument)
            context.history.mention(argument)
            for statement in statements:
                with placed(context, statement.sql):
                    advisor.add(statement)
            heading = Subject("Advice for", "; ".join(statement.sql for statement in statements))
        else:
            path = context.find(unquoted(re.sub(r"(?i)^FILE\s*=\s*", "", argument)))
            heading = Heading(
                f"Advice for {path}", ", ".join(_add_workload(context, advisor, path))
            )
        advised = advisor.advice()
    yield picture([heading], advice.figures(advised))


def _add_workload(context: Context, advisor: Advisor, path: Path) -> Iterator[str]:
    """Say what was taken from the file, and what was not."""
    taken = others = 0
    for piece in split(context.read_text(path), names()):
        if piece.kind is not PieceKind.REQUEST:
            others += piece.kind is PieceKind.COMMAND
            continue
        try:
            statements, nodes = (
                statements_in(piece.text, strict=False),
                parse(piece.text).statements,
            )
            if any(isinstance(node, ast.SetDatabase) for node in nodes) and not statements:
                advisor.set_default_database(piece.text)
                continue
            for statement in statements:
                advisor.add(statement)
        except errors.Error as error:
            place = f"The statement is at {path}, line {piece.line}."
            error.span, error.hint = None, f"{place} {error.hint or ''}".strip()
            raise
        taken, others = taken + len(statements), others + len(nodes) - len(statements)
    if not taken:
        raise errors.FILE_PROBLEM("advise on", path, "it has no query or change")
    yield counted(taken, "statement")
    if others:
        yield f"without {others:,} that neither query nor change rows"
