"""GRANT, REVOKE and roles."""

from tdsim.dataclass import dataclass
from tdsim.syntax.nodes.names import Name, Node, ObjectName


@dataclass(frozen=True)
class PrivilegeName(Node):
    words: str  # such as CREATE TABLE
    columns: tuple[Name, ...] = ()
    all_but: bool = False  # the columns that are not listed


@dataclass(frozen=True)
class Grantee(Node):
    name: Name | None  # None is PUBLIC
    with_descendants: bool = False  # ALL name


@dataclass(frozen=True)
class Grant(Node):
    """GRANT or REVOKE of privileges."""

    privileges: tuple[PrivilegeName, ...]
    all_but: bool  # the privileges that are not listed; plain ALL lists none
    on: ObjectName | None
    on_kind: str | None  # TYPE, PROCEDURE, FUNCTION or SPECIFIC FUNCTION, if it says
    grantees: tuple[Grantee, ...]
    revokes: bool
    option: bool  # WITH GRANT OPTION, or GRANT OPTION FOR


@dataclass(frozen=True)
class GrantRoles(Node):
    """GRANT or REVOKE of roles."""

    roles: tuple[Name, ...]
    grantees: tuple[Grantee, ...]
    revokes: bool
    option: bool  # WITH ADMIN OPTION, or ADMIN OPTION FOR


@dataclass(frozen=True)
class CreateRole(Node):
    name: Name


@dataclass(frozen=True)
class DropRole(Node):
    name: Name


@dataclass(frozen=True)
class RoleChoice(Node):
    """A role's name, ALL, or neither for NONE."""

    name: Name | None
    all_roles: bool = False


@dataclass(frozen=True)
class SetRole(Node):
    choice: RoleChoice
