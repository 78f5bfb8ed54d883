"""Numbers a plan's steps and spools. Neighbouring steps that are independent share a number."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

from tdsim.plan import steps
from tdsim.plan.requests import Plan
from tdsim.plan.sources import SpoolSource, TableSource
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
    return _written(step) | {source.table.id for source in step.tables_read()}


class Spools:
    """Numbers a plan's spools: the answer is Spool 1, and the rest follow as they appear."""

    def __init__(self, plan: Plan) -> None:
        self.answer = plan.answer.spool if plan.answer else None
        self.last_uses, self.findings = plan.last_uses(), plan.findings
        self.shown = plan.written if plan.static else None  # the constants, if not all may be
        groups = enumerate(in_parallel(plan.steps), plan.steps_before + 1)
        self.steps = {step: number for number, group in groups for step in group}
        self._unused = count(plan.spools_before + 1)
        self.targets = {
            target.spool: target
            for step in plan.steps
            if isinstance(step, steps.Retrieve | steps.Join)
            for target in (*(split.target for split in step.target.splits), step.target)
        }
        self._numbers = {self.answer: next(self._unused)} if self.answer else {}
        self._derived_tables = dict(_materialized(plan))

    def name(self, spool: Spool) -> str:
        if spool not in self._numbers:
            self._numbers[spool] = next(self._unused)
        return f"Spool {self._numbers[spool]}"

    def skip(self) -> None:
        next(self._unused)

    def filled(self, spool: Spool) -> str:
        """Its name, in the step that fills it."""
        if spool is self.answer or spool not in self._derived_tables:
            return self.name(spool)
        kinds = "view, derived table, table function or table operator"
        return f"{self.name(spool)} (used to materialize {kinds} {self._derived_tables[spool]})"


def _materialized(plan: Plan) -> Iterator[tuple[Spool, str]]:
    for step in plan.steps:
        if isinstance(step, steps.Join) and step.joining.derived_table:
            yield step.target.spool, step.joining.derived_table
        for source in step.sources():
            if isinstance(source, SpoolSource) and source.derived_table:
                yield source.spool, source.derived_table
