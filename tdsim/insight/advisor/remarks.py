"""What the advisor finds out on the way, which its user should know before following any advice."""

from tdsim import errors
from tdsim.catalog.tables import Table
from tdsim.dataclass import dataclass
from tdsim.datatypes.types import BOOLEAN
from tdsim.datatypes.values import Value
from tdsim.explain.advice import full_name
from tdsim.explain.layout import counted
from tdsim.expressions.nodes import Call, Expr
from tdsim.expressions.sql_text import sql_text, value_text
from tdsim.insight.advisor.proposals import Proposal, has_constant
from tdsim.insight.advisor.rewrites import rewrites
from tdsim.insight.advisor.trials import Bench, Cost, Design, new_tables, with_any_spool
from tdsim.insight.answers import answers_difference, tables_difference
from tdsim.insight.chance import chance_in
from tdsim.insight.step_summaries import index_name
from tdsim.insight.workloads import reraise_if_fatal
from tdsim.planner.conditions import restriction
from tdsim.planner.usage import Usage
from tdsim.syntax.keywords import quoted

_LASTING_FINDINGS = ("Skewed spool", "Skew avoided", "Product join", "Duplicate checks")
MAX_VARIANTS = 49  # of a statement, on which a rewrite is also checked
_LARGE_SHARE = 0.1  # of the workload's cost


@dataclass(frozen=True)
class Remark:
    text: str
    statement: int | None = None  # its number


class Remarks:
    def __init__(self, bench: Bench) -> None:
        self._bench = bench
        self.found: dict[Remark, None] = {}
        self.pointless: set[int] = set()  # the statements that are not worth tuning as they are
        self.unmatched: set[int] = set()  # those with a condition that no row meets
        for at, cost in enumerate(bench.costs):
            if cost.is_estimated and not cost.lacks_spool:
                did = (
                    f"fails ({cost.failure.message})" if cost.failure else "finds nothing to change"
                )
                self._add(f"When it is run now it {did}, so its cost is an estimate.", at)
            elif cost.finds_nothing and not cost.changes:
                for _, use in bench.uses(bench.original, at):
                    self._look_for_rows(at, use)

    def _add(self, text: str, at: int | None = None) -> None:
        self.found[Remark(text.strip(), None if at is None else self._bench.numbers[at])] = None

    def _look_for_rows(self, at: int, use: Usage) -> None:
        """A repeated search may well find nothing at times. Any other is likely a slip."""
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
            elif self._bench.statements[at].weight == 1:
                self.pointless.add(at)
                text += " Ask again with a value that is there."
            self.unmatched.add(at)
            self._add(text, at)

    def gives_same_answer(self, design: Design, rewrite: Proposal) -> bool:
        """With each set of constants. A rewrite that does not gets a remark."""
        at = rewrite.rewrites
        assert at is not None
        statement, uses = design.statements[at], [use for _, use in self._bench.uses(design, at)]

        def alike(sql: str) -> list[str]:
            return [p.definition for p in rewrites(at, sql, uses) if p.title == rewrite.title]

        place, variants = alike(statement.sql).index(rewrite.definition), statement.variants
        for sql in statement.sql, *variants[-MAX_VARIANTS:]:
            if not (texts := alike(sql)[place:]):
                return False
            try:
                problem = self._problem(design.costs[at], sql, texts[0])
            except errors.Error as error:
                reraise_if_fatal(error)
                return False
            if problem:
                what = rewrite.title.replace(": ", " (", 1)
                which = f" That is for {' '.join(sql.split()).rstrip(';')}." * bool(variants)
                self._add(f"{what}) could be quicker, but {problem}.{which} {rewrite.caution}", at)
                return False
        if variants[MAX_VARIANTS:]:
            some = f"{MAX_VARIANTS + 1} of its {len(variants) + 1:,} sets of constants"
            self._add(f"A rewrite's answer is checked for only {some}.", at)
        return True

    def _problem(self, cost: Cost, sql: str, rewritten: str) -> str | None:
        """Two changes must also leave the same rows."""
        state = with_any_spool(cost.before) if cost.lacks_spool else cost.before
        old, new = self._bench.session.scratch(state), self._bench.session.scratch(state)
        differs = answers_difference(results := old.execute(sql), new.execute(rewritten))
        if cost.changes and not differs:
            differs = tables_difference(old.current, new.current, cost.by_table)
        if not differs:
            return None
        if chance := chance_in(results):
            return f"the answers cannot be compared, since they depend on {chance}"
        was, now = differs.counts
        how = f"{counted(now, differs.what)} in place of {was:,}" if was != now else "other rows"
        return f"is wrong: it gives {how}"

    def note_obstacle(self, table: Table, obstacle: str) -> None:
        self._add(
            f"No other primary index or partitioning is tried for {table.name}, which {obstacle}: "
            "it cannot simply be replaced by a copy."
        )

    def note_unread(self, final: Design) -> None:
        """The indexes that a new copy of a table builds again."""
        read = {(use.table.id, use.secondary) for cost in final.costs for use in cost.uses}
        for table in new_tables(self._bench.original.state, final.state):
            for index in table.secondary_indexes:
                if not index.unique and (table.id, index) not in read:
                    self._add(
                        f"Nothing here reads {index_name(table, index)} of {table.name}, which the "
                        "new table keeps. If nothing else does, leave it out."
                    )

    def note_uncured(self, final: Design) -> None:
        """What is still wrong with the statements that the changes do little for."""
        bench = self._bench
        for problem in bench.lacks_room:
            self._add(f"Some proposals could not be tried. {problem}")
        for at, (old, new) in enumerate(zip(bench.costs, final.costs, strict=True)):
            if new.lacks_spool and new.failure:
                hint = new.failure.hint or ""
                self._add(f"It runs out of spool under every design tried. {hint}", at)
            elif not old.is_estimated and 2 * new.impact > old.impact > _LARGE_SHARE * final.impact:
                for finding in (each for plan in bench.runs[at].reports for each in plan.findings):
                    if finding.kind in _LASTING_FINDINGS:
                        self._add(f"In its .profile: {finding.text}", at)


def _text(expr: Expr) -> str:
    return sql_text(expr, lambda column: quoted(column.name))
