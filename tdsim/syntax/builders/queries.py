"""SELECT and the set operators."""

from dataclasses import replace
from decimal import Decimal
from itertools import groupby
from typing import Any, NamedTuple

from tdsim import errors
from tdsim.errors import Span
from tdsim.syntax.builders.expressions import postfix_cast
from tdsim.syntax.builders.literals import qualifier
from tdsim.syntax.builders.rules import node_rule, rule
from tdsim.syntax.nodes import (
    Anchor,
    Attributes,
    Constant,
    DerivedTable,
    Expand,
    Expression,
    FromItem,
    GroupingSets,
    Join,
    JoinType,
    Name,
    NamedQuery,
    OrderItem,
    Parameter,
    Query,
    Sample,
    Select,
    SelectItem,
    SetOperation,
    Star,
    TableName,
    Top,
    Variable,
    With,
)

Items = tuple[SelectItem | Star, ...]
Clauses = dict[str, Any]  # by the names of Select's fields
Grouping = tuple[Expression, ...] | GroupingSets

_MOST_SAMPLES = 16


class _Clause(NamedTuple):
    field: str
    content: object
    span: Span


@rule
def select(
    span: Span,
    duplicates: str | None,
    top: Top | None,
    items: Items,
    clauses: Clauses,
) -> Select:
    distinct = duplicates == "DISTINCT"
    return Select(items, distinct=distinct, top=top, span=span, **clauses)


def coalesced(words: str | None) -> str:
    """Which periods NORMALIZE joins."""
    return "OVERLAPS" if words == "ON OVERLAPS" else "MEETS OR OVERLAPS"


@rule
def select_normalized(
    span: Span, coalescing: str | None, top: Top | None, items: Items, clauses: Clauses
) -> Select:
    return replace(select(span, None, top, items, clauses), normalize=coalesced(coalescing))


@rule
def top(
    span: Span, count: Constant | Parameter | Variable, percent: str | None, with_ties: str | None
) -> Top:
    return Top(count, bool(percent), bool(with_ties), span=span)


@rule
def phrase_after_alias(
    span: Span, expression: Expression, alias: Name, attributes: Attributes
) -> SelectItem:
    return SelectItem(postfix_cast(span, expression, attributes), alias, span=span)


@rule
def star(span: Span, *names: Name) -> Star:
    return Star(qualifier(names), span=span)


@rule
def from_clause(span: Span, tables: tuple[FromItem, ...]) -> _Clause:
    return _Clause("tables", tables, span)


@rule
def where_clause(span: Span, condition: Expression) -> _Clause:
    return _Clause("where", condition, span)


@rule
def grouping_sets(span: Span, kind: str, elements: tuple[Grouping, ...]) -> GroupingSets:
    if kind != "GROUPING SETS" and not all(isinstance(part, tuple) and part for part in elements):
        raise errors.SYNTAX(f"{kind} takes expressions, or bracketed lists of them.", span=span)
    return GroupingSets(kind, elements, span=span)


@rule
def group_by_clause(span: Span, groupings: tuple[Grouping, ...]) -> _Clause:
    keys = tuple(key for part in groupings for key in (part if isinstance(part, tuple) else [part]))
    # GROUP BY () still groups: it makes one group of all the rows.
    return _Clause("group_by", keys or (grouping_sets(span, "GROUPING SETS", ((),)),), span)


@rule
def having_clause(span: Span, condition: Expression) -> _Clause:
    return _Clause("having", condition, span)


@rule
def qualify_clause(span: Span, condition: Expression) -> _Clause:
    return _Clause("qualify", condition, span)


@rule
def day_anchor(span: Span) -> Name:
    return Name("DAY", span=span)


@rule
def anchor(span: Span, words: str, name: Name, time: Expression | None = None) -> Anchor:
    return Anchor(name, words == "ANCHOR PERIOD", time, span=span)


@rule
def expand_clause(
    span: Span,
    period: Expression,
    alias: Name,
    by: Expression | Anchor | None,
    within: Expression | None,
) -> _Clause:
    return _Clause("expand", Expand(period, alias, by, within, span=span), span)


