"""Definitions that have no rows of their own: views, macros, routines, triggers and types."""

from collections.abc import Mapping
from dataclasses import field
from datetime import datetime
from enum import StrEnum
from typing import ClassVar

from tdsim.catalog.tables import ColumnDefinition
from tdsim.dataclass import dataclass
from tdsim.datatypes.types import DataType

TYPE_LIBRARY = "SYSUDTLIB"  # the one database that holds types
FUNCTION_LIBRARY = "SYSLIB"  # where a function is looked for if the default database lacks it
LAST_ORDER = 32_767  # that of a trigger without ORDER


@dataclass(frozen=True, eq=False)
class StoredText:
    """An object that is kept as its user typed it, and bound again each time it is used."""

    kind: ClassVar[str]

    database: str
    name: str
    text: str
    default_database: str  # where the names in the text are looked for
    columns: tuple[ColumnDefinition, ...]  # a view's, or the parameters of a macro or routine
    comment: str | None = None
    created: datetime = field(default_factory=datetime.now)
    lenient: bool = field(default=False, kw_only=True)  # see binder/strictness.py

    @property
    def full_name(self) -> str:
        return f"{self.database}.{self.name}"


@dataclass(frozen=True, eq=False)
class View(StoredText):
    kind = "view"

    # The columns that * stood for at creation, by where the table is named in the text.
    starred: Mapping[int, tuple[str, ...]] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Macro(StoredText):
    kind = "macro"


@dataclass(frozen=True, eq=False, kw_only=True)
class Procedure(StoredText):
    kind = "procedure"

    modes: tuple[str, ...]  # IN, OUT or INOUT, for each parameter
    compiled_by: str  # the user who created it, or last replaced it
    ansi_mode: bool  # it runs only in the session mode that it was created in
    ansi_dates: bool


@dataclass(frozen=True, eq=False, kw_only=True)
class SqlFunction(StoredText):
    """Its `name` is the specific name, which no other object in its database has."""

    kind = "function"

    called: str  # the name in a query, which it may share with functions of other parameters
    returns: DataType


class Event(StrEnum):
    INSERT = "INSERT"
    UPDATE = "UPDATE"
    DELETE = "DELETE"


@dataclass(frozen=True, eq=False, kw_only=True)
class Trigger(StoredText):
    kind = "trigger"

    table_id: int
    event: Event
    before: bool
    for_each_row: bool
    order: int
    enabled: bool


@dataclass(frozen=True, eq=False)
class DistinctType:
    kind: ClassVar[str] = "type"
    database: ClassVar[str] = TYPE_LIBRARY

    name: str
    type: DataType
    comment: str | None = None
    created: datetime = field(default_factory=datetime.now)

    @property
    def full_name(self) -> str:
        return f"{self.database}.{self.name}"
