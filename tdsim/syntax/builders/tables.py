"""CREATE TABLE and ALTER TABLE."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from tdsim import errors
from tdsim.errors import Span
from tdsim.syntax import nodes
from tdsim.syntax.builders.columns import ConstrainedColumn, check
from tdsim.syntax.builders.queries import coalesced
from tdsim.syntax.builders.rules import node_rule, rule, written
from tdsim.syntax.nodes import (
    Alteration,
    Check,
    ColumnDefinition,
    Constraint,
    ForeignKey,
    IndexDefinition,
    Lifetime,
    Name,
    ObjectName,
    TableOption,
)
from tdsim.syntax.tokens import Kind, significant_tokens

Elements = tuple[ConstrainedColumn | Constraint | nodes.Normalize, ...]
Tail = tuple[Constraint | nodes.PartitionBy | str, ...]  # the string is ON COMMIT

_SUBJECT = re.compile(
    "(?:BEFORE |AFTER )?JOURNAL(?: TABLE)?|LOG|CHECKSUM|MERGEBLOCKRATIO|MAP|DATABLOCKSIZE"
    "|FREESPACE|BLOCKCOMPRESSION"
)


# Options


class Options(NamedTuple):
    fallback: bool | None
    storage: tuple[TableOption, ...]


@rule
def storage_option(span: Span, *_parts: object) -> TableOption:
    tokens = significant_tokens(written(span))
    words = (text if kind is Kind.QUOTED_NAME else text.upper() for kind, text, _ in tokens)
    text = " ".join(words).replace(" . ", ".")
    return TableOption(_SUBJECT.findall(text)[0], text, span=span)


@rule
def immediate_option(span: Span, option: TableOption) -> TableOption:
    """Every change takes effect at once here, so the word is not kept."""
    if option.subject not in ("DATABLOCKSIZE", "CHECKSUM"):
        raise errors.SYNTAX("Only DATABLOCKSIZE and CHECKSUM take IMMEDIATE.", span=span)
    return option


@rule
def default_free_space(span: Span) -> TableOption:
    return TableOption("FREESPACE", "FREESPACE = 0 PERCENT", span=span)


def _choice(given: Iterable[bool], either: str, span: Span) -> bool | None:
    choices = set(given)
    if len(choices) > 1:
        raise errors.SYNTAX(f"{either} are both given.", span=span)
    return choices.pop() if choices else None


@rule
def options(span: Span, *given: object) -> Options:
    fallbacks = (words for words in given if isinstance(words, str) and "FALLBACK" in words)
    wanted = (not words.startswith("NO") for words in fallbacks)
    fallback = _choice(wanted, "FALLBACK and NO FALLBACK", span)
    return Options(fallback, tuple(option for option in given if isinstance(option, TableOption)))


def _preserves_rows(parts: Iterable[object], span: Span) -> bool | None:
    given = ("PRESERVE" in words for words in parts if isinstance(words, str) and "COMMIT" in words)
    return _choice(given, "PRESERVE ROWS and DELETE ROWS", span)


# CREATE TABLE


class _Kinds(NamedTuple):
    multiset: bool | None
    lifetime: Lifetime


@rule
def table_kinds(span: Span, *words: str) -> _Kinds:
    sets = [word == "MULTISET" for word in words if word.endswith("SET")]
    lifetimes = [Lifetime(word) for word in words if not word.endswith("SET")]
    if len(sets) > 1 or len(lifetimes) > 1:
        raise errors.SYNTAX(f"A table cannot be {' and '.join(words)}.", span=span)
    return _Kinds(sets[0] if sets else None, lifetimes[0] if lifetimes else Lifetime.PERMANENT)


def only_partitioning(parts: Iterable[object]) -> nodes.PartitionBy | None:
    clauses = [part for part in parts if isinstance(part, nodes.PartitionBy)]
    for second in clauses[1:]:
        hint = "List the levels in brackets: PARTITION BY (a, b)."
        raise errors.SYNTAX("PARTITION BY is given twice.", span=second.span, hint=hint)
    return clauses[0] if clauses else None


def _contents(
    span: Span, lifetime: Lifetime, given: Options, elements: Elements, tail: Tail
) -> dict[str, Any]:
    """The fields that CreateTable and CreateTableAs have in common."""
    columns: list[ColumnDefinition] = []
    constraints: list[Constraint] = []
    for part in (*elements, *tail):
        if isinstance(part, ConstrainedColumn):
            columns.append(part.column)
            constraints += part.constraints
        elif not isinstance(part, str | nodes.PartitionBy | nodes.Normalize):
            constraints.append(part)
    normalize = [part for part in elements if isinstance(part, nodes.Normalize)]
    for second in normalize[1:]:
        raise errors.SYNTAX("NORMALIZE is given twice.", span=second.span)
    preserve_rows = _preserves_rows(tail, span)
    if preserve_rows is not None and lifetime is Lifetime.PERMANENT:
        message = "ON COMMIT is only for a VOLATILE or GLOBAL TEMPORARY table."
        raise errors.SYNTAX(message, span=span)
    return {
        "columns": tuple(columns),
        "indexes": tuple(part for part in constraints if isinstance(part, IndexDefinition)),
        "checks": tuple(part for part in constraints if isinstance(part, Check)),
        "foreign_keys": tuple(part for part in constraints if isinstance(part, ForeignKey)),
        "lifetime": lifetime,
        "preserve_rows": bool(preserve_rows),
        "options": given.storage,
        "partitioning": only_partitioning(tail),
        "normalize": normalize[0] if normalize else None,
    }


@rule
def normalize(
    span: Span, ignored: tuple[Name, ...] | None, column: Name, coalescing: str | None
) -> nodes.Normalize:
    return nodes.Normalize(column, ignored or (), coalesced(coalescing), span=span)


@rule
def drop_normalize(span: Span) -> nodes.Normalize:
    return nodes.Normalize(None, span=span)


@rule
def create_table(
    span: Span, kinds: _Kinds, name: ObjectName, given: Options, elements: Elements, tail: Tail
) -> nodes.CreateTable:
    contents = _contents(span, kinds.lifetime, given, elements, tail)
    if not contents["columns"]:
        raise errors.SYNTAX("A table needs a column.", span=span)
    for column in contents["columns"]:
        if not (column.attributes.type or column.attributes.type_name):
            raise errors.SYNTAX(f"The column {column.name.text} needs a type.", span=column.span)
    return nodes.CreateTable(name, kinds.multiset, given.fallback, **contents, span=span)


@rule
def create_table_as(
    span: Span,
    kinds: _Kinds,
    name: ObjectName,
    given: Options,
    elements: Elements | None,
    source: ObjectName | nodes.Query,
    data: str,
    statistics: str | None,
    tail: Tail,
) -> nodes.CreateTableAs:
    return nodes.CreateTableAs(
        name,
        source,
        with_data=data == "WITH DATA",
        with_statistics=statistics is not None and "NO" not in statistics,
        multiset=kinds.multiset,
        fallback=given.fallback,
        **_contents(span, kinds.lifetime, given, elements or (), tail),
        span=span,
    )


# ALTER TABLE


@rule
def add_column(span: Span, added: ConstrainedColumn) -> tuple[Alteration, ...]:
    constraints = (add_constraint(each.span, each) for each in added.constraints)
    return nodes.AddColumn(added.column, span=span), *constraints


@rule
def add_constraint(span: Span, constraint: Constraint) -> nodes.AddConstraint:
    return nodes.AddConstraint(constraint, span=span)


@rule
def modify_check(span: Span, name: Name | None, unnamed: Check) -> nodes.AddConstraint:
    return nodes.AddConstraint(check(span, name, unnamed), replaces=True, span=span)


@rule
def modify_column_check(span: Span, column: Name, unnamed: Check) -> nodes.AddConstraint:
    return modify_check(span, None, replace(unnamed, column=column))


@rule
def drop_identity(span: Span, name: Name) -> nodes.DropColumn:
    return nodes.DropColumn(name, identity_only=True, span=span)


@rule
def drop_checks(span: Span, column: Name | None) -> nodes.DropConstraint:
    return nodes.DropConstraint(None, column=column, span=span)


@rule
def drop_constraint(span: Span, described: IndexDefinition | ForeignKey) -> nodes.DropConstraint:
    return nodes.DropConstraint(described.name, described, span=span)


@rule
def alter_table(
    span: Span, name: ObjectName, *parts: Alteration | tuple[Alteration, ...] | TableOption | str
) -> nodes.AlterTable:
    alterations: list[Alteration] = []
    for part in parts:
        if not isinstance(part, TableOption | str):
            alterations += part if isinstance(part, tuple) else (part,)
    fallback, storage = options(span, *parts)
    preserve_rows = _preserves_rows(parts, span)
    return nodes.AlterTable(name, tuple(alterations), fallback, storage, preserve_rows, span=span)


node_rule("drop_column", nodes.DropColumn)
node_rule("drop_named_constraint", nodes.DropConstraint)
node_rule("rename_column", nodes.RenameColumn)
