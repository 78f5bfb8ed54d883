"""How the catalog's rights change: by GRANT and REVOKE, and as objects come and go.

DBC may do anything, whatever is granted or revoked, so none of its rights is stored.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from tdsim.catalog.dictionary import USER, Catalog, Database, Object
from tdsim.catalog.objects import TYPE_LIBRARY
from tdsim.catalog.rights import (
    FOR_CREATOR,
    ON_ITSELF,
    Grant,
    Membership,
    Privilege,
    Right,
    Securable,
)


def securable(found: Object | Database) -> Securable:
    if isinstance(found, Database):
        return Securable(found.name)
    return Securable(found.database, found.name)


def creators_rights(found: Object | Database, creator: str) -> frozenset[Right]:
    kind = "database" if isinstance(found, Database) else found.kind
    return frozenset(Right(privilege, creator, grantable=True) for privilege in FOR_CREATOR[kind])


def granted(catalog: Catalog, new: Iterable[Grant]) -> Catalog:
    """A right that is granted again keeps any option that it had."""
    grants = dict(catalog.grants)
    for grant in new:
        if grant.grantee == USER or not grant.rights:
            continue
        if old := grants.get(grant.key):
            rights = {(right.privilege, right.column.lower()): right for right in old.rights}
            for right in grant.rights:
                had = rights.get(key := (right.privilege, right.column.lower()), right)
                rights[key] = replace(
                    had,
                    grantable=had.grantable or right.grantable,
                    inheritable=had.inheritable or right.inheritable,
                )
            grant = replace(old, rights=frozenset(rights.values()))
        grants[grant.key] = grant
    return replace(catalog, grants=grants)


def revised(
    catalog: Catalog, chosen: Iterable[Grant], revise: Callable[[Right], Right | None]
) -> Catalog:
    """Change each right of some grants, or with None take it away."""
    grants = dict(catalog.grants)
    for grant in chosen:
        if not (rights := frozenset(filter(None, map(revise, grant.rights)))):
            del grants[grant.key]
        elif rights != grant.rights:
            grants[grant.key] = replace(grant, rights=rights)
    return replace(catalog, grants=grants)


def with_membership(catalog: Catalog, new: Membership) -> Catalog:
    if old := catalog.memberships.get(new.key):
        new = replace(old, with_admin=old.with_admin or new.with_admin)
    return replace(catalog, memberships={**catalog.memberships, new.key: new})


def with_creator(catalog: Catalog, on: Securable, creator: str) -> Catalog:
    if creator == USER:
        return catalog
    return replace(catalog, creators={**catalog.creators, on.key: creator})


def after_create(catalog: Catalog, found: Object | Database, creator: str) -> Catalog:
    """The automatic rights: the creator's, and those of a new database or user."""
    on = securable(found)
    new = [] if creator == USER else [Grant(creator, on, creators_rights(found, creator))]
    if isinstance(found, Database):
        new.append(Grant(found.name, on, frozenset(Right(p, creator) for p in ON_ITSELF)))
        new += (
            Grant(found.name, grant.on, frozenset(r for r in grant.rights if r.inheritable))
            for grant in catalog.grants.values()
            if grant.grantee == found.owner
        )
    return with_creator(granted(catalog, new), on, creator) if new else catalog


def after_drop(catalog: Catalog, dropped: Iterable[Object | Database]) -> Catalog:
    """An object that is created again under the same name starts without them."""
    gone = {securable(found).key for found in dropped}
    return replace(
        catalog,
        grants={key: grant for key, grant in catalog.grants.items() if key[1:] not in gone},
        creators={key: creator for key, creator in catalog.creators.items() if key not in gone},
    )


def without_grantee(catalog: Catalog, name: str) -> Catalog:
    """For a user, database or role that is dropped. What it granted to others stays."""
    gone = name.lower()
    return replace(
        catalog,
        grants={key: grant for key, grant in catalog.grants.items() if key[0] != gone},
        memberships={key: m for key, m in catalog.memberships.items() if gone not in key},
    )


def after_rename(catalog: Catalog, old: Object, name: str) -> Catalog:
    before, after = securable(old), Securable(old.database, name)
    moved = [replace(grant, on=after) for grant in catalog.grants_on(before)]
    renamed = granted(after_drop(catalog, [old]), moved)
    return with_creator(renamed, after, catalog.creator(before))


def after_column_changes(catalog: Catalog, old: Object, names: Mapping[str, str]) -> Catalog:
    """`names` gives the new name of each column that is left, by its old one in lower case."""

    def follow(right: Right) -> Right | None:
        if not right.column:
            return right
        name = names.get(right.column.lower())
        return replace(right, column=name) if name else None

    return revised(catalog, catalog.grants_on(securable(old)), follow)


def with_unchecked_access(catalog: Catalog) -> Catalog:
    """For a file from before rights were kept, in which everybody could do everything.

    Each user, and each database that holds a view, macro or trigger, gets every right on the
    databases that are there. These are ordinary grants, which REVOKE takes away.
    """
    databases = [d for d in catalog.databases.values() if not d.built_in]
    for database in databases:
        catalog = after_create(catalog, database, USER)
    with_text = {found.database for found in catalog.others.values()}
    grantees = [d.name for d in databases if d.is_user or d.name in with_text]
    everything = frozenset(Right(p, USER, grantable=True) for p in FOR_CREATOR["database"])
    types = frozenset({Right(Privilege.UDTTYPE, USER)})
    rights = {USER: everything, TYPE_LIBRARY: types} | {d.name: everything for d in databases}
    return granted(
        catalog, (Grant(name, Securable(on), rights[on]) for name in grantees for on in rights)
    )
