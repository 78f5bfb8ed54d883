"""`--@vary 12345 -> 10109`: a workload with other values, which a design cannot be fitted to."""

import re

from tdsim.syntax.tokens import Kind, significant_tokens, tokenize


def vary(script: str, text: str) -> tuple[str, list[str]]:
    """The new script, and the values that it no longer has. Raises ValueError, with the reason."""
    tokens = list(significant_tokens(text))
    values = [token.text for token in tokens if token.kind in (Kind.NUMBER, Kind.STRING)]
    outline = "".join("0" if token.text in values else token.text for token in tokens)
    if not re.fullmatch("0->0(,0->0)*", outline):
        raise ValueError("@vary takes numbers or quoted text, as in @vary 7 -> 12, 'CA' -> 'NY'")
    swaps = dict(zip(values[::2], values[1::2], strict=True))
    pieces = [token.text for token in tokenize(script)]
    if missing := [old for old in swaps if old not in pieces]:
        raise ValueError(f"the @run above has no value {missing[0]}")
    return "".join(swaps.get(piece, piece) for piece in pieces), list(swaps)
