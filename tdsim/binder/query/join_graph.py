"""Finds a missing join condition: a FROM clause whose join graph falls into several parts.

    FROM Sale s, Item i, Store t WHERE s.Item_No = i.Item_No        {s, i} and {t}

A product is taken to be meant if it says CROSS JOIN or ON 1 = 1, or if a side has just one row.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence

from tdsim.binder.scope import Relation
from tdsim.expressions.cautions import Unjoined
from tdsim.expressions.nodes import TRUE, Call, Column, Expr, Literal, Parameter
from tdsim.plan.logical import Block, Columns, Input, Shared, TableInput, Top, Windowed

_OUTSIDE = "the query around this one"


class JoinGraph:
    def __init__(self) -> None:
        self._tables: list[tuple[Relation, Input]] = []
        self._edges: list[frozenset[Hashable]] = []  # of columns, and the constants they equal
        self._terms: list[Expr] = []

    def add_table(self, relation: Relation, rows: Input) -> None:
        self._tables.append((relation, rows))

    def link(self, columns: Columns) -> None:
        self._edges.append(columns)

    def add_condition(self, term: Expr, columns: Columns) -> None:
        """`columns` are those that it depends on, through any subqueries too."""
        self._terms.append(term)
        self.link(columns)
        for column, value in _equalities([term]):  # a.k = 5 AND b.k = 5 is a join on k
            self._edges.append(frozenset((column, getattr(value, "value", value))))

    def unjoined(self) -> tuple[Unjoined, ...]:
        """A table of each part that may have several rows."""
        if any(isinstance(term, Literal) for term in self._terms):  # no row passes
            return ()
        owners: dict[Hashable, Hashable] = {
            column: relation
            for relation, _ in self._tables
            for column in (*relation.columns.values(), relation.rowid)
            if column
        }
        parts: list[set[Hashable]] = [{relation} for relation, _ in self._tables]
        for edge in self._edges:
            ends = {owners.get(end, _OUTSIDE if isinstance(end, Column) else end) for end in edge}
            joined = ends.union(*(part for part in parts if part & ends))
            parts = [*(part for part in parts if not part & ends), joined]
        groups = ([t for t in self._tables if t[0] in part] for part in parts)
        found = [
            group
            for group in groups
            if parts[1:] and not _has_one_row([rows for _, rows in group], self._terms)
        ]
        found.sort(key=lambda group: self._tables.index(group[0]))
        return tuple(
            Unjoined(
                first.name, rows.table.id if isinstance(rows, TableInput) and not rest else None
            )
            for (first, rows), *rest in found
        )


def _equalities(terms: Iterable[Expr]) -> Iterator[tuple[Column, Literal | Parameter]]:
    for term in terms:
        match term:
            case Call("=", (Column() as column, Literal() | Parameter() as value)):
                yield column, value


def _has_one_row(inputs: Sequence[Input], terms: Sequence[Expr]) -> bool:
    """Whether their join has one at most. One row's columns can fix the key of the next table."""
    equated = [term.args for term in terms if isinstance(term, Call) and term.name == "="]
    left = list(inputs)
    while left:
        open_columns = frozenset[Column]().union(*(rows.provides for rows in left))
        fixed = {
            own
            for pair in equated
            for own, other in (pair, pair[::-1])
            if open_columns.isdisjoint(other.columns)
        }
        unfixed = [rows for rows in left if not _is_single(rows, fixed)]
        if len(unfixed) == len(left):
            return False
        left = unfixed
    return True


def _is_single(rows: Input, fixed: set[Expr]) -> bool:
    """Whether it has one row at most, for one value of each of the `fixed` columns."""
    match rows:
        case TableInput(table):
            return any(fixed.issuperset(rows.at(key)) for key in table.unique_keys)
        case Top():
            return rows.count <= 1 and not rows.percent
        case Windowed():
            return _is_single(rows.input, fixed)
        case Shared(Block() as block, renamed):
            return _is_single(block, {expr for column, expr in renamed if column in fixed})
        case Block():
            inner = {expr for column, expr in rows.outputs if column in fixed}
            if rows.grouping:
                keys = rows.grouping.keys
                if all(column in inner or not expr.columns for column, expr in keys):
                    return True
            pinned = [Call("=", (expr, TRUE), TRUE.type) for expr in inner]
            return _has_one_row(rows.inputs, [*rows.conditions, *pinned])
    return False
