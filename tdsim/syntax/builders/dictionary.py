"""HELP, SHOW, COMMENT and query logging."""

from typing import Any

from tdsim import errors
from tdsim.errors import Span
from tdsim.syntax import nodes
from tdsim.syntax.builders.literals import qualifier
from tdsim.syntax.builders.rules import node_rule, rule
from tdsim.syntax.nodes import Constant, Help, HelpTopic, Name, ObjectKind, ObjectName

Path = tuple[Name, ...]  # names with dots between them


def _owner(path: Path, part: str) -> ObjectName:
    """The table in table.part or database.table.part."""
    if table := qualifier(path[:-1]):
        return table
    hint = f"Write table.{path[-1].text}."
    raise errors.SYNTAX(f"The {part} needs its table's name.", span=path[-1].span, hint=hint)


@rule
def show(span: Span, kind: str, name: ObjectName) -> nodes.Show:
    return nodes.Show(ObjectKind(kind), name, span=span)


@rule
def show_temporary(span: Span, name: ObjectName) -> nodes.Show:
    return nodes.Show(ObjectKind.TABLE, name, temporary=True, span=span)


@rule
def show_error_table(span: Span, words: str, name: ObjectName) -> nodes.Show:
    return nodes.Show(ObjectKind.TABLE, name, by_data_table=words.endswith("FOR"), span=span)


@rule
def help_error_table(span: Span, words: str, name: ObjectName) -> Help:
    return Help(HelpTopic.TABLE, name, by_data_table=words.endswith("FOR"), span=span)


@rule
def help_object(span: Span, kind: str, name: ObjectName | None) -> Help:
    return Help(HelpTopic(kind), name, span=span)


@rule
def help_database(span: Span, kind: str, name: Name) -> Help:
    return help_object(span, kind, qualifier((name,)))


@rule
def help_session(span: Span) -> Help:
    return Help(HelpTopic.SESSION, span=span)


@rule
def help_index(span: Span, table: ObjectName, columns: tuple[Name, ...] | None) -> Help:
    return Help(HelpTopic.INDEX, table, columns or (), span=span)


@rule
def help_constraint(span: Span, path: Path) -> Help:
    return Help(HelpTopic.CONSTRAINT, _owner(path, "constraint"), path[-1:], span=span)


@rule
def help_columns(span: Span, paths: tuple[Path, ...], table: ObjectName | None = None) -> Help:
    table = table or _owner(paths[0], "column")
    known = [name.text.lower() for name in (table.database, table.name) if name]
    for path in paths:
        owner = [name.text.lower() for name in path[:-1]]
        if owner and owner != known[-len(owner) :]:
            raise errors.NOT_SIMULATED("HELP COLUMN for more than one table", span=span)
    return Help(HelpTopic.COLUMN, table, tuple(path[-1] for path in paths), span=span)


@rule
def object_and_star(_span: Span, *names: Name) -> ObjectName | None:
    return qualifier(names)


@rule
def help_all_columns(span: Span, table: ObjectName) -> Help:
    return Help(HelpTopic.COLUMN, table, span=span)


@rule
def comment(span: Span, kind: str | None, path: Path, text: Constant | None) -> nodes.Comment:
    words = str(text.value) if text else None
    if kind == "COLUMN" or (kind is None and len(path) == 3):
        return nodes.Comment("COLUMN", _owner(path, "column"), path[-1], words, span=span)
    name = qualifier(path)
    if name is None or len(path) > (1 if kind in ("DATABASE", "USER") else 2):
        raise errors.SYNTAX(f"This name has too many parts for a {kind}.", span=path[-1].span)
    return nodes.Comment(kind, name, None, words, span=span)


@rule
def begin_logging(span: Span, options: tuple[str, ...] | None, *rest: Any) -> nodes.SetQueryLogging:
    return nodes.SetQueryLogging("NONE" not in (options or ()), rest[-1], span=span)


@rule
def end_logging(span: Span, *parts: Any) -> nodes.SetQueryLogging:
    return nodes.SetQueryLogging(False, parts[-1], span=span)


@rule
def flush_logging(span: Span, _what: str) -> nodes.NoEffect:
    return nodes.NoEffect("FLUSH QUERY LOGGING", span=span)


node_rule("show_request", nodes.ShowRequest)
