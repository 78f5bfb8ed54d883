"""What the advisor finds out on the way, which its user should know before following any advice."""

from tdsim import errors
from tdsim.dataclass import dataclass
from tdsim.datatypes.types import BOOLEAN
from tdsim.datatypes.values import Value
from tdsim.explain.advice import full_name
from tdsim.expressions.nodes import Call, Expr
from tdsim.expressions.sql_text import sql_text, value_text
from tdsim.insight.advisor.proposals import Proposal, has_constant
from tdsim.insight.advisor.trials import Bench, Design, with_any_spool
from tdsim.insight.answers import answers_difference, tables_difference
from tdsim.insight.workloads import Statement, reraise_if_fatal
from tdsim.planner.conditions import restriction
from tdsim.planner.usage import Usage
from tdsim.syntax.keywords import quoted

_LASTING_FINDINGS = ("Skewed spool", "Skew avoided", "Product join", "Duplicate checks")
_LARGE_SHARE = 0.1  # of the workload's cost


@dataclass(frozen=True)
class Remark:
    text: str
    statement: Statement | None = None


class Remarks:
    def __init__(self, bench: Bench) -> None:
        self._bench = bench
        self.found: dict[Remark, None] = {}
        self.pointless: set[int] = set()  # the statements that are not worth tuning as they are
        for at, (statement, cost) in enumerate(zip(bench.statements, bench.costs, strict=True)):
            if cost.is_estimated and not cost.lacks_spool:
                did = (
                    f"fails ({cost.failure.message})" if cost.failure else "finds nothing to change"
                )
                self._add(f"When it is run now it {did}, so its cost is an estimate.", statement)
            elif cost.finds_nothing and not cost.changes:
                for _, use in bench.uses(bench.original, at):
                    self._look_for_rows(at, use)

    def _add(self, text: str, statement: Statement | None = None) -> None:
        self.found[Remark(text, statement)] = None

    def _look_for_rows(self, at: int, use: Usage) -> None:
        """A value may be there tomorrow, but a computed one that is missing is likely a slip."""
        state, table = self._bench.costs[at].before, use.table
        session = self._bench.user_session.scratch(state)  # it must show no hidden value

        def first(item: str, where: str) -> list[Value]:
            (result,) = session.execute(
                f"SELECT TOP 1 {item} FROM {full_name(table)} WHERE {where}"
            )
            return [value for (value,) in result.rows()]

        for term in (
            filter(has_constant, use.conditions) if len(state.storage.stored(table)) else ()
        ):
            subject = term.args[0] if isinstance(term, Call) and term.args else term
            try:
                if first("1", _text(term)):
                    continue
                text = f"No row of {table.name} meets the condition {_text(term)}."
                if isinstance(subject, Call) and subject.type != BOOLEAN:
                    for value in first(_text(subject), f"{_text(subject)} IS NOT NULL"):
                        shown = value.rstrip() if isinstance(value, str) else value
                        text += f" Its left side has values such as {value_text(shown)}."
            except errors.Error as error:
                reraise_if_fatal(error)
                continue
            if isinstance(subject, Call) or not restriction(term):
                self.pointless.add(at)
                text += " Mend that before you tune the statement."
            self._add(text, self._bench.statements[at])

    def gives_same_answer(self, design: Design, rewrite: Proposal) -> bool:
        """For a change, that is to leave the same rows. A rewrite that does not gets a remark."""
        assert rewrite.rewrites is not None
        statement, cost = design.statements[rewrite.rewrites], design.costs[rewrite.rewrites]
        state = with_any_spool(cost.before) if cost.lacks_spool else cost.before
        old, new = self._bench.session.scratch(state), self._bench.session.scratch(state)
        try:
            differs = answers_difference(
                old.execute(statement.sql), new.execute(rewrite.definition)
            )
        except errors.Error as error:
            reraise_if_fatal(error)
            return False
        if cost.changes and not differs:
            differs = tables_difference(old.current, new.current, cost.by_table)
        if differs:
            how = f"{differs.counts[1]:,} {differs.what}s for {differs.counts[0]:,}"
            how = how if differs.counts[0] != differs.counts[1] else "other rows"
            what = rewrite.title.replace(": ", " (", 1)
            self._add(
                f"{what}) is quicker, but wrong: it gives {how}. {rewrite.caution}", statement
            )
        return not differs

    def note_uncured(self, final: Design) -> None:
        """What is still wrong with the statements that the changes do little for."""
        bench = self._bench
        for problem in bench.lacks_room:
            self._add(f"Some proposals could not be tried. {problem}")
        for at, (old, new) in enumerate(zip(bench.costs, final.costs, strict=True)):
            statement = bench.statements[at]
            if new.lacks_spool and new.failure:
                hint = new.failure.hint or ""
                self._add(
                    f"It runs out of spool under every design tried. {hint}".strip(), statement
                )
            elif 2 * new.impact > old.impact > _LARGE_SHARE * final.impact:
                for finding in (each for plan in bench.runs[at].reports for each in plan.findings):
                    if finding.kind in _LASTING_FINDINGS:
                        self._add(f"In its .profile: {finding.text}", statement)


def _text(expr: Expr) -> str:
    return sql_text(expr, lambda column: quoted(column.name))
