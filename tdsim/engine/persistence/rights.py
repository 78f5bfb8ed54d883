"""What the file says of roles and rights. Each role, membership and grant is an entry."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from typing import Any, TypeAlias

from tdsim.catalog.dictionary import USER, Catalog
from tdsim.catalog.rights import Grant, Membership, Privilege, Right, Role, Securable

Access: TypeAlias = Role | Membership | Grant
Described: TypeAlias = tuple[str, str, str, dict[str, Any]]  # kind, database, name and details

ACCESS_KINDS = ("role", "membership", "grant")


def described(found: Access) -> Described:
    if isinstance(found, Role):
        details = {"creator": found.creator, "created": found.created.isoformat()}
        return "role", USER, found.name, details
    if isinstance(found, Membership):
        given = {"grantee": found.grantee, "grantor": found.grantor, "with_admin": found.with_admin}
        return "membership", USER, found.role, {**given, "created": found.created.isoformat()}
    alike = defaultdict(list)
    for r in found.rights:
        alike[r.grantor, r.grantable, r.column, r.inheritable].append(r.privilege.value)
    names = "grantor", "grantable", "column", "inheritable"
    rights = [
        {"privileges": sorted(codes), **dict(zip(names, terms, strict=True))}
        for terms, codes in sorted(alike.items())
    ]
    return "grant", found.on.database, found.on.name, {"grantee": found.grantee, "rights": rights}


def with_access(catalog: Catalog, entries: Iterable[Described]) -> Catalog:
    """Rights on an object that could not be made again are left out with it."""
    roles, memberships = dict(catalog.roles), dict(catalog.memberships)
    grants = dict(catalog.grants)
    for kind, database, name, details in entries:
        if kind == "role":
            created = datetime.fromisoformat(details["created"])
            roles[name.lower()] = Role(name, details["creator"], created)
        elif kind == "membership":
            given = details["grantee"], name, details["grantor"], details["with_admin"]
            membership = Membership(*given, datetime.fromisoformat(details["created"]))
            memberships[membership.key] = membership
        elif not name or catalog.find(database, name):
            rights = frozenset(
                Right(Privilege(code), r["grantor"], r["grantable"], r["column"], r["inheritable"])
                for r in details["rights"]
                for code in r["privileges"]
            )
            grant = Grant(details["grantee"], Securable(database, name), rights)
            grants[grant.key] = grant
    return replace(catalog, roles=roles, memberships=memberships, grants=grants)
