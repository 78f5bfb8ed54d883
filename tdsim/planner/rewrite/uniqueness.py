"""What unique indexes and foreign keys prove, and the work that this makes needless."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import permutations
from typing import TypeAlias

from tdsim.binder.query.subqueries import or_zero
from tdsim.catalog.tables import ForeignKey, Table
from tdsim.expressions.build import call, cast, is_nullable
from tdsim.expressions.nodes import Aggregate, Call, Column, Expr, columns_of, substitute
from tdsim.plan.logical import Block, CorrelationKey, Input, JoinKind, TableInput
from tdsim.planner.conditions import equal_columns, interchangeable

Trust: TypeAlias = Callable[[Table, ForeignKey], bool]  # whether every child row has its parent


def unique_keys(source: Input) -> Iterator[tuple[Column, ...]]:
    if isinstance(source, TableInput):
        yield from map(source.at, source.table.unique_keys)
        if (query := source.table.query) and query.is_aggregate:
            pairs = zip(source.columns, query.items, strict=True)
            keys = tuple(column for column, item in pairs if not isinstance(item, Aggregate))
            if all(map(interchangeable, keys)):  # it keeps 'Oak' and 'OAK' apart
                yield keys
    elif isinstance(source, Block) and source.grouping and not source.grouping.exact:
        names = {expr: column for column, expr in source.outputs}
        if all(key in names for key, _ in source.grouping.keys):
            yield tuple(names[key] for key, _ in source.grouping.keys)


def fixed_by(terms: Iterable[Expr], known: Callable[[Column], bool]) -> Iterator[Column]:
    """The columns that equalities tie to one value, given values for the known ones."""
    for term in terms:
        if isinstance(term, Call) and term.name == "=":
            for own, other in (term.args, term.args[::-1]):
                # Case-blind text has several spellings, which a case-specific column tells apart.
                as_sharp = other.type.case_specific >= own.type.case_specific or not other.columns
                if isinstance(own, Column) and as_sharp and all(map(known, other.columns)):
                    yield own


def matches_once(source: Input, on: Iterable[Expr]) -> bool:
    """Whether a join finds at most one of an input's rows for each row of the other side."""
    fixed = set(fixed_by(on, lambda column: column not in source.provides))
    return any(fixed.issuperset(key) for key in unique_keys(source))


def is_unique_on(block: Block, exprs: Iterable[Expr]) -> bool:
    """Whether no two of a block's joined rows agree in some expressions."""
    known = {expr for expr in exprs if isinstance(expr, Column)}
    open_inputs = list(block.inputs)
    while True:
        before = len(known)
        known.update(list(fixed_by(block.conditions, known.__contains__)))
        for source in list(open_inputs):
            if any(known.issuperset(key) for key in unique_keys(source)):
                open_inputs.remove(source)
                known |= source.provides
        if len(known) == before:
            break
    padding = (a for a in block.outer_or_semi_joins if a.kind is JoinKind.LEFT)
    return not open_inputs and all(matches_once(a.input, a.on) for a in padding)


def drop_needless_grouping(block: Block) -> Block:
    """If each group is one row, DISTINCT does nothing, and an index's totals are already right."""
    grouping = block.grouping
    if not (grouping and grouping.keys and all(total.merging for _, total in grouping.aggregates)):
        return block
    # A subquery's domain reads its parent's own tables, and so must stay a block apart.
    if any(isinstance(key, CorrelationKey) for key, _ in grouping.keys):
        return block
    if not is_unique_on(block, (expr for _, expr in grouping.keys)):
        return block
    values = dict(grouping.keys)
    for column, total in grouping.aggregates:
        assert total.argument is not None
        padded = total.function == "COUNT" and (
            block.outer_or_semi_joins or is_nullable(total.argument)
        )
        values[column] = or_zero(total.argument) if padded else total.argument
    outputs = tuple((column, substitute(expr, values)) for column, expr in block.outputs)
    block = block.where(substitute(term, values) for term in grouping.having)
    return replace(block, grouping=None, outputs=outputs)


def reference_terms(
    key: ForeignKey, child: TableInput, parent: TableInput, conditions: Iterable[Expr]
) -> list[Expr] | None:
    """The conditions that join a child to its one parent by a foreign key, if all are there."""
    unique = any(set(key.parent_columns) >= set(own) for own in parent.table.unique_keys)
    if key.parent_id != parent.table.id or not unique:
        return None
    pairs = zip(child.at(key.columns), parent.at(key.parent_columns), strict=True)
    wanted = {frozenset(pair) for pair in pairs}
    terms = [term for term in conditions if equal_columns(term) and term.columns in wanted]
    return terms if {term.columns for term in terms} == wanted else None


def drop_needless_joins(block: Block, trusts: Trust) -> Block:
    """A join that neither loses rows nor repeats them is needless if its columns go unused."""
    for join in block.outer_or_semi_joins:
        if join.kind is JoinKind.LEFT and matches_once(join.input, join.on):
            others = tuple(other for other in block.outer_or_semi_joins if other is not join)
            rest = replace(block, outer_or_semi_joins=others)
            if columns_of(rest.row_expressions()).isdisjoint(join.input.provides):
                return drop_needless_joins(rest, trusts)
    tables = [source for source in block.inputs if isinstance(source, TableInput)]
    if any(source.table.foreign_keys for source in tables):
        for child, parent in permutations(tables, 2):
            for key in child.table.foreign_keys:
                without = _without_parent(block, key, child, parent)
                if without and trusts(child.table, key):
                    return drop_needless_joins(without, trusts)
    return block


def _without_parent(
    block: Block, key: ForeignKey, child: TableInput, parent: TableInput
) -> Block | None:
    if not (links := reference_terms(key, child, parent, block.conditions)):
        return None
    own = child.at(key.columns)
    known = [call("IS NOT NULL", [column]) for column in own if column.nullable]
    pairs = zip(parent.at(key.parent_columns), own, strict=True)
    same = {theirs: cast(ours, theirs.type) for theirs, ours in pairs if interchangeable(theirs)}
    rest = replace(
        block,
        inputs=tuple(source for source in block.inputs if source is not parent),
        conditions=(*known, *(term for term in block.conditions if term not in links)),
    ).map_rows(lambda expr: substitute(expr, same))
    return rest if columns_of(rest.row_expressions()).isdisjoint(parent.provides) else None
