"""Checks what `.why` says of a statement against the plan that EXPLAIN gives for it."""

import pytest

from tdsim.engine.query_log import objects_used
from tdsim.insight import why
from tdsim.insight.step_summaries import index_name, table_name
from tdsim.insight.why import Verdict
from tdsim.plan.sources import TableSource


def untruths(session, sql):
    plans = session.scratch().execute(f"EXPLAIN {sql}")[0].explained
    steps = [step for plan in plans for step in plan.steps]
    said = why.reasons(why.trace_planning(session, f"EXPLAIN {sql}"), session.current)
    if said.seconds != pytest.approx(sum(step.seconds for step in steps)):
        yield "it is of another plan"
    sources = [s for step in steps for s in step.sources() if isinstance(s, TableSource)]
    read = {table_name(u.table) for plan in plans for u in objects_used(plan) if u.table.query}
    indexes, praised = {source.table for source in sources if source.table.query}, set()
    for choice in said.choices:
        winners = [option for option in choice.options if option.verdict is Verdict.CHOSEN]
        prices = [option.seconds for option in choice.options if option.seconds is not None]
        if len(winners) > 1:
            yield f"{choice.topic} has two winners"
        for winner in (each for each in winners if each.seconds is not None):
            if winner.seconds > said.seconds * 1.001:
                yield f"{choice.topic} costs more than the whole plan"
            if (winner.seconds > min(prices)) and "dearer" not in winner.reason:
                yield f"{choice.topic} has a dearer winner, and no reason"
            if choice.topic.startswith("Join and hash") and winner.what != "no index":
                praised |= (named := {n for n in map(table_name, indexes) if n in winner.what})
                yield from [f"{winner.what} is not read"] * (not named)
        own = [
            source
            for source in sources
            if choice.topic == f"Reading {table_name(source.table)} {source.alias or ''}".strip()
        ]
        used = {index_name(source.table, source.index) for source in own if source.index}
        refused = {option.what for option in choice.options if option.verdict is Verdict.UNUSABLE}
        if used & refused and sum(each.topic == choice.topic for each in said.choices) == 1:
            yield f"{used & refused} is said to be of no use, and is used"
    yield from (f"{name} is read, but not said to be chosen" for name in read - praised)
