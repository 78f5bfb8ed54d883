"""Reads a script as a workload. `.REPEAT n` before a request says how often it runs."""

import re

from tdsim import errors
from tdsim.insight.workloads import Statement, Workload
from tdsim.shell.context import Context
from tdsim.shell.registry import names, unquoted
from tdsim.shell.splitter import PieceKind, split

MAX_STATEMENTS = 1_000


def read_workload(context: Context, argument: str) -> Workload:
    """`argument` names the file, as it does for .RUN."""
    path = context.find(unquoted(re.sub(r"(?i)^FILE\s*=\s*", "", argument)))
    statements: list[Statement] = []
    weight, commands = 1, 0
    for piece in split(context.read_text(path), names()):
        if piece.kind is PieceKind.REQUEST:
            statements.append(Statement(piece.text, weight, piece.line))
            weight = 1
        elif piece.name == "repeat":
            if not re.fullmatch(r"0*[1-9][0-9]{0,8}", piece.argument):
                hint = "Write how often the next statement runs in digits alone, as .REPEAT 5000."
                problem = f"the .REPEAT at line {piece.line} is not a count"
                raise errors.FILE_PROBLEM("read", path, problem, hint=hint)
            weight = int(piece.argument)
        else:
            commands += piece.kind is PieceKind.COMMAND
        if len(statements) > MAX_STATEMENTS:
            hint = "Keep one of each kind, with .REPEAT and its count on the line before."
            problem = f"a workload has at most {MAX_STATEMENTS:,} requests"
            raise errors.FILE_PROBLEM("read", path, problem, hint=hint)
    if not statements:
        raise errors.FILE_PROBLEM("read", path, "it has no statement")
    return Workload(str(path), tuple(statements), commands)
