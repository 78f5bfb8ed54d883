"""Cuts a script into requests and dot commands.

This cannot be left to the parser: a script must carry on past a statement that does not parse.
"""

import re
from collections.abc import Container, Iterator
from dataclasses import replace
from enum import Enum, auto

from tdsim.catalog.tables import Utility
from tdsim.dataclass import dataclass
from tdsim.shell.passwords import is_misspelt_logon, read_logon, without_password_variables
from tdsim.syntax.passwords import HIDDEN, MENTION, masked, masked_prose
from tdsim.syntax.tokens import is_blank, significant_tokens

# BTEQ knows some commands without their dot, which no SQL could be taken for.
_COMMAND_NAME = re.compile(
    r"(?:\.|(?=(?:logon|logoff|quit|exit|goto)\b|=))"
    r"(?P<name>[a-z]\w*|=(?=[ \t0-9]*(?:[;\n]|--|/\*|\Z)))",
    re.IGNORECASE,
)
# A command ends with its line, at a comment, or at the semicolon before another command.
_ARGUMENT = re.compile(
    r"""(?: '[^'\n]*' | "[^"\n]*" | (?! (?<=[\s;'"])(?:--|/\*) | (?<=;)[^\S\n]*\.[a-z] ) . )*+""",
    re.IGNORECASE | re.VERBOSE,
)
_CONDITION = re.compile(r"(?:(?<!-)-\n|[^\n;'])*?\bTHEN\b", re.IGNORECASE)
_NEXT_COMMAND = re.compile(r"[^\S\n]*(?=\.[a-z])", re.IGNORECASE)
_REST_IS_EMPTY = re.compile(r"(?:[^\S\n]|;|/\*(?:(?!\*/).)*\*/)*(?:--.*|(?=\n|/\*|\Z))")
_REMARK = re.compile(r"(?:[^\S\n]*/\*(?:(?!\*/).)*\*/)*(?:[^\S\n]*--.*|(?=[^\S\n]*$))", re.M)
_SET_LOGON = re.compile(r"[^\S\n]+LOG(?:ON|DATA)\b", re.IGNORECASE)
# In these, a dash at the end of a line carries the command on to the next.
_CONTINUED = {"remark", "set", "if", "elseif", "import", "export", "run", "repeat"}
_CONTINUED |= {"heading", "footing", "rtitle"}
_LINE_END = re.compile(r"\n(?=[^\S\n]*[^\s.])")
_REST_OF_LINE = re.compile(".*")

# A statement that is given to these may run on over several lines.
TAKE_SQL = {"profile", "why", "compare", "advise"}
# .advise may have a budget of space before its statement, as in WITHIN 2 MB.
BUDGET = (
    r"[ \t]*WITHIN[ \t]+(?P<amount>[0-9][0-9,]{0,20}(?:\.[0-9]+)?)[ \t]*(?P<unit>[KMG]B|%)?(?!\S)"
)
_BUDGET = re.compile(BUDGET, re.IGNORECASE)
_QUERY = re.compile(r"\s*(?:SEL|SELECT|WITH)\s", re.IGNORECASE)
_STATEMENT = re.compile(
    r"[^\S\n]*(?:SEL|SELECT|WITH|INS|INSERT|UPD|UPDATE|DEL|DELETE|MERGE|LOCK|LOCKING|EXPLAIN"
    r"|EXEC|EXECUTE|CALL|CREATE|DROP|COLLECT)[\s*(]",
    re.IGNORECASE,
)

_ROUTINES = {"PROCEDURE", "FUNCTION"}
_HAS_BODY = {"MACRO", "TRIGGER", *_ROUTINES}
# After these, a BEGIN or an END does not open or close a block that we count.
_NOT_A_BLOCK = {"TRANSACTION", "QUERY", "("}
_BEFORE_A_VALUE = {"CASE", "WHEN", "THEN", "ELSE", "AND", "OR", "NOT", "BETWEEN"}
_BEFORE_A_VALUE |= {"(", ",", "=", "<>", "<", "<=", ">", ">=", "+", "-", "||"}