@rule
def sample_sizes(span: Span, *written: Constant) -> tuple[int | Decimal, ...]:
    if len(written) > _MOST_SAMPLES:
        raise errors.SYNTAX(f"SAMPLE takes at most {_MOST_SAMPLES} sizes.", span=span)
    return tuple(
        size.value if isinstance(size.value, int) else Decimal(str(size.value)) for size in written
    )


@rule
def plain_samples(span: Span, sizes: tuple[int | Decimal, ...]) -> Sample:
    return Sample((sizes,), False, span=span)


@rule
def stratified_samples(span: Span, *parts: Expression | tuple[int | Decimal, ...]) -> Sample:
    sizes = tuple(part for part in parts if isinstance(part, tuple))
    conditions = tuple(part for part in parts if not isinstance(part, tuple))
    return Sample(sizes, False, conditions, span=span)


@rule
def sample_clause(span: Span, with_replacement: str | None, samples: Sample) -> _Clause:
    sample = replace(samples, with_replacement=bool(with_replacement), span=span)
    return _Clause("sample", sample, span)


def _repeated(field: str, span: Span) -> errors.Error:
    keyword = "FROM" if field == "tables" else field.upper().replace("_", " ")
    return errors.SYNTAX(f"A SELECT has only one {keyword} clause.", span=span)


@rule
def clauses(_span: Span, *written: _Clause) -> Clauses:
    found: Clauses = {}
    for field, content, span in written:
        if field in found:
            raise _repeated(field, span)
        found[field] = content
    return found


@rule
def order_item(span: Span, key: Expression, direction: str | None, nulls: str | None) -> OrderItem:
    return OrderItem(key, direction == "DESC", nulls == "NULLS FIRST" if nulls else None, span=span)


@rule
def ordered_query(
    span: Span, query: Query, order_by: tuple[OrderItem, ...], late: Clauses
) -> Query:
    if isinstance(query, With):
        return replace(query, query=ordered_query(span, query.query, order_by, late), span=span)
    if query.order_by:
        raise errors.SYNTAX("ORDER BY is not allowed in subqueries.", span=query.order_by[0].span)
    for field in late:
        if isinstance(query, SetOperation):
            raise errors.SYNTAX(f"ORDER BY must come last after {query.operator}.", span=span)
        if getattr(query, field):
            raise _repeated(field, span)
    return replace(query, order_by=order_by, span=span, **late)


@rule
def named_query(
    span: Span, recursive: str | None, name: Name, columns: tuple[Name, ...] | None, query: Query
) -> NamedQuery:
    return NamedQuery(name, columns or (), query, bool(recursive), span=span)


@rule
def set_operation(span: Span, first: Query, *rest: Any) -> Query:
    """Operators and branches alternate. They apply from the left; a run of one is one node."""
    result = first
    steps = zip((words.removesuffix(" DISTINCT") for words in rest[::2]), rest[1::2], strict=True)
    for words, run in groupby(steps, key=lambda step: step[0]):
        branches = (result, *(branch for _, branch in run))
        operator, _, keep_duplicates = words.partition(" ")
        covered = Span(span.start, branches[-1].span.end)
        result = SetOperation(operator, bool(keep_duplicates), branches, span=covered)
    return replace(result, span=span)


@rule
def derived_table(
    span: Span, query: Query, alias: Name, columns: tuple[Name, ...] | None
) -> DerivedTable:
    return DerivedTable(query, alias, columns or (), span=span)


@rule
def join(span: Span, left: FromItem, words: str, right: FromItem, on: Expression) -> Join:
    kind = JoinType.INNER if words == "JOIN" else JoinType(words.split()[0])
    return Join(kind, left, right, on, span=span)


@rule
def cross_join(span: Span, left: FromItem, right: FromItem) -> Join:
    return Join(JoinType.CROSS, left, right, None, span=span)


node_rule("select_item", SelectItem)
node_rule("with_query", With)
node_rule("table_name", TableName)
