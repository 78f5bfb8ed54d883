"""Keeps a plan from failing on a row that the answer does not need.

    SELECT ... FROM sale s JOIN item i ON s.item = i.id WHERE 100 / i.weight > 1

One plan scans item and tests every weight, while another reads only the items that were sold. If
an unsold item weighs nothing, only the first would divide by zero: the design would decide whether
the query fails. So when a condition fails, its rows go on untested, and it is tried again after the
next join. It is an error only if the row is still there when no join is left.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

from tdsim.expressions.nodes import Call, Column, Expr, columns_of, is_random, substitute, walk
from tdsim.plan.blocks import column_for
from tdsim.plan.logical import JoinKind
from tdsim.plan.steps import Join, Joining, Repeat, Retrieve, Source, Spool, SpoolSource, Step

_CANNOT_FAIL = frozenset(
    ("=", "<>", "<", "<=", ">", ">=", "IN", "IS NULL", "IS NOT NULL", "AND", "OR", "NOT")
)

Terms: TypeAlias = tuple[Expr, ...]


def postponed(steps: Sequence[Step], changed: Mapping[Step, Step]) -> dict[Step, Step]:
    """The steps to run in place of the first, which failed, and of the one that reads its spool.

    `changed` holds earlier such replacements. There are none if the failure must stand.
    """
    failed = changed.get(steps[0], steps[0])
    if isinstance(failed, Join) and (joining := _after_join(failed.joining)):
        return {steps[0]: replace(failed, joining=joining)}
    if not isinstance(failed, Retrieve | Join) or isinstance(failed, Repeat):
        return {}
    target, (lenient, terms) = failed.target, _without_doubtful(failed)
    readers = [step for step in steps[1:] if target.spool in step.spools_read()]
    computes = not all(isinstance(e, Column) for e in (*target.keys, *dict(target.items).values()))
    if not terms or len(readers) != 1 or computes or target.distinct or target.append:
        return {}
    reader = changed.get(readers[0], readers[0])
    if not any(isinstance(s, SpoolSource) and s.spool is target.spool for s in reader.sources()):
        return {steps[0]: lenient}  # it fetches rows by these ids, and tests every condition
    copies = {column: column_for(column) for column in columns_of(terms)}
    items = (*target.items, *((copy, column) for column, copy in copies.items()))
    later = _testing(reader, target.spool, tuple(substitute(term, copies) for term in terms))
    if later is None:
        return {}
    return {steps[0]: replace(lenient, target=replace(target, items=items)), readers[0]: later}


def _split(terms: Terms) -> tuple[Terms, Terms]:
    """Those that stay, and those that may fail and mean the same when tested later."""

    def may_fail(term: Expr) -> bool:
        return any(isinstance(part, Call) and part.name not in _CANNOT_FAIL for part in walk(term))

    doubtful = tuple(term for term in terms if may_fail(term) and not is_random(term))
    return tuple(term for term in terms if term not in doubtful), doubtful


def _after_join(joining: Joining) -> Joining | None:
    """The same join, with its sides' doubtful conditions tested only on the rows that pair up."""
    (left, ours), (right, theirs) = (
        _split(joining.left.conditions),
        _split(joining.right.conditions),
    )
    if joining.kind is JoinKind.FULL or not (ours or theirs):
        return None
    return replace(
        joining,
        left=replace(joining.left, conditions=left),
        right=replace(joining.right, conditions=right),
        on=joining.on + theirs,
        conditions=joining.conditions + ours,
    )


def _without_doubtful(step: Retrieve | Join) -> tuple[Retrieve | Join, Terms]:
    if isinstance(step, Retrieve):
        kept, terms = _split(step.source.conditions)
        return replace(step, source=replace(step.source, conditions=kept)), terms
    joining = step.joining
    on, matching = _split(joining.on) if joining.kind is JoinKind.INNER else (joining.on, ())
    kept, terms = _split(joining.conditions)
    return replace(step, joining=replace(joining, on=on, conditions=kept)), matching + terms


def _testing(step: Step, spool: Spool, terms: Terms) -> Step | None:
    """A step that also tests some conditions as it reads a spool."""

    def testing(source: Source) -> Source:
        if isinstance(source, SpoolSource) and source.spool is spool:
            return replace(source, conditions=terms + source.conditions)
        return source

    if isinstance(step, Join):
        left, right = testing(step.joining.left), testing(step.joining.right)
        return replace(step, joining=replace(step.joining, left=left, right=right))
    return replace(step, source=testing(step.source)) if isinstance(step, Retrieve) else None
