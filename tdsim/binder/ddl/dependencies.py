"""Which types a definition needs, so that none is dropped from under it."""

from collections.abc import Iterator

from tdsim.binder.stored_text import parsed
from tdsim.binder.trees import nodes_in
from tdsim.catalog.dictionary import Object
from tdsim.catalog.objects import DistinctType
from tdsim.catalog.statistics import PARTITION, Formula
from tdsim.catalog.tables import IndexQuery, Table
from tdsim.expressions.nodes import Aggregate, Expr, walk
from tdsim.syntax import nodes as ast


def types_needed(found: Object) -> set[str]:
    """Their names, in lower case.

    The body of a view, macro or trigger needs none: like its tables, they are looked for when it
    is used.
    """
    if isinstance(found, DistinctType):
        return set()
    names = {column.type.distinct for column in found.columns}
    if isinstance(found, Table):
        for text in _statements(found):
            names |= types_named(parsed(text))
        if found.query:
            names |= {part.type.distinct for expr in _exprs(found.query) for part in walk(expr)}
    return {name.lower() for name in names if name}


def types_named(tree: object) -> set[str]:
    phrases = (node for node in nodes_in(tree) if isinstance(node, ast.Attributes))
    return {each.type_name.name.text.lower() for each in phrases if each.type_name}


def _statements(table: Table) -> Iterator[str]:
    """A query for each part of the definition that is kept as text."""
    yield from (f"SELECT 1 WHERE {check.text}" for check in table.checks)
    if table.partitioning:
        yield from (f"SELECT {level.text}" for level in table.partitioning.levels)
    for statistic in table.statistics:
        formulas = (part for part in statistic.parts if isinstance(part, Formula))
        yield from (f"SELECT {formula.text}" for formula in formulas if formula != PARTITION)
    if table.query and table.query.dated_text:
        yield table.query.dated_text


def _exprs(query: IndexQuery) -> Iterator[Expr]:
    yield from query.conditions
    for source in query.occurrences:
        yield from source.outer_on or ()
    for item in query.items:
        if expr := item.argument if isinstance(item, Aggregate) else item:
            yield expr
