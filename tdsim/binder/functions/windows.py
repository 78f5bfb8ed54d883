"""Binds window functions, each in terms of the few that the STAT FUNCTION step computes."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from tdsim import errors
from tdsim.binder.functions import aggregates, percentiles
from tdsim.dataclass import dataclass
from tdsim.datatypes.types import FLOAT, INTEGER, DataType
from tdsim.expressions.build import call, cast, literal
from tdsim.expressions.nodes import Aggregate, Column, Expr, Literal, in_order
from tdsim.plan.blocks import column_for
from tdsim.plan.logical import Block, Columns, SortKey, Windowed, WindowFunction
from tdsim.syntax import nodes as ast

MAX_WIDTH = 4096  # of MSUM, MAVG and MDIFF
RANKINGS = ("ROW_NUMBER", "RANK", "DENSE_RANK", "PERCENT_RANK", "CUME_DIST", "QUANTILE")
_OLD_AGGREGATES = {"CSUM": "SUM", "MSUM": "SUM", "MAVG": "AVG"}


class Ordering(NamedTuple):
    expr: Expr
    descending: bool
    nulls_first: bool


def ordering(expr: Expr, item: ast.OrderItem) -> Ordering:
    """NULL is the lowest value."""
    nulls_first = not item.descending if item.nulls_first is None else item.nulls_first
    return Ordering(expr, item.descending, nulls_first)


@dataclass(frozen=True)
class Window:
    partition: tuple[Expr, ...] | None  # None for CSUM and its kin, where GROUP BY names it
    order: tuple[Ordering, ...] = ()

    @property
    def exprs(self) -> tuple[Expr, ...]:
        return (*(self.partition or ()), *(key.expr for key in self.order))


def _whole_number(expr: Expr, what: str, lowest: int, highest: int = 2**31 - 1) -> int:
    if isinstance(expr, Literal) and type(expr.value) is int and lowest <= expr.value <= highest:
        return expr.value
    raise errors.SYNTAX(f"{what} must be a whole number from {lowest} to {highest:,}.")


class Windows:
    """The window functions of one query block."""

    def __init__(self) -> None:
        self.columns: dict[tuple[Window, WindowFunction], Column] = {}

    def occur_in(self, columns: Columns) -> bool:
        return bool(self.columns) and not columns.isdisjoint(self.columns.values())

    @property
    def has_old_form(self) -> bool:
        """With CSUM and its kin, GROUP BY names the window's partitions and does not group."""
        return any(window.partition is None for window, _ in self.columns)

    def operands(self) -> list[Expr]:
        arguments = [f.argument for _, f in self.columns if f.argument is not None]
        return [*arguments, *(expr for window, _ in self.columns for expr in window.exprs)]

    def _column(self, window: Window, function: WindowFunction, type: DataType) -> Column:
        name, nullable = f"Field_{len(self.columns) + 2}", function.name not in (*RANKINGS, "COUNT")
        return self.columns.setdefault((window, function), Column(name, type, nullable))

    def _ranking(self, window: Window, name: str) -> Expr:
        return self._column(window, WindowFunction(name), INTEGER)

    def _over_frame(
        self, window: Window, start: int | None, end: int | None
    ) -> aggregates.BasicAggregate:
        def aggregate(function: str, argument: Expr | None) -> Expr:
            kind = Aggregate(function, argument).type
            return self._column(window, WindowFunction(function, argument, start, end), kind)

        return aggregate

    def _aggregate_over(
        self, window: Window, name: str, args: Sequence[Expr], start: int | None, end: int | None
    ) -> Expr:
        return aggregates.lower(name, args, self._over_frame(window, start, end))

    def reset(self, window: Window, condition: Expr) -> Window:
        """RESET WHEN starts a new partition at each row that meets its condition.

        So the running count of such rows serves as one more partitioning column.
        """
        mark = call("CASE", [condition, literal(1), literal(None)])
        resets = self._aggregate_over(window, "COUNT", [mark], None, 0)
        return replace(window, partition=(*(window.partition or ()), resets))

    def percentile(
        self,
        name: str,
        args: Sequence[Expr],
        aggregate: aggregates.BasicAggregate,
        descending: bool = False,
        partition: tuple[Expr, ...] | None = None,
    ) -> Expr:
        """The rows of each group are numbered, and `aggregate` then picks out one or two."""
        value = percentiles.ranked(name, args[0])
        window = Window(partition, (Ordering(value, descending, False),))
        place = self._ranking(window, "ROW_NUMBER")
        count = self._aggregate_over(window, "COUNT", [value], None, None)
        return percentiles.lower(name, [value, *args[1:]], place, count, aggregate)

    def joined_text(self, text: Expr, order: Sequence[Ordering]) -> Expr:
        """XMLAGG, in one row of each group. The text breaks ties, so no design changes it."""
        window = Window(None, (*order, Ordering(text, False, True)))
        return self._column(window, WindowFunction("XMLAGG", text), text.type)

    def bind(self, node: ast.WindowCall, window: Window, args: Sequence[Expr]) -> Expr:
        name, frame = node.name, node.frame
        if name in RANKINGS or name.startswith("RANK WITH TIES"):
            return self._rank(name, window, args)
        if name in ("LAG", "LEAD"):
            return self._neighbour(node, window, args)
        if name in ("FIRST_VALUE", "LAST_VALUE"):
            start, end = (frame.start, frame.end) if frame else (None, 0 if window.order else None)
            function = WindowFunction(name, args[0], start, end, 1 if node.ignore_nulls else None)
            return self._column(window, function, args[0].type)
        if name == "MEDIAN":
            if frame:
                raise errors.NOT_SIMULATED("MEDIAN over a ROWS frame")
            whole = self._over_frame(Window(window.partition), None, None)
            return self.percentile(name, args, whole, partition=window.partition)
        if name == "CSUM":
            return self._aggregate_over(window, "SUM", args, None, 0)
        if node.old_form:
            value, width = args[0], _whole_number(args[1], f"The width of {name}", 1, MAX_WIDTH)
            if name in _OLD_AGGREGATES:
                return self._aggregate_over(window, _OLD_AGGREGATES[name], [value], 1 - width, 0)
            earlier = WindowFunction("FIRST_VALUE", value, -width, -width)
            return call("-", [value, self._column(window, earlier, value.type)])
        # Without ROWS the frame is the whole partition, even after ORDER BY.
        start, end = (frame.start, frame.end) if frame else (None, None)
        return self._aggregate_over(window, name, args, start, end)

    def _rank(self, name: str, window: Window, args: Sequence[Expr]) -> Expr:
        if not window.order:
            raise errors.SYNTAX(f"{name} needs an ORDER BY in its OVER clause.")
        if name in ("ROW_NUMBER", "RANK", "DENSE_RANK"):
            return self._ranking(window, name)
        if name == "RANK WITH TIES HIGH":
            return self._ranking(window, "CUME_DIST")  # the step gives it as a number of rows
        if name == "RANK WITH TIES AVG":
            both = call("+", [self._ranking(window, "RANK"), self._ranking(window, "CUME_DIST")])
            return call("/", [cast(both, FLOAT), literal(2)])
        count = self._aggregate_over(window, "COUNT", [], None, None)
        if name == "CUME_DIST":
            return call("/", [cast(self._ranking(window, name), FLOAT), count])
        lower = call("-", [self._ranking(window, "RANK"), literal(1)])
        if name == "PERCENT_RANK":
            others = call("GREATEST", [call("-", [count, literal(1)]), literal(1)])
            return call("/", [cast(lower, FLOAT), others])
        parts = literal(_whole_number(args[0], "The number of quantiles", 1))
        return call("/", [call("*", [lower, parts]), count])

    def _neighbour(self, node: ast.WindowCall, window: Window, args: Sequence[Expr]) -> Expr:
        """LAG and LEAD are the FIRST_VALUE of a frame of one row."""
        value, looks_back = args[0], node.name == "LAG"
        distance = _whole_number(args[1], f"The offset of {node.name}", 0) if args[1:] else 1
        offset = -distance if looks_back else distance
        function = WindowFunction("FIRST_VALUE", value, offset, offset)
        counted, enough = list[Expr](), 1
        if node.ignore_nulls and distance:
            name, start, end = ("LAST_VALUE", None, -1) if looks_back else ("FIRST_VALUE", 1, None)
            function = WindowFunction(name, value, start, end, distance)
            counted, enough = [value], distance
        found = self._column(window, function, value.type)
        if not args[2:]:
            return found
        count = self._aggregate_over(window, "COUNT", counted, function.start, function.end)
        return call("CASE", [call(">=", [count, literal(enough)]), found, args[2]])

    def stages(
        self,
        block: Block,
        carried: Iterable[Column],
        old_partition: tuple[Expr, ...],
        over_rows: Callable[[Expr], Expr],
        joined: Callable[[Block, Sequence[Expr]], Block],
    ) -> Block:
        """Put a block under one Windowed for each partitioning and order. Neither has outputs.

        `over_rows` gives an operand in terms of the block's columns, and `joined` adds the
        subqueries that some operands need.
        """
        pending, columns = dict(self.columns), list(in_order(carried))
        while pending:
            window, unknown = next(iter(pending))[0], frozenset(pending.values())
            functions = {
                pending.pop((own, function)): function
                for own, function in list(pending)
                if own == window and not (function.argument and function.argument.columns & unknown)
            }
            operands: dict[Expr, Column] = {column: column for column in columns}

            def column_of(expr: Expr, operands: dict[Expr, Column] = operands) -> Column:
                return operands.setdefault(over_rows(expr), column_for(expr))

            keys = old_partition if window.partition is None else window.partition
            partition = tuple(column_of(key) for key in keys if key.columns)
            order = tuple(SortKey(column_of(key.expr), *key[1:]) for key in window.order)
            computed = tuple(
                (
                    column,
                    replace(function, argument=function.argument and column_of(function.argument)),
                )
                for column, function in functions.items()
            )
            outputs = tuple((column, expr) for expr, column in operands.items())
            rows = replace(joined(block, list(operands)), outputs=outputs)
            block = Block((Windowed(rows, partition, order, computed),))
            columns += functions
        return block
