"""Runs a client's CALL, and makes its results: the row of OUT values, and then any result sets."""

from typing import Any

from tdsim import errors
from tdsim.binder.names import Context
from tdsim.binder.procedures.calls import BoundCall
from tdsim.catalog.tables import ColumnDefinition
from tdsim.datatypes.types import in_zone
from tdsim.datatypes.values import clock_readings
from tdsim.engine.procedures.conditions import Condition
from tdsim.engine.procedures.embedded import Caller
from tdsim.engine.procedures.interpreter import Call, Interpreter, UnhandledError
from tdsim.engine.procedures.scalars import scalar
from tdsim.engine.result import Activity, Result, ResultColumn
from tdsim.executor.profile import Profile
from tdsim.expressions import cautions
from tdsim.expressions.evaluate import evaluate
from tdsim.expressions.nodes import Literal


def run_call(session: Caller, bound: BoundCall) -> list[Result]:
    call, context, procedure = Call(session), bound.context, bound.procedure
    try:
        arguments = [
            scalar(value, _no_parameter, context.amp_count)(None) for value in bound.inputs
        ]
        values = Interpreter(call, call.program(context, procedure)).run(arguments)
        columns = tuple(
            _returned(call, context, Literal(values[at], procedure.columns[at].type), column)
            for at, column in bound.outputs
        )
    except UnhandledError as failure:
        raise _for_client(failure.condition, bound) from None
    except errors.Error as error:
        error.span = bound.span
        raise
    programs = call.programs.values()
    lines = tuple(line for program in programs for line in program.profiles())
    profile = Profile(
        max(program.amps for program in programs),
        sum(line.rows_read for line in lines),
        sum(line.rows_moved for line in lines),
        statements=lines,
        called=tuple(program.total for program in programs),
    )
    own = Result(Activity.CALL, int(bool(columns)), columns, profile, " ".join(call.notes) or None)
    return [own, *call.result_sets]


def _no_parameter(parameter: object) -> Any:
    raise errors.BUG(f"CALL was bound with {parameter}")


def _returned(
    call: Call, context: Context, given: Literal, column: ColumnDefinition
) -> ResultColumn:
    cure = f"{column.name} comes back in its argument's type. Write CAST(... AS {given.type})."
    try:
        with cautions.set_apart():  # a cut here has its own note, below
            values = evaluate(context.assigned(given, column.type), {}, 1, context.amp_count)
    except errors.DataError as error:
        error.hint = cure
        raise
    kind = column.type
    if kind.is_text and isinstance(given.value, str) and given.value[kind.length :].strip():
        call.notes.append(f"Some text was cut off: {cure}")
    if kind.has_clock and not kind.keeps_zones:
        values, kind = clock_readings(values, in_zone(kind, context.time_zone))
    return ResultColumn(column.name, column.title or column.name, kind, True, values)


def _for_client(condition: Condition, bound: BoundCall) -> errors.Error:
    """The error keeps its number, and gains the procedure's name and line."""
    error, (first, *callers) = condition.error, condition.where
    hint = f"It arose in {first}" + "".join(f", called from {c}" for c in dict.fromkeys(callers))
    if other := condition.handler_failure:
        hint += f". Its handler failed too, in {other.where[0]}: {other.error.message.rstrip('.')}"
    message = f"{first.procedure}:{error.message}"
    return type(error)(error.code, message, bound.span, f"{hint}. {error.hint or ''}".strip())
