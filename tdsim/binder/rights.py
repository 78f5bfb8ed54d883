"""Checks that whoever names an object has the right to use it so.

    SELECT * FROM reports.pay          the user needs SELECT on the view reports.pay
      ... AS SELECT * FROM hr.pay      and reports needs SELECT WITH GRANT OPTION on hr.pay

Inside a view, macro or trigger, the rights that count are those of the database that holds it,
which Teradata calls its immediate owner. A procedure's SQL SECURITY chooses whose they are.
Nothing is checked for DBC.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from tdsim import errors
from tdsim.binder.names import Context
from tdsim.catalog.dictionary import USER, Database, Object
from tdsim.catalog.granting import securable
from tdsim.catalog.objects import View
from tdsim.catalog.rights import ALL_ROLES, ON_COLUMNS, ON_SYSTEM, PUBLIC, Privilege, Right
from tdsim.catalog.tables import Lifetime, Table
from tdsim.dataclass import dataclass
from tdsim.expressions.nodes import Column
from tdsim.syntax.keywords import quoted
from tdsim.syntax.nodes import LockRequest


def is_exempt(context: Context) -> bool:
    is_dbcs_own = context.authorized == (USER,) and not context.owner
    return context.trusted or USER in (context.user, context.owner) or is_dbcs_own


def _each_authorized(context: Context) -> list[Context]:
    """In a procedure, the rights that count may be those of its creator, its owner or both."""
    if context.owner:
        return []
    return [replace(context, authorized=(), user=who, role=None) for who in context.authorized]


def enabled_roles(context: Context) -> list[str]:
    """The session's current role, or all of the user's, with the roles nested in them."""
    if context.owner or context.authorized or not context.role:
        return []
    roles, wanted = context.catalog.roles_of(context.user), context.role.lower()
    roles = [role for role in roles if context.role == ALL_ROLES or role.lower() == wanted]
    return roles + [nested for role in roles for nested in context.catalog.roles_of(role)]


def _rights(context: Context, found: Object | Database) -> Iterator[Right]:
    """Those on the object and on its database, held directly, as PUBLIC or through a role."""
    database, name = securable(found).key
    for grantee in (context.owner or context.user, PUBLIC, *enabled_roles(context)):
        for on in {name, ""}:
            if grant := context.catalog.grants.get((grantee.lower(), database, on)):
                yield from grant.rights


def _is_implicit(context: Context, found: Object | Database, to_grant: bool) -> bool:
    """An owner has every right on what lies below it.

    A user does not own itself. It uses the objects in its own space by its automatic rights,
    which can be revoked, though it can always grant rights on them.
    """
    who, catalog = context.owner or context.user, context.catalog
    database = catalog.database(securable(found).database)
    if who == database.name:
        return to_grant and not isinstance(found, Database)
    return any(who == owner.name for owner in catalog.with_owners(database))


def holds(
    context: Context,
    privilege: Privilege | None,
    found: Object | Database,
    column: str | None = "",
    to_grant: bool = False,
) -> bool:
    """None stands for any privilege, or any column. No column means the whole object."""
    # What may be done to a built-in table is the same for everyone, and a volatile one is private.
    is_open = isinstance(found, Table) and (found.read_only or found.lifetime is Lifetime.VOLATILE)
    to_grant = to_grant or context.owner is not None
    if is_exempt(context) or is_open:
        return True
    if authorized := _each_authorized(context):
        return all(holds(each, privilege, found, column, to_grant) for each in authorized)
    if _is_implicit(context, found, to_grant):
        return True
    return any(
        privilege in (None, right.privilege)
        and (right.grantable or not to_grant)
        and (column is None or right.column.lower() in ("", column.lower()))
        for right in _rights(context, found)
    )


def require(
    context: Context,
    privilege: Privilege | None,
    found: Object | Database,
    span: errors.Span | None,
    column: str | None = "",
    to_grant: bool = False,
) -> None:
    if holds(context, privilege, found, column, to_grant):
        return
    who = "An owner referenced by user" if context.owner or context.authorized else "The user"
    for each in _each_authorized(context):
        if not holds(each, privilege, found, column, to_grant):
            context = each
    needs_option = privilege and (to_grant or context.owner)
    what = f"{privilege or 'any'}{' WITH GRANT OPTION' if needs_option else ''}"
    hint = _cure(context, privilege, found, column, to_grant)
    if isinstance(found, Database):
        raise errors.NO_DATABASE_ACCESS(who, what, found.name, span=span, hint=hint)
    if context.owner and privilege in ON_COLUMNS and isinstance(found, Table | View):
        column = column or found.columns[0].name  # Teradata checks an owner column by column
    elif not holds(context, privilege, found, None, to_grant):
        column = None
    if column:
        raise errors.NO_COLUMN_ACCESS(who, what, found.full_name, column, span=span, hint=hint)
    raise errors.NO_ACCESS(who, what, found.full_name, span=span, hint=hint)


def require_one_of(
    context: Context, choices: Iterable[tuple[Privilege, Object | Database]], span: errors.Span
) -> None:
    """The error names the first."""
    first, *others = choices
    if not any(holds(context, *choice) for choice in others):
        require(context, *first, span)


def require_to_lock(context: Context, found: Object | Database, lock: LockRequest) -> None:
    """A lock needs a right to do something that would take it."""
    changes = Privilege.UPDATE, Privilege.INSERT, Privilege.DELETE, Privilege.DROP_TABLE
    first, *others = (
        (Privilege.SELECT, *changes) if lock.severity in ("ACCESS", "READ") else changes
    )
    if not any(holds(context, privilege, found, column=None) for privilege in others):
        require(context, first, found, lock.span, column=None)


def _cure(
    context: Context,
    privilege: Privilege | None,
    found: Object | Database,
    column: str | None,
    to_grant: bool,
) -> str:
    for role in context.catalog.roles_of(context.user):
        if holds(replace(context, role=role), privilege, found, column, to_grant):
            return f"The role {role} has it, but is not enabled: SET ROLE {quoted(role)};"
    by_column = column and holds(context, privilege, found, None, to_grant)
    what = f"{privilege or Privilege.SHOW}{f' ({quoted(column)})' if column and by_column else ''}"
    if privilege not in ON_SYSTEM:
        what += f" ON {'.'.join(quoted(part) for part in securable(found) if part)}"
    option = " WITH GRANT OPTION" if to_grant or context.owner else ""
    cure = f"{USER} can give it: GRANT {what} TO {quoted(context.owner or context.user)}{option};"
    if context.owner:
        stored = context.within[-1]
        return f"The {stored.kind} {stored.full_name} has its database's rights. {cure}"
    return cure


@dataclass(frozen=True, eq=False)
class ColumnRights:
    """Checks each column of a table or view as a statement comes to use it."""

    context: Context
    found: Table | View
    names: Mapping[Column, str]
    beneath: "ColumnRights | None" = None  # for a change through a view: what the view is on

    def require(self, privilege: Privilege, columns: Iterable[Column], span: errors.Span) -> None:
        """With no columns, the right must be on the whole object."""
        columns = tuple(columns)
        if not holds(self.context, privilege, self.found):
            for name in [self.names[column] for column in columns] or [""]:
                require(self.context, privilege, self.found, span, name)
        if self.beneath:
            self.beneath.require(privilege, columns, span)


def column_rights(
    context: Context,
    found: Table | View,
    columns: Iterable[Column],
    beneath: ColumnRights | None = None,
) -> ColumnRights | None:
    if context.trusted or context.user == USER:
        return None
    names = dict(zip(columns, (column.name for column in found.columns), strict=True))
    return ColumnRights(context, found, names, beneath)
