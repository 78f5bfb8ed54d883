"""Opens database files, and describes all that one should keep.

Run as a script, it makes the sample file of the present format, if there is none yet.
"""

import dataclasses
from collections import Counter
from contextlib import closing

from paths import DATABASE_FILES, EVERY_OBJECT
from sql import Sql
from stored import bag, stored

from tdsim.catalog.dictionary import Database
from tdsim.catalog.granting import securable
from tdsim.catalog.tables import Table
from tdsim.datatypes.types import Kind
from tdsim.engine import system
from tdsim.engine.dictionary.show import show
from tdsim.engine.persistence import entries
from tdsim.engine.persistence.container import FORMAT
from tdsim.engine.persistence.rights import Access
from tdsim.expressions.sql_text import sql_text
from tdsim.shell.splitter import PieceKind, split


def opened(path, amps=4):
    session = Sql(system.System.start(amps, path))
    return closing(session)


def with_every_object(session):
    pieces = split(EVERY_OBJECT.read_text("utf-8"), frozenset())
    session.run(*(piece.text for piece in pieces if piece.kind is PieceKind.REQUEST))


def described(session):
    """Every definition, field by field, and every row."""
    catalog, whole = session.current.catalog, {}
    for found in entries.kept_objects(catalog):
        if isinstance(found, Access):
            whole[type(found), "", getattr(found, "key", None) or found.name] = vars(found)
            continue
        facts = {f.name: getattr(found, f.name) for f in dataclasses.fields(found)}
        facts["creator"] = catalog.creator(securable(found))
        if not isinstance(found, Database):
            facts["show"] = show(catalog, found)
        if isinstance(found, Table):
            del facts["query"], facts["options"]  # SHOW speaks for these
            facts |= _table_facts(session, found)
        whole[type(found), getattr(found, "database", ""), found.name] = facts
    return whole


def _table_facts(session, table):
    def bound(expr):
        return sql_text(expr, lambda column: column.name)

    levels = table.partitioning.levels if table.partitioning else ()
    facts = {
        "checks": Counter(
            (
                check.name,
                check.column,
                check.text,
                check.ansi_dates,
                check.ansi_mode,
                bound(check.condition),
            )
            for check in table.checks
        ),
        "partitioning": [(bound(level.expr), level.count, level.ansi_mode) for level in levels],
        "statistics": dataclasses.asdict(table.statistics),
    }
    for statistic in facts["statistics"]["defined"]:  # a column's FORMAT may have changed since
        statistic["types"] = [kind | {"format": None} for kind in statistic["types"]]
    if query := table.query:  # SHOW gives a query that has CURRENT_DATE just as it was written
        facts["conditions"] = query.dated_text and list(map(bound, query.conditions))
    if not table.is_temporary:
        pairs = zip(stored(session, table).columns, table.columns, strict=True)
        facts["rows"] = bag([values for values, c in pairs if c.type.kind is not Kind.ROWID])
    return facts


if __name__ == "__main__":
    sample = DATABASE_FILES / f"format-{FORMAT}.tdsim"
    if sample.exists():
        raise SystemExit(f"{sample.name} must never be made again.")
    with opened(sample, 5) as session:
        with_every_object(session)
