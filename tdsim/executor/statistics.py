"""The step that turns counted groups into a histogram, and saves it in the dictionary."""

from dataclasses import replace
from datetime import datetime

from tdsim.catalog.histogram_building import build_histogram
from tdsim.catalog.histograms import DEFAULT_INTERVALS
from tdsim.catalog.statistics import Summary
from tdsim.executor.context import ExecutionContext
from tdsim.executor.reading import read
from tdsim.expressions.nodes import columns_of
from tdsim.plan.steps import SaveStatistics


def save_statistics(context: ExecutionContext, step: SaveStatistics) -> int:
    """A histogram is of the whole table, so the groups first go to one AMP."""
    rows = read(context, step.source, columns_of(step.values))
    rows = context.redistribute(rows, context.hashes((), rows))
    context.counters.sort(rows)
    *values, frequencies = (context.evaluate(value, rows) for value in step.values)
    table, wanted = context.catalog.tables[step.table.id], step.wanted
    counts = frequencies.to_numpy()
    percent = wanted.options.sample_percent if wanted else None
    summary = table.statistics.summary
    if not percent or not summary:
        sampled = context.storage.sample(step.table, None).rows
        summary = Summary(int(counts.sum()), sampled, sampled_on=(table.id, context.amp_count))
    statistics = replace(table.statistics, summary=summary)
    if wanted:
        columns = list(zip(values, wanted.statistic.types, strict=True))
        intervals = wanted.options.intervals or DEFAULT_INTERVALS
        histogram = build_histogram(columns, counts, summary.rows, intervals)
        statistics = statistics.having(
            replace(
                wanted.statistic,
                histogram=histogram,
                sampled_percent=percent,
                collected=datetime.now(),
            )
        )
    context.catalog = context.catalog.with_table(replace(table, statistics=statistics))
    return len(rows)
