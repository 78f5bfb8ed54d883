"""The LALR tables of the grammar. Lark works them out, once, and they are kept in a file.

They are plain lists and dictionaries, which load in a tenth of the time of Lark's own objects.
Lark does not document the objects that `_tabulate` reads. So pyproject.toml bounds its version, and
tests/syntax/test_parse_tables.py checks that the tables give the trees that Lark itself gives.
"""

import pickle
import zlib
from contextlib import suppress
from sys import intern
from typing import TYPE_CHECKING, Literal, NamedTuple

import platformdirs

from tdsim import bundled, errors, files

if TYPE_CHECKING:
    from lark import Lark
    from lark.grammar import Rule

_FORMAT = 1  # of the file: raise it when the classes below change

# Where a builder's next part comes from: the next symbol's value; each of the values that a rule
# such as `_items` or `item*` has collected; or nowhere, as for an `[optional]` that is left out.
Slot = Literal["one", "each", "absent"]


class Production(NamedTuple):
    """One alternative of a rule."""

    rule: str
    length: int  # the number of its symbols
    slots: tuple[Slot, ...] | None  # None if all are "one"
    builder: str | None  # None for a rule that only collects values
    passes_single: bool  # a `?rule` with a single part is just that part


class ParseTables(NamedTuple):
    # For each state, what to do with each symbol: n >= 0 shifts it and goes to state n, and
    # n < 0 reduces by productions[n]. A rule's name is a symbol too: that is the "goto" table.
    actions: list[dict[str, int]]
    productions: list[Production]
    start: int
    accept: int
    terminals: dict[str, str]  # the grammar's name for each word and symbol


def load() -> ParseTables:
    # The file is a pickle, so the folder must be the user's own.
    folder = platformdirs.user_cache_path("tdsim", appauthor=False)
    file = folder / f"tables-{_FORMAT}-{zlib.crc32(_grammar().encode()):08x}.pickle"
    with suppress(Exception):  # it is missing or damaged
        return ParseTables(*pickle.loads(file.read_bytes()))
    tables = _tabulate(analyse())
    with suppress(OSError, errors.Error):  # then the next start is slow too
        folder.mkdir(parents=True, exist_ok=True)
        with files.replacing(file) as unfinished:
            unfinished.write_bytes(pickle.dumps(tables))
    return tables


def analyse(debug: bool = False) -> "Lark":
    """With `debug`, Lark logs the grammar's conflicts."""
    from lark import Lark

    # A node's span reaches to its keywords and brackets, so all tokens are kept.
    return Lark(
        _grammar(), start="request", parser="lalr", lexer="basic", keep_all_tokens=True, debug=debug
    )


def _grammar() -> str:
    parts = sorted(bundled.folder("grammar").glob("*.lark"))
    return "\n".join(part.read_text(encoding="utf-8") for part in parts)


def _tabulate(lark: "Lark") -> ParseTables:
    found = lark.parse_interactive("").parser_state.parse_conf
    numbers = {rule: number for number, rule in enumerate(lark.rules, -len(lark.rules))}
    actions = [
        {
            intern(str(symbol)): numbers.get(target, target)  # a rule, or else a state
            for symbol, (_, target) in found.states[state].items()
        }
        for state in range(len(found.states))
    ]
    # Many states act alike, and the file then holds their dictionary once.
    alike: dict[frozenset[tuple[str, int]], dict[str, int]] = {}
    return ParseTables(
        [alike.setdefault(frozenset(row.items()), row) for row in actions],
        [_production(rule) for rule in lark.rules],
        found.start_state,
        found.end_state,
        {str(each.pattern.value): intern(str(each.name)) for each in lark.terminals},
    )


def _production(rule: "Rule") -> Production:
    collects = (not each.is_term and each.name.startswith("_") for each in rule.expansion)
    slots: tuple[Slot, ...] = tuple(
        "absent" if is_absent else "each" if next(collects) else "one"
        for is_absent in rule.options.empty_indices or [False] * len(rule.expansion)
    )
    name = intern(str(rule.origin.name))
    return Production(
        name,
        len(rule.expansion),
        slots if set(slots) - {"one"} else None,
        None if name.startswith("_") else str(rule.alias or rule.options.template_source or name),
        rule.options.expand1 and not rule.alias,
    )
