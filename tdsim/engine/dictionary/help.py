"""HELP: each topic is some columns, and rows of the dictionary's facts to fill them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import TypeAlias

import numpy as np

from tdsim import errors
from tdsim.amps.segment import LAST_KEY
from tdsim.amps.storage import Storage
from tdsim.amps.subtable import Subtable
from tdsim.binder.ddl.constraints import constraint_names
from tdsim.binder.ddl.triggers import find_triggers
from tdsim.binder.names import Context, find_columns, wrong_kind
from tdsim.binder.query.queries import bind_query
from tdsim.catalog.dictionary import USER, Object, is_volatile
from tdsim.catalog.objects import Procedure, View
from tdsim.catalog.tables import ColumnDefinition, SecondaryIndex, Table
from tdsim.datatypes.types import BIGINT, DATE, INTEGER, SMALLINT, DataType, timestamp, varchar
from tdsim.datatypes.values import Value, to_arrow
from tdsim.datatypes.zones import name_of
from tdsim.engine.dictionary import facts
from tdsim.engine.dictionary.facts import Facts
from tdsim.engine.result import Activity, Result, ResultColumn
from tdsim.executor.profile import Profile
from tdsim.syntax import nodes as ast
from tdsim.syntax.nodes import HelpTopic

Headings: TypeAlias = Mapping[str, str]  # each with the fact that it shows

# Every other column is text.
_TYPES = {
    "ColumnLength": INTEGER,
    "DecimalTotalDigits": SMALLINT,
    "DecimalFractionalDigits": SMALLINT,
    "CharType": SMALLINT,
    "IndexNumber": SMALLINT,
    "Approximate Count": BIGINT,
    "Unique Values": BIGINT,
    "Session Id": INTEGER,
    "Decimal Order Value": INTEGER,
    "Creation Timestamp": timestamp(0),
    "Date": DATE,
}
_SIZES = {
    "Max Length": "ColumnLength",
    "Decimal Total Digits": "DecimalTotalDigits",
    "Decimal Fractional Digits": "DecimalFractionalDigits",
    "Range Low": "",
    "Range High": "",
    "UpperCase": "UpperCaseFlag",
    "Table/View?": "Table/View?",
}
_LAST = {
    "Default value": "DefaultValue",
    "Char Type": "CharType",
    "IdCol Type": "IdColType",
    "UDT Name": "ColumnUDTName",
}
_TABLE = {
    "Column Name": "ColumnName",
    "Type": "ColumnType",
    "Comment": "CommentString",
    "Nullable": "Nullable",
    "Format": "ColumnFormat",
    "Title": "ColumnTitle",
    **_SIZES,
    **_LAST,
}
_COLUMN = {
    "Column Name": "ColumnName",
    "Type": "ColumnType",
    "Nullable": "Nullable",
    "Format": "ColumnFormat",
    **_SIZES,
    **{name: name for name in ("Indexed?", "Unique?", "Primary?")},
    "Title": "ColumnTitle",
    "Column Constraint": "ColumnConstraint",
    **_LAST,
}
_MACRO = {("Parameter Name" if f == "ColumnName" else name): f for name, f in _TABLE.items()}
_ROUTINE = {**_MACRO, "Parameter Type": "SPParameterType"}
_TYPE = {
    "Name": "ColumnName",
    "Internal Type": "Internal",
    "External Type": "ColumnType",
    "Max Length": "ColumnLength",
    "Decimal Total Digits": "DecimalTotalDigits",
    "Decimal Fractional Digits": "DecimalFractionalDigits",
    "Comment": "CommentString",
}
_INDEX = {
    "Unique?": "UniqueFlag",
    "Primary or Secondary?": "Primary?",
    "Column Names": "Column Names",
    "Index Id": "IndexNumber",
    "Approximate Count": "Approximate Count",
    "Index Name": "IndexName",
    "Ordered or Partitioned?": "Ordered?",
}
_DATABASE = {
    "Table/View/Macro name": "TableName",
    "Kind": "TableKind",
    "Comment": "CommentString",
    "Protection": "ProtectionType",
    "Creator Name": "CreatorName",
    "Commit Option": "CommitOpt",
}
_VOLATILE = {
    "Table Name": "TableName",
    "Session Id": "Session Id",
    "Protection": "ProtectionType",
    "Creator Name": "CreatorName",
    "Commit Option": "CommitOpt",
}


def result_column(name: str, values: Sequence[Value], kind: DataType | None = None) -> ResultColumn:
    """Text, as long as its longest value, unless the type is given."""
    kind = kind or varchar(max((len(str(value or "")) for value in values), default=0) or 1)
    return ResultColumn(name, name, kind, None in values, to_arrow(values, kind))


def answer(rows: Iterable[Facts], headings: Headings | None = None) -> Result:
    rows = list(rows)
    columns = tuple(
        result_column(name, [row.get(fact) for row in rows], _TYPES.get(fact))
        for name, fact in (headings or {fact: fact for fact in rows[0]}).items()
    )
    return Result(Activity.HELP, len(rows), columns, Profile())


def help_on(context: Context, storage: Storage, node: ast.Help, logon: datetime) -> Result:
    name = node.name
    if node.topic is HelpTopic.VOLATILE_TABLE:
        return answer(_volatile_tables(context, name), _VOLATILE)
    if name is None:
        return answer([_session(context, logon)])
    match node.topic:
        case HelpTopic.DATABASE | HelpTopic.USER:
            return answer(_contents(context, name.name), _DATABASE)
        case HelpTopic.COLUMN:
            return answer(_columns(context, context.find_any(name), node), _COLUMN)
        case HelpTopic.INDEX:
            return answer(_indexes(storage, context.find_object(name), node), _INDEX)
        case HelpTopic.CONSTRAINT:
            return answer([_constraint(context, context.find_object(name), node.parts[0])])
        case HelpTopic.TRIGGER:
            return answer(map(facts.trigger_facts, find_triggers(context, name)))
        case HelpTopic.PROCEDURE | HelpTopic.FUNCTION | HelpTopic.SPECIFIC_FUNCTION:
            routine = context.find_kind(name, ast.ObjectKind(node.topic))
            return answer(facts.column_facts(routine), _ROUTINE)
        case HelpTopic.PROCEDURE_ATTRIBUTES:
            return answer([_attributes(context.find_kind(name, ast.ObjectKind.PROCEDURE))])
        case HelpTopic.TYPE:
            found = context.find_type(name)
            base = facts.type_facts(ColumnDefinition(found.name, found.type.base))
            own: Facts = {
                "ColumnName": found.name,
                "Internal": "UT",
                "CommentString": found.comment,
            }
            return answer([base | own], _TYPE)
        case HelpTopic.TABLE | HelpTopic.VIEW:
            owner = context.find_any(name)
            if facts.kind_code(owner) not in (("V",) if node.topic == "VIEW" else ("T", "O", "V")):
                raise wrong_kind(owner, node.topic.lower(), name)
            return answer(facts.column_facts(owner), _TABLE)
    owner = context.find_kind(name, ast.ObjectKind(node.topic))
    return answer(facts.column_facts(owner), _MACRO if node.topic is HelpTopic.MACRO else _TABLE)


def _attributes(procedure: Object) -> Facts:
    assert isinstance(procedure, Procedure)
    return {
        "Transaction Semantics": "ANSI" if procedure.ansi_mode else "TERADATA",
        "Character Set": "UTF8",
        "Collation": "ASCII",
        "Default Character DataType": "LATIN",
        "Default Database": procedure.default_database,
        "SPL Text": "Y",
    }


def _volatile_tables(context: Context, name: ast.ObjectName | None) -> Iterator[Facts]:
    tables = context.catalog.temporary_tables
    if name:
        tables = (context.find_table(name),)
        if not is_volatile(tables[0]):
            raise wrong_kind(tables[0], "volatile table", name)
    for table in filter(is_volatile, tables):
        yield facts.object_facts(context.catalog, table) | {"Session Id": context.session_number}


def _contents(context: Context, name: ast.Name) -> Iterator[Facts]:
    objects = context.catalog.objects_in(context.find_database(name).name)
    for found in sorted(objects, key=lambda found: found.name.lower()):
        if not is_volatile(found):
            yield facts.object_facts(context.catalog, found)


def _session(context: Context, logon: datetime) -> Facts:
    return {
        "User Name": context.user,
        "Account Name": USER,
        "Logon Date": f"{logon:%y/%m/%d}",
        "Logon Time": f"{logon:%H:%M:%S}",
        "Current DataBase": context.session_database or context.database,
        "Collation": "ASCII",
        "Character Set": "UTF8",
        "Transaction Semantics": "ANSI" if context.ansi_mode else "Teradata",
        "Current DateForm": "ANSIDate" if context.ansi_dates else "IntegerDate",
        "Session Time Zone": name_of(context.time_zone).removeprefix("+"),
        "Default Character Type": "LATIN",
        "Current Role": context.role,
    }


def _columns(context: Context, owner: Object, node: ast.Help) -> list[Facts]:
    if isinstance(owner, View):
        view = context.open_view(owner, node)
        try:
            outputs = bind_query(view.context, view.query).outputs
        except errors.Error as error:
            error.span = node.span
            raise
        pairs = zip(owner.columns, (output.column for output in outputs), strict=True)
        columns = (replace(old, type=new.type, nullable=new.nullable) for old, new in pairs)
        owner = replace(owner, columns=tuple(columns))
    if not isinstance(owner, Table | View):
        raise wrong_kind(owner, "table", node)
    rows = list(facts.column_facts(owner, typed=True))
    return [rows[at] for at in find_columns(node.parts, owner.columns, owner.full_name)] or rows


def _indexes(storage: Storage, table: Table, node: ast.Help) -> list[Facts]:
    wanted = set(find_columns(node.parts, table.columns, table.full_name))
    rows = [
        facts.one_index_facts(table, index, columns)
        | {
            "Primary?": "S" if index else "P",
            "Column Names": ",".join(table.names(columns)),
            "Approximate Count": _different_keys(storage.get(table, index)),
            "Ordered?": _order(table, index),
        }
        for index, columns in facts.indexes_of(table)
        if not wanted or wanted == set(columns)
    ]
    if not rows:
        raise errors.NO_SUCH_INDEX(span=node.span)
    return rows


def _order(table: Table, index: SecondaryIndex | None) -> str:
    if table.partitioning and not index:
        return "P"
    return "H" if (index or table).order_by_values is None else "V"


def _different_keys(subtable: Subtable) -> int:
    """Values that share a row hash count as one."""
    return len(np.unique(subtable.keys(subtable.every_position) & LAST_KEY))


def _constraint(context: Context, table: Table, name: ast.Name) -> Facts:
    def is_wanted(given: str | None) -> bool:
        return given is not None and given.lower() == name.text.lower()

    for check in (check for check in table.checks if is_wanted(check.name)):
        return {"Name": check.name, "Type": "CHECK", "Constraint": f"CHECK ( {check.text} )"}
    for key in (key for key in table.keys if is_wanted(key.name)):
        return {
            "Name": key.name,
            "Type": "PRIMARY KEY" if key.primary else "UNIQUE",
            "Unique?": "Y",
            "Column Names": ",".join(table.names(key.columns)),
        }
    for reference in (key for key in table.foreign_keys if is_wanted(key.name)):
        parent = context.catalog.tables[reference.parent_id]
        return {
            "Name": reference.name,
            "Type": "REFERENCE",
            "State": "VALID",
            "Foreign Key Columns": ",".join(table.names(reference.columns)),
            "Parent DB Name": parent.database,
            "Parent Table Name": parent.name,
            "Parent Key Columns": ",".join(parent.names(reference.parent_columns)),
        }
    hint = errors.near_name(name.text, constraint_names(table))
    raise errors.NO_SUCH_CONSTRAINT(span=name.span, hint=hint)
