"""Binds CREATE and MODIFY for databases and users. Permanent space comes out of the owner's."""

from dataclasses import replace

from tdsim import errors
from tdsim.binder.ddl.grants import bind_default_role, require_free_name
from tdsim.binder.expressions import constant, located
from tdsim.binder.names import Context
from tdsim.catalog.dictionary import USER, Catalog, Database
from tdsim.datatypes.types import FLOAT
from tdsim.expressions.constant_folding import cast
from tdsim.expressions.evaluate import evaluate
from tdsim.syntax import nodes as ast


def bind_database(context: Context, node: ast.CreateDatabase | ast.ModifyDatabase) -> Catalog:
    catalog, options = context.catalog, node.options
    if isinstance(node, ast.ModifyDatabase):
        database = context.find_database(node.name)
        database = replace(database, altered=context.alteration(database))
    else:
        owner = context.find_database(node.parent).name if node.parent else context.user
        require_free_name(catalog, node.name)
        account = catalog.database(owner).account
        database = Database(node.name.text, owner=owner, is_user=node.is_user, account=account)
    if options.perm is not None:
        more = _bytes(context, options.perm) - catalog.own_perm(database)
        _require_perm(catalog, database, more, node.name)
        database = replace(database, perm=database.perm + more)
    if options.default_database:
        database = replace(database, default_database=options.default_database.text)
    database = replace(
        database,
        account=options.account or database.account,
        spool=_bytes(context, options.spool) if options.spool else database.spool,
        temporary=_bytes(context, options.temporary) if options.temporary else database.temporary,
        fallback=database.fallback if options.fallback is None else options.fallback,
    )
    if options.default_role:
        return bind_default_role(context, options.default_role, database)
    return catalog.with_database(database)


def _bytes(context: Context, factors: ast.Amount) -> int:
    size = 1.0
    for factor in factors:
        with located(factor):
            value = cast(constant(context, factor), FLOAT)
            number = evaluate(value, {}, 1, context.amp_count)[0].as_py()
            if number is None or number < 0:
                raise errors.BAD_DEFINITION("An amount of space cannot be NULL or negative.")
            if not (size := size * number) < 2**63:
                raise errors.NUMERIC_OVERFLOW()
    return int(size)


def _require_perm(catalog: Catalog, database: Database, more: int, name: ast.Name) -> None:
    if database.name == USER:
        hint = f"{USER} always has the space that no other database has."
        raise errors.BAD_PERM(span=name.span, hint=hint)
    if more > (left := catalog.own_perm(catalog.database(database.owner))):
        hint = f"It comes out of the space of {database.owner}, which has {left:,} bytes."
        raise errors.BAD_PERM(span=name.span, hint=hint)
