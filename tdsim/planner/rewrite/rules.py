"""Changes to a block that are always good, so that none of them is costed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from tdsim.datatypes.types import BOOLEAN
from tdsim.expressions.build import cast, strict_columns
from tdsim.expressions.conditions import connect
from tdsim.expressions.nodes import Call, Column, Expr, conjuncts, substitute
from tdsim.plan.blocks import column_for, is_random, passed_on, replaced
from tdsim.plan.logical import Block, Grouping, Input, JoinKind, OuterOrSemiJoin, TableInput
from tdsim.planner.conditions import (
    Restrictions,
    equal_columns,
    equivalence_classes,
    interchangeable,
    own_subject,
    rejected_nulls,
    restriction,
)
from tdsim.planner.joins.methods import split_keys
from tdsim.planner.rewrite.decorrelation import decorrelate
from tdsim.planner.rewrite.uniqueness import drop_needless_grouping


def merge_derived_tables(block: Block) -> Block:
    """FROM (SELECT a + 1 AS b FROM t) AS d WHERE b > 2  becomes  FROM t WHERE a + 1 > 2."""
    if not any(isinstance(part, Block) for part in block.parts):
        return block
    inputs: list[Input] = []
    outer_or_semi_joins: list[OuterOrSemiJoin] = []
    conditions: list[Expr] = []
    definitions: dict[Expr, Expr] = {}
    for source in block.inputs:
        if isinstance(source, Block) and source.grouping and not source.grouping.aggregates:
            plain = drop_needless_grouping(merge_derived_tables(source))
            source = source if plain.grouping else plain
        if isinstance(source, Block) and source.grouping is None:
            inner = merge_derived_tables(source)
            inputs += inner.inputs
            outer_or_semi_joins += inner.outer_or_semi_joins
            conditions += inner.conditions
            definitions.update(inner.outputs)
        else:
            inputs.append(source)
    for join in block.outer_or_semi_joins:
        source = join.input
        if (
            isinstance(source, Block)
            and source.grouping is None
            and _is_one_table(inner := merge_derived_tables(source))
        ):
            join = OuterOrSemiJoin(join.kind, inner.inputs[0], inner.conditions + join.on)
            definitions.update(inner.outputs)
        outer_or_semi_joins.append(join)
    merged = replace(
        block,
        inputs=tuple(inputs),
        outer_or_semi_joins=tuple(outer_or_semi_joins),
        conditions=(*conditions, *block.conditions),
    )
    return replaced(merged, {old: new for old, new in definitions.items() if old is not new})


def subqueries_to_joins(block: Block) -> Block:
    joined = decorrelate(block, merge_derived_tables)
    return block if joined is block else merge_derived_tables(joined)


def _is_one_table(block: Block) -> bool:
    """Whether padding the table with NULLs also makes every output NULL, as a join must."""
    return (
        len(block.inputs) == 1
        and isinstance(block.inputs[0], TableInput)
        and not block.outer_or_semi_joins
        and block.grouping is None
        and all(strict_columns(expr) & block.visible for _, expr in block.outputs)
    )


def picks_groups(term: Expr, keys: Iterable[Column]) -> bool:
    """Whether a condition keeps either all of a group's rows or none."""
    if not term.columns or not term.columns.issubset(keys) or is_random(term):
        return False
    # A group's text has several spellings, which only a plain comparison treats alike.
    restricted = restriction(term)
    plain = restricted and any(restricted[0] == own_subject(c) for c in term.columns)
    return bool(plain) or all(map(interchangeable, term.columns))


def push_having_to_where(block: Block) -> Block:
    """A condition on grouping columns alone can be tested before the rows are grouped."""
    grouping = block.grouping
    if grouping is None or not grouping.having:
        return block
    keys = dict(grouping.keys)
    moved = tuple(substitute(t, keys) for t in grouping.having if picks_groups(t, keys))
    kept = tuple(term for term in grouping.having if not picks_groups(term, keys))
    return replace(
        block, conditions=block.conditions + moved, grouping=replace(grouping, having=kept)
    )


def factor_common_terms(block: Block) -> Block:
    """(a = b AND x) OR (a = b AND y)  becomes  a = b AND (x OR y), so that a = b can join."""
    conditions: list[Expr] = []
    for term in block.conditions:
        if isinstance(term, Call) and term.name == "OR":
            arms = [conjuncts(arm) for arm in term.args]
            if common := [part for part in arms[0] if all(part in arm for arm in arms)]:
                rests = [[part for part in arm if part not in common] for arm in arms]
                conditions += common
                if all(rests):
                    conditions.append(_either(rests))
                continue
        conditions.append(term)
    same = tuple(conditions) == block.conditions
    return block if same else replace(block, conditions=tuple(conditions))


def _either(arms: Iterable[Sequence[Expr]]) -> Expr:
    return connect("OR", [connect("AND", arm) for arm in arms])


