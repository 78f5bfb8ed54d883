"""ROLLUP, CUBE and GROUPING SETS: a union of one grouping for each set."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice, product
from typing import TypeAlias, TypeVar

from tdsim import errors
from tdsim.expressions.nodes import Column, Expr, Literal
from tdsim.plan.logical import Block, Grouping, Union
from tdsim.syntax import nodes as ast

MAX_SETS = 256

KeySet: TypeAlias = frozenset[Expr]
Item = TypeVar("Item")


def key_sets(
    group_by: Sequence[ast.Expression | ast.GroupingSets], bind: Callable[[ast.Expression], Expr]
) -> list[KeySet]:
    def sets(element: tuple[ast.Expression, ...] | ast.GroupingSets) -> list[KeySet]:
        if isinstance(element, tuple):
            return [frozenset(map(bind, element))]
        parts = [sets(part) for part in element.elements]
        if element.kind == "CUBE":
            return _crossed([[*part, frozenset()] for part in parts])
        if element.kind == "ROLLUP":
            return [s for end in range(len(parts), -1, -1) for s in _crossed(parts[:end])]
        return _limited(chain(*parts))

    return _crossed(
        [sets(key if isinstance(key, ast.GroupingSets) else (key,)) for key in group_by]
    )


def _crossed(choices: Sequence[Sequence[KeySet]]) -> list[KeySet]:
    return _limited(frozenset[Expr]().union(*chosen) for chosen in product(*choices))


def _limited(items: Iterable[Item]) -> list[Item]:
    found = list(islice(items, MAX_SETS + 1))
    if len(found) > MAX_SETS:
        raise errors.TOO_COMPLEX(f"GROUP BY makes at most {MAX_SETS} grouping sets.")
    return found


def by_sets(
    rows: Sequence[Block],
    grouping: Grouping,
    sets: Sequence[KeySet],
    flags: Mapping[Column, Column],
) -> Union:
    """Each set has its rows and its key columns. `flags` gives the key of each GROUPING()."""

    def branch(own: Block, kept: KeySet) -> Block:
        keys = tuple((column, expr) for column, expr in grouping.keys if column in kept)
        outputs = (
            *((key, key if key in kept else Literal(None, key.type)) for key, _ in grouping.keys),
            *((aggregate, aggregate) for aggregate, _ in grouping.aggregates),
            *((flag, Literal(int(key not in kept), flag.type)) for flag, key in flags.items()),
        )
        return replace(own, grouping=replace(grouping, keys=keys), outputs=outputs)

    return Union(tuple(map(branch, rows, sets)))
