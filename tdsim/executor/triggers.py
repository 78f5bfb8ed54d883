"""Runs a trigger's steps: once for a statement trigger, and once a row for a row trigger."""

from collections.abc import Sequence
from dataclasses import field
from typing import assert_never

from tdsim import errors
from tdsim.amps.rows import Rows
from tdsim.dataclass import dataclass
from tdsim.datatypes.values import Value, to_arrow, to_python
from tdsim.executor.context import ExecutionContext
from tdsim.executor.reading import read
from tdsim.executor.sorting import sort
from tdsim.expressions.nodes import Column, Literal, columns_of
from tdsim.plan.sources import SpoolSource
from tdsim.plan.spools import Spool
from tdsim.plan.steps import (
    MAX_CASCADE,
    EndFiring,
    Fire,
    Insert,
    Routine,
    SetValues,
    Step,
    TriggerStep,
    When,
    WritingStep,
)


@dataclass
class _Frame:
    """One trigger at work. It has spools of its own, since it may fire itself."""

    fire: Fire
    rows: Rows  # in the order of firing
    table: dict[Spool, Rows]
    firings: int
    values: dict[Column, list[Value]] = field(default_factory=dict)
    done: int = 0
    passed: bool = True  # the WHEN condition
    resume_at: int = 0
    outer_spools: dict[Spool, Rows] = field(default_factory=dict)


class Dispatcher:
    """Says which step is next. It holds a firing's row, and sends the values with each step."""

    def __init__(self, context: ExecutionContext, steps: Sequence[Step]) -> None:
        self.context = context
        self.frames: list[_Frame] = []
        self.first: dict[Routine, int] = {}
        self.end: dict[Routine, int] = {}
        for at, step in enumerate(steps):
            if isinstance(step, Fire) and not step.again:
                self.first[step.routine] = at + 1
            elif isinstance(step, EndFiring):
                self.end[step.routine] = at

    def before(self, step: Step) -> None:
        """A statement begins to change its table, whose indexes' upkeep may read it as it was."""
        if not self.end or not isinstance(step, WritingStep) or step.table.query:
            return
        if len(self.frames) > MAX_CASCADE:
            last = self.frames[-1].fire.routine.trigger
            hint = f"The last was {last.full_name}. WHEN can end a cycle."
            raise errors.CASCADE_TOO_DEEP(MAX_CASCADE, hint=hint)
        if not (isinstance(step, Insert) and step.moved):
            self.context.begin_change()

    def run_step(self, step: TriggerStep) -> int | None:
        if isinstance(step, Fire):
            self.frames.append(self._frame(step))
            return self.frames[-1].firings
        context, frame = self.context, self.frames[-1]
        if isinstance(step, When):
            frame.passed = len(read(context, step.source, frozenset())) > 0
        elif isinstance(step, SetValues):
            row = read(context, step.source, columns_of(value for _, value in step.assignments))
            for column, value in step.assignments:
                (frame.values[column][frame.done],) = to_python(
                    context.evaluate(value, row), value.type
                )
            self._send_row()
        elif not isinstance(step, EndFiring):
            assert_never(step)
        return None

    def _frame(self, step: Fire) -> _Frame:
        assert isinstance(step.source, SpoolSource)
        context, routine = self.context, step.routine
        rows, table = context.spools[step.source.spool], {}
        pairs = list(zip(routine.columns, step.columns, strict=True))
        if routine.table:
            table[routine.table] = Rows(rows.amps, {own: rows.columns[c] for own, c in pairs})
        if not routine.trigger.for_each_row:
            return _Frame(step, rows, table, int(len(rows) > 0 or not step.needs_rows))
        rows = read(context, step.source, frozenset(rows.columns))
        # In the order of their values, so that no design changes what the firings do.
        rows = context.redistribute(rows, context.hashes((), rows))
        context.counters.sort(rows)
        rows = sort(rows, (), step.columns)
        used = routine.row.values()
        values = {own: to_python(rows.columns[c], c.type) for own, c in pairs if own in used}
        return _Frame(step, rows, table, len(rows), values)

    def after(self, step: Step, following: int) -> int:
        if not self.frames:
            return following
        frame = self.frames[-1]
        if isinstance(step, Fire):
            frame.resume_at = following if step.again else self.end[step.routine] + 1
            frame.outer_spools = self.context.spools
            return self._next_firing(frame)
        if isinstance(step, EndFiring):
            frame.done += 1
            return self._next_firing(frame)
        if isinstance(step, When) and not frame.passed:
            return self.end[step.routine]
        return following

    def _next_firing(self, frame: _Frame) -> int:
        fire = frame.fire
        if frame.done < frame.firings:
            self.context.spools = dict(frame.table)
            self._send_row()
            return self.first[fire.routine]
        self.frames.pop()
        self.context.spools = frame.outer_spools
        self._send_row()
        if fire.result:
            pairs = zip(fire.routine.columns, fire.columns, strict=True)
            new = {
                c: to_arrow(frame.values[own], c.type) for own, c in pairs if own in frame.values
            }
            self.context.spools[fire.result] = Rows(frame.rows.amps, {**frame.rows.columns, **new})
        return frame.resume_at

    def _send_row(self) -> None:
        self.context.transition_row = {
            value: Literal(frame.values[column][frame.done], column.type)
            for frame in self.frames[-1:]
            for value, column in frame.fire.routine.row.items()
        }
