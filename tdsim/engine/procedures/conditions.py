"""Conditions: their SQLSTATEs, and which handler takes one."""

from collections.abc import Mapping, Sequence
from dataclasses import field
from typing import NamedTuple

from tdsim import errors
from tdsim.binder.procedures.scopes import Scope
from tdsim.dataclass import dataclass
from tdsim.datatypes.values import Value
from tdsim.syntax import nodes as ast

SUCCESS = "00000"
USER_DEFINED = "45000"  # of a condition that was declared without a state

# Any other error's state is T and its number.
_STATES = {
    "02000": (7632,),
    "20000": (7601,),
    "21000": (3669, 7627),
    "22001": (3996,),
    "22003": (2616,),
    "22012": (2618,),
    "23502": (3604, 3811),
    "23505": (2801, 2802, 2803),
    "24501": (7631,),
    "24502": (7610,),
    "25000": (3722, 3932),
    "35000": (7647,),
    "40001": (2631,),
    "42000": (3523, 3524, 3706, 3707, 3802, 3807, 5315),
    "52010": (3803,),
}
_STATE_OF = {code: state for state, codes in _STATES.items() for code in codes}
# No handler may swallow a request to stop, nor hide what tdsim could not do.
_NEVER_HANDLED = {
    e.code for e in (errors.CANCELLED, errors.SESSION_ABORTED, errors.NOT_SIMULATED, errors.BUG)
}


class Place(NamedTuple):
    procedure: str
    line: int

    def __str__(self) -> str:
        return f"{self.procedure}, line {self.line}"


@dataclass(frozen=True)
class Condition:
    error: errors.Error
    state: str
    where: tuple[Place, ...]  # the statement that raised it, then each CALL that led there
    declared: ast.DeclareCondition | None = None  # if SIGNAL named it
    items: Mapping[str, Value] = field(default_factory=dict)  # that SIGNAL set
    handler_failure: "Condition | None" = None  # what its handler's own action met

    @property
    def may_be_handled(self) -> bool:
        return self.error.code not in _NEVER_HANDLED

    @property
    def is_completion(self) -> bool:
        """A warning, or "no data". Without a handler, the procedure just goes on."""
        return self.state[:2] in ("01", "02")

    def item(self, name: str) -> Value:
        """What GET DIAGNOSTICS EXCEPTION gives."""
        text = self.error.message[:128]
        origin = "Teradata" if self.state[0] == "T" else "ISO-9075"
        known: dict[str, Value] = {
            "MESSAGE_TEXT": text,
            "MESSAGE_LENGTH": len(text),
            "RETURNED_SQLSTATE": self.state,
            "CONDITION_IDENTIFIER": self.declared.name.text if self.declared else None,
            "CONDITION_NUMBER": 1,
        }
        return known.get(name, self.items.get(name, origin))


def state_of(error: errors.Error) -> str:
    return _STATE_OF.get(error.code, f"T{error.code}")


def handler_for(
    condition: Condition, handlers: Sequence[ast.DeclareHandler], scope: Scope
) -> ast.DeclareHandler | None:
    """Of one block's handlers: one that names the condition, or else a generic one."""
    if not condition.may_be_handled:
        return None
    is_only_a_name = condition.declared and not condition.declared.state
    generic = {"01": "SQLWARNING", "02": "NOT FOUND"}.get(condition.state[:2], "SQLEXCEPTION")
    fallback = None
    for handler in handlers:
        for named in handler.conditions:
            declared = scope.condition(named) if isinstance(named, ast.Name) else None
            state = declared.state if declared else named
            if declared and declared is condition.declared:
                return handler
            if isinstance(state, ast.SqlState) and state.state == condition.state:
                return handler
            if isinstance(named, ast.GenericCondition) and named.words == generic:
                fallback = None if is_only_a_name else handler
    return fallback
