"""The statements that give a table another primary index, or partitions: copy, drop, rename."""

from collections.abc import Iterator

from tdsim.catalog.granting import securable
from tdsim.catalog.tables import Positions, Table
from tdsim.engine.dictionary.show import partitioning_text, secondary_index_text
from tdsim.engine.snapshot import Snapshot
from tdsim.explain.advice import collect_text, column_list, full_name
from tdsim.insight.advisor.proposals import with_free_name


def can_rebuild(state: Snapshot, table: Table, user: str) -> bool:
    """Only where a copy by this user loses nothing, and nothing else is tied to the table."""
    catalog = state.catalog
    return not (
        table.is_temporary
        or table.keys
        or table.foreign_keys
        or table.comment
        or table.is_columnar
        or table.resolved_on
        or table.data_table
        or any(column.identity or column.comment for column in table.columns)
        or any(not isinstance(part, int) for each in table.statistics for part in each.parts)
        or any(grant.grantee != user for grant in catalog.grants_on(securable(table)))
        or catalog.references_to(table)
        or catalog.join_indexes_on(table)
        or catalog.triggers_on(table)
        or catalog.error_table_of(table)
    )


def rebuilt(
    state: Snapshot, table: Table, key: Positions, partitioning: tuple[int, str] | None = None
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
