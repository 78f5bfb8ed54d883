"""Finds the words that fit at the cursor: keywords from the grammar, names from the catalog."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from tdsim import errors
from tdsim.catalog.dictionary import Object
from tdsim.catalog.objects import SqlFunction, View
from tdsim.catalog.tables import Lifetime, Table
from tdsim.dataclass import dataclass
from tdsim.display.text import visible
from tdsim.engine.session import Session
from tdsim.expressions.registry import functions
from tdsim.shell import commands
from tdsim.shell.commands.help import topic_names
from tdsim.shell.cursor import Cursor, Names, Source, declared_names, locate
from tdsim.shell.registry import Takes
from tdsim.shell.splitter import PieceKind, split
from tdsim.syntax.compile_errors import defines_procedure
from tdsim.syntax.keywords import KEYWORDS, WORD, quoted
from tdsim.syntax.parser import parse
from tdsim.syntax.parser_position import ParserPosition

_LONGEST_TEXT = 20_000  # characters; beyond this, looking would slow the typing
_COMMAND = re.compile(r"\s*\.(?P<name>\w*)(?:\s+(?P<argument>.*))?")
_FILE_NAME = re.compile(r"""\bFILE\s*=\s*['"]?(.*)""", re.IGNORECASE)
_NEVER_ACCEPTED = "ABORTSESSION"  # a reserved word that no rule of the grammar has
_SORTS = {
    "view": Names.TABLE,
    "macro": Names.MACRO,
    "procedure": Names.PROCEDURE,
    "function": Names.FUNCTION,
}


@dataclass(frozen=True)
class _Word:
    text: str
    about: str


@dataclass(frozen=True)
class Completion:
    text: str
    replaces: int  # so many characters before the cursor
    shown: str
    about: str


class Completer:
    """`files` completes a file's name, since only the front end knows which may be seen."""

    def __init__(
        self,
        session: Session,
        session_names: Sequence[str] = (),
        files: Callable[[str], Iterable[Completion]] = lambda begun: (),
    ) -> None:
        self._session, self._session_names, self._files = session, session_names, files

    def between(self, before: str, after: str) -> Iterator[Completion]:
        if len(before) + len(after) > _LONGEST_TEXT:
            return
        # The letter stands for what is about to be typed, and makes a lone dot a command.
        *_, piece = split(before + "x", commands.names())
        line = _COMMAND.fullmatch(before.rpartition("\n")[2])
        if line and piece.kind is PieceKind.COMMAND:
            yield from self._command(line["name"], line["argument"])
        elif piece.kind is PieceKind.REQUEST:
            yield from self._sql(piece.text[:-1], after)

    def _command(self, name: str, argument: str | None) -> Iterator[Completion]:
        if argument is None:
            listed = sorted(commands.COMMANDS, key=lambda command: (command.bteq, command.names))
            names = (_Word(f".{n}", command.summary) for command in listed for n in command.names)
            yield from _matching(f".{name}", names)
            return
        command = commands.find(name.lower())
        if command is None:
            return
        file_name = _FILE_NAME.search(argument)
        if command.takes is Takes.PATH and (file_name or "FILE" not in command.words):
            yield from self._files(file_name[1] if file_name else argument)
        elif command.takes is Takes.TOPIC:
            yield from _matching(argument, (_Word(topic, "") for topic in topic_names()))
        elif command.takes is Takes.SESSION:
            yield from _matching(argument, (_Word(name, "session") for name in self._session_names))
        elif command.takes is Takes.SQL:
            yield from self._sql(argument, "")
            if "FILE" in command.usage and re.fullmatch(r"\S+", argument):
                yield from self._files(argument)
        elif command.takes is Takes.TABLE:
            yield from self._object_argument(command.usage, argument)
        else:
            partial = re.split(r"\W", argument)[-1]
            yield from _matching(partial, (_Word(word, "") for word in command.words))

    def _object_argument(self, usage: str, argument: str) -> Iterator[Completion]:
        """An object's name, perhaps after an AMP's number, or before a list of its columns."""
        name, bracket, columns = re.sub(r"\A\d+\s+", "", argument).partition("(")
        if bracket:
            cursor = locate(f"INSERT {name}({columns}")
            if cursor and cursor.in_column_list and "column" in usage:
                yield from self._listed_columns(cursor)
        elif (cursor := locate(f"FROM {name}")) and cursor.lead.strip() == "FROM":
            words = (*self._objects(cursor.qualifier, Names.INDEX), *self._names(cursor))
            yield from _matching(cursor.partial, words)

    def _listed_columns(self, cursor: Cursor) -> list[Completion]:
        targets = cursor.sources[:1]
        return list(_matching(cursor.partial, (w for s in targets for w in self._columns(s))))

    def _sql(self, before: str, after: str) -> Iterator[Completion]:
        cursor = locate(before, after)
        if cursor is None:
            return
        # The brackets may instead hold values or a query, so other words come if no column fits.
        if cursor.in_column_list and (columns := self._listed_columns(cursor)):
            yield from columns
            return
        # What may come next in a procedure depends on the statements before this one.
        in_procedure = defines_procedure(before) and not cursor.qualifier
        lead = before.removesuffix(cursor.partial) if in_procedure else cursor.lead
        expected = keywords_after(lead)
        words = list(self._names(cursor)) if "name" in expected else []
        if in_procedure and "name" in expected:
            words[:0] = [_Word(quoted(name), "declared") for name in declared_names(before)]
        if not cursor.qualifier:
            spelled = str.lower if cursor.partial.islower() else str.upper
            if "CASE" in expected:  # a value can start here
                own = (f for f in self._objects_in(None) if isinstance(f, SqlFunction))
                words += [_Word(quoted(f.called), "function") for f in own]
                named = (f for f in functions() if WORD.fullmatch(f.name))
                words += sorted(
                    (_Word(spelled(f.name), f.usage) for f in named), key=lambda w: w.text
                )
            keywords = (word for word in expected if word.isupper() and WORD.fullmatch(word))
            words += [_Word(spelled(word), "") for word in sorted(keywords)]
        yield from _matching(cursor.partial, words)

    def _names(self, cursor: Cursor) -> Iterator[_Word]:
        catalog = self._session.current.catalog
        databases = [_Word(quoted(d.name), "database") for d in catalog.databases.values()]
        if cursor.names is Names.COLUMN:
            yield from self._values(cursor)
        elif cursor.names is Names.DATABASE:
            yield from databases
        elif cursor.names is not Names.NEW:
            yield from self._objects(cursor.qualifier, cursor.names)
            if not cursor.qualifier:
                yield from (_Word(quoted(name), "WITH query") for name in cursor.common_tables)
                yield from databases

    def _objects_in(self, database: str | None) -> list[Object]:
        """Those of a database, or those that need no database's name."""
        catalog = self._session.current.catalog
        if database is not None:
            return catalog.objects_in(database)
        volatile = (t for t in catalog.tables.values() if t.lifetime is Lifetime.VOLATILE)
        return [*volatile, *catalog.objects_in(self._session.database)]

    def _objects(self, qualifier: tuple[str, ...], names: Names) -> Iterator[_Word]:
        found = self._objects_in(qualifier[-1] if qualifier else None)
        for each in sorted(found, key=lambda each: (_is_built_in(each), each.name.lower())):
            if _sort_of(each) is names:
                name = each.called if isinstance(each, SqlFunction) else each.name
                yield _Word(quoted(name), each.kind)

    def _values(self, cursor: Cursor) -> Iterator[_Word]:
        if cursor.qualifier:
            wanted = cursor.qualifier[-1].lower()
            named = [s for s in cursor.sources if _exposed_name(s).lower() == wanted]
            yield from self._columns(named[0] if named else Source(cursor.qualifier))
            if not named:
                yield from self._objects(cursor.qualifier, Names.TABLE)
            return
        sources = cursor.sources
        if not sources and cursor.partial:  # SELECT is typed before its FROM
            tables = self._objects_in(None)
            sources = tuple(
                Source((table.name,))
                for table in tables
                if _sort_of(table) is Names.TABLE and not _is_built_in(table)
            )
        for source in sources:
            yield from self._columns(source)
        yield from (_Word(quoted(alias), "alias") for alias in cursor.aliases)
        yield from (_Word(quoted(n), "table") for s in cursor.sources if (n := _exposed_name(s)))

    def _columns(self, source: Source) -> Iterator[_Word]:
        yield from (_Word(quoted(name), "column") for name in source.columns)
        for inner in source.starred:
            yield from self._columns(inner)
        if not source.path:
            return
        *database, name = source.path
        for found in self._objects_in(database[-1] if database else None):
            if found.name.lower() == name.lower() and isinstance(found, Table | View):
                yield from (_Word(quoted(c.name), str(c.type)) for c in found.columns)


class _Stopped(Exception):
    def __init__(self, place: ParserPosition) -> None:
        self.place = place


def keywords_after(lead: str) -> frozenset[str]:
    """What the grammar allows after `lead`. If that has a mistake in it, anything."""
    try:
        parse(f"{lead} {_NEVER_ACCEPTED}", _Stopped)
    except _Stopped as stopped:
        if stopped.place.span.start > len(lead):
            return stopped.place.expected
    except (errors.Error, RecursionError):
        pass
    return KEYWORDS | {"name"}


def _is_built_in(found: Object) -> bool:
    return isinstance(found, Table) and found.read_only


def _sort_of(found: Object) -> Names:
    if isinstance(found, Table):
        return Names.INDEX if found.query else Names.TABLE
    return _SORTS.get(found.kind, Names.NEW)


def _exposed_name(source: Source) -> str:
    return source.alias or (source.path[-1] if source.path else "")


def _matching(partial: str, words: Iterable[_Word]) -> Iterator[Completion]:
    seen = set()
    for word in words:
        key = word.text.lower()
        if key.lstrip('"').startswith(partial.lower()) and key not in seen:
            seen.add(key)
            yield Completion(word.text, len(partial), visible(word.text), visible(word.about))
