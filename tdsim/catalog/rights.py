"""Privileges and roles, and what each grantee has been granted."""

from dataclasses import field
from datetime import datetime
from enum import Enum
from typing import NamedTuple

from tdsim.dataclass import dataclass

PUBLIC = "PUBLIC"  # the grantee that stands for every user
ALL_ROLES = "ALL"  # as a current or default role: every role that the user has been granted


class Privilege(Enum):
    """Each value is the privilege's code in DBC.AllRightsV."""

    SELECT = "R"
    INSERT = "I"
    UPDATE = "U"
    DELETE = "D"
    REFERENCES = "RF"
    INDEX = "IX"
    EXECUTE = "E"
    STATISTICS = "ST"
    SHOW = "SH"
    DUMP = "DP"
    RESTORE = "RS"
    CHECKPOINT = "CP"
    CREATE_TABLE = "CT"
    DROP_TABLE = "DT"
    CREATE_VIEW = "CV"
    DROP_VIEW = "DV"
    CREATE_MACRO = "CM"
    DROP_MACRO = "DM"
    CREATE_TRIGGER = "CG"
    DROP_TRIGGER = "DG"
    CREATE_PROCEDURE = "PC"
    CREATE_OWNER_PROCEDURE = "OP"
    ALTER_PROCEDURE = "AP"
    DROP_PROCEDURE = "PD"
    EXECUTE_PROCEDURE = "PE"
    CREATE_FUNCTION = "CF"
    DROP_FUNCTION = "DF"
    EXECUTE_FUNCTION = "EF"
    CREATE_DATABASE = "CD"
    DROP_DATABASE = "DD"
    CREATE_USER = "CU"
    DROP_USER = "DU"
    CREATE_ROLE = "CR"
    DROP_ROLE = "DR"
    UDTUSAGE = "UU"
    UDTTYPE = "UT"

    def __str__(self) -> str:
        return self.name.replace("_", " ")


def _privileges(names: str) -> frozenset[Privilege]:
    return frozenset(Privilege[name] for name in names.split())


_ON_ROWS = _privileges("SELECT INSERT UPDATE DELETE")
_ON_TABLES = _privileges("DROP_TABLE CREATE_TRIGGER DROP_TRIGGER STATISTICS DUMP RESTORE")
_ON_INDEXES = _privileges("DROP_TABLE INDEX STATISTICS DUMP RESTORE")

ON_COLUMNS = _privileges("SELECT INSERT UPDATE REFERENCES")
ON_SYSTEM = _privileges("CREATE_ROLE DROP_ROLE")  # granted without ON, and kept as rights on DBC
ON_TYPE_LIBRARY = _privileges("UDTUSAGE UDTTYPE")
# No one gets these on a database automatically, though they can be granted on one.
ON_ROUTINES = _privileges(
    "CREATE_PROCEDURE CREATE_OWNER_PROCEDURE ALTER_PROCEDURE DROP_PROCEDURE EXECUTE_PROCEDURE "
    "CREATE_FUNCTION DROP_FUNCTION EXECUTE_FUNCTION"
)
NOT_FOR_ROLES = ON_SYSTEM | _privileges("CREATE_USER DROP_USER")

# What a new database or user gets on itself, without the grant option.
ON_ITSELF = (
    _ON_ROWS
    | _ON_TABLES
    | _privileges("CREATE_TABLE CREATE_VIEW DROP_VIEW CREATE_MACRO DROP_MACRO EXECUTE CHECKPOINT")
)
# What the creator of each kind of object gets on it, with the grant option.
FOR_CREATOR = {
    "database": ON_ITSELF | _privileges("CREATE_DATABASE DROP_DATABASE CREATE_USER DROP_USER"),
    "table": _ON_ROWS | _ON_TABLES | _privileges("INDEX REFERENCES"),
    "join index": _ON_INDEXES,
    "hash index": _ON_INDEXES,
    "view": _ON_ROWS | _privileges("DROP_VIEW"),
    "macro": _privileges("EXECUTE DROP_MACRO"),
    "procedure": _privileges("EXECUTE_PROCEDURE DROP_PROCEDURE"),
    "function": _privileges("EXECUTE_FUNCTION DROP_FUNCTION"),
    "type": _privileges("UDTUSAGE"),
    "trigger": _privileges(""),  # rights over a trigger are rights on its table
}


class Securable(NamedTuple):
    """What a right is on: an object or, without a name, a database and all that is in it."""

    database: str
    name: str = ""

    @property
    def key(self) -> tuple[str, str]:
        return self.database.lower(), self.name.lower()

    def __str__(self) -> str:
        return f"{self.database}.{self.name}" if self.name else self.database


@dataclass(frozen=True)
class Right:
    """One row of DBC.AllRightsV."""

    privilege: Privilege
    grantor: str
    grantable: bool = False  # WITH GRANT OPTION
    column: str = ""  # none: every column
    inheritable: bool = False  # TO ALL: a database or user created under the grantee gets it too


@dataclass(frozen=True)
class Grant:
    """All the rights of one user, database or role on one database or object."""

    grantee: str
    on: Securable
    rights: frozenset[Right]

    @property
    def key(self) -> tuple[str, str, str]:
        return self.grantee.lower(), *self.on.key


@dataclass(frozen=True)
class Role:
    name: str
    creator: str
    created: datetime = field(default_factory=datetime.now)


@dataclass(frozen=True)
class Membership:
    """A role that has been granted to a user, or to another role."""

    grantee: str
    role: str
    grantor: str
    with_admin: bool = False
    created: datetime = field(default_factory=datetime.now)

    @property
    def key(self) -> tuple[str, str]:
        return self.grantee.lower(), self.role.lower()