class PieceKind(Enum):
    REQUEST = auto()
    COMMAND = auto()
    COMMENT = auto()  # after the last statement


@dataclass(frozen=True)
class Piece:
    kind: PieceKind
    text: str  # what to run
    line: int  # where `text` starts, from 1
    before: str = ""  # the comments and indentation that lead up to it
    after: str = ""  # a comment on the rest of its last line, or what follows THEN
    finished: bool = True  # False if the script ended before the closing semicolon
    name: str = ""  # a command's, in lower case
    then: tuple["Piece", ...] = ()  # what an .IF runs
    lacks: tuple[str, ...] = ()  # what a .LOGON has still to be told
    utility: Utility | None = None  # if it is part of a job script: see job_splitter.py
    opens_job: bool = False

    @property
    def argument(self) -> str:
        text = self.text.replace("-\n", "") if self.name in _CONTINUED else self.text
        return text.removeprefix(".")[len(self.name) :].strip().rstrip("; \t\xa0")

    @property
    def to_replay(self) -> str:
        """The text to save. A .LOGON gets a password again, so that its user is read as one."""
        lacks_password = self.name == "logon" and self.argument and not self.utility
        return self.text + f",{HIDDEN}" * bool(lacks_password) + self.after


def split(script: str, commands: Container[str] = ()) -> Iterator[Piece]:
    """Every piece of the script, in order.

    Between statements, any `.name` is a dot command. Inside one, only a line that starts with one
    of the lower-case `commands` is, since SQL may break a line in the middle of `table.column`.
    """
    script = re.sub(r"\r\n?", "\n", script)
    cutter = _Cutter(re.sub(r"\x1a\s*\Z", "", script), commands)  # DOS ended a file with Ctrl-Z
    while not cutter.at_end:
        if piece := cutter.next_piece():
            yield piece


def without_passwords(script: str, commands: Container[str]) -> str:
    """A script as it may be saved. Cutting it into pieces is what takes them out."""
    script = without_password_variables(script)
    pieces = list(split(script, commands))
    if not (MENTION.search(script) or any(is_misspelt_logon(piece.name) for piece in pieces)):
        return script
    # A request that has no semicolon was ended by the line break before a command.
    ends = (
        "\n" * (p.kind is PieceKind.REQUEST and p.finished and p.text[-1] != ";") for p in pieces
    )
    return "".join(p.before + p.to_replay + end for p, end in zip(pieces, ends, strict=True))


def starts_statement(text: str) -> bool:
    return bool(_STATEMENT.match(text))


