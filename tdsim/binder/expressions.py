"""Binds the expressions of one query block, and collects its aggregates and subqueries."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import assert_never

from tdsim import errors
from tdsim.binder import pitfalls, strictness
from tdsim.binder.functions import aggregates, percentiles
from tdsim.binder.functions.range_n import bind_range_n_or_case_n
from tdsim.binder.functions.windows import Window, Windows, ordering
from tdsim.binder.names import Context
from tdsim.binder.nesting import Nesting
from tdsim.binder.scope import Scope
from tdsim.binder.sql_functions import functions_named, inlined
from tdsim.binder.subqueries import Subqueries
from tdsim.binder.time_zones import at_zone, call_in_zone, localized
from tdsim.datatypes.number_pictures import require_letters_that_agree
from tdsim.datatypes.types import BOOLEAN, DATE, INTEGER, DataType, Kind, in_zone, varchar
from tdsim.datatypes.zones import name_of
from tdsim.expressions import build, cautions
from tdsim.expressions.build import call, cast, literal, negate
from tdsim.expressions.conditions import connect
from tdsim.expressions.nodes import Aggregate, Column, Expr, columns_of, conjuncts, is_random
from tdsim.plan.logical import Columns, Query
from tdsim.syntax import nodes as ast


@contextmanager
def located(node: ast.Node) -> Iterator[None]:
    """Point an error that has no place yet at this node."""
    try:
        yield
    except errors.Error as error:
        error.span = error.span or node.span
        raise


def with_attributes(given: DataType, attributes: ast.Attributes) -> DataType:
    """The type that a CAST or a column definition asks for."""
    kind = attributes.type or given
    if attributes.type and kind.is_text and given.is_text:
        kind = replace(kind, case_specific=given.case_specific, unicode=given.unicode)
    if attributes.format is not None:
        kind = replace(kind, format=attributes.format)
    if attributes.case_specific is not None or attributes.unicode is not None:
        if not kind.is_text:
            raise errors.SYNTAX("Only text has a case or a character set.", span=attributes.span)
        if attributes.case_specific is not None:
            kind = replace(kind, case_specific=attributes.case_specific)
        if attributes.unicode is not None:
            kind = replace(kind, unicode=attributes.unicode)
    return kind


def unordered(nesting: Nesting, node: ast.Query) -> Query:
    """Bind a query whose rows go to another, where only TOP gives their order a meaning."""
    inner = node.query if isinstance(node, ast.With) else node
    if not isinstance(inner, ast.With) and inner.order_by and not top_of(inner):
        raise errors.SYNTAX("ORDER BY is not allowed in subqueries.", span=inner.order_by[0].span)
    return nesting.bind(node)


def top_of(node: ast.Query) -> ast.Top | None:
    return node.top if isinstance(node, ast.Select) else None


class ExpressionBinder:
    """Without a `nesting`, as in a table's definition, there can be no subqueries."""

    def __init__(self, context: Context, scope: Scope, nesting: Nesting | None = None) -> None:
        self.context = context
        self.scope = scope
        self.nesting = nesting
        self.outer = nesting.outer if nesting else None
        self.aliases: dict[str, ast.Expression] = {}  # of the select list, by lower-case name
        self.aggregates: dict[Aggregate, Column] = {}
        self.grouping_flags: dict[Expr, Column] = {}  # GROUPING(x), by x
        self.subqueries = Subqueries()
        self.windows = Windows()
        self.medians = Windows()  # these are computed before the rows are grouped
        self.sample_id: Column | None = None
        self.expanded: Column | None = None  # what EXPAND ON names
        self.spans: dict[Column, errors.Span] = {}  # where each was last named outside aggregates
        # Adds to FROM a table that only a qualified column names.
        self.join_unlisted: Callable[[ast.ObjectName], None] | None = None
        self._open_aliases: set[str] = set()
        self._bound_aliases: dict[str, Expr] = {}
        self._with_subqueries: dict[str, tuple[ast.Node, Expr]] = {}  # by their text
        # The calls of RANDOM, by their places, that are drawn once as a column and its definition.
        self.draws: dict[errors.Span, tuple[Column, Expr] | None] = {}

    def value(self, node: ast.Expression) -> Expr:
        expr = self._bind(node)
        if expr.type == BOOLEAN:
            hint = "Write CASE WHEN ... THEN 1 ELSE 0 END."
            raise errors.SYNTAX("A condition cannot be used as a value.", span=node.span, hint=hint)
        return expr

    def condition(self, node: ast.Expression | None) -> tuple[Expr, ...]:
        if node is None:
            return ()
        expr = self._bind(node)
        if expr.type != BOOLEAN:
            raise errors.SYNTAX("Expected a condition, such as a comparison.", span=node.span)
        return conjuncts(expr)

    def row_condition(self, node: ast.Expression | None) -> tuple[Expr, ...]:
        terms = self.condition(node)
        if node is not None and any(map(self.has_window, terms)):
            hint = "A condition on a window function goes in QUALIFY."
            raise errors.WINDOW_IN_WHERE(span=node.span, hint=hint)
        if node is not None and any(map(self.has_aggregate, terms)):
            hint = "A condition on a group goes in HAVING."
            raise errors.AGGREGATE_IN_WHERE(span=node.span, hint=hint)
        return terms

    def row_value(self, node: ast.Expression) -> Expr:
        expr = self.value(node)
        if self.has_aggregate(expr) or self.has_window(expr):
            message = "An aggregate or window function cannot be used here."
            raise errors.SYNTAX(message, span=node.span)
        return expr

    @property
    def aggregate_columns(self) -> Columns:
        return frozenset((*self.aggregates.values(), *self.grouping_flags.values()))

    def has_aggregate(self, expr: Expr) -> bool:
        columns = self.aggregate_columns
        return bool(columns) and not self.subqueries.depends_on(expr.columns).isdisjoint(columns)

    def has_window(self, expr: Expr) -> bool:
        return bool(self.windows.columns) and self.windows.occur_in(
            self.subqueries.depends_on(expr.columns)
        )

    def _bind(self, node: ast.Expression, negated: bool = False) -> Expr:
        """`negated` says that an odd number of NOTs stand above.

        WHERE treats false and unknown alike, but NOT tells them apart, so IN must then do so too.
        """
        try:
            match node:
                case ast.Constant(value):
                    if not (self.context.lenient or self.context.in_design):  # SHOW writes these
                        strictness.require_no_error_character(node)
                    return self.context.in_default_case(literal(value))
                case ast.ColumnName():
                    return self._column(node)
                case ast.Variable(variable):
                    return self.context.variable(variable)
                case ast.Parameter(position):
                    return self.context.in_default_case(self.context.parameter(position))
                case ast.Operation("AND" | "OR" | "NOT" as name, args):
                    return call(name, [self._bind(a, negated != (name == "NOT")) for a in args])
                case ast.Operation("CASE", args):
                    return self._bound_once(
                        node, lambda: self._in_zone("CASE", [self._bind(a) for a in args])
                    )
                case ast.Operation("RANDOM", args) if node.span in self.draws:
                    drawn = call("RANDOM", [self._bind(arg) for arg in args])
                    draw = self.draws[node.span] or (Column("RANDOM", drawn.type, False), drawn)
                    self.draws[node.span] = draw
                    return draw[0]
                case ast.Operation("LOCAL", ()):
                    return literal(name_of(self.context.time_zone))
                case ast.Operation("AT TIME ZONE", (ast.Operation("CURRENT_DATE") as today, zone)):
                    now = self._bind(replace(today, name="CURRENT_TIMESTAMP"))
                    return at_zone(now, self.value(zone), DATE)
                case ast.Operation(name, args):
                    if functions := functions_named(self.context, node):
                        given = [self.value(arg) for arg in args]
                        return inlined(self.context, node, functions, given, constant)
                    known = self.context.session_value(node) if len(args) < 2 else None
                    return known or self._operation(node, negated)
                case ast.RangeN() | ast.CaseN():
                    return bind_range_n_or_case_n(node, self._localized)
                case ast.Cast():
                    return self._cast(node)
                case ast.AggregateCall("XMLAGG"):
                    return self._joined_text(node, None)
                case ast.AggregateCall():
                    return self.aggregate(node)
                case ast.WindowCall():
                    return self._window(node)
                case ast.Subquery(query):
                    return self._bound_once(
                        node, lambda: self.subqueries.row(self._subquery(query, 1))[0]
                    )
                case ast.Exists(query):
                    return self.subqueries.exists(self._predicate_subquery(query).block)
                case ast.Quantified():
                    return self._quantified(node, negated)
                case _:
                    assert_never(node)
        except errors.Error as error:  # as `located`, which would cost too much for each node
            error.span = error.span or node.span
            raise

    def _operation(self, node: ast.Operation, negated: bool) -> Expr:
        name, args = node.name, [self._bind(arg) for arg in node.args]
        if name in ("-", "/"):
            pitfalls.arithmetic(self.context, node)
        elif name in strictness.COMPARISONS:
            pitfalls.comparison(self.context, node.args, args)
        if name in ("IN", "ANY OF", "ALL OF"):
            pitfalls.null_in_list(self.context, name, args, negated)
        return self._call(name, args)

    def _call(self, name: str, args: list[Expr]) -> Expr:
        if name in strictness.COMPARISONS and not self.context.lenient:
            args = strictness.comparands(args[0], args[1:])
        if name == "TRANSLATE" and self.context.lenient and args[1] == literal("LATIN_TO_UNICODE"):
            return cast(args[0], replace(args[0].type, unicode=True))  # it keeps every character
        if self.context.ansi_dates:
            with cautions.set_apart():  # this call is only a trial
                as_text = build.reads_as_text(name, args, self._in_zone(name, args))
            args = [self.in_date_form(arg) for arg in args] if as_text else args
        built = self._in_zone(name, args)
        if self.context.ansi_mode and not any(arg.type.is_text for arg in args):
            return self.context.in_default_case(built)
        return built

    def _localized(self, node: ast.Expression) -> Expr:
        return localized(self._bind(node), self.context.time_zone)

    def _in_zone(self, name: str, args: Sequence[Expr]) -> Expr:
        return call_in_zone(name, args, self.context.time_zone)

    def in_date_form(self, expr: Expr) -> Expr:
        """A computed date, in the format that DATEFORM gives it. A column keeps its own."""
        keeps_format = not self.context.ansi_dates or self.is_column(expr)
        return expr if keeps_format else self.context.in_date_form(expr)

    def is_column(self, expr: Expr) -> bool:
        """Whether it is a column of a table in FROM, here or in a query around this one."""
        return expr in self.scope.columns or bool(self.outer and self.outer.is_column(expr))

    def _cast(self, node: ast.Cast) -> Expr:
        attributes, is_joined = self.context.resolve_type(node.attributes), False
        if isinstance(node.operand, ast.AggregateCall) and node.operand.name == "XMLAGG":
            expr, is_joined = self._joined_text(node.operand, attributes.type), True
        else:
            expr = self.value(node.operand)
        kind = with_attributes(expr.type, attributes)
        if kind.is_numeric and node.attributes.format and not self.context.lenient:
            require_letters_that_agree(node.attributes.format)
        if kind.is_text:
            expr = self.in_date_form(expr)
        expr, kind = localized(expr, self.context.time_zone), in_zone(kind, self.context.time_zone)
        needs_date = expr.type.kind is Kind.TIME and kind.kind is Kind.TIMESTAMP
        if needs_date and not self.context.in_design:
            today = self._bind(ast.Operation("CURRENT_DATE", (), span=node.span))
            expr = call("ON DATE", [expr, today])
        if node.zone:
            zone = None if self._is_source(node.zone) else self.value(node.zone)
            expr = at_zone(expr, zone, kind)
        # Teradata's own form, as in d (CHAR(7)), cuts a number or a date short in either mode.
        strict = self.context.strict_text and (expr.type.is_text or not node.postfix)
        if expr.type.is_numeric or is_joined:  # other text is cut by a CAST on purpose
            cautions.watch_for_cut(expr, kind, "the type that it was cast to")
        if node.null_on_error:
            return build.try_cast(expr, kind, strict=strict)
        if expr.type.is_text and kind.is_datetime and node.attributes.format is not None:
            return cast(expr, kind, trim=not self.context.lenient)  # CAST takes that format alone
        return cast(expr, kind, trim=not node.postfix, strict=strict)

    def _is_source(self, zone: ast.Expression) -> bool:
        """In AT SOURCE the word is a keyword, unless a column has that name."""
        if isinstance(zone, ast.ColumnName) and not zone.table:
            return zone.name.text.upper() == "SOURCE" and not self.find(zone)
        return isinstance(zone, ast.Operation) and zone.name == "SOURCE"

    # Names

    def find(self, name: ast.ColumnName) -> Column | None:
        """A column of this query or, failing that, of one around it."""
        if column := self.scope.find(name):
            self.spans[column] = name.span
            return column
        hidden = name.table and self.scope.lists(name.table)
        return self.outer.find(name) if self.outer and not hidden else None

    def _column(self, node: ast.ColumnName) -> Expr:
        """A real column wins over an alias of the same name."""
        if column := self.find(node):
            return column
        if node.table and not node.table.database:  # a trigger's OLD or NEW row, or a FOR loop's
            row = f"{node.table.name.text}.".lower()
            is_variable = any(name.startswith(row) for name in self.context.variables)
            if is_variable and not self.context.in_table_definition:
                if value := self.context.variables.get(row + node.name.text.lower()):
                    return value
                raise errors.NO_SUCH_QUALIFIED_COLUMN(f"{node.table.name.text}.{node.name.text}")
        if node.table and self.join_unlisted and not self.scope.lists(node.table):
            self.join_unlisted(node.table)
            if column := self.find(node):
                return column
        key = node.name.text.lower()
        if self.expanded and not node.table and key == self.expanded.name.lower():
            return self.expanded
        if key == "sampleid" and self.sample_id:
            return self.sample_id
        if found := (None if node.table else self.alias(key)) or self.partition(node):
            return found
        is_bare = self.context.bare_variables and not node.table
        if is_bare and key in self.context.variables and not self.context.in_table_definition:
            return self.context.variables[key]
        raise self.scope.missing(node)

    def partition(self, name: ast.ColumnName) -> Expr | None:
        if name.table and not self.scope.lists(name.table):
            return self.outer.partition(name) if self.outer else None
        return self.scope.partition(name)

    def alias(self, key: str) -> Expr | None:
        """What a select list, this query's or that of one around it, calls by a name."""
        if key not in self.aliases or key in self._open_aliases:
            return self.outer.alias(key) if self.outer else None
        if key not in self._bound_aliases:
            self._open_aliases.add(key)
            self._bound_aliases[key] = self.value(self.aliases[key])
            self._open_aliases.remove(key)
        return self._bound_aliases[key]

    @property
    def used_aliases(self) -> list[Expr]:
        return list(self._bound_aliases.values())

    # Aggregates and windows

    def aggregate(self, node: ast.AggregateCall) -> Expr:
        spans = dict(self.spans)
        args = [self.value(arg) for arg in (node.argument, node.second) if arg]
        self.spans = spans
        if any(map(self.has_aggregate, args)):
            raise errors.NESTED_AGGREGATE()
        if any(map(self.has_window, args)):
            raise errors.NESTED_WINDOW(hint="Compute the window function in a derived table.")
        used = self.subqueries.depends_on(columns_of(args))
        if self.outer and used and used.isdisjoint(self.scope.columns):
            return self.outer.aggregate(node)  # in SQL, it then aggregates the outer query's rows
        if node.name == "GROUPING":
            return self.grouping_flags.setdefault(args[0], Column("GROUPING", INTEGER, False))

        def basic_aggregate(function: str, argument: Expr | None) -> Column:
            distinct = node.distinct and function not in ("MIN", "MAX")
            wanted = Aggregate(function, argument, distinct)
            name = f"Field_{len(self.aggregates) + 2}"
            return self.aggregates.setdefault(wanted, Column(name, wanted.type))

        if node.name in percentiles.NAMES:
            if node.distinct:
                raise errors.SYNTAX(f"DISTINCT is not allowed in {node.name}.")
            return self.medians.percentile(node.name, args, basic_aggregate, node.descending)
        return self._in_mode(node.name, aggregates.lower(node.name, args, basic_aggregate))

    def _joined_text(self, node: ast.AggregateCall, target: DataType | None) -> Expr:
        """XMLAGG on its way to text. Each group is sorted and joined, and MAX picks the result."""
        if target is None or not target.is_text:
            hint = "To join strings, cast it: XMLAGG(s ORDER BY n) (VARCHAR(1000))."
            raise errors.NOT_SIMULATED("the type XML", hint=hint)
        assert node.argument is not None
        spans, value = dict(self.spans), self.in_date_form(self.row_value(node.argument))
        order = [ordering(self.row_value(key.expression), key) for key in node.order_by]
        self.spans = spans
        # One character more than the target holds lets ANSI mode see that some are cut off.
        kind = with_attributes(
            value.type, ast.Attributes(varchar(target.length + 1), span=node.span)
        )
        text = cast(localized(value, self.context.time_zone), kind, trim=True)
        wanted = Aggregate("MAX", self.medians.joined_text(text, order))
        return self.aggregates.setdefault(wanted, Column(f"Field_{len(self.aggregates) + 2}", kind))

    def _in_mode(self, function: str, value: Expr) -> Expr:
        is_ansi = self.context.ansi_mode and not self.context.in_design
        return aggregates.in_ansi_mode(function, value) if is_ansi else value

    def _window(self, node: ast.WindowCall) -> Expr:
        args = [localized(self.value(arg), self.context.time_zone) for arg in node.args]
        partition = None if node.old_form else tuple(map(self.value, node.partition_by))
        order = tuple(ordering(self.value(key.expression), key) for key in node.order_by)
        window = Window(partition, order)
        if any(map(self.has_window, (*args, *window.exprs))):
            raise errors.NESTED_WINDOW(hint="Compute the inner one in a derived table.")
        if terms := self.condition(node.reset_when):
            window = self.windows.reset(window, connect("AND", terms))
        return self._in_mode(node.name, self.windows.bind(node, window, args))

    # Subqueries

    def _subquery(self, node: ast.Query, width: int | None) -> Query:
        if self.nesting is None:
            raise errors.SYNTAX("A subquery cannot be used here.", span=node.span)
        query = unordered(replace(self.nesting, outer=self, padded=False), node)
        if width is not None and len(query.outputs) != width:
            failure = errors.SUBQUERY_TOO_NARROW
            if len(query.outputs) > width:
                failure = errors.SUBQUERY_TOO_WIDE
            raise failure(span=node.span, hint=f"It has {len(query.outputs)}, not {width}.")
        if (top := top_of(node)) and query.block.free:
            raise _top_in_subquery(top)
        return query

    def _predicate_subquery(self, node: ast.Query, width: int | None = None) -> Query:
        if top := top_of(node):
            raise _top_in_subquery(top)
        return self._subquery(node, width)

    def _bound_once(self, node: ast.Node, bind: Callable[[], Expr]) -> Expr:
        """A subquery that is written twice, as in the select list and GROUP BY, is one value."""
        text = self.context.text[slice(*node.span)] or repr(node)
        # One text can stand for two trees: each ? is another value, and PIVOT makes up CASEs.
        if (earlier := self._with_subqueries.get(text)) and earlier[0] == node:
            return earlier[1]
        expr = bind()
        if self.subqueries.occur_in([expr]):
            self._with_subqueries[text] = node, expr
        return expr

    def _quantified(self, node: ast.Quantified, negated: bool) -> Expr:
        """IN, ANY and ALL. `x > ALL (...)` is `NOT (x <= ANY (...))`."""
        operands = [self.value(operand) for operand in node.operands]
        if not node.one_row and any(map(is_random, operands)):  # SELECT draws it beforehand
            hint = "Select the random number in a derived table, and compare its column."
            raise errors.NOT_SIMULATED("comparing RANDOM with a subquery here", hint=hint)
        query = (self._subquery if node.one_row else self._predicate_subquery)(
            node.query, len(operands)
        )
        name = "=" if node.operator == "<>" else node.operator.removeprefix("NOT ")
        if operands[1:] and name != "=":
            raise errors.SYNTAX(f"Several values at once cannot be compared with {name}.")
        escape = [self.value(node.escape)] if node.escape else []
        row = self.subqueries.row(query) if node.one_row else [o.column for o in query.outputs]
        tests = [self._in_zone(name, [*pair, *escape]) for pair in zip(operands, row, strict=True)]
        test = connect("AND", tests)
        if (name != node.operator) != node.every:
            test = negate(test)
        if node.one_row:
            return test
        found = self.subqueries.any_row(query.block, test, unknown_counts=negated != node.every)
        return negate(found) if node.every else found


def constant(context: Context, node: ast.Expression) -> Expr:
    """A value that reads no table. It may still use variables and parameters."""
    return ExpressionBinder(context, Scope(())).row_value(node)


def _top_in_subquery(top: ast.Top) -> errors.Error:
    hint = "Put it in a derived table, or use QUALIFY."
    return errors.BAD_TOP("Top N option is not supported in subquery.", span=top.span, hint=hint)
