"""The statements that give a table another primary index, or partitions: copy, drop, rename."""

from collections.abc import Iterator

from tdsim.catalog.tables import Positions, Table
from tdsim.engine.dictionary.show import secondary_index_text
from tdsim.engine.snapshot import Snapshot
from tdsim.explain.advice import collect_text, column_list, full_name


def can_rebuild(state: Snapshot, table: Table) -> bool:
    """Only where a copy loses nothing, and nothing else is tied to the table."""
    catalog = state.catalog
    return not (
        table.is_temporary
        or table.keys
        or table.foreign_keys
        or table.comment
        or any(column.identity or column.comment for column in table.columns)
        or any(not isinstance(part, int) for each in table.statistics for part in each.parts)
        or catalog.references_to(table)
        or catalog.join_indexes_on(table)
        or catalog.triggers_on(table)
    )


def rebuilt(
    table: Table, spare: Table, key: Positions, partitioning: tuple[int, str] | None
) -> tuple[str, ...]:
    """`partitioning` is a column and the expression over it. `spare` lends the copy its name."""
    old, new = full_name(table), full_name(spare)
    lines = [f"CREATE TABLE {new} AS {old} WITH DATA", *_indexes(table, key, partitioning)]
    targets = [tuple(p for p in each.parts if isinstance(p, int)) for each in table.statistics]
    targets += [key, (partitioning[0],)] if partitioning else [key]
    wanted = {frozenset(target): target for target in targets}.values()
    return (
        "\n".join(lines),
        f"DROP TABLE {old}",
        f"RENAME TABLE {new} TO {old}",
        collect_text(table, *wanted),
    )


def _indexes(table: Table, key: Positions, partitioning: tuple[int, str] | None) -> Iterator[str]:
    """Whatever was unique stays so."""
    is_unique = any(set(key) == set(other) for other in table.unique_keys)
    stays_unique = is_unique and (partitioning is None or partitioning[0] in key)
    yield f"{'UNIQUE ' * stays_unique}PRIMARY INDEX {column_list(table, key)}"
    if partitioning:
        yield f"PARTITION BY {partitioning[1]}"
    if table.unique_primary_index and not (stays_unique and set(key) == set(table.primary_index)):
        yield f"UNIQUE INDEX {column_list(table, table.primary_index)}"
    for index in table.secondary_indexes:
        if set(index.columns) != set(key) or (index.unique and not stays_unique):
            yield secondary_index_text(table, index)
