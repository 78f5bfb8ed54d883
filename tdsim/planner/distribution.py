"""Where a plan's rows are. An operator says what it needs, and the planner adds the motion."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice, product
from math import log, sqrt
from typing import TypeAlias

from tdsim.dataclass import dataclass
from tdsim.expressions.nodes import Call, Column, Expr, Items
from tdsim.plan.sources import JoinKey
from tdsim.plan.spools import AmpScope

HashKey: TypeAlias = tuple[Expr, ...]

_MAX_KEYS = 16  # forgetting a key can cost a redistribution, never a row


def hash_source(expr: Expr) -> Expr:
    """Look through a conversion that leaves the row hash alone."""
    while isinstance(expr, Call) and expr.name in ("CAST", "CONVERT", "AS COMPARED"):
        inner = expr.args[0]
        widened = expr.type.is_integer and inner.type.is_integer
        if not (widened or replace(inner.type, format=None) == replace(expr.type, format=None)):
            break
        expr = inner
    return expr


@lru_cache(maxsize=256)
def busiest(rows: float, share: float) -> float:
    """The rows on the fullest AMP, if each is due this share of them.

    Hashing is like throwing balls into bins: by chance, one bin gets more than its due.
    """
    due = rows * share
    return min(max(due + sqrt(-due * log(share)), 1), rows)


@dataclass(frozen=True)
class Distribution:
    """Each row is on the AMP that owns the hash of each of `keys`.

    With no keys the rows are scattered. The empty key means one particular AMP.
    """

    keys: tuple[HashKey, ...]
    amp_scope: AmpScope
    share: float  # of the rows that the busiest AMP has; 1 if they are duplicated

    def busiest(self, rows: float) -> float:
        return busiest(rows, self.share)

    def is_hashed_on(self, key: Sequence[Expr]) -> bool:
        # The row hash does not depend on the order of its arguments.
        if len(key) == 1:
            return (hash_source(key[0]),) in self.keys
        wanted = Counter(map(hash_source, key))
        return any(len(own) == len(key) and Counter(own) == wanted for own in self.keys)

    def keeps_groups_together(self, group_keys: Iterable[Expr]) -> bool:
        grouped = set(map(hash_source, group_keys))
        return self.amp_scope is AmpScope.ONE or any(grouped.issuperset(key) for key in self.keys)

    def through(self, items: Items) -> "Distribution":
        """The same placement, in terms of a projection's columns."""
        names: dict[Expr, list[Expr]] = {}
        for column, expr in items:
            names.setdefault(hash_source(expr), []).append(column)
        keys = (new for key in self.keys for new in product(*(names.get(part, ()) for part in key)))
        kept = dict.fromkeys(islice(keys, _MAX_KEYS))
        return Distribution(tuple(kept), self.amp_scope, self.share)

    def within(self, columns: frozenset[Column]) -> "Distribution":
        kept = [key for key in self.keys if all(part.columns <= columns for part in key)]
        return Distribution(tuple(kept[:_MAX_KEYS]), self.amp_scope, self.share)

    def joined(self, other: "Distribution", pairs: Sequence[JoinKey]) -> "Distribution":
        """After an inner join on a = b, rows hashed on either are hashed on both."""
        keys = _equivalent_keys(self.keys + other.keys, tuple(pairs))
        return Distribution(keys, self.amp_scope, self.share)


@lru_cache(maxsize=256)  # each method and geography of one join asks the same
def _equivalent_keys(keys: tuple[HashKey, ...], pairs: tuple[JoinKey, ...]) -> tuple[HashKey, ...]:
    mates: dict[Expr, list[Expr]] = {}
    for left, right, _ in pairs:
        mates.setdefault(left, []).append(right)
        mates.setdefault(right, []).append(left)
    variants = (v for key in keys for v in product(*([p, *mates.get(p, ())] for p in key)))
    return tuple(dict.fromkeys((*keys, *islice(variants, _MAX_KEYS * len(keys)))))


def scattered(amp_count: int) -> Distribution:
    """Spread evenly, by no key that a later step could use."""
    return Distribution((), AmpScope.ALL, 1 / amp_count)


ON_ONE_AMP = Distribution(((),), AmpScope.ONE, 1.0)
