"""How a builder is attached to its rule. The parser calls it as it reduces by the rule."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeVar

from tdsim.errors import Span
from tdsim.syntax.lexer import MAX_NESTING, Token, too_deep

Builder = TypeVar("Builder", bound=Callable[..., object])

_MAX_HEIGHT = 2 * MAX_NESTING

# The tokens that a builder is given. The others are keywords and punctuation.
_DATA = frozenset(
    {
        "NAME",
        "QUOTED_NAME",
        "RESERVED_FUNCTION",
        "STRING",
        "HEX_BYTES",
        "HEX_INTEGER",
        "NUMERAL",
        "QUESTION_MARK",
    }
)

# The text being parsed, for the nodes that keep a part of it to show again.
SOURCE: ContextVar[str] = ContextVar("SOURCE")


def written(span: Span) -> str:
    return SOURCE.get()[span.start : span.end]


class Reduction(NamedTuple):
    """A builder's result on the parser's stack. Like a token, it has a start and an end."""

    value: object
    start: int | None  # None if the rule matched no text
    end: int | None
    height: int = 0  # of its parse tree, which a + b + c ... raises with no nesting in the text


def _words(children: list[Token]) -> Reduction:
    words = " ".join(token.value for token in children)
    return Reduction(words, children[0].start, children[-1].end)


RULES: dict[str, Callable[[list[Any]], Reduction]] = {"words": _words}


def rule(build: Builder) -> Builder:
    """Attach a function to the rule of its name. It is given the span, then the rule's parts."""
    _attach(build.__name__, build)
    return build


def node_rule(name: str, node: Callable[..., object]) -> None:
    """For a rule whose parts are just the fields of a node, in their order."""
    _attach(name, lambda span, *parts: node(*parts, span=span))


def _attach(name: str, build: Callable[..., object]) -> None:

    def reduce(children: list[Any]) -> Reduction:
        parts: list[object] = []
        start = end = None
        height = 0
        for child in children:
            if child is None:
                parts.append(None)
                continue
            if isinstance(child, Reduction):
                parts.append(child.value)
                height = child.height if child.height > height else height
            elif child.type in _DATA:
                parts.append(child)
            if child.start is not None:
                start = child.start if start is None else start
                end = child.end
        span = Span(start or 0, end or 0)
        if height > _MAX_HEIGHT:
            raise too_deep(span)
        return Reduction(build(span, *parts), start, end, height + 1)

    RULES[name] = reduce


@rule
def only(_span: Span, part: object) -> object:
    return part


@rule
def many(_span: Span, *parts: object) -> tuple[object, ...]:
    return parts


@rule
def nothing(_span: Span, *_parts: object) -> None:
    return None
