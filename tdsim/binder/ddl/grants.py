"""Binds GRANT, REVOKE and the statements about roles."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace

from tdsim import errors
from tdsim.binder.names import Context, find_columns
from tdsim.binder.rights import enabled_roles, holds, is_exempt, require
from tdsim.catalog import granting
from tdsim.catalog.dictionary import USER, Catalog, Database, Object, is_volatile
from tdsim.catalog.objects import TYPE_LIBRARY, Procedure, SqlFunction, View
from tdsim.catalog.rights import (
    ALL_ROLES,
    FOR_CREATOR,
    NOT_FOR_ROLES,
    ON_COLUMNS,
    ON_ROUTINES,
    ON_SYSTEM,
    ON_TYPE_LIBRARY,
    PUBLIC,
    Grant,
    Membership,
    Privilege,
    Right,
    Role,
)
from tdsim.catalog.tables import Table
from tdsim.syntax import nodes as ast
from tdsim.syntax.keywords import quoted

_SYNONYMS = {"RETRIEVE": "SELECT", "EXEC": "EXECUTE"}
# Each of these alone stands for its CREATE and its DROP privilege.
_PAIRS = ("DATABASE", "USER", "TABLE", "VIEW", "MACRO", "TRIGGER", "ROLE", "PROCEDURE", "FUNCTION")


def bind_grant(context: Context, node: ast.Grant | ast.GrantRoles) -> tuple[Catalog, str | None]:
    """The catalog that follows, and a warning if a part of the statement had no effect."""
    binder = _GrantBinder(context)
    with binder.skipping():
        if isinstance(node, ast.Grant):
            binder.privileges(node)
        else:
            binder.roles(node)
    warning = " ".join(("This had no effect:", *dict.fromkeys(binder.skipped)))
    return binder.catalog, warning if binder.skipped else None


class _GrantBinder:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.catalog = context.catalog
        self.skipped: list[str] = []

    @contextmanager
    def skipping(self) -> Iterator[None]:
        """A script from a real site grants to users that are not here, so DBC is only warned."""
        try:
            yield
        except errors.Error as error:
            if self.context.user != USER:
                raise
            self.skipped.append(error.message)

    def privileges(self, node: ast.Grant) -> None:
        found = self._target(node)
        on, rights = granting.securable(found), self._rights(node, found)
        for grantee in node.grantees:
            with self.skipping():
                names = self._grantees(grantee)
                if node.revokes:
                    self._revoke(names, found, rights, node.option)
                    continue
                given = {replace(r, inheritable=grantee.with_descendants) for r in rights}
                if names[0].lower() in self.catalog.roles:
                    given = self._for_role(node, grantee, given)
                grants = (Grant(name, on, frozenset(given)) for name in names)
                self.catalog = granting.granted(self.catalog, grants)

    def _target(self, node: ast.Grant) -> Object | Database:
        """A name that is both a database's and an object's means the database."""
        context, name = self.context, node.on
        if name is None:
            return self.catalog.database(USER)
        if node.on_kind:
            return context.find_kind(name, ast.ObjectKind(node.on_kind))
        if not name.database and (database := self.catalog.databases.get(name.name.text.lower())):
            return database
        found = context.find_any(name)
        if isinstance(found, Table) and found.read_only:
            rule = f"every user may read {found.full_name}, and none may change it."
        elif is_volatile(found):
            rule = "a volatile table is private to its session."
        elif found.kind == "trigger":
            rule = "rights over a trigger are granted on its table."
        else:
            return found
        raise errors.BAD_GRANT(rule, span=name.span)

    def _rights(self, node: ast.Grant, found: Object | Database) -> set[Right]:
        context, possible = self.context, _possible(found) if node.on else ON_SYSTEM
        listed: set[Right] = set()
        for item in node.privileges:
            # To skip a misspelt exception of ALL BUT would be to grant it.
            with nullcontext() if node.all_but else self.skipping():
                for privilege in _named(item, found):
                    if privilege not in possible:
                        where = f"on {granting.securable(found)}" if node.on else "without ON"
                        rule = f"{privilege} cannot be granted {where}."
                        raise errors.BAD_GRANT(rule, span=item.span)
                    for column in _columns(item, privilege, found):
                        listed.add(Right(privilege, context.acting_user, node.option, column))
        if not node.all_but:
            for right in sorted(listed, key=lambda right: (right.privilege.name, right.column)):
                require(context, right.privilege, found, node.span, right.column, to_grant=True)
            return listed
        # ALL is all that the grantor is able to grant.
        wanted = possible - {right.privilege for right in listed}
        if not (held := [p for p in wanted if holds(context, p, found, to_grant=True)]):
            require(context, min(wanted or possible, key=str), found, node.span, to_grant=True)
        return {Right(privilege, context.acting_user, node.option) for privilege in held}

    def _grantees(self, node: ast.Grantee) -> list[str]:
        catalog, name = self.catalog, node.name
        if name is None or (node.with_descendants and name.text.upper() == USER):
            return [PUBLIC]
        if not node.with_descendants and (role := catalog.roles.get(name.text.lower())):
            return [role.name]
        database = self.context.find_database(name)
        if not node.with_descendants:
            return [database.name]
        return [d.name for d in catalog.databases.values() if database in catalog.with_owners(d)]

    def _for_role(self, node: ast.Grant, role: ast.Grantee, rights: set[Right]) -> set[Right]:
        if node.option:
            raise errors.BAD_GRANT("a role cannot have a right WITH GRANT OPTION.", span=role.span)
        barred = {right for right in rights if right.privilege in NOT_FOR_ROLES}
        if barred and not node.all_but:
            rule = f"a role cannot have {min(str(right.privilege) for right in barred)}."
            raise errors.BAD_GRANT(rule, span=role.span)
        return rights - barred

    def _revoke(
        self, names: list[str], found: Object | Database, rights: set[Right], only_option: bool
    ) -> None:
        """A right goes only from the level that is named, and not from those it was passed to."""
        named = {(right.privilege, right.column) for right in rights}

        def revise(right: Right) -> Right | None:
            if named.isdisjoint({(right.privilege, ""), (right.privilege, right.column)}):
                return right
            return replace(right, grantable=False) if only_option else None

        if names == [USER]:
            raise errors.BAD_GRANT(f"{USER} always has every right.")
        on = granting.securable(found).key
        held = (self.catalog.grants.get((name.lower(), *on)) for name in names)
        self.catalog = granting.revised(self.catalog, filter(None, held), revise)

    def roles(self, node: ast.GrantRoles) -> None:
        for name in node.roles:
            with self.skipping():
                role = find_role(self.context, name)
                _require_admin(self.context, role, name)
                for grantee in node.grantees:
                    with self.skipping():
                        self._membership(node, role, grantee)

    def _membership(self, node: ast.GrantRoles, role: Role, grantee: ast.Grantee) -> None:
        catalog, name = self.catalog, self._grantees(grantee)[0]
        is_role, database = name.lower() in catalog.roles, catalog.databases.get(name.lower())
        if grantee.with_descendants or not (is_role or (database and database.is_user)):
            raise errors.BAD_GRANT("only a user or a role can have a role.", span=grantee.span)
        new = Membership(name, role.name, self.context.acting_user, node.option)
        if node.revokes:
            memberships = dict(catalog.memberships)
            if (old := memberships.pop(new.key, None)) and node.option:
                memberships[new.key] = replace(old, with_admin=False)
            self.catalog = replace(catalog, memberships=memberships)
            return
        nested = {m.role for m in catalog.memberships.values() if m.key[0] in catalog.roles}
        if is_role and (name == role.name or name in nested or catalog.roles_of(role.name)):
            raise errors.BAD_GRANT("roles nest only one level deep.", span=grantee.span)
        self.catalog = granting.with_membership(catalog, new)


def _possible(found: Object | Database) -> frozenset[Privilege]:
    if not isinstance(found, Database):
        to_alter = {Privilege.ALTER_PROCEDURE} if found.kind == "procedure" else set()
        return FOR_CREATOR[found.kind] | {Privilege.SHOW} | to_alter
    on_types = ON_TYPE_LIBRARY if found.name == TYPE_LIBRARY else frozenset()
    return FOR_CREATOR["database"] | {Privilege.SHOW} | ON_ROUTINES | on_types


def _named(node: ast.PrivilegeName, found: Object | Database) -> list[Privilege]:
    words = _SYNONYMS.get(node.words, node.words)
    if isinstance(found, Procedure | SqlFunction) and words in ("EXECUTE", "DROP", "ALTER"):
        words += f" {found.kind.upper()}"
    if words in _PAIRS:
        return [Privilege[f"CREATE_{words}"], Privilege[f"DROP_{words}"]]
    if privilege := Privilege.__members__.get(words.replace(" ", "_")):
        return [privilege]
    hint = errors.near_name(words, map(str, Privilege))
    raise errors.NOT_SIMULATED(f"the privilege {words}", span=node.span, hint=hint)


def _columns(node: ast.PrivilegeName, privilege: Privilege, found: Object | Database) -> list[str]:
    """An empty name stands for the whole object."""
    if not node.columns:
        return [""]
    if privilege not in ON_COLUMNS or not isinstance(found, Table | View):
        rule = "only SELECT, INSERT, UPDATE and REFERENCES on a table or view can list columns."
        raise errors.BAD_GRANT(rule, span=node.span)
    listed = find_columns(node.columns, found.columns, found.full_name)
    return [c.name for at, c in enumerate(found.columns) if (at in listed) != node.all_but]


# Roles


def find_role(context: Context, name: ast.Name) -> Role:
    roles = context.catalog.roles
    if role := roles.get(name.text.lower()):
        return role
    hint = errors.near_name(name.text, (role.name for role in roles.values()))
    raise errors.NO_SUCH_ROLE(name.text, span=name.span, hint=hint)


def _is_admin(context: Context, role: Role) -> bool:
    grantees = context.owner or context.acting_user, *enabled_roles(context)
    held = (context.catalog.memberships.get((g.lower(), role.name.lower())) for g in grantees)
    return is_exempt(context) or any(m and m.with_admin for m in held)


def _require_admin(context: Context, role: Role, name: ast.Name) -> None:
    if not _is_admin(context, role):
        grant = f"GRANT {quoted(role.name)} TO {quoted(context.acting_user)} WITH ADMIN OPTION;"
        hint = f"{USER} can give it: {grant}"
        raise errors.NO_ACCESS("The user", "ADMIN OPTION", role.name, span=name.span, hint=hint)


def bind_role(context: Context, node: ast.CreateRole | ast.DropRole) -> Catalog:
    catalog, name, user = context.catalog, node.name, context.acting_user
    system, key = catalog.database(USER), name.text.lower()
    if isinstance(node, ast.CreateRole):
        require(context, Privilege.CREATE_ROLE, system, name.span)
        require_free_name(catalog, name)
        catalog = replace(catalog, roles={**catalog.roles, key: Role(name.text, user)})
        return granting.with_membership(catalog, Membership(user, name.text, user, with_admin=True))
    role = find_role(context, name)
    if not _is_admin(context, role):
        require(context, Privilege.DROP_ROLE, system, name.span)
    for database in catalog.databases.values():
        if database.default_role == role.name:
            catalog = catalog.with_database(replace(database, default_role=None))
    roles = {other: kept for other, kept in catalog.roles.items() if other != key}
    return granting.without_grantee(replace(catalog, roles=roles), role.name)


def require_free_name(catalog: Catalog, name: ast.Name) -> None:
    """Users, databases and roles can all be grantees, so no two may share a name."""
    if name.text.lower() in (*catalog.databases, *catalog.roles, PUBLIC.lower(), ALL_ROLES.lower()):
        raise errors.DATABASE_EXISTS(span=name.span)


def chosen_role(context: Context, choice: ast.RoleChoice, user: str | None) -> str | None:
    """What SET ROLE or DEFAULT ROLE names, which must have been granted to the user, if any."""
    if choice.name is None:
        return ALL_ROLES if choice.all_roles else None
    role = find_role(context, choice.name)
    if user and role.name not in context.catalog.roles_of(user):
        hint = f"First: GRANT {quoted(role.name)} TO {quoted(user)};"
        raise errors.ROLE_NOT_GRANTED(user, role.name, span=choice.span, hint=hint)
    return role.name


def bind_default_role(context: Context, choice: ast.RoleChoice, user: Database) -> Catalog:
    """CREATE USER grants the role as well. MODIFY USER needs it to have been granted."""
    is_new = user.name.lower() not in context.catalog.databases
    role = chosen_role(context, choice, None if is_new else user.name)
    catalog = context.catalog.with_database(replace(user, default_role=role))
    if is_new and role and choice.name:
        _require_admin(context, catalog.roles[role.lower()], choice.name)
        return granting.with_membership(catalog, Membership(user.name, role, context.acting_user))
    return catalog
