"""Makes the changes that were advised: all of them, or none."""

from tdsim import errors
from tdsim.catalog.changes import means_the_same
from tdsim.catalog.tables import Table
from tdsim.engine.requests import Request
from tdsim.engine.session import Session
from tdsim.engine.snapshot import Snapshot
from tdsim.insight.advisor.advice import Advice
from tdsim.insight.advisor.proposals import Cure
from tdsim.insight.advisor.rebuilding import comments_and_rights, obstacle


def apply(session: Session, advice: Advice) -> None:
    """As one request, with the user's own rights.

    Teradata ends a transaction at each DDL statement, so no script could do that.
    """
    ddl = [statement for change in advice.changes for statement in change.ddl]

    def run(request: Request) -> None:
        assert session.transaction is not None
        _require_same_design(session, advice)
        for number, statement in enumerate(ddl):
            if number:
                session.transaction.after_ddl = False
            try:
                request.execute(statement)
            except errors.Error as error:
                said = f"No change was made. The statement was {statement.splitlines()[0]}."
                error.span, error.hint = None, f"{said} {error.hint or ''}".strip()
                raise

    session.request("/* .advise apply */ " + ";\n".join(ddl), run)


def _require_same_design(session: Session, advice: Advice) -> None:
    """A copy of a table would lose whatever has been added to the table since."""
    state = session.current

    def carried(system: Snapshot, table: Table) -> set[str]:
        return set(comments_and_rights(system, table, session.user))

    for change in advice.changes:
        for old in advice.state.catalog.tables.values():
            if old.full_name in change.proposal.tables:
                new = state.catalog.find(old.database, old.name)
                is_copied = change.proposal.cure is Cure.LAYOUT
                if not (isinstance(new, Table) and means_the_same(old, new)) or (
                    is_copied
                    and (obstacle(state, new) or carried(state, new) != carried(advice.state, old))
                ):
                    problem = f"{old.name} has changed since the advice was given."
                    raise errors.MISUSE(problem, hint="No change was made. Use .advise again.")
