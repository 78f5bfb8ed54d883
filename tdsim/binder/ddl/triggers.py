"""Binds CREATE TRIGGER and ALTER TRIGGER. A trigger is checked now, and kept as its text."""

from dataclasses import replace
from datetime import datetime, timedelta

from tdsim import errors
from tdsim.binder.dml.fired_triggers import bind_action, definition_of
from tdsim.binder.names import Context, writable
from tdsim.binder.trees import nodes_in
from tdsim.catalog.dictionary import Catalog
from tdsim.catalog.objects import LAST_ORDER, Event, Trigger, View
from tdsim.catalog.tables import Table
from tdsim.syntax import nodes as ast
from tdsim.syntax.tokens import significant_tokens


def bind_trigger(context: Context, node: ast.CreateTrigger) -> Trigger:
    old = context.replaced(node.name, Trigger) if node.replace else None
    database = old.database if old else context.place_new(node.name, "CREATE TRIGGER")
    _check_parts(context, node)
    _check_transitions(node)
    table = writable(context.find_table(node.table), "CREATE TRIGGER", node.table)
    if node.before and not node.for_each_row:
        raise errors.BAD_TRIGGER("a BEFORE trigger must be FOR EACH ROW.", span=node.name.span)
    for index in context.catalog.join_indexes_on(table):
        if index.kind == "hash index":
            hint = f"Make {index.full_name} a join index."
            rule = "a table cannot have both a trigger and a hash index."
            raise errors.BAD_TRIGGER(rule, span=node.table.span, hint=hint)
    trigger = Trigger(
        database,
        node.name.name.text,
        node.text,
        context.database,
        (),
        old.comment if old else None,
        _timestamp(context.catalog),
        table_id=table.id,
        event=Event(node.event),
        before=node.before,
        for_each_row=node.for_each_row,
        order=node.order or LAST_ORDER,
        enabled=node.enabled,
    )
    bind_action(replace(context, variables={}, within=(trigger,)), trigger, node)
    return trigger


def _timestamp(catalog: Catalog) -> datetime:
    """Later than that of any other trigger, whatever the clock says: it decides which is first."""
    return max([datetime.now(), *(t.created + timedelta(microseconds=1) for t in catalog.triggers)])


def _check_parts(context: Context, node: ast.CreateTrigger) -> None:
    own = {transition.name.text.lower() for transition in node.transitions}
    names = [node.table]
    for part in nodes_in((node.when, *node.body)):
        match part:
            case ast.Parameter():
                raise errors.SYNTAX("A trigger cannot hold a ? mark.", span=part.span)
            case ast.With():
                raise errors.NESTED_WITH(span=part.span)
            case ast.TableName(name) | ast.InsertValues(name) | ast.InsertSelect(name):
                names += [name] if name.database or name.name.text.lower() not in own else []
    for name in names:
        found = context.look_up(name)
        if isinstance(found, View) or (isinstance(found, Table) and found.is_temporary):
            rule = "a trigger cannot name a view or a temporary table."
            raise errors.BAD_TRIGGER(rule, span=name.span)


def _check_transitions(node: ast.CreateTrigger) -> None:
    parts = nodes_in((node.when, *node.body))
    aliases = (part.alias for part in parts if isinstance(part, ast.TableName | ast.DerivedTable))
    taken = {alias.text.lower() for alias in aliases if alias}
    kinds = set()
    for item in node.transitions:
        names = [n.text.lower() for n in (item.old, item.new) if n]
        names += [item.name.text.lower()] if item.old and item.new else []
        kind = item.is_table, bool(item.old), bool(item.new)
        broken = {
            "INSERT has no old values.": item.old and node.event == Event.INSERT,
            "DELETE has no new values.": item.new and node.event == Event.DELETE,
            "A statement trigger has tables, not rows.": not (item.is_table or node.for_each_row),
            "A BEFORE trigger has rows, not tables.": item.is_table and node.before,
            "Each may be named once.": kind in kinds,
            "Each name must be unlike any other in the trigger.": (
                len(set(names) - taken) < len(names)
            ),
        }
        if hint := next((rule for rule, is_broken in broken.items() if is_broken), None):
            raise errors.BAD_REFERENCING(span=item.span, hint=hint)
        kinds.add(kind)
        taken.update(names)


def bind_trigger_alteration(context: Context, node: ast.AlterTrigger) -> Catalog:
    catalog = context.catalog
    if node.enabled is None:
        found = context.find_kind(node.name, ast.ObjectKind.TRIGGER)
        return catalog.with_object(replace(found, created=_timestamp(catalog)))
    for trigger in find_triggers(context, node.name):
        catalog = catalog.with_object(_with_state(trigger, node.enabled))
    return catalog


def find_triggers(context: Context, name: ast.ObjectName) -> list[Trigger]:
    """A table's name stands for all of its triggers."""
    if isinstance(table := context.find_any(name), Table):
        if triggers := context.catalog.triggers_on(table):
            return triggers
        raise errors.NO_TRIGGERS(table.name, span=name.span)
    found = context.find_kind(name, ast.ObjectKind.TRIGGER)
    assert isinstance(found, Trigger)
    return [found]


def _with_state(trigger: Trigger, enabled: bool) -> Trigger:
    """Its text takes the new state too, so that SHOW creates it as it is now."""
    text, end = trigger.text, definition_of(trigger).name.span.end
    word = next(significant_tokens(text, end))
    rest = word.end if word.text.upper() in ("ENABLED", "DISABLED") else end
    state = "ENABLED" if enabled else "DISABLED"
    return replace(trigger, enabled=enabled, text=f"{text[:end]} {state}{text[rest:]}")


def require_no_triggers(catalog: Catalog, table: Table, verb: str, name: ast.Node) -> None:
    if triggers := catalog.triggers_on(table):
        hint = f"First: {' '.join(f'DROP TRIGGER {trigger.full_name};' for trigger in triggers)}"
        reason = f"the trigger {triggers[0].full_name}"
        raise errors.IN_USE(table.name, verb, reason, span=name.span, hint=hint)


def require_disabled(catalog: Catalog, table: Table, work: str, event: Event | None = None) -> None:
    """For work that changes rows without firing triggers."""
    if any(t.enabled and event in (None, t.event) for t in catalog.triggers_on(table)):
        hint = f"First: ALTER TRIGGER {table.full_name} DISABLED;"
        raise errors.TRIGGER_IS_ENABLED(work, table.name, hint=hint)
