"""The four kinds of expression, and the one walk over them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import field, replace
from functools import cached_property
from itertools import count
from typing import ClassVar, TypeAlias

from tdsim.dataclass import dataclass
from tdsim.datatypes.types import (
    BIGINT,
    BOOLEAN,
    FLOAT_SUM,
    MAX_PRECISION,
    NARROW_PRECISION,
    NUMBER_SUM,
    WORKING_PRECISION,
    DataType,
    decimal,
)
from tdsim.datatypes.values import Value
from tdsim.errors import TOO_COMPLEX

MAX_DEPTH = 1_000
MAX_OPERATIONS = 50_000

_ids = count(1)


@dataclass(frozen=True, eq=False)
class Column:
    """One column of one table occurrence or intermediate result.

    It equals only itself, which keeps self-joins apart and lets it survive join reordering.
    """

    name: str
    type: DataType
    nullable: bool = True
    id: int = field(default_factory=lambda: next(_ids))
    table: str | None = None  # if it is stored in one, for an error to name
    depth: ClassVar[int] = 0
    operations: ClassVar[int] = 0

    @cached_property
    def columns(self) -> frozenset["Column"]:
        return frozenset((self,))


@dataclass(frozen=True)
class Literal:
    value: bool | Value
    type: DataType
    depth: ClassVar[int] = 0
    operations: ClassVar[int] = 0

    @property
    def columns(self) -> frozenset[Column]:
        return frozenset()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Literal) or self.__class__ is not other.__class__:
            return NotImplemented
        if (self.value, self.type) != (other.value, other.type):
            return False
        # To Python, one instant in two time zones is one value.
        return not self.type.zoned or str(self.value) == str(other.value)


@dataclass(frozen=True)
class Parameter:
    """A value that is known only when the plan runs, and is the same for all rows of a step.

    It is a ? or a field of USING, CURRENT_DATE or USER, or a column of a row trigger's row. So a
    plan can be kept, and run again with other values.
    """

    name: str  # as EXPLAIN shows it
    type: DataType
    number: int | None = None  # a mark's position, a clock's precision, or a trigger column's id
    depth: ClassVar[int] = 0
    operations: ClassVar[int] = 0

    @property
    def columns(self) -> frozenset[Column]:
        return frozenset()


@dataclass(frozen=True)
class Call:
    """An operator or function, by its name in the registry, with arguments already converted."""

    name: str
    args: tuple["Expr", ...]
    type: DataType
    depth: int = field(init=False, repr=False, compare=False)
    operations: int = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        """A part that is used twice counts twice, since every walk visits it twice."""
        depth = operations = 0
        for arg in self.args:
            depth = arg.depth if arg.depth > depth else depth
            operations += arg.operations
        if depth >= MAX_DEPTH:
            raise TOO_COMPLEX(f"an expression is at most {MAX_DEPTH:,} operations deep.")
        if operations >= MAX_OPERATIONS:
            raise TOO_COMPLEX(
                f"an expression has at most {MAX_OPERATIONS:,} operations.",
                hint="Each use of an alias, or of a view's column, counts all of its definition.",
            )
        self.__dict__.update(depth=depth + 1, operations=operations + 1)

    @cached_property
    def columns(self) -> frozenset[Column]:
        return columns_of(self.args)

    @cached_property
    def has_parameters(self) -> bool:
        return any(map(has_parameters, self.args))

    @cached_property
    def _hash(self) -> int:
        return hash((self.name, self.args))

    def __hash__(self) -> int:
        return self._hash


Expr: TypeAlias = Column | Literal | Parameter | Call

TRUE = Literal(True, BOOLEAN)
FALSE = Literal(False, BOOLEAN)


@dataclass(frozen=True)
class Aggregate:
    """SUM, COUNT, MIN or MAX, giving an exact total that can be merged with other totals."""

    function: str
    argument: Expr | None  # None for COUNT(*)
    distinct: bool = False
    merging: bool = False  # the argument holds totals of this same function

    @property
    def type(self) -> DataType:
        if self.function == "COUNT" or self.argument is None:
            return BIGINT
        given = self.argument.type
        if self.function != "SUM" or self.merging or given.is_binary:
            return given
        if not given.is_exact:
            return NUMBER_SUM if given.floating else FLOAT_SUM
        # There is room for any number of rows, so that only a query's own answer can overflow.
        is_wide = given.precision > NARROW_PRECISION
        return decimal(WORKING_PRECISION if is_wide else MAX_PRECISION, given.scale)

    @property
    def columns(self) -> frozenset[Column]:
        return self.argument.columns if self.argument is not None else frozenset()

    def map(self, change: Callable[[Expr], Expr]) -> "Aggregate":
        return self if self.argument is None else replace(self, argument=change(self.argument))


# Columns, each with the expression that gives its values.
Items: TypeAlias = tuple[tuple[Column, Expr], ...]


def columns_of(exprs: Iterable[Expr | Aggregate]) -> frozenset[Column]:
    return frozenset().union(*(expr.columns for expr in exprs))


def has_parameters(expr: Expr) -> bool:
    return expr.has_parameters if isinstance(expr, Call) else isinstance(expr, Parameter)


def in_order(columns: Iterable[Column]) -> tuple[Column, ...]:
    """Columns in the order they were made, so that no plan depends on a set's order."""
    return tuple(sorted(columns, key=lambda column: column.id))


def unchanged(columns: Iterable[Column]) -> Items:
    return tuple((column, column) for column in in_order(columns))


def walk(expr: Expr) -> Iterator[Expr]:
    pending = [expr]
    while pending:
        yield (node := pending.pop())
        if isinstance(node, Call):
            pending.extend(reversed(node.args))


def is_random(expr: Expr) -> bool:
    return any(isinstance(part, Call) and part.name == "RANDOM" for part in walk(expr))


def transform(expr: Expr, change: Callable[[Expr], Expr | None]) -> Expr:
    """Rewrite from the top down. Where `change` gives None, the walk goes into the arguments."""
    changed = change(expr)
    if changed is not None:
        return changed
    if isinstance(expr, Call):
        args = tuple([transform(arg, change) for arg in expr.args])
        if any(new is not old for new, old in zip(args, expr.args, strict=True)):
            return Call(expr.name, args, expr.type)
    return expr


def substitute(expr: Expr, replacements: Mapping[Column, Expr]) -> Expr:
    if not replacements:
        return expr
    return transform(
        expr, lambda node: replacements.get(node) if isinstance(node, Column) else None
    )


def conjuncts(condition: Expr) -> tuple[Expr, ...]:
    if isinstance(condition, Call) and condition.name == "AND":
        return tuple(part for arg in condition.args for part in conjuncts(arg))
    return () if condition == TRUE else (condition,)
