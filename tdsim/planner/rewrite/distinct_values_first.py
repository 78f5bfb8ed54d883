"""A grand total of DISTINCT values groups by those values first. Cost-based.

    before  SELECT COUNT(DISTINCT buyer), SUM(cents) FROM sale
    after   SELECT COUNT(buyer), SUM(s) FROM (SELECT buyer, SUM(cents) AS s FROM sale GROUP BY 1) p

In one SUM step, every value would go to the one AMP that makes the total. Groups are spread over
all the AMPs by their hash, and each AMP then sends only its count.
"""

from collections.abc import Iterator
from dataclasses import replace

from tdsim.expressions.nodes import Aggregate, Column, unchanged
from tdsim.plan.blocks import column_for
from tdsim.plan.logical import Block, Grouping
from tdsim.planner.estimation.cardinality import Estimator


def distinct_values_first(block: Block, _known: Estimator) -> Iterator[Block]:
    grouping = block.grouping
    if not grouping or grouping.keys or len(grouping.distinct_arguments) != 1:
        return
    (argument,) = grouping.distinct_arguments
    value, subtotals, totals = column_for(argument), [], []
    for column, total in grouping.aggregates:
        if total.distinct:
            totals.append((column, Aggregate(total.function, value)))
        else:
            subtotals.append((subtotal := Column(column.name, total.type), total))
            totals.append((column, Aggregate(total.function, subtotal, merging=True)))
    first = Grouping(((value, argument),), tuple(subtotals))
    groups = replace(block, grouping=first, outputs=unchanged(first.columns), name=None)
    final = replace(grouping, aggregates=tuple(totals))
    yield Block((groups,), grouping=final, outputs=block.outputs, name=block.name)
