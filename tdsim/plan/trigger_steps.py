"""The steps that decide when, and how often, a trigger's own steps run.

A plan holds each trigger's steps once, between the first Fire that names it and its EndFiring.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

from tdsim.catalog.objects import Trigger
from tdsim.expressions.nodes import Column, Expr
from tdsim.plan.steps import Reading, Spool, Step

MAX_CASCADE = 16


@dataclass(frozen=True, eq=False)
class Routine:
    """How a trigger's steps know the changed rows, whichever statement changed them."""

    trigger: Trigger
    columns: tuple[Column, ...]  # old values, then new ones
    row: Mapping[Expr, Column]
    table: Spool | None


@dataclass(frozen=True, eq=False)
class Fire(Reading):
    routine: Routine
    columns: tuple[Column, ...]  # of the source, one for each of the routine's
    again: bool  # the trigger's steps are earlier in the plan
    needs_rows: bool = False  # even a statement trigger does not fire without them
    result: Spool | None = None  # the source's rows, as SET has left them


@dataclass(frozen=True, eq=False)
class When(Reading):
    """Ends this firing, unless its source has a row."""

    routine: Routine


@dataclass(frozen=True, eq=False)
class SetValues(Reading):
    assignments: tuple[tuple[Column, Expr], ...]  # to columns of the routine


@dataclass(frozen=True, eq=False)
class EndFiring(Step):
    """Its time is that of all the firings after the first."""

    routine: Routine


TriggerStep: TypeAlias = Fire | When | SetValues | EndFiring
