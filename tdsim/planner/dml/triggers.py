"""Plans a change together with the triggers that it fires.

    UPDATE stock SET units = units - 1 WHERE ...

1. The rows to change are spooled with their ids, old values and new values: the transition table.
2. BEFORE triggers go through that spool, and may leave a copy with other new values.
3. The change is made from the spool, with the upkeep of its indexes and foreign keys.
4. AFTER triggers read the spool. Each of their statements is planned in this same way.

An INSERT fills its transition table as it stores rows, for only then are identities known and
duplicates dropped. A MERGE is split into an UPDATE or DELETE, and an INSERT.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from tdsim import errors
from tdsim.binder.dml.fired_triggers import Action, FiredTriggers, SetRow
from tdsim.catalog.objects import Event
from tdsim.catalog.tables import Table, row_bytes
from tdsim.dataclass import dataclass
from tdsim.datatypes.types import BIGINT
from tdsim.expressions.build import call, literal
from tdsim.expressions.nodes import Aggregate, Column, Expr, unchanged
from tdsim.plan import costs, logical
from tdsim.plan.blocks import column_for, passed_on
from tdsim.plan.logical import Block, Grouping, JoinKind, OuterOrSemiJoin, SpoolInput
from tdsim.plan.requests import Plan
from tdsim.plan.sources import Source, SpoolSource
from tdsim.plan.spools import AmpScope, Capture, Confidence, Estimate, Spool
from tdsim.plan.steps import EndFiring, Fire, Insert, Routine, SetValues, Step, When
from tdsim.planner.candidates import Candidate, cheapest, from_spool, readable
from tdsim.planner.distribution import ON_ONE_AMP, Distribution, scattered
from tdsim.planner.dml.changes import plan_change
from tdsim.planner.queries import Planner
from tdsim.planner.rewrite.inner_to_inclusion import inner_joins_to_inclusions


def plan_with_triggers(planner: Planner, change: logical.Change, firings: FiredTriggers) -> Plan:
    return _Cascade(firings).plan(planner, change)


@dataclass(frozen=True)
class _Transition:
    """The rows that one kind of change will touch."""

    event: Event
    change: logical.InsertRow | logical.InsertRows | logical.Update | logical.Delete
    rows: SpoolInput | None = None  # None for an INSERT that need not spool its rows first
    old: tuple[Column, ...] = ()
    new: tuple[Column, ...] = ()


class _Cascade:
    """All the triggers of one plan."""

    def __init__(self, firings: FiredTriggers) -> None:
        self.firings = firings
        self.routines: dict[Action, Routine] = {}

    def plan(self, planner: Planner, change: logical.Change) -> Plan:
        # A table that is normalized needs its MERGE split in two, as triggers do.
        splits = isinstance(change, logical.Merge) and change.target.table.normalized_on is not None
        if (actions := self.firings.of(change)) or splits:
            return _Statement(self, planner, actions).plan(change)
        return plan_change(planner, change)

    def fire(
        self, planner: Planner, action: Action, part: _Transition, needs_rows: bool = False
    ) -> list[Step]:
        assert part.rows is not None
        rows, again = planner.spools[part.rows], action in self.routines
        assert isinstance(rows.pending, SpoolSource)
        width, per_row = rows.pending.spool.row_bytes, action.trigger.for_each_row
        table = Spool(AmpScope.ALL, width) if action.table else None
        routine = Routine(action.trigger, action.old + action.new, action.row, table)
        routine = self.routines.setdefault(action, routine)
        count = rows.estimate.rows
        gathering = (
            rows.pending_cost + costs.transfer(rows.busiest + count, width) + costs.sort(count)
        )
        fire = Fire(
            rows.pending,
            routine,
            part.old + part.new,
            again,
            needs_rows,
            Spool(AmpScope.ONE, width) if _positions_set([action]) else None,
            amp_scope=rows.amp_scope,
            estimate=rows.estimate if per_row else Estimate(1, Confidence.HIGH),
            seconds=costs.dispatch(rows.amp_scope) + gathering * per_row,
        )
        if again:
            return [fire]
        body = self._body(planner, action, routine, rows.estimate)
        repeats = max(count - 1, 0) * per_row
        return [fire, *body, EndFiring(routine, seconds=repeats * sum(s.seconds for s in body))]

    def _body(self, outer: Planner, action: Action, routine: Routine, size: Estimate) -> list[Step]:
        def fresh() -> Planner:
            """Each statement begins with every index current."""
            planner = outer.fork(outer.catalog)
            if action.table and routine.table:
                known, spread = planner.estimator, scattered(planner.estimator.amp_count)
                planner.spools[action.table] = from_spool((), routine.table, size, known, spread, 0)
            return planner

        steps: list[Step] = []
        if action.when:
            rows, source = _ready(fresh(), replace(action.when, outputs=()))
            seconds = rows.reading_cost
            steps += *rows.steps, When(source, routine, amp_scope=rows.amp_scope, seconds=seconds)
        for statement in action.statements:
            if not isinstance(statement, SetRow):
                steps += self.plan(fresh(), statement).steps
                continue
            rows, source = _ready(fresh(), statement.rows)
            pairs = zip(statement.positions, statement.rows.outputs, strict=True)
            values = tuple((action.new[at], rows.resolve(column)) for at, (column, _) in pairs)
            steps += (
                *rows.steps,
                SetValues(source, values, amp_scope=rows.amp_scope, seconds=rows.reading_cost),
            )
        return steps


def _ready(planner: Planner, block: Block) -> tuple[Candidate, Source]:
    return readable(cheapest(planner.block(block)), block.columns)


def _positions_set(actions: Iterable[Action]) -> set[int]:
    statements = (statement for action in actions for statement in action.statements)
    return {at for s in statements if isinstance(s, SetRow) for at in s.positions}


class _Statement:
    """One change that fires triggers."""

    def __init__(self, cascade: _Cascade, planner: Planner, actions: Sequence[Action]) -> None:
        self.cascade = cascade
        self.planner = planner
        self.before = [action for action in actions if action.trigger.before]
        self.after = [action for action in actions if not action.trigger.before]
        self.steps: list[Step] = []

    def plan(self, change: logical.Change) -> Plan:
        parts = {part.event: part for part in self._transitions(change)}
        for action in self.before:
            parts[action.trigger.event] = self._fire_before(action, parts[action.trigger.event])
        writes: dict[Event, Step] = {}
        for event, part in parts.items():
            writes[event], parts[event] = self._write(part)
        is_merge = isinstance(change, logical.Merge)
        is_upsert = isinstance(change, logical.Merge) and change.source is None
        for action in self.after:
            event = action.trigger.event
            # An upsert always runs its UPDATE, but its INSERT only if that found no row.
            needs_rows = is_upsert and event is Event.INSERT
            self.steps += self.cascade.fire(self.planner, action, parts[event], needs_rows)
        return Plan(
            tuple(self.steps),
            counted=next(iter(writes.values())),
            rejections=tuple(self.planner.rejections),
            merged=tuple(map(writes.get, Event)) if is_merge else (),
        )

    def _spool(self, block: Block) -> SpoolInput:
        rows = self.planner.spool(block)
        self.steps += rows.steps
        return self.planner.spool_input(block.provides, replace(rows, steps=(), finished_cost=0))

    def _transitions(self, change: logical.Change) -> list[_Transition]:
        match change:
            case logical.Update():
                return [self._updated(change)]
            case logical.Delete():
                return [self._deleted(change)]
            case logical.Merge():
                return self._merged(change)
            case logical.InsertRow(table, values) if self.before:
                rows = Block((), outputs=_new_row(table, values))
                return [
                    self._inserted(logical.InsertRows(table, rows, False, within=change.within))
                ]
            case logical.InsertRows() if self.before:
                return [self._inserted(change)]
        assert isinstance(change, logical.InsertRow | logical.InsertRows)
        return [_Transition(Event.INSERT, change)]

    def _inserted(self, change: logical.InsertRows) -> _Transition:
        new = _new_row(change.table, [value for _, value in change.rows.outputs])
        rows = self._spool(replace(change.rows, outputs=new))
        return _Transition(Event.INSERT, change, rows, (), tuple(column for column, _ in new))

    def _updated(self, change: logical.Update) -> _Transition:
        target, assigned = change.target, dict(change.assignments)
        new = _new_row(target.table, [assigned.get(*pair) for pair in enumerate(target.columns)])
        rows = self._spool(replace(change.rows, outputs=unchanged(target.provides) + new))
        return _Transition(Event.UPDATE, change, rows, target.columns, tuple(c for c, _ in new))

    def _deleted(self, change: logical.Delete) -> _Transition:
        target = change.target
        rows = inner_joins_to_inclusions(change.rows, target.provides)
        outputs = unchanged(target.provides)
        if len(rows.inputs) > 1:  # a join may reach a row many times, and it fires once
            keys = tuple((column_for(column), column) for column, _ in outputs)
            own = {column: key for key, column in keys}
            outputs = passed_on(keys)
            rows = replace(rows, grouping=Grouping(keys, ()))
            target = replace(
                target, columns=tuple(own[c] for c in target.columns), rowid=own[target.rowid]
            )
        spool = self._spool(replace(rows, outputs=outputs))
        return _Transition(Event.DELETE, replace(change, target=target), spool, target.columns)

    def _merged(self, change: logical.Merge) -> list[_Transition]:
        """Both parts find their rows in the table as it was, before either changes it."""
        target, parts = change.target, []
        source = (self._spool(change.source),) if change.source else ()
        matches = Block((*source, target), conditions=change.on)
        if change.assignments:
            update = logical.Update(target, matches, change.assignments, within=change.within)
            parts.append(self._updated(update))
        elif change.deletes:
            self.steps += plan_change(self.planner, _matched_twice(target, matches)).steps
            parts.append(self._deleted(logical.Delete(target, matches)))
        if change.values:
            lacking = (OuterOrSemiJoin(JoinKind.ANTI, target, change.on),)
            rows = Block(source, lacking, outputs=_new_row(target.table, change.values))
            insert = logical.InsertRows(target.table, rows, bool(source), within=change.within)
            parts.append(self._inserted(insert))
        return parts

    def _fire_before(self, action: Action, part: _Transition) -> _Transition:
        steps = self.cascade.fire(self.planner, action, part)
        self.steps += steps
        fire = steps[0]
        assert isinstance(fire, Fire) and fire.estimate and part.rows
        if fire.result is None:
            return part
        one = self.planner.spools[part.rows].at_most_one
        rows = from_spool(
            (), fire.result, fire.estimate, self.planner.estimator, ON_ONE_AMP, 0, one
        )
        return replace(part, rows=self.planner.spool_input(part.rows.provides, rows))

    def _write(self, part: _Transition) -> tuple[Step, _Transition]:
        """The step that changes the rows, and those rows as AFTER triggers will read them."""
        change = part.change
        if part.rows and not isinstance(change, logical.InsertRow):
            outputs = tuple((column_for(c), c) for c in part.new if part.event is Event.INSERT)
            change = replace(change, rows=Block((part.rows,), outputs=outputs))
        if isinstance(change, logical.Update):
            before = (action for action in self.before if action.trigger.event is Event.UPDATE)
            positions = sorted(_positions_set(before).union(dict(change.assignments)))
            change = replace(change, assignments=tuple((at, part.new[at]) for at in positions))
        plan = plan_change(self.planner, change)
        write = plan.counted
        assert write is not None
        if isinstance(write, Insert) and any(a.trigger.event is Event.INSERT for a in self.after):
            write, part = self._capturing(write, part)
        self.steps += (write if step is plan.counted else step for step in plan.steps)
        return write, part

    def _capturing(self, step: Insert, part: _Transition) -> tuple[Insert, _Transition]:
        assert step.estimate is not None
        new = tuple(Column(column.name, column.type) for column in step.table.columns)
        spool = Spool(step.amp_scope, row_bytes(column.type for column in new))
        share = 1.0 if step.amp_scope is AmpScope.ONE else 1 / self.planner.estimator.amp_count
        spread = Distribution((), step.amp_scope, share)
        rows = from_spool((), spool, step.estimate, self.planner.estimator, spread, 0)
        capture = Capture(spool, tuple((column, at) for at, column in enumerate(new)))
        part = replace(part, rows=self.planner.spool_input(new, rows), new=new)
        seconds = step.seconds + rows.pending_cost  # filling the spool takes as long as reading it
        return replace(step, transition=capture, seconds=seconds), part


def _new_row(table: Table, values: Sequence[Expr]) -> tuple[tuple[Column, Expr], ...]:
    """Any of them may be NULL, since SET may yet change it."""
    pairs = zip(table.columns, values, strict=True)
    return tuple((Column(column.name, column.type), value) for column, value in pairs)


def _matched_twice(target: logical.TableInput, matches: Block) -> logical.Abort:
    count, key = Column("Field_2", BIGINT), (column_for(target.rowid), target.rowid)
    twice = call(">", [count, literal(1)])
    grouping = Grouping((key,), ((count, Aggregate("COUNT", None)),), (twice,))
    return logical.Abort(replace(matches, grouping=grouping), errors.UPDATED_TWICE())
