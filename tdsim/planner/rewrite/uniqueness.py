"""What unique indexes and foreign keys prove about the rows of a join. Several rules ask.

    FROM sale s JOIN item i ON s.item = i.id        with id unique

Each sale meets at most one item, so the join repeats no sale, and a key of sale is a key of the
result. If s.item is also a NOT NULL foreign key, each sale meets exactly one.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias

from tdsim.catalog.tables import ForeignKey, Table
from tdsim.expressions.nodes import Aggregate, Call, Column, Expr
from tdsim.plan.logical import Block, Input, JoinKind, TableInput
from tdsim.planner.conditions import equal_columns, interchangeable

Trust: TypeAlias = Callable[[Table, ForeignKey], bool]  # whether every child row has its parent


def unique_keys(source: Input) -> Iterator[tuple[Column, ...]]:
    if isinstance(source, TableInput):
        yield from map(source.at, source.table.unique_keys)
        if (query := source.table.query) and query.is_aggregate:
            pairs = zip(source.columns, query.items, strict=True)
            keys = tuple(column for column, item in pairs if not isinstance(item, Aggregate))
            if all(map(interchangeable, keys)):  # not text: the index keeps 'Oak' and 'OAK' apart
                yield keys
    elif isinstance(source, Block) and source.grouping and not source.grouping.exact:
        names = {expr: column for column, expr in source.outputs}
        if all(key in names for key, _ in source.grouping.keys):
            yield tuple(names[key] for key, _ in source.grouping.keys)


def determined_by(terms: Iterable[Expr], known: Callable[[Column], bool]) -> Iterator[Column]:
    """The columns that equalities tie to one value, given values for the known ones."""
    for term in terms:
        if isinstance(term, Call) and term.name == "=":
            for own, other in (term.args, term.args[::-1]):
                # 'oak' and 'OAK' both equal a case-blind 'Oak', yet are two case-specific keys.
                as_strict = other.type.case_specific >= own.type.case_specific or not other.columns
                if isinstance(own, Column) and as_strict and all(map(known, other.columns)):
                    yield own


def matches_once(source: Input, on: Iterable[Expr]) -> bool:
    """Whether a join finds at most one of an input's rows for each row of the other side."""
    determined = set(determined_by(on, lambda column: column not in source.provides))
    return any(determined.issuperset(key) for key in unique_keys(source))


def is_unique_on(block: Block, exprs: Iterable[Expr]) -> bool:
    """Whether no two of a block's joined rows agree in some expressions.

    This is the closure under functional dependencies: a known unique key determines its whole row,
    and an equality with known values determines a column.
    """
    known = {expr for expr in exprs if isinstance(expr, Column)}
    undetermined = list(block.inputs)
    while True:
        before = len(known)
        known.update(list(determined_by(block.conditions, known.__contains__)))
        for source in list(undetermined):
            if any(known.issuperset(key) for key in unique_keys(source)):
                undetermined.remove(source)
                known |= source.provides
        if len(known) == before:
            break
    outer_joins = (join for join in block.outer_or_semi_joins if join.kind is JoinKind.LEFT)
    return not undetermined and all(matches_once(join.input, join.on) for join in outer_joins)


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
