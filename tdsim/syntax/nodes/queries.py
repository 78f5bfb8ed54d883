"""Expressions and queries, which hold one another."""

from dataclasses import field
from datetime import date
from decimal import Decimal
from enum import StrEnum
from typing import TypeAlias

from tdsim.dataclass import dataclass
from tdsim.datatypes.types import DataType
from tdsim.syntax.nodes.names import Name, Node, ObjectName

# Expressions


@dataclass(frozen=True)
class Constant(Node):
    """NULL is None, 1.50 a Decimal, 1e3 a float, '6A'XB bytes and DATE '...' a date."""

    value: int | Decimal | float | str | bytes | date | None


@dataclass(frozen=True)
class Parameter(Node):
    position: int  # of this ? in the request, from 0


@dataclass(frozen=True)
class Variable(Node):
    """:name, from USING, a macro or a procedure. A qualified one is "label.name"."""

    name: Name


@dataclass(frozen=True)
class ColumnName(Node):
    table: ObjectName | None
    name: Name  # may be ROWID


@dataclass(frozen=True)
class Operation(Node):
    """An operator or a scalar function, under its upper-case name in the function registry."""

    name: str
    args: tuple["Expression", ...]
    # If it was written as name(...), it may be a user's function: here, or in the database named.
    by_name: bool = field(default=False, compare=False, repr=False)
    database: str | None = field(default=None, repr=False)


@dataclass(frozen=True)
class AggregateCall(Node):
    name: str  # SUM, COUNT, MIN, MAX, AVG, GROUPING, or a statistical one such as VAR_POP
    argument: "Expression | None"  # None for COUNT(*)
    distinct: bool
    second: "Expression | None" = None  # as in CORR(y, x); or a percentile's fraction
    descending: bool = False  # a percentile's order
    order_by: tuple["OrderItem", ...] = ()  # XMLAGG's


@dataclass(frozen=True)
class Frame(Node):
    """ROWS BETWEEN, as offsets from the current row: 2 PRECEDING is -2. None is UNBOUNDED."""

    start: int | None
    end: int | None


@dataclass(frozen=True)
class WindowCall(Node):
    """f(...) OVER (...), or one of the old forms, whose sort arguments are in `order_by`."""

    name: str
    args: tuple["Expression", ...]  # none for COUNT(*)
    partition_by: tuple["Expression", ...] = ()
    order_by: tuple["OrderItem", ...] = ()
    frame: Frame | None = None
    reset_when: "Expression | None" = None
    ignore_nulls: bool = False
    old_form: bool = False  # CSUM, MSUM, MAVG, MDIFF, RANK(x) or QUANTILE


@dataclass(frozen=True)
class Attributes(Node):
    """A type and the phrases that go with one, any of which may be missing."""

    type: DataType | None = None
    format: str | None = None
    case_specific: bool | None = None
    unicode: bool | None = None
    title: str | None = None
    named: Name | None = None
    type_name: ObjectName | None = None  # in place of `type`: a distinct type, or a mistake
    uppercase: bool | None = None  # only while parsing: it becomes UPPER, or a column's own field


@dataclass(frozen=True)
class Cast(Node):
    operand: "Expression"
    attributes: Attributes
    postfix: bool  # x (CHAR(5)) as against CAST(x AS CHAR(5))
    null_on_error: bool = False  # TRYCAST
    zone: "Expression | None" = None  # after AT; LOCAL and SOURCE are operations


@dataclass(frozen=True)
class Subquery(Node):
    """(SELECT ...) as a value."""

    query: "Query"


@dataclass(frozen=True)
class Exists(Node):
    query: "Query"


@dataclass(frozen=True)
class Quantified(Node):
    """x op ANY | ALL (SELECT ...). IN is = ANY, and NOT IN is its negation."""

    operands: tuple["Expression", ...]
    operator: str
    every: bool
    query: "Query"
    escape: "Expression | None" = None  # for the operators LIKE and NOT LIKE
    one_row: bool = False  # (a, b) = (SELECT ...), with neither ANY nor ALL


@dataclass(frozen=True)
class RangeSeries(Node):
    """start [AND end] [EACH size]. A Star is an open end."""

    start: "Expression | Star"
    end: "Expression | Star | None"
    each: "Expression | None"


@dataclass(frozen=True)
class RangeN(Node):
    subject: "Expression"
    ranges: tuple[RangeSeries, ...]
    others: str  # the closing words, such as NO RANGE OR UNKNOWN


@dataclass(frozen=True)
class CaseN(Node):
    conditions: tuple["Expression", ...]
    others: str


AnySubquery: TypeAlias = Subquery | Exists | Quantified
Expression: TypeAlias = (
    Constant
    | Parameter
    | Variable
    | WindowCall
    | ColumnName
    | Operation
    | AggregateCall
    | Cast
    | Subquery
    | Exists
    | Quantified
    | RangeN
    | CaseN
)


