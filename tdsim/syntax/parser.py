"""Text to a `Request`: the lexer's tokens are fed to the parser, which calls the builders."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from tdsim import errors
from tdsim.syntax import contextual_lexer, parse_tables
from tdsim.syntax.builders import SOURCE
from tdsim.syntax.compile_errors import defines_procedure, not_compiled
from tdsim.syntax.lexer import MAX_NESTING, lex, span_of, too_deep
from tdsim.syntax.nodes import Request
from tdsim.syntax.parser_position import ParserPosition
from tdsim.syntax.passwords import masked
from tdsim.syntax.shift_reduce import ShiftReduceParser
from tdsim.syntax.syntax_errors import diagnose
from tdsim.syntax.tokens import significant_tokens

MAX_LENGTH = 4_000_000  # characters
_MAX_STACK = 4 * MAX_NESTING  # NOT NOT ... and - - ... nest without brackets
_CLASSES = {"name": "NAME", "string": "STRING", "number": "NUMERAL"}  # as an error names them

_tables = cache(parse_tables.load)


def parse(text: str, refuse: Callable[[ParserPosition], Exception] = diagnose) -> Request:
    """Parse statements separated by semicolons. Spans are offsets in `text`."""
    if len(text) > MAX_LENGTH:
        raise errors.TOO_COMPLEX(f"it is longer than {MAX_LENGTH:,} characters.")
    try:
        return _parse_without_passwords(text, refuse)
    except errors.ProgrammingError as error:
        if defines_procedure(text):
            raise not_compiled(text, next(significant_tokens(text)).start, [error]) from None
        raise


def _parse_without_passwords(text: str, refuse: Callable[[ParserPosition], Exception]) -> Request:
    try:
        return _parse(text, refuse)
    except errors.Error as error:
        if (safe := masked(text)) == text:
            raise
        span = error.span
    # A syntax error quotes the words around it, so it is worded again from the masked text.
    try:
        _parse(safe, refuse)
    except errors.Error as error:
        error.span = span
        raise
    raise errors.SYNTAX("the password cannot be read.", span=span)


def _parse(text: str, refuse: Callable[[ParserPosition], Exception]) -> Request:
    tables = _tables()
    tokens = lex(text, tables.terminals)
    SOURCE.set(text)
    parser = ShiftReduceParser(tables)
    for at, token in enumerate(tokens):
        if len(parser.states) > _MAX_STACK:
            raise too_deep(span_of(token))
        if token.value in contextual_lexer.AMBIGUOUS:
            token.type = contextual_lexer.type_in_context(tokens, at, parser)
        if not parser.feed(token):
            terminals = tables.terminals | _CLASSES
            expected = frozenset(word for word, name in terminals.items() if parser.accepts(name))
            raise refuse(ParserPosition(tokens, at, expected))
    request: Request = parser.values[-1].value
    marks = [token.type for token in tokens].count("QUESTION_MARK")
    return replace(request, parameter_count=marks) if marks else request
