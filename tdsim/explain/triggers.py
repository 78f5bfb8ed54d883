"""The wording of the steps that run triggers."""

from collections.abc import Iterator
from typing import assert_never

from tdsim.explain.layout import Paragraph, counted, duration
from tdsim.explain.phrases import Phrases, confidence
from tdsim.plan.sources import OneRow, Source, SpoolSource
from tdsim.plan.steps import MAX_CASCADE, EndFiring, Fire, Routine, SetValues, TriggerStep, When


def trigger_paragraphs(step: TriggerStep, label: str, text: str) -> Iterator[Paragraph]:
    if isinstance(step, Fire) and step.routine.trigger.for_each_row and not step.again:
        yield Paragraph(label, "<BEGIN ROW TRIGGER LOOP>")
        label = ""
    yield Paragraph(label, text)


def trigger_sentences(say: Phrases, step: TriggerStep) -> Iterator[str]:
    match step:
        case Fire():
            yield from _fire(say, step)
        case When(source, routine):
            yield f"We test the WHEN condition{_reading(say, source)}."
            yield f"If it does not hold, then go to step {_bounds(say, routine)[1]}."
        case SetValues(source, assignments):
            pairs = ", ".join(f"{c.name} = {say.expression(value)}" for c, value in assignments)
            yield f'We set ("{pairs}") in the new row{_reading(say, source)}.'
        case EndFiring(routine) if routine.trigger.for_each_row:
            yield f"<END ROW TRIGGER LOOP> for step {_bounds(say, routine)[0]}."
            if step.seconds:
                yield f"The estimated time for the other rows is {duration(step.seconds)}."
        case EndFiring(routine):
            yield f"We end the statement trigger of step {_bounds(say, routine)[0]}."
        case _:
            assert_never(step)


def _reading(say: Phrases, source: Source) -> str:
    if not isinstance(source, OneRow):
        return f" from {say.source(source)}"
    return f" {say.condition(source.conditions)}" if source.conditions else ""


def _fire(say: Phrases, step: Fire) -> Iterator[str]:
    assert isinstance(step.source, SpoolSource) and step.estimate
    trigger, rows = step.routine.trigger, say.used(step.source.spool)
    name = f"{'BEFORE' if trigger.before else 'AFTER'} {trigger.event} trigger {trigger.full_name}"
    if trigger.for_each_row:
        yield f"We fire the {name} for each row of {rows}, in the order of their values."
        yield f"The size is {confidence(step.estimate)}."
    else:
        yield f"We fire the {name} once for all of {rows}{', if it has a row' * step.needs_rows}."
    if step.routine.table:
        yield f"It reads those rows as {say.spools.name(step.routine.table)}."
    if step.result:
        yield f"The rows that it has set go into {say.spools.name(step.result)} (one-amp)."
    if step.again:
        first, last = _bounds(say, step.routine)
        yield (
            f"That runs steps {first + 1} to {last} again, to a depth of at most "
            f"{counted(MAX_CASCADE, 'trigger')}."
        )


def _bounds(say: Phrases, routine: Routine) -> tuple[int, int]:
    """The numbers of the steps that enclose a trigger's own."""
    steps = [
        s for s in say.spools.steps if isinstance(s, Fire | EndFiring) and s.routine is routine
    ]
    end = next(step for step in steps if isinstance(step, EndFiring))
    return say.spools.steps[steps[0]], say.spools.steps[end]
