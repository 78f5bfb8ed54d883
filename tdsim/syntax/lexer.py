"""Gives the tokenizer's tokens their meaning for the parser."""

import re
from collections.abc import Mapping
from itertools import count
from typing import Any

from tdsim import errors
from tdsim.errors import Span
from tdsim.syntax.keywords import RESERVED, SYNONYMS
from tdsim.syntax.tokens import Kind, significant_tokens

END = "$END"
UNUSED = "UNUSED"  # a reserved word or a symbol that no rule of the grammar has

MAX_NESTING = 10_000  # brackets and CASEs inside one another

_NESTING = {"(": 1, ")": -1, "CASE": 1, "END": -1}
_PLAIN_TYPES = {
    Kind.NUMBER: "NUMERAL",
    Kind.LOB_SIZE: "LOB_SIZE",
    Kind.PREFIXED_STRING: "OTHER_LITERAL",
}
_HEX_TYPES = {
    **dict.fromkeys(("XB", "XBF", "XBV"), "HEX_BYTES"),
    **dict.fromkeys(("XC", "XCV"), "STRING"),
    **dict.fromkeys(("X", "XI", "XI1", "XI2", "XI4", "XI8"), "HEX_INTEGER"),
}
_CURLY_QUOTES = "\u2018\u2019\u201a\u201c\u201d\u201e\u00b4"
_STRAY_HINTS = {
    _CURLY_QUOTES: "This is a curly quote, as word processors make. Put text in straight quotes: '",
    "\u2013\u2014\u2212": "This is a typographic dash. Type a plain minus sign: -",
    "`": 'Teradata quotes a name with double quotes: "name".',
    "|": "To join strings, write ||.",
    "&": "To join conditions, write AND.",
    "^": "To raise to a power, write **.",
}


class Token(str):
    """A string, as it was written, that knows its meaning and its place in the text."""

    __slots__ = ("end", "start", "type", "value")

    type: str  # the grammar's name for it
    value: Any  # a word in upper case and its main spelling, a string's contents, or a ?'s number
    start: int
    end: int


def lex(text: str, terminals: Mapping[str, str]) -> list[Token]:
    """All the tokens, then END. `terminals` gives the grammar's name for each word and symbol."""
    tokens: list[Token] = []
    parameters, depth = count(), 0
    for kind, written, start in significant_tokens(text):
        end = start + len(written)
        meaning: str | int = written
        if written == "?":
            type, meaning = "QUESTION_MARK", next(parameters)
        elif kind is Kind.WORD or kind is Kind.SYMBOL:
            upper = written.upper()
            meaning = SYNONYMS.get(upper, upper)
            is_name = kind is Kind.WORD and upper not in RESERVED
            type = "NAME" if is_name else terminals.get(meaning, UNUSED)
            if is_name and tokens and tokens[-1].type == "NUMERAL" and tokens[-1].end == start:
                raise _name_starts_with_digit(tokens[-1], written)
            if upper in _NESTING:
                depth += _NESTING[upper]
                if depth > MAX_NESTING:
                    raise too_deep(Span(start, end))
        elif kind in _PLAIN_TYPES:
            type = _PLAIN_TYPES[kind]
        elif kind is Kind.STRING or kind is Kind.QUOTED_NAME:
            quote = written[0]
            type, meaning = kind.name, written[1:-1].replace(quote * 2, quote)
        elif kind is Kind.HEX_STRING:
            type = _HEX_TYPES.get(written.rpartition("'")[2].upper(), "OTHER_LITERAL")
            if type == "STRING":
                meaning = hexadecimal(written, Span(start, end)).decode("latin-1")
        elif text.endswith("#!", 0, end):
            hint = "This is a shell script. Give tdsim only the lines between its <<EOF and EOF."
            raise errors.BAD_TOKEN(written, span=Span(start, end), hint=hint)
        else:
            raise _unreadable(written, start)
        tokens.append(_token(written, type, meaning, start))
    tokens.append(_token("", END, "", tokens[-1].end if tokens else 0))
    return tokens


def _token(written: str, type: str, value: str | int, start: int) -> Token:
    token = Token(written)
    token.type, token.value, token.start, token.end = type, value, start, start + len(written)
    return token


def too_deep(span: Span) -> errors.Error:
    return errors.TOO_COMPLEX("it is nested too deeply.", span=span)


def span_of(token: Token) -> Span:
    return Span(token.start, token.end)


def hexadecimal(literal: str, span: Span) -> bytes:
    """The bytes of a literal such as '0D0A'XB."""
    digits = literal.split("'")[1]
    if not re.fullmatch("[0-9A-Fa-f]*", digits):
        raise errors.SYNTAX("A hexadecimal literal takes the digits 0-9 and A-F.", span=span)
    return bytes.fromhex(digits + "0" * (len(digits) % 2))


def _name_starts_with_digit(digits: Token, rest: str) -> errors.Error:
    """Read as a number and an alias, 0x1F or 2nd would quietly give a wrong answer."""
    start, end = span_of(digits)
    return errors.SYNTAX(
        f"'{digits}{rest}' is neither a number nor a name.",
        span=Span(start, end + len(rest)),
        hint="A name that starts with a digit needs double quotes.",
    )


def _unreadable(text: str, start: int) -> errors.Error:
    """A stray character, or the quote or /* that nothing closes."""
    written = "/*" if text.startswith("/*") else text[0]
    span = Span(start, start + len(written))
    if written == "'":
        hint = "Close it with '. A quote inside a string is written twice: 'it''s'."
        return errors.OPEN_STRING(span=span, hint=hint)
    if written == '"':
        return errors.OPEN_STRING(span=span, hint='Close the quoted name with ".')
    if written == "/*":
        return errors.OPEN_COMMENT(span=span, hint="Close it with */.")
    hints = (hint for characters, hint in _STRAY_HINTS.items() if written in characters)
    shown = written if written.isprintable() else f"U+{ord(written):04X}"
    return errors.BAD_TOKEN(shown, span=span, hint=next(hints, None))
