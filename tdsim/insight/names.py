"""Looks up the objects and columns that a command names, as SQL would."""

import re

from tdsim import errors
from tdsim.binder.names import Context, find_columns
from tdsim.catalog.dictionary import USER, Object
from tdsim.catalog.tables import Positions, Table
from tdsim.engine.snapshot import Snapshot
from tdsim.syntax import nodes as ast

_NAME = r'(?:"(?:[^"]|"")+"|[\w$#]+)'
OBJECT = rf"{_NAME}(?:\s*\.\s*{_NAME})?"
COLUMNS = rf"{_NAME}(?:\s*,\s*{_NAME})*"


def _names(text: str) -> list[ast.Name]:
    def unquoted(name: str) -> str:
        return name[1:-1].replace('""', '"') if name[0] == '"' else name

    found = re.finditer(_NAME, text)
    return [ast.Name(unquoted(name[0]), span=errors.Span(*name.span())) for name in found]


def _object_name(text: str) -> ast.ObjectName:
    *database, name = _names(text)
    return ast.ObjectName(database[0] if database else None, name, span=errors.Span(0, len(text)))


def find_any(context: Context, text: str) -> Object:
    return context.find_any(_object_name(text))


def is_dictionary_view(found: Object) -> bool:
    return isinstance(found, Table) and found.read_only and found.database == USER


def kind_of(found: Object) -> str:
    return "view" if is_dictionary_view(found) else found.kind


def find_stored(context: Context, text: str) -> Table:
    """A table, join index or hash index."""
    found = find_any(context, text)
    if not isinstance(found, Table) or is_dictionary_view(found):
        hint = f"It is a {kind_of(found)}, and has no rows of its own."
        raise errors.WRONG_KIND_OF_OBJECT(
            found.name, "table", span=errors.Span(0, len(text)), hint=hint
        )
    return found


def only_database(context: Context, text: str) -> str | None:
    """The database of this name, unless an object has the name too."""
    name = _object_name(text)
    found = None if name.database else context.catalog.databases.get(name.name.text.lower())
    if found is None or context.look_up(name):
        return None
    return found.name


def find_positions(table: Table, text: str) -> Positions:
    return find_columns(_names(text), table.columns, table.full_name)


def shown_name(state: Snapshot, found: Object) -> str:
    return found.name if found.database == state.database else found.full_name


def user_tables(state: Snapshot) -> list[Table]:
    """Join and hash indexes too."""
    return [table for table in state.catalog.tables.values() if not table.read_only]
