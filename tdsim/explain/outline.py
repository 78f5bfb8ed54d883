"""Numbers a plan's steps. Neighbours that do not depend on each other share a number."""

from collections.abc import Sequence
from dataclasses import replace

from tdsim.plan import steps
from tdsim.plan.requests import Plan
from tdsim.plan.sources import TableSource
from tdsim.plan.spools import Spool
from tdsim.plan.steps import Step

_MAY_OVERLAP = (steps.Retrieve, steps.Join, steps.Sum, steps.Insert, steps.Update, steps.Delete)


def in_parallel(plan: Sequence[Step]) -> list[list[Step]]:
    """The steps in order, in groups that the dispatcher could send out together."""
    targets = {step.back_to for step in plan if isinstance(step, steps.Repeat)}
    groups: list[list[Step]] = []
    for step in plan:
        if groups and step not in targets and all(_independent(step, s) for s in groups[-1]):
            groups[-1].append(step)
        else:
            groups.append([step])
    return groups


def numbered_on(parts: Sequence[Plan]) -> list[Plan]:
    """A request's statements, each numbering its steps and spools on from the one before."""
    found = list(parts[:1])
    for plan in parts[1:]:
        last = found[-1]
        spools = len({spool for step in last.steps for spool in _spools(step)})
        spools += sum(map(skips_a_spool, last.steps))
        steps_before = last.steps_before + len(in_parallel(last.steps))
        found.append(
            replace(plan, steps_before=steps_before, spools_before=last.spools_before + spools)
        )
    return found


def skips_a_spool(step: Step) -> bool:
    """A number is kept for the input of a SUM step, and goes unused if that is a table."""
    return isinstance(step, steps.Sum) and isinstance(step.source, TableSource)


def step_numbers(plan: Plan) -> dict[Step, str]:
    """As in "3", or "4.2" for the second of the steps that run in parallel as step 4."""
    return {
        step: f"{number}.{place}" if group[1:] else str(number)
        for number, group in enumerate(in_parallel(plan.steps), plan.steps_before + 1)
        for place, step in enumerate(group, 1)
    }


def _independent(first: Step, second: Step) -> bool:
    if type(first) not in _MAY_OVERLAP or type(second) not in _MAY_OVERLAP:
        return False
    return _spools(first).isdisjoint(_spools(second)) and not (
        _written(first) & _tables(second) or _written(second) & _tables(first)
    )


def _spools(step: Step) -> set[Spool]:
    return {*step.spools_read(), *step.spools_filled()}


def _written(step: Step) -> set[int]:
    return {step.table.id} if isinstance(step, steps.WritingStep) else set()


def _tables(step: Step) -> set[int]:
    return _written(step) | {s.table.id for s in step.sources() if isinstance(s, TableSource)}
