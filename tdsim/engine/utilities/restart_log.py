"""The table that .LOGTABLE names, by which a job that has stopped does nothing twice.

A job's steps are its tasks and the SQL statements between them. The table has one row, which is
changed in the same transaction as the work that it tells of. A job that ends well drops it.
"""

from typing import NamedTuple

from tdsim import errors
from tdsim.dataclass import dataclass
from tdsim.datatypes.types import BIGINT, INTEGER
from tdsim.engine.requests import Request
from tdsim.engine.result import Result
from tdsim.engine.session import Session
from tdsim.engine.utilities.tables import LoadTables, columns
from tdsim.syntax import nodes as ast
from tdsim.syntax.keywords import quoted

_COLUMNS = columns({"Job": INTEGER, "Steps": INTEGER, "Records": BIGINT})


class Progress(NamedTuple):
    steps: int  # that have ended
    records: int = 0  # that TPump has sent in the next


@dataclass(frozen=True)
class RestartLog:
    session: Session
    name: ast.ObjectName

    def _run(self, request: Request, sql: str) -> Result:
        table = self.session.context().find_table(self.name)
        sql = sql.format(f"{quoted(table.database)}.{quoted(table.name)}")
        return request.execute(sql)[0]

    def read(self) -> Progress | None:
        """What a job that stopped has left, if one has."""
        context = self.session.context()
        if context.look_up(self.name) is None:
            return None
        if context.find_table(self.name).columns != _COLUMNS:  # it would be dropped at the end
            hint = ".LOGTABLE needs a name that no other table has."
            raise errors.TABLE_EXISTS(self.name.name.text, hint=hint)
        sql = "SELECT Steps, Records FROM {} WHERE Job = 1"
        rows = self.session.request("LOGTABLE", lambda request: self._run(request, sql)).rows()
        return next((Progress(*(int(str(n or 0)) for n in row)) for row in rows), None)

    def write(self, request: Request, progress: Progress) -> None:
        if not (tables := LoadTables(self.session, request)).exists(self.name):
            tables.create(self.name, _COLUMNS, (0,))
        steps, records = progress
        update = f"UPDATE {{}} SET Steps = {steps}, Records = {records} WHERE Job = 1"
        if not self._run(request, update).count:
            self._run(request, f"INSERT INTO {{}} VALUES (1, {steps}, {records})")

    def drop(self) -> None:
        if self.session.context().look_up(self.name):
            self.session.request("LOGOFF", lambda r: LoadTables(self.session, r).drop(self.name))
