"""Regular expressions.

Teradata's are Perl's, with look-around and back references, which Arrow's engine lacks.
So these run on the `regex` package, once for each different value.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING, Any

from tdsim.datatypes.types import INTEGER
from tdsim.errors import NOT_SIMULATED
from tdsim.expressions.function import Function, Kernel, Nulls, Signature
from tdsim.expressions.kernels.strings import LIBRARY_ERROR
from tdsim.expressions.library.per_value import per_value
from tdsim.expressions.library.strings import part_of_text
from tdsim.expressions.nodes import Expr
from tdsim.expressions.signatures import as_integer, as_text, gives

if TYPE_CHECKING:
    from regex import Match, Pattern

_LONGEST_RESULT = 16000
_MOST_COPIES = 200_000
MAX_SECONDS = 2  # of processor time, for one value
_OPTIONS = {"c": 0, "l": 0, "i": re.IGNORECASE, "n": re.DOTALL, "m": re.MULTILINE, "x": re.VERBOSE}
_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "ascii": r"\x00-\x7f",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r" \t-\r",
    "upper": "A-Z",
    "word": "_0-9A-Za-z",
    "xdigit": "0-9A-Fa-f",
}
# As in PCRE, \w, \d and \s are ASCII's. Four letters are left out of \W, because to ignore case
# would make them stand for i, s and k.
_SHORTHANDS = {
    r"\d": "0-9",
    r"\D": r"\x00-/:-\U0010ffff",
    r"\s": _CLASSES["space"],
    r"\S": r"\x00-\x08\x0e-\x1f!-\U0010ffff",
    r"\w": _CLASSES["word"],
    r"\W": r"\x00-/:-@\[-\^`{-\u012f\u0132-\u017e\u0180-\u2129\u212b-\U0010ffff",
}
_ESCAPE = r"\\Q.*?(?:\\E|\Z)|\\x\{[0-9A-Fa-f]{1,5}\}|\\[pP]\{[^{}]*\}|\\."
_OUTSIDE_BRACKETS = (
    rf"{_ESCAPE}|\(\?<(?=\w)|\{{(?![\d,]+\}})|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*+\]"
)
_INSIDE_BRACKETS = rf"(?s){_ESCAPE}|\[:\^?\w+:\]|[\[&|~]"
_WORD = f"[{_CLASSES['word']}]"
_RESPELT = {
    r"\z": r"\Z",
    r"\Z": r"(?=\n?\Z)",
    r"\b": f"(?:(?<={_WORD})(?!{_WORD})|(?<!{_WORD})(?={_WORD}))",
    r"\B": f"(?:(?<={_WORD})(?={_WORD})|(?<!{_WORD})(?!{_WORD}))",
    "(?<": "(?P<",
    "{": r"\{",  # the engine would take a{e} for a match with errors
} | {shorthand: f"[{members}]" for shorthand, members in _SHORTHANDS.items()}


def _escape(piece: str) -> str:
    if piece.startswith(r"\Q"):
        return re.escape(piece[2:].removesuffix(r"\E"))
    if piece.startswith(r"\x{"):
        return re.escape(chr(int(piece[3:-1], 16)))
    if piece[1] in "HvVNkgLmM":
        raise NOT_SIMULATED(f"{piece} in a regular expression")
    return piece


def _inside_brackets(match: re.Match[str]) -> str:
    piece = match[0]
    if piece.startswith("[:"):
        if piece[2:-2] not in _CLASSES:
            raise NOT_SIMULATED(f"the character class {piece}")
        return _CLASSES[piece[2:-2]]
    return _SHORTHANDS.get(piece) or (_escape(piece) if piece[0] == "\\" else "\\" + piece)


def _respelt(match: re.Match[str]) -> str:
    """One piece of a pattern, where the engine spells it differently."""
    piece = match[0]
    if piece[0] != "[":
        return _RESPELT.get(piece) or _escape(piece)
    if piece[1:2] == piece[-2:-1] == ":" and piece[2:-2] in _CLASSES:
        raise re.error(f"a class goes inside brackets, as in [{piece}]")
    return "[" + re.sub(_INSIDE_BRACKETS, _inside_brackets, piece[1:])


def _copies(pattern: str) -> int:
    """How long the pattern is with its counted repeats written out, as the engine compiles them."""
    groups, last = [0], 0  # the length of each open group, and of the item before this one
    for piece in re.finditer(rf"(?s)\{{(\d+),?\d*\}}|{_OUTSIDE_BRACKETS}|.", pattern):
        if piece[0] == "(" or piece[0] == "(?<":
            groups.append(0)
        elif piece[1]:
            times = min(max(int(piece[1][:9]), 1), _MOST_COPIES + 1)
            groups[-1] += last * (times - 1)
            last = min(last * times, _MOST_COPIES + 1)
        else:
            last = min(groups.pop(), _MOST_COPIES + 1) if piece[0] == ")" and groups[1:] else 1
            groups[-1] += last
    return sum(groups)


@lru_cache(maxsize=256)
def _compiled(pattern: str, options: str | None) -> "Pattern[str]":
    import regex  # slow to load, and few sessions need it

    flags = 0
    for letter in options or "":
        if letter not in _OPTIONS:
            hint = "They are i (ignore case), c (mind case), n, m, x and l."
            raise LIBRARY_ERROR(f"'{letter}' is not a matching option.", hint=hint)
        flags = flags & ~regex.IGNORECASE if letter == "c" else flags | _OPTIONS[letter]
    try:
        if _copies(pattern) > _MOST_COPIES:
            raise re.error(f"its repeats come to over {_MOST_COPIES:,} characters")
        respelt = re.sub(f"(?s){_OUTSIDE_BRACKETS}", _respelt, pattern)
        return regex.compile(respelt, flags, cache_pattern=False)
    except (re.error, regex.error, OverflowError, RecursionError, ValueError) as error:
        reason = getattr(error, "msg", error)
        raise LIBRARY_ERROR(f"'{pattern[:40]}' is not a valid pattern: {reason}.") from None


def _matches(text: str, pattern: str, start: int, options: str | None) -> Iterator["Match[str]"]:
    if start < 1:
        raise LIBRARY_ERROR("The position to search from must be at least 1.")
    found = _compiled(pattern, options).finditer(text, start - 1, timeout=MAX_SECONDS)
    return found if start <= max(len(text), 1) else iter(())


def _nth(matches: Iterator["Match[str]"], number: int) -> "Match[str] | None":
    if number < 1:
        raise LIBRARY_ERROR("The occurrence to look for must be at least 1.")
    return next(islice(matches, number - 1, None), None)


def _substring(
    text: str, pattern: str, start: int = 1, number: int = 1, options: str | None = None
) -> str | None:
    match = _nth(_matches(text, pattern, start, options), number)
    return match[0] if match else None


def _position(
    text: str,
    pattern: str,
    start: int = 1,
    number: int = 1,
    after: int = 0,
    options: str | None = None,
) -> int:
    if after not in (0, 1):
        raise LIBRARY_ERROR("The fifth argument of REGEXP_INSTR must be 0 or 1.")
    match = _nth(_matches(text, pattern, start, options), number)
    return match.span()[after] + 1 if match else 0


def _similar(text: str, pattern: str, options: str | None = None) -> int:
    # Alone among these functions, it falls back on the default if it does not know an option.
    known = options if set(options or "") <= _OPTIONS.keys() else None
    return int(_compiled(pattern, known).fullmatch(text, timeout=MAX_SECONDS) is not None)


def _expanded(template: str, match: "Match[str]") -> str:
    def group(reference: re.Match[str]) -> str:
        if reference[1] == "\\":
            return "\\"
        return (match[int(reference[1])] or "") if int(reference[1]) <= match.re.groups else ""

    return re.sub(r"\\([1-9\\])", group, template) if "\\" in template else template


def _replace(
    text: str,
    pattern: str,
    template: str | None = None,
    start: int = 1,
    number: int = 0,
    options: str | None = None,
) -> str:
    matches = _matches(text, pattern, start, options)
    result, copied = "", 0
    for match in filter(None, [_nth(matches, number)]) if number else matches:
        result += text[copied : match.start()] + _expanded(template or "", match)
        copied = match.end()
        if len(result) > _LONGEST_RESULT:
            break
    result += text[copied:]
    if len(result) > _LONGEST_RESULT:
        raise LIBRARY_ERROR(f"The result is longer than {_LONGEST_RESULT} characters.")
    return result


def _replaced(args: Sequence[Expr]) -> Signature:
    types, result = part_of_text(as_text, as_text, as_integer, as_integer, as_text)(args)
    unicode = any(type.unicode for type in types[:3:2])
    return Signature(types, replace(result, length=_LONGEST_RESULT, unicode=unicode))


def _bounded(function: Callable[..., Any], nullable: tuple[int, ...]) -> Kernel:
    """Backtracking can take years, so each search is given a time limit."""

    def timed(*values: object) -> object:
        try:
            return function(*values)
        except TimeoutError:
            message = f"The pattern took over {MAX_SECONDS} seconds on one value."
            hint = "A repeat within a repeat, as in (a+)+, can match in too many ways."
            raise LIBRARY_ERROR(message, hint=hint) from None

    return per_value(timed, nullable=nullable)


# fmt: off
FUNCTIONS = (
    Function("REGEXP_SUBSTR", (2, 5), part_of_text(as_text, as_integer, as_integer, as_text),
             _bounded(_substring, nullable=(4,)),
             "REGEXP_SUBSTR(s, pattern [, start [, n [, options]]])",
             "The nth match, or NULL", Nulls.SOMETIMES),
    Function("REGEXP_INSTR", (2, 6),
             gives(INTEGER, as_text, as_text, as_integer, as_integer, as_integer, as_text),
             _bounded(_position, nullable=(5,)),
             "REGEXP_INSTR(s, pattern [, start [, n [, after [, options]]]])",
             "Where the nth match begins, or 0; if after is 1, the position that follows it",
             Nulls.FIRST),
    Function("REGEXP_REPLACE", (2, 6), _replaced, _bounded(_replace, nullable=(2, 5)),
             "REGEXP_REPLACE(s, pattern [, new [, start [, n [, options]]]])",
             r"With the nth match replaced, or all if n is 0 or absent; \1 is the first group",
             Nulls.FIRST),
    Function("REGEXP_SIMILAR", (2, 3), gives(INTEGER, as_text, as_text, as_text),
             _bounded(_similar, nullable=(2,)), "REGEXP_SIMILAR(s, pattern [, options])",
             "1 if the whole string matches, else 0", Nulls.FIRST),
)
# fmt: on