class _Cutter:
    def __init__(self, script: str, commands: Container[str]) -> None:
        self._script = script
        self._commands = commands
        self._position = 0
        self._line = 1

    @property
    def at_end(self) -> bool:
        return self._position >= len(self._script)

    def next_piece(self, *, in_condition: bool = False) -> Piece | None:
        """Masked here, a password cannot reach anything that runs, prints or stores a piece."""
        piece = self._cut(in_condition)
        if piece is None or not MENTION.search(piece.before + piece.text + piece.after):
            return piece
        text = piece.text if piece.name in ("logon", "logdata") else masked(piece.text)
        after = piece.after if piece.then else masked_prose(piece.after)
        return replace(piece, before=masked_prose(piece.before), text=text, after=after)

    def _cut(self, in_condition: bool) -> Piece | None:
        before = self._take(self._end_of_comments()).replace("\ufeff", "")
        line = self._line
        if command := _COMMAND_NAME.match(self._script, self._position):
            return replace(self._command(command, in_condition), before=before)
        end, finished = _request_end(self._script, self._position, self._commands)
        text = self._take(end).rstrip()
        if text not in ("", ";"):
            return Piece(PieceKind.REQUEST, text, line, before, self._remark(), finished)
        return Piece(PieceKind.COMMENT, "", line, before) if before.strip() else None

    def _take(self, end: int) -> str:
        text, self._position = self._script[self._position : end], end
        self._line += text.count("\n")
        return text

    def _take_match(self, pattern: re.Pattern[str]) -> str:
        match = pattern.match(self._script, self._position)
        return self._take(match.end()) if match else ""

    def _remark(self) -> str:
        return self._take_match(_REMARK)

    def _end_of_comments(self) -> int:
        script, position = self._script, self._position
        while token := next(significant_tokens(script, position), None):
            if token.text[0] != "*" or not _starts_line(script, token.start, position):
                return token.start
            # In BTEQ, a line that starts with * is a comment.
            if (position := script.find("\n", token.start)) < 0:
                break
        return len(script)

    def _command(self, command: re.Match[str], in_condition: bool) -> Piece:
        name, line = command["name"].lower(), self._line
        text = self._take(command.end())
        if name == "set" and (logon_too := self._take_match(_SET_LOGON)):
            self._take_match(_REST_OF_LINE)  # there is no such setting, but the rest is secret
            return Piece(PieceKind.COMMAND, text + logon_too, line, name=name)
        if name in ("logon", "logdata"):
            logon = read_logon(self._script, self._position)
            self._take(logon.end)
            user, lacks = (logon.user, logon.lacks) if name == "logon" else ("", ())
            text = f".{name.upper()} {user}".strip()
            return Piece(PieceKind.COMMAND, text, line, name=name, lacks=lacks)
        if name not in self._commands and is_misspelt_logon(name):
            self._take_match(_REST_OF_LINE)
            return Piece(PieceKind.COMMAND, text, line, name=name)
        if name == "if" and not in_condition and (condition := self._take_match(_CONDITION)):
            then = self._consequence()
            after = "".join(piece.before + piece.text + piece.after for piece in then)
            finished = bool(then) and then[-1].finished
            return Piece(PieceKind.COMMAND, text + condition, line, "", after, finished, name, then)
        if end := self._end_of_statement(name):
            text += self._take(end[0]).rstrip()
            return Piece(PieceKind.COMMAND, text, line, "", self._remark(), end[1], name)
        argument = self._take_match(_ARGUMENT)
        while name in _CONTINUED and argument.endswith("-") and self._take_match(_LINE_END):
            argument += "\n" + self._take_match(_ARGUMENT)
        text += argument.rstrip()
        after = argument[len(argument.rstrip()) :] + self._remark()
        return Piece(PieceKind.COMMAND, text, line, after=after, name=name)

    def _end_of_statement(self, command: str) -> tuple[int, bool] | None:
        """A statement that is given to a command may run on over several lines."""
        script, start = self._script, self._position
        budget = _BUDGET.match(script, start)
        statement = _STATEMENT.match(script, budget.end() if budget else start)
        if command not in TAKE_SQL or not statement:
            return None
        line = _ARGUMENT.match(script, start)
        assert line is not None
        if line[0].rstrip().endswith(";"):
            return None
        end, finished = _request_end(script, start, self._commands)
        # Without its semicolon, DELETE FROM t may yet be followed by WHERE.
        if command == "profile" and not _QUERY.match(script, start):
            return end, finished
        following = script[line.end() : end].partition("\n")[2].strip()
        return (end, True) if following and not _STATEMENT.match(following) else None

    def _consequence(self) -> tuple[Piece, ...]:
        """After THEN come a request, or the commands on the rest of the line."""
        pieces = []
        while piece := self.next_piece(in_condition=True):
            pieces.append(piece)
            if not _NEXT_COMMAND.match(self._script, self._position) or not piece.name:
                break
        return tuple(piece for piece in pieces if piece.text)


