"""The conditions of BTEQ's .IF: status values compared with numbers, under AND, OR and NOT."""

import operator
from collections.abc import Callable, Container, Mapping
from functools import cache

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from tdsim import bundled, errors

_COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    **dict.fromkeys(("=", "EQ"), operator.eq),
    **dict.fromkeys(("<>", "!=", "~=", "^=", "NE"), operator.ne),
    **dict.fromkeys(("<", "LT"), operator.lt),
    **dict.fromkeys(("<=", "LE"), operator.le),
    **dict.fromkeys((">", "GT"), operator.gt),
    **dict.fromkeys((">=", "GE"), operator.ge),
}
_LONGEST = 4_000  # characters
_SHORTEST = 10  # letters to which a longer name may be cut, as in ACTIVITYCO
_WANTED = {"COMPARISON": "a comparison", "NUMBER": "a number", "RPAR": "')'"}


def holds(condition: str, values: Mapping[str, int]) -> bool:
    if len(condition) > _LONGEST:
        raise errors.TOO_COMPLEX(f"a condition may have {_LONGEST:,} characters.")
    text = condition.upper()
    try:
        tree = _parser().parse(text)
    except UnexpectedToken as error:
        raise _refusal(error.token, error.accepts, values) from None
    except UnexpectedCharacters as error:
        raise _refusal(text[error.pos_in_stream or 0 :].split()[0], error.allowed, values) from None
    return _evaluate(tree, values)


@cache
def _parser() -> Lark:
    grammar = bundled.folder("grammar") / "bteq" / "condition.lark"
    return Lark(grammar.read_text(encoding="utf-8"), parser="lalr")


def _evaluate(tree: Tree[Token], values: Mapping[str, int]) -> bool:
    truths: dict[int, bool] = {}
    for node in tree.iter_subtrees():  # the leaves first
        parts = [truths[id(part)] for part in node.children if isinstance(part, Tree)]
        if node.data == "compare":
            name, comparison, number = map(str, node.children)
            if len(name) >= _SHORTEST:
                name = next((full for full in values if full.startswith(name)), name)
            if name not in values:
                raise _refusal(name, {"STATUS_VALUE"}, values)
            truths[id(node)] = _COMPARISONS[comparison](values[name], int(number))
        elif node.data == "negate":
            truths[id(node)] = not parts[0]
        else:
            truths[id(node)] = any(parts) if node.data == "any_of" else all(parts)
    return truths[id(tree)]


def _refusal(word: str, expected: Container[str], values: Mapping[str, int]) -> errors.Error:
    descriptions = {"STATUS_VALUE": " or ".join(values)} | _WANTED
    wanted = next((text for name, text in descriptions.items() if name in expected), "THEN")
    found = f"'{word}'" if word else "the end of the condition"
    hint = errors.near_name(word, values)
    return errors.SYNTAX(f"expected {wanted}, but found {found}.", hint=hint)
