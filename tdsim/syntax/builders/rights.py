"""Rights and roles."""

import re
from dataclasses import replace
from typing import Any, NamedTuple

from tdsim.errors import Span
from tdsim.syntax import nodes
from tdsim.syntax.builders.rules import node_rule, rule
from tdsim.syntax.nodes import Grantee, Name, ObjectName, PrivilegeName

_ALL = re.compile("ALL(?: PRIVILEGES)?(?: BUT (.+))?")


class _Item(NamedTuple):
    privilege: PrivilegeName
    role: Name | None  # if it could as well be a role's name


class _On(NamedTuple):
    kind: str | None
    name: ObjectName


@rule
def privilege(span: Span, parts: tuple[Name | str, ...], listed: tuple[Any, ...] | None) -> _Item:
    all_but, *columns = listed or (None,)
    words = " ".join(part if isinstance(part, str) else part.text.upper() for part in parts)
    role = parts[0] if isinstance(parts[0], Name) and not (parts[1:] or columns) else None
    return _Item(PrivilegeName(words, tuple(columns), bool(all_but), span=span), role)


@rule
def granted_on(_span: Span, kind: str | None, name: ObjectName) -> _On:
    return _On(kind, name)


@rule
def grantee(span: Span, with_all: str | None, name: Name) -> Grantee:
    return Grantee(name, bool(with_all), span=span)


@rule
def public(span: Span) -> Grantee:
    return Grantee(None, span=span)


@rule
def grant(
    span: Span,
    items: tuple[_Item, ...],
    on: _On | None,
    grantees: tuple[Grantee, ...],
    option: str | None,
) -> nodes.Grant | nodes.GrantRoles:
    has_option, roles = "OPTION" in (option or ""), tuple(i.role for i in items if i.role)
    if on is None and len(roles) == len(items):
        return nodes.GrantRoles(roles, grantees, False, has_option, span=span)
    first, *others = (item.privilege for item in items)
    listed, all_but = (first, *others), None if first.columns else _ALL.fullmatch(first.words)
    if all_but:
        listed = (replace(first, words=all_but[1]), *others) if all_but[1] else ()
    kind, name = on or (None, None)
    return nodes.Grant(listed, bool(all_but), name, kind, grantees, False, has_option, span=span)


@rule
def revoke(
    span: Span,
    option: str | None,
    items: tuple[_Item, ...],
    on: _On | None,
    grantees: tuple[Grantee, ...],
) -> nodes.Grant | nodes.GrantRoles:
    return replace(grant(span, items, on, grantees, option), revokes=True)


@rule
def connect_through(span: Span, *_names: Name) -> nodes.NoEffect:
    """It lets an application server act for its users. Here anyone may log on as any user."""
    return nodes.NoEffect("CONNECT THROUGH", span=span)


@rule
def role_choice(span: Span, choice: Name | str) -> nodes.RoleChoice:
    return nodes.RoleChoice(
        choice if isinstance(choice, Name) else None, choice == "ALL", span=span
    )


node_rule("create_role", nodes.CreateRole)
node_rule("drop_role", nodes.DropRole)
node_rule("set_role", nodes.SetRole)