def filter_before_or(block: Block) -> Block:
    """(a = 1 AND b = 2) OR (a = 3 AND b = 4)  also gives  a = 1 OR a = 3, for a's table alone."""
    implied = []
    for term in block.conditions if block.inputs[1:] else ():
        if isinstance(term, Call) and term.name == "OR" and not is_random(term):
            for source in block.inputs:
                arms = [
                    [t for t in conjuncts(arm) if t.columns <= source.provides and restriction(t)]
                    for arm in term.args
                ]
                if all(arms) and not term.columns <= source.provides:
                    implied.append(_either(arms))
    return block.where(term for term in implied if term not in block.conditions)


def outer_joins_to_inner(block: Block) -> Block:
    """An outer join is an inner one if WHERE throws away the rows that it pads."""
    for join in block.outer_or_semi_joins:
        if join.kind is JoinKind.LEFT and any(
            rejected_nulls(term) & join.input.provides for term in block.conditions
        ):
            inner = replace(
                block,
                inputs=(*block.inputs, join.input),
                outer_or_semi_joins=tuple(
                    other for other in block.outer_or_semi_joins if other is not join
                ),
                conditions=join.on + block.conditions,
            )
            return outer_joins_to_inner(subqueries_to_joins(merge_derived_tables(inner)))
    return block


def carry_constants(block: Block) -> Block:
    """a = b AND a = 5  also gives  b = 5."""
    classes = equivalence_classes(block.conditions)
    if not classes:
        return block
    conditions = dict.fromkeys(block.conditions)
    for term in block.conditions:
        restricted = restriction(term)
        column = restricted and restricted[0][0]
        if restricted and isinstance(column, Column) and restricted[0] == own_subject(column):
            for other in classes.get(column, ()):
                conditions.setdefault(substitute(term, {column: other}))
    return replace(block, conditions=tuple(conditions))


def carry_constants_into_joins(block: Block) -> Block:
    """... LEFT JOIN t ON a = t.b WHERE a = 5  can match only rows with  t.b = 5."""

    def carried(join: OuterOrSemiJoin) -> Iterator[Expr]:
        for pair in filter(None, map(equal_columns, join.on)):
            for own, outer in (pair, pair[::-1]):
                if own in join.input.provides and outer not in join.input.provides:
                    yield from (
                        substitute(t, {outer: own}) for t in terms.get(own_subject(outer), ())
                    )

    if not block.outer_or_semi_joins:
        return block
    terms = Restrictions.of(block.conditions).terms
    outer_or_semi_joins = (
        replace(a, on=tuple(dict.fromkeys((*a.on, *carried(a))))) for a in block.outer_or_semi_joins
    )
    return replace(block, outer_or_semi_joins=tuple(outer_or_semi_joins))


RULES: tuple[Callable[[Block], Block], ...] = (
    push_having_to_where,
    merge_derived_tables,
    subqueries_to_joins,
    factor_common_terms,
    outer_joins_to_inner,
    filter_before_or,
    carry_constants,
    carry_constants_into_joins,
)


def rewrite(block: Block) -> Block:
    for rule in RULES:
        block = rule(block)
    return block


def distinct_values(
    rows: Block, pairs: Iterable[tuple[Expr, Expr]]
) -> tuple[Block, tuple[Expr, ...]]:
    """Given (outer, own) join keys: the different own values, and the terms that join to them."""
    keys, terms = [], []
    for outer, value in pairs:
        if outer.type.case_specific:  # keys must be distinct as the join compares them
            value = cast(value, replace(value.type, case_specific=True))
        keys.append((column_for(value), value))
        terms.append(Call("=", (outer, keys[-1][0]), BOOLEAN))
    grouping = Grouping(tuple(keys), ())
    return replace(rows, grouping=grouping, outputs=passed_on(grouping.keys)), tuple(terms)


def inclusions_to_inner(block: Block) -> Block | None:
    """x IN (SELECT y ...)  is also an inner join to the different values of y.

    That is not always cheaper, but it lets those values drive an index search, or a join index
    answer the whole query.
    """
    changed = block
    for join in block.outer_or_semi_joins:
        if join.kind is JoinKind.SEMI:
            source = join.input
            own = tuple(term for term in join.on if term.columns <= source.provides)
            joining = [term for term in join.on if term not in own]
            keys, others = split_keys(joining, block.visible - source.provides, source.provides)
            if keys and not others and not any(key.exact for key in keys):
                pairs = ((key.left, key.right) for key in keys)
                values, terms = distinct_values(Block((source,), conditions=own), pairs)
                kept = tuple(other for other in changed.outer_or_semi_joins if other is not join)
                changed = replace(
                    changed, inputs=(*changed.inputs, values), outer_or_semi_joins=kept
                )
                changed = changed.where(terms)
    return None if changed is block else rewrite(changed)


def push_down(block: Block, conditions: tuple[Expr, ...], wanted: frozenset[Column]) -> Block:
    """A derived table with its parent's conditions pushed into it and its unused outputs gone."""
    definitions = dict(block.outputs)
    pushed = tuple(substitute(term, definitions) for term in conditions)
    outputs = tuple((column, expr) for column, expr in block.outputs if column in wanted)
    if block.grouping is None:
        return replace(block, conditions=block.conditions + pushed, outputs=outputs)
    grouping = replace(block.grouping, having=block.grouping.having + pushed)
    return replace(block, grouping=grouping, outputs=outputs)
