"""The tables of a load: which targets it refuses, and those that it makes for its own use."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa

from tdsim import errors
from tdsim.binder.ddl.definitions import NewTable, Redefined, bind_definition
from tdsim.binder.ddl.error_tables import plain_table
from tdsim.binder.ddl.triggers import require_disabled
from tdsim.binder.rights import require
from tdsim.catalog import granting
from tdsim.catalog.dictionary import Catalog
from tdsim.catalog.rights import Privilege
from tdsim.catalog.tables import ColumnDefinition, Loading, Positions, Table, Utility
from tdsim.datatypes.types import DataType, Kind, varchar
from tdsim.engine.loading import TypedRows, bind_load
from tdsim.engine.requests import Request
from tdsim.engine.session import Session
from tdsim.syntax import nodes as ast

NAME = replace(varchar(128), unicode=True)
RECORD = DataType(Kind.VARBYTE, length=64_000)


def require_loadable(catalog: Catalog, table: Table, utility: Utility) -> None:
    """FastLoad and MultiLoad write blocks of one table, and so can keep nothing else in step."""
    name, is_fast = table.full_name, utility is Utility.FASTLOAD
    if table.loading and table.loading.utility is not utility:
        raise table.loading.refusal(table)
    if table.is_temporary:
        raise errors.NOT_FOR_TEMPORARY(utility, table.lifetime.lower())
    joined = catalog.join_indexes_on(table)
    secondary = [index for index in table.secondary_indexes if index.unique or is_fast]
    if joined or secondary:
        drops = [f"DROP {index.kind.upper()} {index.full_name};" for index in joined]
        drops += [f"DROP INDEX ({', '.join(table.names(i.columns))}) ON {name};" for i in secondary]
        hint = f"First: {' '.join(drops)} Create them again after the load, or use TPump."
        if joined and not is_fast:
            raise errors.TABLE_HAS_JOIN_INDEX(hint=hint)
        if is_fast:
            raise errors.HAS_INDEXES(table.name, hint=hint)
        raise errors.CANNOT_LOAD(utility, name, "has a USI", hint=hint)
    require_disabled(catalog, table, utility)
    keys = (*table.foreign_keys, *(key for _, key in catalog.references_to(table)))
    if any(key.enforced for key in keys):
        hint = "Drop it, or make it WITH NO CHECK OPTION, or use TPump."
        raise errors.CANNOT_LOAD(utility, name, "is part of an enforced foreign key", hint=hint)
    if table.is_columnar or not (is_fast or table.primary_index):
        what = "is column-partitioned" if table.is_columnar else "has no primary index"
        hint = "Load another table, and then use INSERT ... SELECT."
        raise errors.CANNOT_LOAD(utility, name, what, hint=hint)


def name_beside(table: Table, prefix: str) -> ast.ObjectName:
    span = errors.Span(0, 0)
    names = (ast.Name(text, span=span) for text in (table.database, prefix + table.name))
    return ast.ObjectName(*names, span=span)


def columns(types: Mapping[str, DataType]) -> tuple[ColumnDefinition, ...]:
    return tuple(ColumnDefinition(name, kind) for name, kind in types.items())


class LoadTables:
    """Does a utility's own DDL, within one of its requests."""

    def __init__(self, session: Session, request: Request) -> None:
        self._session, self._request = session, request

    def find(self, name: ast.ObjectName) -> Table:
        return self._session.context().find_table(name)

    def full_name(self, name: ast.ObjectName) -> str:
        return f"{self._session.context().database_of(name)}.{name.name.text}".lower()

    def exists(self, name: ast.ObjectName) -> bool:
        return self._session.context().look_up(name) is not None

    def count(self, name: ast.ObjectName) -> int:
        return len(self._session.current.storage.get(self.find(name)))

    def mark(self, table: Table, loading: Loading | None) -> None:
        catalog = self._session.current.catalog
        marked = replace(catalog.tables[table.id], loading=loading)
        self._request.define(Redefined(catalog.with_table(marked)))

    def create(
        self, name: ast.ObjectName, held: Sequence[ColumnDefinition], primary_index: Positions = ()
    ) -> None:
        context = self._session.context()
        database = context.catalog.databases[context.database_of(name).lower()]
        require(context, Privilege.CREATE_TABLE, database, None)
        table = plain_table(context, name, held, primary_index, fallback=True)
        catalog = granting.after_create(context.catalog.with_table(table), table, context.user)
        self._request.define(NewTable(catalog, table))

    def drop(self, name: ast.ObjectName) -> None:
        node = ast.Drop(ast.ObjectKind.TABLE, name, span=name.span)
        self._request.define(bind_definition(self._session.context(), node))

    def drop_if_empty(self, names: Iterable[ast.ObjectName]) -> None:
        for name in names:
            if not self.count(name):
                self.drop(name)

    def provide(
        self, name: ast.ObjectName, held: Sequence[ColumnDefinition], primary_index: Positions = ()
    ) -> None:
        """Create a table, or go on with the one that an earlier run of the job made."""
        if not self.exists(name):
            self.create(name, held, primary_index)
        table = self.find(name)
        if [c.type.base for c in table.columns] != [c.type.base for c in held]:
            raise errors.BAD_JOB(f"{table.full_name} is not a table that such a job makes.")

    def left_over(self, name: ast.ObjectName) -> errors.Error:
        hint = f"An earlier job left it. First: DROP TABLE {self.full_name(name)};"
        return errors.TABLE_EXISTS(name.name.text, hint=hint)

    def distinct_names(self, names: Iterable[ast.ObjectName]) -> tuple[str, ...]:
        if len(set(found := tuple(map(self.full_name, names)))) < len(found):
            raise errors.BAD_JOB("Each of a job's log, work and error tables needs its own name.")
        return found

    def add(self, name: ast.ObjectName, values: Sequence[Any]) -> None:
        """Store an array for each column."""
        if not len(values[0]):
            return
        table = self.find(name)
        if len(values) != len(table.columns):
            raise errors.BAD_JOB(f"{table.full_name} is not the table that this job made.")
        pairs = zip(table.columns, values, strict=True)
        rows = TypedRows([(c.name, _held(array, c.type), c.type) for c, array in pairs])
        self._request.apply(bind_load(self._session.context(), table, rows))


def _held(values: Any, kind: DataType) -> pa.Array:
    return (values if isinstance(values, pa.Array) else pa.array(values)).cast(kind.arrow)


def as_parcels(raw: pa.Array) -> pa.Array:
    """Records as an error table keeps them."""
    data = [record[: RECORD.length] for record in raw.cast(RECORD.arrow).to_pylist()]
    return pa.array(data, RECORD.arrow)
