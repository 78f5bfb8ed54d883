"""Plans the step that applies a table function. No row moves, so the distribution stays."""

from collections.abc import Sequence

from tdsim.catalog.tables import row_bytes
from tdsim.expressions.nodes import Column
from tdsim.plan import costs
from tdsim.plan.spools import Confidence, Estimate, Spool, Target
from tdsim.plan.steps import ApplyFunction
from tdsim.plan.table_functions import TableFunction, Unpivoting
from tdsim.planner.candidates import Candidate, followed_by, readable

GUESSED_ROWS = 10  # from each row: no statistic tells how long a period is, or a list of tokens


def plan_table_function(
    rows: Candidate, function: TableFunction, repeated: Sequence[Column]
) -> Candidate:
    rows, source = readable(rows, [*dict.fromkeys((*repeated, *function.reads))])
    if isinstance(function, Unpivoting):
        estimate = rows.estimate._replace(rows=rows.estimate.rows * function.count)
    else:
        estimate = Estimate(rows.estimate.rows * GUESSED_ROWS, Confidence.NO)
    distribution = rows.distribution.within(frozenset(repeated))
    spool = Spool(distribution.amp_scope, row_bytes(c.type for c in (*repeated, *function.makes)))
    made = rows.busiest * estimate.rows / max(rows.estimate.rows, 1)
    seconds = rows.reading_cost + costs.spool(made, spool.row_bytes)
    step = ApplyFunction(
        source,
        function,
        tuple((column, rows.resolve(column)) for column in function.reads),
        Target(spool, tuple((column, rows.resolve(column)) for column in repeated)),
        amp_scope=rows.amp_scope,
        estimate=estimate,
        seconds=seconds,
    )
    return followed_by(rows, step, spool, distribution)
