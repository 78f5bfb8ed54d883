"""One version of every definition. Reading and changing rows never alter it."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import field, replace
from datetime import datetime
from functools import cached_property
from typing import TypeAlias

from tdsim.catalog.objects import DistinctType, Macro, Procedure, SqlFunction, Trigger, View
from tdsim.catalog.rights import Grant, Membership, Role, Securable
from tdsim.catalog.table_map import TableMap, name_key
from tdsim.catalog.tables import Alteration, ForeignKey, Lifetime, Table
from tdsim.dataclass import dataclass

USER = "DBC"  # the first user, who owns all the others and may do anything
CAPACITY = 10**15  # the bytes of disk in the system, all of which start as that user's

Other: TypeAlias = View | Macro | Procedure | SqlFunction | Trigger | DistinctType
Object: TypeAlias = Table | Other


@dataclass(frozen=True)
class Database:
    name: str
    perm: int = 0  # what its owner gave it, with what it has given to databases of its own
    built_in: bool = False
    owner: str = USER
    is_user: bool = False
    default_database: str | None = None
    comment: str | None = None
    created: datetime = field(default_factory=datetime.now)
    spool: int | None = None  # None: as much as its owner has
    temporary: int | None = None  # likewise
    fallback: bool = False  # for its tables that do not say
    default_role: str | None = None  # a user's current role at logon
    account: str = USER  # what its space, and a user's work, are charged to
    altered: Alteration | None = None


def is_volatile(found: object) -> bool:
    return isinstance(found, Table) and found.lifetime is Lifetime.VOLATILE


def gives_way(found: Object) -> bool:
    """Whether this is a dictionary view whose name lacks the V, such as DBC.Users.

    A user's object may take its name, since in tdsim DBC is also where people start to work.
    """
    is_view = isinstance(found, Table) and found.read_only and found.database == USER
    return is_view and not found.name.endswith(("V", "VX"))


@dataclass(frozen=True)
class Catalog:
    databases: Mapping[str, Database] = field(default_factory=dict)  # by lower-case name
    tables: TableMap = field(default_factory=TableMap)
    next_id: int = 1
    # The objects that are not tables, by lower-case database and name.
    others: Mapping[tuple[str, str], Other] = field(default_factory=dict)
    # These are keyed by names in lower case.
    grants: Mapping[tuple[str, str, str], Grant] = field(default_factory=dict)
    roles: Mapping[str, Role] = field(default_factory=dict)
    memberships: Mapping[tuple[str, str], Membership] = field(default_factory=dict)
    creators: Mapping[tuple[str, str], str] = field(default_factory=dict)  # other than DBC

    @cached_property
    def join_indexes(self) -> tuple[Table, ...]:
        """Hash indexes too."""
        return tuple(table for table in self.tables.special.values() if table.query)

    @cached_property
    def temporary_tables(self) -> tuple[Table, ...]:
        return tuple(table for table in self.tables.special.values() if table.is_temporary)

    @cached_property
    def triggers(self) -> tuple[Trigger, ...]:
        """In the order that they fire."""
        found = (other for other in self.others.values() if isinstance(other, Trigger))
        return tuple(sorted(found, key=lambda trigger: (trigger.order, trigger.created)))

    @cached_property
    def _functions(self) -> dict[tuple[str, str], list[SqlFunction]]:
        functions: dict[tuple[str, str], list[SqlFunction]] = {}
        for other in self.others.values():
            if isinstance(other, SqlFunction):
                functions.setdefault(name_key(other.database, other.called), []).append(other)
        return functions

    def database(self, name: str) -> Database:
        return self.databases[name.lower()]

    def functions_called(self, database: str, name: str) -> list[SqlFunction]:
        return self._functions.get(name_key(database, name), [])

    def triggers_on(self, table: Table) -> list[Trigger]:
        return [trigger for trigger in self.triggers if trigger.table_id == table.id]

    def find(self, database: str, name: str) -> Object | None:
        key = name_key(database, name)
        table = self.tables.by_name.get(key)
        return table if table and not gives_way(table) else self.others.get(key, table)

    def objects(self) -> list[Object]:
        return [*self.tables.values(), *self.others.values()]

    def user_for(self, logon: str) -> str:
        """Whom a logon is taken for: the user of that name or, if there is none, DBC."""
        found = self.databases.get(logon.lower())
        return found.name if found and found.is_user else USER

    def objects_in(self, database: str) -> list[Object]:
        return [found for found in self.objects() if found.database.lower() == database.lower()]

    def join_indexes_on(self, table: Table) -> list[Table]:
        return [index for index in self.join_indexes if index.query and index.query.reads(table.id)]

    def error_table_of(self, table: Table) -> Table | None:
        name = table.full_name.lower()
        special = self.tables.special.values()
        return next((t for t in special if (t.data_table or "").lower() == name), None)

    def base_tables(self, index: Table) -> list[Table]:
        """Those of a join or hash index. Any other table has none."""
        sources = index.query.occurrences if index.query else ()
        return [self.tables[source.table_id] for source in sources]

    def tables_behind(self, source: Table) -> list[Table]:
        """A table itself, or an index's tables. A plan may be older than a DROP of one of those."""
        if source.query is None:
            return [source]
        ids = (each.table_id for each in source.query.occurrences)
        return [self.tables[id_] for id_ in ids if id_ in self.tables]

    def tables_named(self, full_names: Container[str]) -> list[Table]:
        return [table for table in self.tables.values() if table.full_name in full_names]

    def creator(self, of: Securable) -> str:
        return self.creators.get(of.key, USER)

    def grants_on(self, on: Securable) -> list[Grant]:
        wanted = on.key
        return [grant for key, grant in self.grants.items() if key[1:] == wanted]

    def roles_of(self, grantee: str) -> list[str]:
        """Those granted to it directly."""
        return [m.role for m in self.memberships.values() if m.grantee == grantee]

    def references_to(self, table: Table) -> list[tuple[Table, ForeignKey]]:
        """The foreign keys whose parent it is, each with its child table."""
        return [
            (child, key)
            for child in self.tables.special.values()
            for key in child.foreign_keys
            if key.parent_id == table.id
        ]

    def own_perm(self, database: Database) -> int:
        """The bytes that its own tables may take."""
        return database.perm - self._given_away[database.name]

    @cached_property
    def _given_away(self) -> Counter[str]:
        given = Counter[str]()
        for database in self.databases.values():
            given[database.owner] += 0 if database.name == USER else database.perm
        return given

    def spool_limit(self, database: Database) -> int:
        return next((d.spool for d in self.with_owners(database) if d.spool is not None), CAPACITY)

    def temporary_limit(self, database: Database) -> int:
        limits = (d.temporary for d in self.with_owners(database))
        return next((limit for limit in limits if limit is not None), CAPACITY)

    def with_owners(self, database: Database) -> Iterator[Database]:
        yield database
        if database.name != USER:
            yield from self.with_owners(self.database(database.owner))

    def numbering_from(self, next_id: int) -> "Catalog":
        """No new table gets a lower id."""
        return self if self.next_id >= next_id else replace(self, next_id=next_id)

    def with_table(self, table: Table) -> "Catalog":
        tables = self.tables.changed({table.id: table})
        return replace(self, tables=tables, next_id=max(self.next_id, table.id + 1))

    def with_object(self, new: Object) -> "Catalog":
        if isinstance(new, Table):
            return self.with_table(new)
        return replace(self, others={**self.others, name_key(new.database, new.name): new})

    def without(self, dropped: Iterable[Object]) -> "Catalog":
        gone = list(dropped)
        keys = {name_key(old.database, old.name) for old in gone if not isinstance(old, Table)}
        tables = self.tables.changed({old.id: None for old in gone if isinstance(old, Table)})
        others = dict(self.others)
        for key in keys:
            others.pop(key, None)
        return replace(self, tables=tables, others=others)

    def with_database(self, database: Database) -> "Catalog":
        return replace(self, databases={**self.databases, database.name.lower(): database})

    def without_database(self, database: Database) -> "Catalog":
        kept = {key: other for key, other in self.databases.items() if other is not database}
        return replace(self, databases=kept)
