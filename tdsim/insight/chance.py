"""What lets two correct runs of one statement give different answers."""

from collections.abc import Iterable
from dataclasses import is_dataclass

from tdsim.catalog.dictionary import Catalog
from tdsim.catalog.tables import Table
from tdsim.engine.result import Result
from tdsim.expressions.nodes import Call, Parameter
from tdsim.plan.steps import Sampling, TakeTop

_CLOCKS = ("CURRENT_TIMESTAMP", "CURRENT_TIME", "TIME")


def chance_in(results: Iterable[Result], same_clock: bool = True) -> str | None:
    """Its name in SQL. The plans are searched, since it may come from a view or a default."""
    pending: list[object] = [result.plan.steps for result in results if result.plan]
    seen: set[int] = set()
    while pending:
        if id(part := pending.pop()) in seen:
            continue
        seen.add(id(part))
        match part:
            case Call("RANDOM"):
                return "RANDOM"
            case Sampling():
                return "SAMPLE"
            case TakeTop(order=()):
                return "TOP without ORDER BY"
            case Parameter(name) if name in _CLOCKS and not same_clock:
                return name
            case tuple():
                pending += part
            case _ if is_dataclass(part) and not isinstance(part, Table | Catalog):
                pending += vars(part).values()
    return None
