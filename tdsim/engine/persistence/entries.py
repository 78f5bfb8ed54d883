"""What the file says of each object: the SQL that creates it, and details that SQL leaves out.

The names of the details are part of the format. To keep a new one, add it here and to
docs/database-file.md. It may be absent from older files, so its field needs a default.
"""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from datetime import UTC, date, datetime
from typing import Any, TypeAlias

from tdsim.amps.storage import Storage
from tdsim.catalog.dictionary import USER, Catalog, Database, Object
from tdsim.catalog.granting import securable
from tdsim.catalog.objects import DistinctType, Procedure, SqlFunction, StoredText, Trigger, View
from tdsim.catalog.partitions import Level
from tdsim.catalog.tables import Alteration, Check, IndexQuery, Lifetime, Loading, Table, Utility
from tdsim.dataclass import dataclass
from tdsim.datatypes.types import DataType, Kind
from tdsim.datatypes.zones import name_of
from tdsim.engine.dictionary.show import compressed_text, show
from tdsim.engine.persistence.rights import ACCESS_KINDS, Access, described

Details: TypeAlias = dict[str, Any]
Kept: TypeAlias = Object | Database | Access

KINDS = (
    "database",
    "type",
    "table",
    "join index",
    "hash index",
    "view",
    "macro",
    "procedure",
    "function",
    "trigger",
    *ACCESS_KINDS,
)

# Details that are just an object's field of the same name.
COPIED: Mapping[type, tuple[str, ...]] = {
    Database: (
        *("comment", "created", "owner", "is_user", "default_database", "default_role"),
        *("perm", "spool", "temporary", "fallback", "account", "altered"),
    ),
    DistinctType: ("comment", "created"),
    Table: ("comment", "created", "resolved_on", "data_table", "loading", "altered", "lenient"),
    Procedure: (
        *("comment", "created", "default_database", "lenient"),
        *("modes", "compiled_by", "ansi_mode", "ansi_dates"),
    ),
    SqlFunction: ("comment", "created", "default_database", "lenient", "called"),
    StoredText: ("comment", "created", "default_database", "lenient"),
}
_MOMENTS: Mapping[str, type[date]] = {"created": datetime, "resolved_on": date}
TYPE_FIELDS = (
    *("length", "precision", "scale", "fraction", "start", "end", "floating", "zoned"),
    *("case_specific", "unicode", "format", "distinct"),
)


@dataclass(frozen=True)
class Entry:
    kind: str
    database: str
    name: str
    sql: str
    details: Details

    @property
    def key(self) -> tuple[str, str, str, str]:
        return self.kind, self.database, self.name, self.details.get("grantee", "")

    @property
    def label(self) -> str:
        return f"the {self.kind} {self.database}.{self.name}"

    def fields(self, kind: type) -> dict[str, Any]:
        """The copied details, as arguments for the object's class."""
        values = {name: self.details[name] for name in COPIED[kind] if name in self.details}
        for name in values.keys() & _MOMENTS:
            values[name] = _MOMENTS[name].fromisoformat(values[name])
        if mark := values.get("loading"):
            typed = Utility(mark["utility"]), tuple(mark["error_tables"])
            values["loading"] = replace(Loading(**mark), utility=typed[0], error_tables=typed[1])
        if mark := values.get("altered"):
            values["altered"] = Alteration(**mark | {"when": datetime.fromisoformat(mark["when"])})
        if "lenient" in COPIED[kind]:  # formats 1 and 2 do not say, and all their objects are
            values.setdefault("lenient", True)
        return values


def kept_objects(catalog: Catalog) -> Iterator[Kept]:
    """All but the built-in tables, and what ends with the session."""
    yield from catalog.databases.values()
    yield from filter(is_kept, catalog.tables.values())
    for others in (catalog.others, catalog.roles, catalog.memberships, catalog.grants):
        yield from others.values()


def is_kept(table: Table) -> bool:
    return not table.read_only and table.lifetime is not Lifetime.VOLATILE


def has_own_rows(table: Table) -> bool:
    return is_kept(table) and not (table.is_temporary or table.query)


