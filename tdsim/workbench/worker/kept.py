"""The latest answers and runs, which the browser may yet ask about."""

from collections.abc import Sequence
from itertools import takewhile
from secrets import token_hex

from tdsim import errors
from tdsim.dataclass import dataclass
from tdsim.engine.result import Result
from tdsim.engine.snapshot import Snapshot
from tdsim.insight.history import Run, forget_old_answers
from tdsim.insight.statements import has_statement
from tdsim.workbench.limits import ANSWER_BYTES_KEPT, CARDS_KEPT
from tdsim.workbench.messages import SpaceName, View

_PROFILE = ".profile"


@dataclass(frozen=True)
class Ran:
    """What is needed to show a card's views: plans and counts, and no rows."""

    space: SpaceName
    session: str
    run: Run
    views: tuple[View, ...]

    @staticmethod
    def of(
        space: SpaceName, session: str, text: str, results: Sequence[Result], state: Snapshot
    ) -> "Ran":
        sql = text[len(_PROFILE) :].strip() if text.lower().startswith(_PROFILE) else text
        views: list[View] = []
        has_run = any(result.plan for result in results)
        if has_run:
            views += ("plan", "profile")
        if results and has_statement(sql):
            views += ("why", "advice", "compare") if has_run else ("why", "advice")
        return Ran(space, session, Run(sql, results, state), tuple(views))


class Kept:
    def __init__(self) -> None:
        self._answers: dict[str, tuple[Result, int]] = {}
        self._runs: dict[str, Ran] = {}

    def keep_answer(self, result: Result) -> str:
        answers, key = self._answers, token_hex(6)
        answers[key] = result, sum(column.values.nbytes for column in result.columns)
        while len(answers) > 1 and (
            len(answers) > CARDS_KEPT or sum(n for _, n in answers.values()) > ANSWER_BYTES_KEPT
        ):
            del answers[next(iter(answers))]
        return key

    def keep_run(self, key: str, ran: Ran) -> None:
        forget_old_answers(each.run for each in reversed(self._runs.values()))
        self._runs[key] = ran
        if len(self._runs) > CARDS_KEPT:
            del self._runs[next(iter(self._runs))]

    def answer(self, key: str) -> Result:
        if key not in self._answers:
            raise errors.MISUSE("These rows are no longer kept.", hint="Run the query again.")
        return self._answers[key][0]

    def run(self, key: str) -> Ran:
        if key not in self._runs:
            raise errors.MISUSE("This run is no longer kept.", hint="Run the statement again.")
        return self._runs[key]

    def runs_before(self, key: str) -> list[Run]:
        """Of queries and changes in the same space, the latest first."""
        space = self._runs[key].space
        earlier = [self._runs[each] for each in takewhile(key.__ne__, self._runs)]
        return [e.run for e in reversed(earlier) if e.space == space and "compare" in e.views]
