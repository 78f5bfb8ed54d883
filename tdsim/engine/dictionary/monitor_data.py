"""What the views of the system at work are made from."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple, TypeAlias

from tdsim.amps.storage import Storage
from tdsim.binder.names import Context
from tdsim.catalog.dictionary import USER, Catalog, Database
from tdsim.datatypes.types import (
    DataType,
)
from tdsim.engine.dictionary.facts import Facts
from tdsim.engine.query_log import QueryLog
from tdsim.engine.space import Ledger

PARSER = 30719  # the ProcID of a system's first parsing engine


class SessionStatus(NamedTuple):
    name: str
    number: int
    user: str
    database: str
    ansi_mode: bool
    logon: datetime
    in_transaction: bool
    request: str | None  # the text of the one that is running or waiting
    role: str | None
    query_band: str | None


class MonitorData(NamedTuple):
    catalog: Catalog
    ledger: Ledger
    log: QueryLog
    sessions: Sequence[SessionStatus]
    storage: Storage  # as the session that asks sees it

    def account(self, name: str) -> str:
        return self.catalog.databases.get(name.lower(), Database(USER)).account

    def asker(self) -> Context:
        session = next((s for s in self.sessions if s.number == self.storage.session), None)
        user, role = (session.user, session.role) if session else (USER, None)
        return Context(self.catalog, user, user=user, role=role)


def storable(text: str | None) -> str | None:
    """A request that was refused for a broken character must not make the log unreadable."""
    return text and text.encode(errors="replace").decode()


ViewRows: TypeAlias = Callable[[MonitorData], Iterable[Facts]]
# A view's names, columns, primary index and rows
MonitorView: TypeAlias = tuple[str, Mapping[str, DataType], tuple[int, ...], ViewRows]
