"""Views, macros, routines, triggers, CHECKs and partitioning are kept as the SQL that made them.

Here that text is read again, and edited when a definition changes.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from typing import TypeVar

from tdsim import errors
from tdsim.binder.trees import nodes_in
from tdsim.catalog.objects import StoredText
from tdsim.errors import Span
from tdsim.syntax import nodes as ast
from tdsim.syntax.parser import parse

Statement = TypeVar("Statement", bound=ast.Node)


@lru_cache(maxsize=256)
def parsed(text: str) -> ast.Statement:
    return parse(text).statements[0]


def parsed_as(kind: type[Statement], text: str) -> Statement:
    node = parsed(text)
    assert isinstance(node, kind)
    return node


def parsed_value(text: str, start: int = 0) -> ast.Expression:
    """With a `start`, the spans are as if the text stood there in a request."""
    (item,) = parsed_as(ast.Select, "SELECT ".ljust(start) + text).items
    assert isinstance(item, ast.SelectItem)
    return item.expression


def parsed_condition(text: str) -> ast.Expression:
    condition = parsed_as(ast.Select, f"SELECT 1 WHERE {text}").where
    assert condition is not None
    return condition


def column_names(tree: object) -> set[str]:
    """In lower case. The text needs a column even if its bound form does not, as in TYPE(x)."""
    return {part.name.text.lower() for part in nodes_in(tree) if isinstance(part, ast.ColumnName)}


def edited(text: str, edits: Mapping[Span, str], start: int = 0) -> str:
    """Text that stood at `start` in its request, with some parts replaced."""
    for span in sorted(edits, reverse=True):
        text = text[: span.start - start] + edits[span] + text[span.end - start :]
    return text


# An error's place in stored text would underline the wrong part of the request that uses it.


@contextmanager
def blamed_on(call: ast.Node, stored: StoredText) -> Iterator[None]:
    """For a macro or a function. The caller's values may be at fault, so a hint is kept."""
    try:
        yield
    except errors.Error as error:
        error.span, error.hint = call.span, error.hint or f"It arose in {stored.full_name}."
        raise


@contextmanager
def in_text_of(what: str, place: ast.Node) -> Iterator[None]:
    """For a view or a trigger. Only a hint on a missing right is of use to whoever named it."""
    try:
        yield
    except errors.Error as error:
        error.span = place.span
        if error.code not in errors.REFUSALS:
            error.hint = f"The fault is in the text of the {what}."
        raise
