"""The textbook's shift-reduce parser, which follows the tables of `parse_tables.py`.

A token is shifted onto the stack. When the top of the stack is a whole alternative of a rule, and
the next token can follow that rule, it is reduced: the rule's builder makes one value of it.
"""

from collections.abc import Iterable
from typing import Any

from tdsim.syntax.builders import RULES
from tdsim.syntax.lexer import Token
from tdsim.syntax.parse_tables import ParseTables, Slot


class ShiftReduceParser:
    def __init__(self, tables: ParseTables) -> None:
        self._tables = tables
        self.states = [tables.start]
        self.values: list[Any] = []  # one for each state but the first

    def feed(self, token: Token) -> bool:
        """Reduce as far as the token allows, and shift it. False if it cannot stand here."""
        actions, productions, _, accept, _ = self._tables
        states, values, terminal = self.states, self.values, token.type
        state = states[-1]
        while (action := actions[state].get(terminal)) is not None:
            if action >= 0:
                states.append(action)
                values.append(token)
                return True
            rule, length, slots, builder, passes_single = productions[action]
            if passes_single and length == 1 and not slots:  # most reductions: the value stays
                state = states[-1] = actions[states[-2]][rule]
                continue
            below = len(values) - length
            parts = _spread(values[below:], slots) if slots else values[below:]
            del values[below:], states[below + 1 :]
            if builder is None:
                values.append(parts)
            elif passes_single and len(parts) == 1:
                values.append(parts[0])
            else:
                values.append(RULES[builder](parts))
            states.append(state := actions[states[-1]][rule])
            if state == accept:
                return True
        return False

    def accepts(self, terminal: str) -> bool:
        """Could this terminal come next? Acts out the reductions to find out."""
        actions, productions, _, accept, _ = self._tables
        stack = self.states
        below, top = len(stack) - 1, [stack[-1]]  # the stack as it would be is stack[:below] + top
        while top[-1] != accept:
            if (action := actions[top[-1]].get(terminal)) is None:
                return False
            if action >= 0:
                break
            production = productions[action]
            kept = len(top) - production.length
            if kept > 0:
                del top[kept:]
            else:
                below += kept - 1
                top = [stack[below]]
            top.append(actions[top[-1]][production.rule])
        return True


def _spread(values: list[Any], slots: Iterable[Slot]) -> list[Any]:
    parts: list[Any] = []
    remaining = iter(values)
    for slot in slots:
        if slot == "one":
            parts.append(next(remaining))
        elif slot == "absent":
            parts.append(None)
        elif parts:
            parts += next(remaining)
        else:
            parts = next(remaining)  # not a copy, or a list of n items would take n * n steps
    return parts
