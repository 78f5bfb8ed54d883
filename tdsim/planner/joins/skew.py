"""Partial redistribution and partial duplication (PRPD): a join whose key has very common values.

    SELECT ... FROM parcel JOIN sender ON parcel.sender = sender.id      -- most are sender 7's

    RETRIEVE parcel: sender 7's stay where they are, and the rest are redistributed
    RETRIEVE sender: number 7 is duplicated on all AMPs, and the rest stay
    JOIN the two spools for sender 7, and then the other two, into one spool

Redistribution would send all of sender 7's parcels to one AMP. Equal keys pass or fail the same
test, so each pair of rows meets in just one of the joins. If the right side is skewed too, on other
values, a third join mirrors the first.
"""

from dataclasses import replace

from tdsim.expressions.build import call
from tdsim.expressions.nodes import Expr, Literal, in_order
from tdsim.plan.logical import JoinKind
from tdsim.plan.sources import JoinKey, JoinMethod
from tdsim.plan.spools import Geography
from tdsim.planner.candidates import Candidate, split, spooled
from tdsim.planner.estimation.column_estimates import compare_alike
from tdsim.planner.joins.geography import Colocation, JoinGeography
from tdsim.planner.joins.sides import Side, joined
from tdsim.planner.joins.task import JoinTask
from tdsim.planner.unions import in_one_spool

_LEAST_SHARE = 1e-3  # that is expected of the rows that remain


def split_join(task: JoinTask, geography: JoinGeography) -> Candidate | None:
    if not isinstance(geography, Colocation) or task.kind is JoinKind.FULL:
        return None
    left, right = geography.left, geography.right
    keys = geography.left_key, geography.right_key
    ours = left.skewed_values(keys[0])
    # Copies of the left side would repeat its unmatched rows, so only an inner join has a mirror.
    theirs = right.skewed_values(keys[1]) if task.kind is JoinKind.INNER else []
    theirs = [value for value in theirs if value not in ours]
    if not (ours or theirs) or left.nulls_stay:
        return None
    pair = next((k for k in task.keys if ((k.left,), (k.right,)) == keys and not k.exact), None)
    if pair is None or not _test_alike(pair):
        return None
    classes = [(values, values is ours) for values in (ours, theirs) if values]
    is_hashed = right.fits_in_memory(1 / task.estimator.amp_count)
    lefts = _spools(left, pair.left, classes, sort=not is_hashed)
    rights = _spools(right, pair.right, [(v, not on_left) for v, on_left in classes], not is_hashed)

    # Each join's share of the result is in proportion to the skewed rows that it takes.
    weights = [
        lefts[at].estimate.rows / lefts[0].estimate.rows
        if on_left
        else rights[at].estimate.rows / rights[0].estimate.rows
        for at, (_, on_left) in enumerate(classes, 1)
    ]
    joins, remaining = [], 1 / (1 + sum(weights))
    for at, ((_, on_left), weight) in enumerate(zip(classes, weights, strict=True), 1):
        local, copied = (lefts[at], rights[at]) if on_left else (rights[at], lefts[at])
        part = _part(task, weight * remaining)
        part = part if on_left else _mirrored(part)
        joins.append(joined(part, local, copied, JoinMethod.HASH, local.distribution))
    method = JoinMethod.HASH if is_hashed else JoinMethod.MERGE
    joins.append(joined(_part(task, remaining), lefts[0], rights[0], method))

    # The joins share the two steps that split their inputs, which are paid for once.
    joins[1:] = [replace(join, finished_cost=0.0) for join in joins[1:]]
    columns = in_order(task.wanted & {*task.left_columns, *task.right_columns})
    rows = in_one_spool([spooled(join, columns) for join in joins], task.estimator)
    return replace(rows, steps=tuple(dict.fromkeys(rows.steps)), estimate=task.estimate)


def _test_alike(pair: JoinKey) -> bool:
    """Whether two keys that are equal are sure to be equal to the same constants."""
    one, other = pair.left.type, pair.right.type
    return compare_alike(one, other) and one.arrow == other.arrow and one.scale == other.scale


def _spools(
    side: Side, key: Expr, classes: list[tuple[list[Literal], bool]], sort: bool
) -> list[Candidate]:
    """The remaining rows; and those with each list of values, which stay if they are skewed."""
    rows, parts, remaining = side.without_nulls(), [], 1.0
    for values, is_skewed in classes:
        condition = call("IN", [key, *values])
        share = rows.estimator.filter(rows.estimate, [condition]).rows / rows.estimate.rows
        geography = Geography.LOCAL if is_skewed else Geography.DUPLICATED
        parts.append((condition, spooled(rows.fewer(share), side.columns, geography), is_skewed))
        remaining = max(remaining - share, _LEAST_SHARE)
    geography = (
        Geography.LOCAL if rows.distribution.is_hashed_on((key,)) else Geography.REDISTRIBUTED
    )
    nulls = min(side.null_share(key) / remaining, 1)
    rest = spooled(rows.fewer(remaining), side.columns, geography, (key,), sort, hot_share=nulls)
    return split(rows, rest, parts)


def _part(task: JoinTask, share: float) -> JoinTask:
    estimate = task.estimate._replace(rows=max(task.estimate.rows * share, 1))
    return replace(task, estimate=estimate, pairs=task.pairs * share)


def _mirrored(task: JoinTask) -> JoinTask:
    return replace(task, keys=tuple(JoinKey(key.right, key.left, key.exact) for key in task.keys))