# Queries


@dataclass(frozen=True)
class Star(Node):
    table: ObjectName | None


@dataclass(frozen=True)
class SelectItem(Node):
    expression: Expression
    alias: Name | None


@dataclass(frozen=True)
class TableName(Node):
    name: ObjectName
    alias: Name | None


@dataclass(frozen=True)
class DerivedTable(Node):
    query: "Query"
    alias: Name
    columns: tuple[Name, ...]


@dataclass(frozen=True)
class PivotValue(Node):
    values: tuple[Expression, ...]  # one for each column after FOR
    alias: Name | None


@dataclass(frozen=True)
class Pivoting(Node):
    """aggregates FOR columns IN (values)"""

    measures: tuple[SelectItem, ...]
    columns: tuple[Name, ...]
    values: tuple[PivotValue, ...]


@dataclass(frozen=True)
class Pivot(DerivedTable):
    """The query is SELECT * from the table before PIVOT."""

    source_name: Name
    pivotings: tuple[Pivoting, ...]


@dataclass(frozen=True)
class UnpivotItem(Node):
    """The columns that give one of UNPIVOT's rows, and the value that tells that row apart."""

    columns: tuple[Name, ...]
    label: Expression


@dataclass(frozen=True)
class Unpivot(DerivedTable):
    value_columns: tuple[Name, ...]
    label_column: Name
    groups: tuple[UnpivotItem, ...]
    include_nulls: bool


@dataclass(frozen=True)
class SplitToTable(DerivedTable):
    """STRTOK_SPLIT_TO_TABLE. The query selects its arguments, and lacks a FROM clause."""

    returns: tuple[Attributes, ...]  # the types of `columns`


class JoinType(StrEnum):
    INNER = "INNER"
    LEFT = "LEFT"
    RIGHT = "RIGHT"
    FULL = "FULL"
    CROSS = "CROSS"


@dataclass(frozen=True)
class Join(Node):
    type: JoinType
    left: "FromItem"
    right: "FromItem"
    on: Expression | None


FromItem: TypeAlias = TableName | DerivedTable | Join


@dataclass(frozen=True)
class OrderItem(Node):
    expression: Expression
    descending: bool
    nulls_first: bool | None


@dataclass(frozen=True)
class Top(Node):
    count: Constant | Parameter | Variable
    percent: bool
    with_ties: bool


@dataclass(frozen=True)
class GroupingSets(Node):
    """ROLLUP, CUBE or GROUPING SETS. Each element is a list of expressions, or nests another."""

    kind: str
    elements: tuple["tuple[Expression, ...] | GroupingSets", ...]


@dataclass(frozen=True)
class Sample(Node):
    sizes: tuple[tuple[int | Decimal, ...], ...]  # numbers of rows or fractions, for each stratum
    with_replacement: bool
    conditions: tuple[Expression, ...] = ()  # each WHEN; a stratum after these is the ELSE


@dataclass(frozen=True)
class Anchor(Node):
    name: Name  # such as MONTH_BEGIN
    whole_periods: bool  # ANCHOR PERIOD
    time: Expression | None


@dataclass(frozen=True)
class Expand(Node):
    period: Expression
    alias: Name
    by: Expression | Anchor | None
    within: Expression | None  # after FOR


@dataclass(frozen=True)
class Select(Node):
    items: tuple[SelectItem | Star, ...]
    tables: tuple[FromItem, ...] = ()
    where: Expression | None = None
    group_by: tuple[Expression | GroupingSets, ...] = ()
    having: Expression | None = None
    order_by: tuple[OrderItem, ...] = ()
    distinct: bool = False
    top: Top | None = None
    qualify: Expression | None = None
    sample: Sample | None = None
    expand: Expand | None = None
    normalize: str | None = None  # which periods it joins: OVERLAPS, or MEETS OR OVERLAPS

    @property
    def only_table(self) -> TableName | None:
        """The one table or view that it reads, if it has no clause but FROM and WHERE."""
        match self.tables:
            case (TableName() as table,):
                if self == Select(self.items, self.tables, self.where, span=self.span):
                    return table
        return None


@dataclass(frozen=True)
class SetOperation(Node):
    operator: str  # UNION, INTERSECT or EXCEPT; MINUS is EXCEPT
    keep_duplicates: bool  # ALL
    branches: tuple["Query", ...]  # a chain of one operator is flat
    order_by: tuple[OrderItem, ...] = ()


@dataclass(frozen=True)
class NamedQuery(Node):
    name: Name
    columns: tuple[Name, ...]
    query: "Query"
    recursive: bool


@dataclass(frozen=True)
class With(Node):
    definitions: tuple[NamedQuery, ...]
    query: "Query"


Query: TypeAlias = Select | SetOperation | With
