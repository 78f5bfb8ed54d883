"""What the dictionary says of rights and roles. An owner's implicit rights have no rows."""

from collections.abc import Iterator

from tdsim.catalog.dictionary import USER, Catalog, Database, Object
from tdsim.catalog.granting import creators_rights, securable
from tdsim.catalog.rights import Grant
from tdsim.catalog.tables import Lifetime, Table
from tdsim.engine.dictionary.facts import Facts, flag

_WHOLE = "All"  # in place of the name of a table or a column


def _automatic_rights_of_dbc(catalog: Catalog) -> Iterator[Grant]:
    """They are not stored, since nothing depends on them."""
    everything: list[Database | Object] = [*catalog.databases.values(), *catalog.objects()]
    for found in everything:
        if isinstance(found, Table) and (found.read_only or found.lifetime is Lifetime.VOLATILE):
            continue
        if catalog.creator(on := securable(found)) == USER:
            yield Grant(USER, on, creators_rights(found, USER))


def _rows(grant: Grant) -> Iterator[Facts]:
    for right in sorted(grant.rights, key=lambda right: (right.column, right.privilege.value)):
        yield {
            "UserName": grant.grantee,
            "RoleName": grant.grantee,
            "DatabaseName": grant.on.database,
            "TableName": grant.on.name or _WHOLE,
            "ColumnName": right.column or _WHOLE,
            "AccessRight": right.privilege.value,
            "GrantAuthority": flag(right.grantable),
            "GrantorName": right.grantor,
            "AllnessFlag": flag(right.inheritable),
            "CreatorName": right.grantor,
        }


def user_rights(catalog: Catalog) -> Iterator[Facts]:
    for grant in (*_automatic_rights_of_dbc(catalog), *catalog.grants.values()):
        if grant.grantee.lower() not in catalog.roles:
            yield from _rows(grant)


def role_rights(catalog: Catalog) -> Iterator[Facts]:
    for grant in catalog.grants.values():
        if grant.grantee.lower() in catalog.roles:
            yield from _rows(grant)


def roles(catalog: Catalog) -> Iterator[Facts]:
    for role in catalog.roles.values():
        yield {
            "RoleName": role.name,
            "CreatorName": role.creator,
            "CreateTimeStamp": role.created.replace(microsecond=0),
            "ExtRole": "N",
        }


def role_members(catalog: Catalog) -> Iterator[Facts]:
    for membership in catalog.memberships.values():
        user = catalog.databases.get(membership.grantee.lower())
        yield {
            "RoleName": membership.role,
            "Grantee": membership.grantee,
            "GranteeKind": "User" if user else "Role",
            "Grantor": membership.grantor,
            "WhenGranted": membership.created.replace(microsecond=0),
            "DefaultRole": flag(user and user.default_role == membership.role),
            "WithAdmin": flag(membership.with_admin),
        }
