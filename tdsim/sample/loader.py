"""Creates and fills the sample database in a session."""

from collections.abc import Iterator
from contextlib import contextmanager

from tdsim import errors
from tdsim.engine.query_log import QueryLog
from tdsim.engine.session import Session
from tdsim.sample import rows
from tdsim.sample.schema import TABLES

DATABASE = "Demo"


def load(session: Session) -> bool:
    """Load the sample and make it the default database. False if it was already there."""
    if session.in_transaction:
        raise errors.STATEMENT_AFTER_DDL(hint="End the transaction, then load the sample.")
    is_new = DATABASE.lower() not in map(str.lower, session.databases())
    if is_new:
        with _set_apart(session):
            _create(session)
    elif not _holds_sample(session):
        raise errors.DATABASE_EXISTS(
            hint=f"The sample needs the name {DATABASE}. To give it up, with all that it holds: "
            f"DELETE DATABASE {DATABASE}; DROP DATABASE {DATABASE};"
        )
    with _set_apart(session):
        session.execute(f"DATABASE {DATABASE}")
    return is_new


@contextmanager
def _set_apart(session: Session) -> Iterator[None]:
    """In Teradata mode and outside the query log, so that the sample is the same for everyone."""
    before = session.ansi_mode, session.autocommit, session.system.log
    session.set_mode(ansi_mode=False)
    session.system.log = QueryLog()
    try:
        yield
    finally:
        session.ansi_mode, session.autocommit, session.system.log = before


def _holds_sample(session: Session) -> bool:
    return any(o.database == DATABASE and o.name in TABLES for o in session.objects())


def _create(session: Session) -> None:
    session.execute(f"CREATE DATABASE {DATABASE} AS PERM = 1000000000")
    try:
        for name, data in rows.generate().items():
            table, definition = f"{DATABASE}.{name}", TABLES[name]
            kind = "MULTISET" if definition.multiset else "SET"
            session.execute(
                f"CREATE {kind} TABLE {table} ({definition.columns}) {definition.primary_index}"
            )
            session.load(table, data)
            targets = ", ".join(f"COLUMN ({column})" for column in definition.statistics)
            session.execute(f"COLLECT STATISTICS {targets} ON {table}")
    except BaseException:
        # DDL commits a statement at a time, so Ctrl-C would leave half a sample behind.
        session.execute(f"DELETE DATABASE {DATABASE}")
        session.execute(f"DROP DATABASE {DATABASE}")
        raise
