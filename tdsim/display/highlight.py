"""Colours SQL, with the words that the parser and the function registry know."""

from collections.abc import Iterator
from functools import cache

from tdsim.display.text import Span, Spans, Style, clipped, visible_lines
from tdsim.expressions.registry import functions
from tdsim.syntax.keywords import KEYWORDS
from tdsim.syntax.tokens import Kind, Token, tokenize

_STYLES = {
    Kind.COMMENT: Style.TEAL,
    Kind.NUMBER: Style.ORANGE,
    Kind.LOB_SIZE: Style.ORANGE,
    Kind.STRING: Style.GREEN,
    Kind.HEX_STRING: Style.GREEN,
    Kind.PREFIXED_STRING: Style.GREEN,
}
_UNCLOSED = {"/": Style.TEAL, "'": Style.GREEN}  # by their first character
_LONGEST_COLOURED = 100_000  # characters; to colour more would take longer than to run it


def sql(source: str) -> Spans:
    return tuple(spans(visible_lines(source)))


def first_words(source: str, width: int) -> Spans:
    """The beginning of a statement, on one line."""
    return clipped(sql(" ".join(source[: 20 * width].split())), width)


def spans(source: str) -> Iterator[Span]:
    """Joined together they are `source`, which is not made safe to show."""
    if len(source) > _LONGEST_COLOURED:
        yield Span(source, Style.PLAIN)
        return
    start, style, starts_line = 0, Style.PLAIN, True
    for token in tokenize(source):
        if token.text == "." and starts_line and source[token.end : token.end + 1].isalpha():
            next_style = Style.COMMAND
        elif token.kind is Kind.WORD and style is Style.COMMAND:
            next_style = style
        else:
            next_style = _style(token, source)
        if next_style is not style and token.start:
            yield Span(source[start : token.start], style)
            start = token.start
        style = next_style
        starts_line = token.kind is Kind.BLANK and (starts_line or "\n" in token.text)
    if source:
        yield Span(source[start:], style)


def _style(token: Token, source: str) -> Style:
    if token.kind is Kind.UNCLOSED:
        return _UNCLOSED.get(token.text[0], Style.PLAIN)
    if token.kind is not Kind.WORD:
        return _STYLES.get(token.kind, Style.PLAIN)
    word = token.text.upper()
    if source.startswith("(", token.end) and word in _function_names():
        return Style.PURPLE
    return Style.KEYWORD if word in KEYWORDS else Style.PLAIN


@cache
def _function_names() -> frozenset[str]:
    return frozenset(name for each in functions() for name in (each.name, *each.synonyms))
