"""The tables and indexes of a system, with their size and skew, for the side panel."""

from tdsim.amps.rows import Ints
from tdsim.catalog.tables import Table
from tdsim.display import amounts
from tdsim.display.html import bars
from tdsim.display.html.markup import markup
from tdsim.engine.session import Session
from tdsim.engine.snapshot import Snapshot
from tdsim.insight import names
from tdsim.insight.profiles import is_skewed
from tdsim.insight.skew import skew_factor
from tdsim.insight.space import SubtableSize, own_sizes
from tdsim.insight.step_summaries import index_name
from tdsim.syntax.keywords import quoted
from tdsim.workbench.messages import Reply


def listed(session: Session) -> list[Reply]:
    state = session.inspected
    tables = sorted(names.user_tables(state), key=lambda table: table.full_name.lower())
    return [_table(state, table) for table in tables]


def spread(rows: Ints) -> Reply:
    """How so many rows on each AMP are shown."""
    caption = f"Rows on each AMP. The fullest has {rows.max():,}."
    return {
        "skew": round(skew_factor(rows)),
        "isSkewed": is_skewed(rows),
        "bars": markup(bars.strip(rows, caption)) if rows.any() else "",
    }


def _table(state: Snapshot, table: Table) -> Reply:
    own, *others = own_sizes(state, table)
    qualifier = "" if table.database == state.database else f"{quoted(table.database)}."
    primary = ", ".join(table.names(table.primary_index))
    kind = "UPI" if table.unique_primary_index else "NUPI"
    return {
        "name": table.name,
        "database": table.database,
        "sql": qualifier + quoted(table.name),
        "kind": table.kind,
        "primaryIndex": f"{kind} ({primary})" if primary else "No primary index",
        "columns": [
            {"name": column.name, "sql": quoted(column.name), "type": str(column.type)}
            for column in table.columns
        ],
        "indexes": [
            {"name": index_name(table, part.index), **_measures(state, part)}
            for part in others
            if part.index
        ],
        **_measures(state, own),
    }


def _measures(state: Snapshot, part: SubtableSize) -> Reply:
    rows = state.storage.stored(part.table, part.index).rows_per_amp(state.storage.amp_count)
    return {"rows": amounts.count(part.rows), "size": amounts.size(part.size), **spread(rows)}
