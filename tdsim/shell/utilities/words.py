"""Reads a load utility's command from left to right."""

import re
from collections.abc import Iterable

from tdsim import errors
from tdsim.binder.columns import bind_declarations
from tdsim.binder.names import Context
from tdsim.datatypes.types import DataType
from tdsim.shell.registry import QUOTED, unquoted
from tdsim.syntax import nodes as ast
from tdsim.syntax.keywords import quoted
from tdsim.syntax.parser import parse
from tdsim.syntax.tokens import Kind, Token, significant_tokens

EVERY_COLUMN = re.compile(r"\.\s*\*\s*+;?\s*$")  # the end of INSERT t.*
_PATH = re.compile(rf"{QUOTED}|[^\s;]+")
_CURLY_QUOTES = "\u2018\u2019\u201c\u201d"


class Words:
    def __init__(self, text: str) -> None:
        self.text = text
        self._at = int(text.startswith("."))

    def _next(self) -> Token | None:
        token = next(significant_tokens(self.text, self._at), None)
        return None if token is None or token.text == ";" else token

    @property
    def at_end(self) -> bool:
        return self._next() is None

    def peek(self) -> str:
        return token.text.upper() if (token := self._next()) else ""

    def take(self, *choices: str) -> str | None:
        """The first of some phrases that comes next, if any does."""
        start = self._at
        for choice in choices:
            for word in choice.split():
                if not (token := self._next()) or token.text.upper() != word:
                    self._at = start
                    break
                self._at = token.end
            else:
                return choice
        return None

    def expect(self, *choices: str) -> str:
        if found := self.take(*choices):
            return found
        raise self.refusal(" or ".join(choices), choices)

    def end(self) -> None:
        if not self.at_end:
            raise self.refusal("a semicolon")

    def refusal(self, wanted: str, known: Iterable[str] = ()) -> errors.Error:
        if (token := self._next()) is None:
            return errors.SYNTAX(f"expected {wanted}, but the command ends.")
        hint = errors.near_name(token.text, known)
        if token.text in _CURLY_QUOTES:
            hint = "A word processor has curled the quotes. Type them again, straight."
        elif token.text == "$" or token.text.startswith("$"):
            hint = "Shell variables are not filled in. Do that first: envsubst < job | tdsim"
        span = errors.Span(token.start, token.end)
        return errors.SYNTAX(
            f"expected {wanted}, but found {token.text[:30]!r}.", span=span, hint=hint
        )

    def _token(self, wanted: str, *kinds: Kind) -> Token:
        if not (token := self._next()) or token.kind not in kinds:
            raise self.refusal(wanted)
        self._at = token.end
        return token

    @property
    def at_number(self) -> bool:
        return re.fullmatch("[0-9]{1,18}", self.peek()) is not None

    @property
    def at_string(self) -> bool:
        return self.peek()[:1] in ("'", '"', *_CURLY_QUOTES)

    def number(self, least: int = 0) -> int:
        if not self.at_number or int(self.peek()) < least:
            raise self.refusal(f"a whole number of {least} or more" if least else "a whole number")
        return int(self._token("", Kind.NUMBER).text)

    def string(self) -> str:
        token = self._token("text in quotes", Kind.STRING, Kind.QUOTED_NAME, Kind.HEX_STRING)
        if token.kind is not Kind.HEX_STRING:
            return unquoted(token.text)
        if not re.fullmatch("(?:[0-9A-Fa-f]{2})+", digits := token.text.split("'")[1]):
            raise errors.SYNTAX(f"{token.text} is not hexadecimal.")
        return bytes.fromhex(digits).decode("latin-1")

    def delimiter(self) -> str:
        text = self.string()
        text = "\t" if text.upper() in ("TAB", "\\T") else text
        if not text or "\n" in text or "\r" in text:
            raise errors.SYNTAX("a delimiter needs a character, other than a line's end.")
        return text

    def name(self) -> ast.Name:
        token = self._token("a name", Kind.WORD, Kind.QUOTED_NAME)
        return ast.Name(unquoted(token.text), span=errors.Span(token.start, token.end))

    def object_name(self) -> ast.ObjectName:
        first = self.name()
        if not self.take("."):
            return ast.ObjectName(None, first, span=first.span)
        last = self.name()
        return ast.ObjectName(first, last, span=errors.Span(first.span.start, last.span.end))

    def path(self) -> str:
        self.take("=")
        if not (token := self._next()) or not (found := _PATH.match(self.text, token.start)):
            raise self.refusal("a file's name")
        self._at = found.end()
        return unquoted(found[0])

    def rest(self) -> str:
        text, self._at = self.text[self._at :], len(self.text)
        return text.strip().removesuffix(";").strip()

    def as_sql(self) -> str:
        """The whole command, which may have begun with a dot."""
        self.rest()
        return re.sub(r"^\.", " ", self.text)

    def until(self, *stops: str) -> str:
        """The text up to one of some words or symbols, outside any brackets that it opens."""
        start, depth = self._at, 0
        while (token := self._next()) and (depth or token.text.upper() not in stops):
            depth += {"(": 1, ")": -1}.get(token.text, 0)
            self._at = token.end
        if start == self._at:
            raise self.refusal("more")
        return self.text[start : self._at].strip()


def with_values(insert: str, names: Iterable[str]) -> str:
    """INSERT t.* written out, for fields of these names."""
    values = ", ".join(f":{quoted(name)}" for name in names)
    return EVERY_COLUMN.sub(lambda _: f" VALUES ({values});", insert)


def _parsed(sql: str, part: str) -> ast.Request:
    try:
        return parse(sql)
    except errors.Error as error:
        error.span, error.hint = None, error.hint or f"The fault is in: {part}"
        raise


def condition(text: str) -> ast.Expression:
    match _parsed(f"SELECT 1 WHERE {text}", text).statements:
        case (ast.Select(where=where),) if where:
            return where
    raise errors.SYNTAX(f"{text} is not a condition.")


def expression(text: str) -> ast.Expression:
    match _parsed(f"SELECT {text}", text).statements:
        case (ast.Select((ast.SelectItem(value),)),):
            return value
    raise errors.SYNTAX(f"{text} is not a value.")


def data_type(context: Context, text: str) -> DataType:
    fields = _parsed(f"USING (f {text}) SELECT 1", text).using
    return bind_declarations(context, fields)[0].type
