"""`--@vary 12345 -> 10109`: a workload with other values, which an answer cannot be fitted to."""

import re
from collections.abc import Container, Mapping
from decimal import Decimal
from typing import TypeAlias

from tdsim.syntax.tokens import Kind, Token, significant_tokens, tokenize

Swaps: TypeAlias = Mapping[str, str]  # old values and new ones, as SQL writes them
HIDDEN = "?"  # a new value, in the students' copy of a lesson


def read_swaps(text: str) -> Swaps:
    """Raises ValueError, with the reason."""
    tokens = list(significant_tokens(text))
    values = [t.text for t in tokens if t.kind in (Kind.NUMBER, Kind.STRING) or t.text == HIDDEN]
    outline = "".join("0" if token.text in values else token.text for token in tokens)
    if not re.fullmatch("0->0(,0->0)*", outline) or HIDDEN in values[::2]:
        raise ValueError("@vary takes numbers or quoted text, as in @vary 7 -> 12, 'CA' -> 'NY'")
    return dict(zip(values[::2], values[1::2], strict=True))


def vary(script: str, swaps: Swaps, *, loosely: bool = False) -> str:
    """All values are replaced at once, so two can change places.

    A learner's SQL is read `loosely`: 2025 is also found in 2025.0, and in DATE '2025-01-01'.
    """
    numbers = {Decimal(old): new for old, new in swaps.items() if not old.startswith("'")}
    words = {_bare(old).lower(): _bare(new) for old, new in swaps.items() if _bare(old)}
    any_word = "|".join(map(re.escape, sorted(words, key=len, reverse=True))) or "(?!)"
    within = re.compile(rf"(?<![^\W_])(?:{any_word})(?![^\W_])", re.IGNORECASE)

    def swapped(token: Token) -> str:
        if token.text in swaps or not loosely:
            return swaps.get(token.text, token.text)
        if token.kind is Kind.STRING:
            return within.sub(lambda found: words.get(found[0].lower(), found[0]), token.text)
        is_plain = token.kind is Kind.NUMBER and "e" not in token.text.lower()
        return numbers.get(Decimal(token.text), token.text) if is_plain else token.text

    return "".join(map(swapped, tokenize(script)))


def columns_compared(script: str, values: Container[str], columns: Container[str]) -> set[str]:
    """In lower case, each column that one of the values follows in a condition."""
    found, column = set(), None
    for token in significant_tokens(script):
        word = token.text.strip('"').lower()
        if word in columns or word in (";", "values"):
            column = word if word in columns else None
        elif column and token.text in values:
            found.add(column)
    return found


def _bare(value: str) -> str:
    return value[1:-1] if value.startswith("'") else value
