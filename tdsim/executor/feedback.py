"""What the AMPs tell the planner at the end of a fragment of a dynamic plan."""

from tdsim.amps.rows import FAULT
from tdsim.datatypes.values import to_python
from tdsim.executor.context import ExecutionContext
from tdsim.expressions.nodes import Literal
from tdsim.plan.requests import MOST_BYTES_FED_BACK, MOST_ROWS_FED_BACK, Finding
from tdsim.plan.spools import Spool


def finding(context: ExecutionContext, spool: Spool) -> Finding:
    rows = context.spools[spool]
    too_many = len(rows) > MOST_ROWS_FED_BACK or len(rows) * spool.row_bytes > MOST_BYTES_FED_BACK
    if too_many or FAULT in rows.columns:  # a deferred error must travel on with its row
        return Finding(len(rows), None)
    rows = context.bynet.gather(rows, 0)
    columns = [
        [Literal(value, column.type) for value in to_python(values, column.type)]
        for column, values in rows.columns.items()
    ]
    return Finding(len(rows), [tuple(own[at] for own in columns) for at in range(len(rows))])
