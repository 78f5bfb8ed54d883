"""The statements that give a table another primary index, or partitions: copy, drop, rename."""

from collections.abc import Iterator

from tdsim.catalog.granting import securable
from tdsim.catalog.rights import PUBLIC
from tdsim.catalog.tables import Positions, Table
from tdsim.engine.dictionary.show import partitioning_text, secondary_index_text
from tdsim.engine.snapshot import Snapshot
from tdsim.explain.advice import collect_text, column_list, full_name
from tdsim.expressions.sql_text import value_text
from tdsim.insight.advisor.proposals import with_free_name
from tdsim.syntax.keywords import quoted


def obstacle(state: Snapshot, table: Table) -> str | None:
    """What a copy of the table would lose, or what is tied to it, in words."""
    catalog = state.catalog
    has_formula = any(not isinstance(p, int) for each in table.statistics for p in each.parts)
    found = {
        "is temporary": table.is_temporary,
        "has a foreign key": table.foreign_keys,
        "is the parent of a foreign key": catalog.references_to(table),
        "has a PRIMARY KEY or UNIQUE constraint": table.keys,
        "is partitioned by column": table.is_columnar,
        "is partitioned by the current date": table.resolved_on,
        "is an error table": table.data_table,
        "has an error table": catalog.error_table_of(table),
        "has an identity column": any(column.identity for column in table.columns),
        "has statistics on an expression or on PARTITION": has_formula,
        "has a join or hash index": catalog.join_indexes_on(table),
        "has a trigger": catalog.triggers_on(table),
    }
    return next((what for what, holds in found.items() if holds), None)


def comments_and_rights(state: Snapshot, table: Table, user: str) -> Iterator[str]:
    """The statements that give them to a copy. The user who makes it gets a creator's rights."""
    name = full_name(table)
    if table.comment:
        yield f"COMMENT ON TABLE {name} IS {value_text(table.comment)}"
    for column in table.columns:
        if column.comment:
            yield f"COMMENT ON COLUMN {name}.{quoted(column.name)} IS {value_text(column.comment)}"
    for grant in state.catalog.grants_on(securable(table)):
        grantee = grant.grantee if grant.grantee == PUBLIC else quoted(grant.grantee)
        for grantable in (False, True) if grant.grantee != user else ():
            if rights := sorted(
                f"{right.privilege} ({quoted(right.column)})"
                if right.column
                else str(right.privilege)
                for right in grant.rights
                if right.grantable is grantable
            ):
                option = " WITH GRANT OPTION" * grantable
                yield f"GRANT {', '.join(rights)} ON {name} TO {grantee}{option}"


def rebuilt(
    state: Snapshot,
    table: Table,
    user: str,
    key: Positions,
    partitioning: tuple[int, str] | None = None,
) -> list[str]:
    """`partitioning` is a column and the expression over it. Without one, the old stays."""
    old, new = full_name(table), full_name(with_free_name(state, table, "New"))
    columns, clause = table.partitioning_columns, partitioning_text(table)
    if partitioning:
        columns, clause = (partitioning[0],), f"PARTITION BY {partitioning[1]}"
    lines = [f"CREATE TABLE {new} AS {old} WITH DATA", *_indexes(table, key, columns, clause)]
    targets = [tuple(p for p in each.parts if isinstance(p, int)) for each in table.statistics]
    wanted = {frozenset(target): target for target in (*targets, key, columns) if target}
    return [
        "\n".join(lines),
        f"DROP TABLE {old}",
        f"RENAME TABLE {new} TO {old}",
        *comments_and_rights(state, table, user),
        collect_text(table, *wanted.values()),
    ]


def _indexes(
    table: Table, key: Positions, partitioned_by: Positions, partitioning: str | None
) -> Iterator[str]:
    """Whatever was unique stays so."""
    is_unique = any(set(key) == set(other) for other in table.unique_keys)
    stays_unique = is_unique and set(partitioned_by) <= set(key)
    yield f"{'UNIQUE ' * stays_unique}PRIMARY INDEX {column_list(table, key)}"
    if partitioning:
        yield partitioning
    if table.unique_primary_index and not (stays_unique and set(key) == set(table.primary_index)):
        yield f"UNIQUE INDEX {column_list(table, table.primary_index)}"
    for index in table.secondary_indexes:
        if set(index.columns) != set(key) or (index.unique and not stays_unique):
            yield secondary_index_text(table, index)