def _request_end(script: str, start: int, commands: Container[str]) -> tuple[int, bool]:
    """Where the request that begins at `start` ends, and whether anything closed it."""
    statement = _Statement()
    for _, text, at in significant_tokens(script, start):
        if text == "." and at > start and _starts_line(script, at, start):
            command = _COMMAND_NAME.match(script, at)
            if command and command["name"].lower() in commands:
                return at, True
        if text.upper() in ("CREATE", "REPLACE") and not statement.has_body:
            statement = _Statement()  # a semicolon is missing: a body must not run as a script
        if statement.may_have_body:
            statement.read(text)
        if text == ";" and not statement.in_body:
            # As in BTEQ, ";INSERT ..." at the start of a line adds to the same request.
            joins = at > start and _starts_line(script, at, start)
            if not joins or _REST_IS_EMPTY.match(script, at + 1):
                return at + 1, True
            statement = _Statement()
    return len(script), False


def _starts_line(script: str, at: int, start: int) -> bool:
    """Whether only blanks lie between a position and a line's start, at `start` or later."""
    while at > start and script[at - 1] != "\n" and is_blank(script[at - 1]):
        at -= 1
    return at == 0 or (at > start and script[at - 1] == "\n")


def _defines_body(verb: str, noun: str) -> bool:
    """ALTER is how other systems replace a routine. The parser refuses it, body and all."""
    return verb == "CM" or (verb in ("CREATE", "REPLACE", "ALTER") and noun in _HAS_BODY)


class _Statement:
    """Follows one statement's tokens, to know when a semicolon belongs to a body.

    Only a macro and a trigger count their brackets. Elsewhere a forgotten `)` would
    swallow the rest of the script.
    """

    def __init__(self) -> None:
        self._opening: list[str] = []
        self._last_two = ("", "")
        self.may_have_body = True  # until its first two words show otherwise
        self._brackets = 0
        self._open: list[str] = []  # the words that await their END

    @property
    def has_body(self) -> bool:
        return self.may_have_body and len(self._opening) == 2

    @property
    def in_body(self) -> bool:
        return bool(self._open) or (self._brackets > 0 and self._opening[1] not in _ROUTINES)

    def read(self, text: str) -> None:
        token = text.upper()
        if len(self._opening) < 2:
            # Other systems' OR ALTER is refused by the parser, which must get the whole of it.
            if token not in ("EXPLAIN", "OR") and self._last_two[1] != "OR":
                self._opening.append("PROCEDURE" if token.startswith("PROC") else token)
                self.may_have_body = len(self._opening) < 2 or _defines_body(*self._opening)
        else:
            self._brackets += {"(": 1, ")": -1}.get(token, 0)
            self._follow_blocks(token)
        self._last_two = self._last_two[1], token

    def _follow_blocks(self, token: str) -> None:
        """A BEGIN or END is judged at the token after it, which tells what sort it is."""
        (before, previous), awaiting = self._last_two, self._open
        if previous == "BEGIN" and token not in _NOT_A_BLOCK:
            awaiting.append("BEGIN")
        if previous != "END":
            # Inside BEGIN these are not counted, so a forgotten END IF cannot swallow the script.
            is_bare = self._opening[1] == "PROCEDURE" and "BEGIN" not in awaiting
            if token == "CASE" or (is_bare and token in ("IF", "LOOP", "REPEAT", "DO")):
                awaiting.append(token)
        elif awaiting and awaiting[-1] == "CASE" and token in ("(", "FOR") and before != ";":
            if before not in _BEFORE_A_VALUE:  # END (INTEGER), as against THEN END(a_period)
                awaiting.pop()
        elif awaiting and token in ("IF", "LOOP", "REPEAT", "WHILE", "FOR"):
            if awaiting[-1] not in ("BEGIN", "CASE"):
                awaiting.pop()
        elif awaiting and token not in _NOT_A_BLOCK:
            awaiting.pop()
