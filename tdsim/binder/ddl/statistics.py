"""Binds COLLECT and DROP STATISTICS, and finds the statistics that a statement names."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC
from decimal import Decimal
from typing import Any

from tdsim import errors
from tdsim.binder.ddl.histograms import read_histogram, read_summary
from tdsim.binder.ddl.indexes import MAX_INDEX_COLUMNS, index_columns
from tdsim.binder.expressions import ExpressionBinder
from tdsim.binder.names import NOT_OF_ONE_ROW, SESSION_VALUES, Context, writable
from tdsim.binder.scope import table_scope
from tdsim.binder.stored_text import parsed_value
from tdsim.binder.trees import nodes_in
from tdsim.catalog.dictionary import Catalog
from tdsim.catalog.statistics import PARTITION, Formula, Options, Part, Statistic, Statistics
from tdsim.catalog.tables import Lifetime, Table
from tdsim.dataclass import dataclass
from tdsim.datatypes.types import DataType, Kind
from tdsim.expressions.build import call, literal
from tdsim.expressions.nodes import Call, Column, Expr, in_order, walk
from tdsim.expressions.sql_text import sql_text
from tdsim.plan.logical import TableInput
from tdsim.plan.steps import StatisticToCollect
from tdsim.syntax import nodes as ast
from tdsim.syntax.keywords import quoted

MAX_STATISTICS = 512


@dataclass(frozen=True)
class Collection:
    source: TableInput
    wanted: tuple[StatisticToCollect, ...]  # none for SUMMARY


def find_statistics_table(context: Context, node: ast.StatisticsHolder) -> Table:
    if node.temporary:
        return context.find_global_temporary(node.name)
    return context.find_object(node.name)


def find_statistics(
    context: Context, table: Table, targets: Sequence[ast.StatisticsTarget], node: ast.Node
) -> tuple[Statistic, ...]:
    """Those that are named, or else all. They must have been collected."""
    if not table.statistics.summary:
        example = f"COLUMN ({quoted(table.columns[0].name)}) ON {quoted(table.name)};"
        hint = f"To begin, name a column: COLLECT STATISTICS {example}"
        raise errors.NO_STATISTICS(span=node.span, hint=hint)
    source, found = TableInput.of(table), []
    for target in targets:
        parts = frozenset(_target(context, source, table.statistics, target).parts)
        if parts not in table.statistics.by_parts:
            hint = "None were collected on this. HELP STATISTICS lists those that were."
            raise errors.NO_STATISTICS(span=target.span, hint=hint)
        found.append(table.statistics.by_parts[parts])
    return tuple(found or table.statistics)


def bind_drop_statistics(context: Context, node: ast.DropStatistics) -> Catalog:
    """The summary goes only when no target is named."""
    table = writable(find_statistics_table(context, node.table), "STATISTICS", node.table)
    dropped = find_statistics(context, table, node.targets, node.table)
    kept = tuple(statistic for statistic in table.statistics if statistic not in dropped)
    statistics = replace(table.statistics, defined=kept) if node.targets else Statistics()
    return context.catalog.with_table(replace(table, statistics=statistics))


def bind_collection(context: Context, node: ast.CollectStatistics) -> Collection | Catalog:
    """Statistics that are copied or imported need no rows read, and give the catalog at once."""
    table = writable(find_statistics_table(context, node.table), "STATISTICS", node.table)
    source = replace(TableInput.of(table), no_join_index=True)
    if node.summary and table.lifetime is Lifetime.VOLATILE:
        raise errors.NOT_FOR_TEMPORARY("COLLECT SUMMARY STATISTICS", "volatile", span=node.span)
    if isinstance(node.source, ast.CopiedStatistics):
        statistics = _copied(context, table, node, node.source)
        return context.catalog.with_table(replace(table, statistics=statistics))

    defined = Statistics()
    for target in node.targets:
        statistic = _target(context, source, table.statistics, target)
        table = _with_statistic(table, statistic, target)
        defined = defined.having(statistic)
    if not (node.targets or node.summary):
        defined = Statistics(None, find_statistics(context, table, (), node.table))
    lasting = [option for option in node.options if not option.for_current]
    wanted = tuple(
        StatisticToCollect(
            replace(
                statistic,
                types=part_types(context, source, statistic.parts),
                options=_with_options(statistic.options, lasting),
            ),
            _with_options(statistic.options, node.options),
            part_values(context, source, statistic.parts),
        )
        for statistic in defined
    )
    if not node.source:
        return Collection(source, wanted)
    if node.summary:
        statistics = read_summary(context, table.statistics, node.source)
    elif len(node.targets) == 1:
        statistics = read_histogram(context, table.statistics, wanted[0].statistic, node.source)
    else:
        raise errors.BAD_STATISTICS("VALUES are for one COLUMN or INDEX.", span=node.table.span)
    return context.catalog.with_table(replace(table, statistics=statistics))


def _with_statistic(table: Table, statistic: Statistic, node: ast.Node) -> Table:
    namesake = table.statistics.named(statistic.name) if statistic.name else None
    if namesake and set(namesake.parts) != set(statistic.parts):
        raise errors.BAD_STATISTICS(f"the name {statistic.name} is taken.", span=node.span)
    statistics = table.statistics.having(statistic)
    if len(statistics.defined) > MAX_STATISTICS:
        raise errors.BAD_STATISTICS(f"a table has at most {MAX_STATISTICS}.", span=node.span)
    return replace(table, statistics=statistics)


# Targets


def _target(
    context: Context, source: TableInput, known: Statistics, target: ast.StatisticsTarget
) -> Statistic:
    """The statistic that a target means. It is a new, empty one if none has been collected."""
    table, name = source.table, None
    if isinstance(target, ast.IndexTarget):
        parts: tuple[Part, ...] = _index(table, target)
    else:
        match target:
            case ast.ColumnTarget((ast.ColumnName(None, lone),), None):
                if found := known.named(lone.text):
                    return found
        if len(target.parts) > MAX_INDEX_COLUMNS:
            reason = f"a statistic has at most {MAX_INDEX_COLUMNS} columns."
            raise errors.BAD_STATISTICS(reason, span=target.span)
        parts = tuple(_part(context, source, part) for part in target.parts)
        name = target.name.text if target.name else None
    if len(set(parts)) < len(parts):
        raise errors.BAD_STATISTICS("a column is listed twice.", span=target.span)
    if name and name.lower() in source.by_name:
        raise errors.BAD_STATISTICS(f"{name} is the name of a column.", span=target.span)
    if found := known.by_parts.get(frozenset(parts)):
        return replace(found, name=name or found.name)
    if not name and any(isinstance(part, Formula) and part != PARTITION for part in parts):
        hint = "Write AS and a name after it."
        raise errors.BAD_STATISTICS("an expression needs a name.", span=target.span, hint=hint)
    types = part_types(context, source, parts)
    if any(kind.kind is Kind.PERIOD or kind.distinct for kind in types):
        hint = "BEGIN and END of a period, or a CAST of a user-defined type, may have statistics."
        reason = "a PERIOD or a user-defined type cannot have them."
        raise errors.BAD_STATISTICS(reason, span=target.span, hint=hint)
    return Statistic(parts, types, name)


def part_types(context: Context, source: TableInput, parts: Sequence[Part]) -> tuple[DataType, ...]:
    return tuple(value.type for value in part_values(context, source, parts))


def part_values(context: Context, source: TableInput, parts: Sequence[Part]) -> tuple[Expr, ...]:
    return tuple(_value(context, source, part) for part in parts)


def _index(table: Table, target: ast.IndexTarget) -> tuple[int, ...]:
    indexes = [(index.name, index.columns) for index in table.secondary_indexes]
    indexes.append((table.primary_index_name, table.primary_index))
    listed = set(index_columns(table, target.columns))
    for name, columns in indexes:
        is_named = target.name and name and name.lower() == target.name.text.lower()
        if is_named or (not target.name and listed == set(columns)):
            return columns
    raise errors.NO_SUCH_INDEX(span=target.span)


def _part(context: Context, source: TableInput, node: ast.Expression) -> Part:
    if isinstance(node, ast.ColumnName) and node.name.text.lower() not in source.by_name:
        if node.name.text.upper() == PARTITION.text:
            return PARTITION
        if node.name.text.upper().startswith(("PARTITION#", "ROWID")):
            raise errors.BAD_STATISTICS(f"{node.name.text} cannot have them.", span=node.span)
    refusal = errors.BAD_STATISTICS(
        "an expression must be computed from the columns of one row.", span=node.span
    )
    for inner in nodes_in(node):
        is_session = isinstance(inner, ast.Operation) and inner.name in SESSION_VALUES
        if is_session or isinstance(inner, NOT_OF_ONE_ROW):
            raise refusal
    value = _bound(context, source, node)
    if isinstance(value, Column):
        return source.positions[value]
    calls = (call for call in walk(value) if isinstance(call, Call))
    if not value.columns or any(call.name == "RANDOM" for call in calls):
        raise refusal
    return _formula(value)


def _formula(value: Expr) -> Formula:
    text = formula_text(value, lambda column: column.name)
    return Formula(text, tuple(column.name for column in in_order(value.columns)))


def formula_text(value: Expr, name_of: Callable[[Column], str]) -> str:
    return sql_text(value, lambda column: quoted(name_of(column)))


def _bound(context: Context, source: TableInput, node: ast.Expression) -> Expr:
    table = source.table
    in_design = replace(context, in_design=True, lenient=table.lenient, time_zone=UTC)
    # Only the columns that it names, since one COLLECT may list hundreds.
    names = (n.name.text.lower() for n in nodes_in(node) if isinstance(n, ast.ColumnName))
    named = [source.by_name.get(name) for name in names]
    columns = filter(None, named) if all(named) else source.columns  # for a hint on a misspelling
    return ExpressionBinder(in_design, table_scope(table, columns)).row_value(node)


def _value(context: Context, source: TableInput, part: Part) -> Expr:
    if isinstance(part, int):
        is_sum = source.table.columns[part].holds_exact_sums
        return call("ROUNDED SUM", [source.columns[part]]) if is_sum else source.columns[part]
    if part == PARTITION:
        partitioning = source.table.partitioning
        return partitioning.combined(source.columns) if partitioning else literal(0)
    # sql_text writes for Teradata mode, and spells out each CASESPECIFIC.
    return _bound(replace(context, ansi_mode=False), source, parsed_value(part.text))


# Options


def _with_options(options: Options, given: Sequence[ast.CollectOption]) -> Options:
    stated: set[str] = set()
    for option in given:
        changes = _changes(option)
        if stated & changes.keys():
            raise errors.BAD_STATISTICS("an option is given twice.", span=option.span)
        stated |= changes.keys()
        options = replace(options, **changes)
    return options


def _changes(option: ast.CollectOption) -> dict[str, Any]:
    def number(low: int, high: int, whole: bool = True) -> Decimal:
        given = Decimal(str(option.number.value if option.number else 0))
        if not low <= given <= high or (whole and given % 1):
            what = "a whole number" if whole else "a number"
            reason = f"{option.words} takes {what} from {low} to {high}."
            raise errors.BAD_STATISTICS(reason, span=option.span)
        return given

    match words := option.words:
        case "SAMPLE" | "SYSTEM SAMPLE" | "NO SAMPLE":
            return {"sample": words, "sample_percent": None}
        case "SAMPLE PERCENT":
            percent = number(2, 100, whole=False)
            share = percent if percent < 100 else None
            return {"sample": f"SAMPLE {percent:.2f} PERCENT", "sample_percent": share}
        case "MAXINTERVALS" | "SYSTEM MAXINTERVALS":
            return {"intervals": int(number(10, 500)) if option.number else None}
        case "MAXVALUELENGTH" | "SYSTEM MAXVALUELENGTH":
            return {"value_length": int(number(1, 64000)) if option.number else None}
        case "THRESHOLD PERCENT":
            return {"change_threshold": f"THRESHOLD {number(1, 9999, whole=False):.2f} PERCENT"}
        case "THRESHOLD DAYS":
            return {"age_threshold": f"THRESHOLD {number(1, 9999):.0f} DAYS"}
    kinds = {"change_threshold": "DAYS", "age_threshold": "PERCENT"}
    return {kind: words for kind, other in kinds.items() if not words.endswith(other)}


# Copies


def _copied(
    context: Context, table: Table, node: ast.CollectStatistics, copy: ast.CopiedStatistics
) -> Statistics:
    """Columns are paired by name, unless both tables have targets, which are paired in order."""
    if node.options:
        raise errors.BAD_STATISTICS("a copy takes no USING.", span=node.options[0].span)
    model, source = find_statistics_table(context, copy.table), TableInput.of(table)
    originals = find_statistics(context, model, copy.targets or node.targets, copy.table)
    if node.targets and len(node.targets) != len(originals):
        raise errors.BAD_STATISTICS("both tables need as many targets.", span=copy.span)
    for at, original in enumerate(() if node.summary else originals):
        if node.targets and copy.targets:
            mine = _target(context, source, table.statistics, node.targets[at])
        else:
            mine = _namesake(context, source, model, original, copy)
        if [kind.base for kind in mine.types] != [kind.base for kind in original.types] or any(
            a.case_specific != b.case_specific
            for a, b in zip(mine.types, original.types, strict=True)
        ):
            reason = f"({model.label(original)}) has another type in {table.name}."
            raise errors.BAD_STATISTICS(reason, span=copy.span)
        copied = replace(original, parts=mine.parts, types=mine.types, name=mine.name)
        table = _with_statistic(table, copied, copy)
    assert model.statistics.summary
    return replace(table.statistics, summary=replace(model.statistics.summary, sampled_rows=None))


def _namesake(
    context: Context, source: TableInput, model: Table, original: Statistic, node: ast.Node
) -> Statistic:
    """The statistic on the columns that have the same names as those of a model's."""
    table, parts = source.table, list[Part]()
    for part in original.parts:
        names = (model.columns[part].name,) if isinstance(part, int) else part.reads
        if missing := [name for name in names if name.lower() not in source.by_name]:
            raise errors.BAD_STATISTICS(f"{table.name} has no column {missing[0]}.", span=node.span)
        if isinstance(part, int):
            part = source.positions[source.by_name[names[0].lower()]]
        elif part != PARTITION:
            part = _formula(_value(context, source, part))
        parts.append(part)
    return Statistic(tuple(parts), part_types(context, source, parts), original.name)