def named_tables(catalog: Catalog, found: Kept) -> list[Table]:
    """The tables whose names an object's entry holds, and so follows."""
    if isinstance(found, Trigger):
        return [catalog.tables[found.table_id]]
    if not isinstance(found, Table):
        return []
    joined = [source.table_id for source in found.query.occurrences] if found.query else []
    return [catalog.tables[at] for at in (*joined, *(key.parent_id for key in found.foreign_keys))]


def entry_of(catalog: Catalog, found: Kept, storage: Storage | None = None) -> Entry:
    if isinstance(found, Access):
        kind, database, name, facts = described(found)
        return Entry(kind, database, name, "", facts)
    names = next(names for kind, names in COPIED.items() if isinstance(found, kind))
    details = {name: value for name in names if (value := getattr(found, name)) is not None}
    for name in details.keys() & _MOMENTS:
        details[name] = details[name].isoformat()
    if altered := details.get("altered"):
        details["altered"] = asdict(altered) | {"when": altered.when.isoformat()}
    if mark := details.get("loading"):
        details["loading"] = asdict(mark) | {"error_tables": list(mark.error_tables)}
    if (creator := catalog.creator(securable(found))) != USER:
        details["creator"] = creator
    if isinstance(found, Database):
        return Entry("database", found.name, found.name, "", details)
    if isinstance(found, DistinctType):
        details["type"] = type_details(found.type)
    else:
        details["columns"] = [
            {"name": column.name, "type": type_details(column.type), "comment": column.comment}
            for column in found.columns
        ]
    if isinstance(found, Table):
        details["identities_issued"] = storage.identities.get(found.id, 0) if storage else 0
        details["table_number"] = found.id
        details["index_numbers"] = [index.number for index in found.secondary_indexes]
        details |= _session_settings(found)
    if isinstance(found, Table) and found.query:  # its table's lists may have changed since
        details["compress"] = [
            None if column.compress is None else (compressed_text(column) or "()")[1:-1]
            for column in found.columns
        ]
    if isinstance(found, View):
        details["stars"] = [[at, list(columns)] for at, columns in found.starred.items()]
    if isinstance(found, Procedure):
        details["modes"] = list(found.modes)
    if isinstance(found, SqlFunction):
        details["returns"] = type_details(found.returns)
    if isinstance(found, Trigger):
        table = catalog.tables[found.table_id]
        details["table"] = [table.database, table.name]
    sql = found.text if isinstance(found, StoredText) else "\n".join(show(catalog, found))
    return Entry(found.kind, found.database, found.name, sql, details)


def _session_settings(table: Table) -> Details:
    """What each part of a definition was written under. They are numbered as SHOW lists them."""
    owners = [*(column.name for column in table.columns), None]
    checks = sorted(table.checks, key=lambda check: owners.index(check.column))
    levels = table.partitioning.levels if table.partitioning else ()
    parts: dict[str, Check | Level | IndexQuery] = {
        **{f"CHECK {n}": check for n, check in enumerate(checks, 1)},
        **{f"LEVEL {n}": level for n, level in enumerate(levels, 1)},
        **({"SELECT": table.query} if table.query else {}),
    }
    details: Details = {"ansi_dates": [name for name, part in parts.items() if part.ansi_dates]}
    if in_ansi_mode := [name for name, part in parts.items() if part.ansi_mode]:
        details["ansi_mode"] = in_ansi_mode
    for name, part in parts.items():
        if isinstance(part, Check) and part.time_zone is not UTC:
            details.setdefault("time_zones", {})[name] = name_of(part.time_zone)
    return details


def type_details(kind: DataType) -> Details:
    details = {name: value for name in TYPE_FIELDS if (value := getattr(kind, name))}
    element = {"element": type_details(kind.element)} if kind.element else {}
    return {"kind": str(kind.kind), **details, **element}


def type_from(details: Details) -> DataType:
    element = type_from(details["element"]) if "element" in details else None
    given = {name: details[name] for name in TYPE_FIELDS if name in details}
    if given.get("floating"):
        given.pop("scale", None)  # format 1 gave such a NUMBER 18 places
    return DataType(Kind(details["kind"]), element=element, **given)
