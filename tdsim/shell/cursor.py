"""Works out, from the text alone, what sort of name fits at the cursor.

The statement is seldom whole while it is being typed, so this reads its tokens and not its tree.
"""

import re
from collections.abc import Sequence
from enum import Enum, auto

from tdsim.dataclass import dataclass
from tdsim.syntax.keywords import RESERVED, SYNONYMS
from tdsim.syntax.tokens import Kind, significant_tokens, tokenize

_BEFORE_TABLE = {"FROM", "JOIN", "INTO", "UPDATE", "INSERT", "DELETE", "MERGE", "TABLE", "VIEW"}
_BEFORE_TABLE |= {"LOCKING", "LOCK", "STATISTICS", "STATS", "REFERENCES", "USING"}
_BEFORE_MACRO = {"EXEC", "EXECUTE", "MACRO"}
_CLAUSES = {"SELECT", "FROM", "WHERE", "GROUP", "HAVING", "QUALIFY", "ORDER", "SET", "VALUES"}
_SET_OPERATORS = {"UNION", "INTERSECT", "EXCEPT"}
_FROM_IN_A_CALL = {"EXTRACT", "TRIM", "SUBSTRING"}
_TYPES = {"BYTEINT", "SMALLINT", "INTEGER", "BIGINT", "DECIMAL", "NUMBER", "FLOAT"}
_TYPES |= {"CHAR", "VARCHAR", "DATE", "TIME", "TIMESTAMP"}
_DEEPEST = 50


class Names(Enum):
    NEW = auto()  # the user is making one up
    DATABASE = auto()
    TABLE = auto()
    MACRO = auto()
    PROCEDURE = auto()
    FUNCTION = auto()
    INDEX = auto()
    COLUMN = auto()


@dataclass(frozen=True)
class Source:
    """A table that the statement names, or a derived table with the columns that it lists."""

    path: tuple[str, ...]
    alias: str | None = None
    columns: tuple[str, ...] = ()
    starred: tuple["Source", ...] = ()  # whose columns a derived table takes with *


@dataclass(frozen=True)
class Cursor:
    lead: str  # the statement up to the name that is being typed
    partial: str
    qualifier: tuple[str, ...]  # what stands before it, with dots
    names: Names
    sources: tuple[Source, ...]
    aliases: tuple[str, ...]  # of the select list, which Teradata lets every clause use
    common_tables: tuple[str, ...]
    in_column_list: bool  # of an INSERT, for all that has been typed so far


@dataclass(frozen=True)
class _Token:
    key: str  # a keyword or mark; empty for a name or a constant
    name: str | None
    start: int
    inside: tuple["_Token", ...] = ()  # what a pair of brackets holds


def locate(before: str, after: str = "") -> Cursor | None:
    """None inside a string, a number or a comment."""
    kind, text, _ = [(Kind.BLANK, "", 0), *tokenize(before)][-1]
    if kind in (Kind.UNCLOSED, Kind.NUMBER) or text.startswith("--"):
        return None
    partial = text if kind is Kind.WORD else ""
    at = len(before) - len(partial)
    flat = _tokens(before[:at] + "\0" + re.sub(r"\A[\w$#]*", "", after))
    here = next(n for n, token in enumerate(flat) if token.start == at)
    first = max((n + 1 for n in range(here) if flat[n].key == ";"), default=0)
    end = next((n for n in range(here, len(flat)) if flat[n].key == ";"), len(flat))
    qualifier: list[str] = []
    while here - first >= 2 and flat[here - 1].key == "." and (name := flat[here - 2].name):
        qualifier.insert(0, name)
        here -= 2
    start = flat[here].start

    # Go down through the brackets that hold the cursor, gathering the tables of each level.
    level, opener, after_target = _nested(flat[first:end]), "", False
    statement, sources, aliases = level, list[Source](), list[str]()
    named = _common_tables(statement)
    while True:
        level = _branch(level, start)
        sources[:0] = _sources(level, named)
        aliases += _aliases(level)
        earlier = [token for token in level if token.start < start]
        if not earlier or not _holds(earlier[-1], start):
            break
        opener = earlier[-2].key if len(earlier) > 1 else ""
        marks = [token.key for token in earlier[:-1] if token.key not in ("", ".", "INTO")]
        after_target = marks[-1:] == ["INSERT"]
        level = earlier[-1].inside
    names = _names_after(earlier, opener)
    lead = before[flat[first].start : start]
    common = tuple(source.alias for source in named.values() if source.alias)
    listing = after_target and all(token.name or token.key == "," for token in earlier)
    return Cursor(lead, partial, (*qualifier,), names, (*sources,), (*aliases,), common, listing)


def declared_names(procedure: str) -> list[str]:
    """The parameters, variables, cursors and labels of a procedure that is being typed."""
    tokens, names = _tokens(procedure), []
    for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        is_declared = before.key in ("DECLARE", "IN", "OUT", "INOUT") or after.key == ":"
        if token.name and (is_declared or (before.key in ("(", ",") and after.key in _TYPES)):
            names.append(token.name)
    return names


def _tokens(text: str) -> list[_Token]:
    tokens = []
    for kind, written, start in significant_tokens(text):
        word = written.upper()
        if written.startswith('"'):
            tokens.append(_Token("", written.strip('"').replace('""', '"'), start))
        elif kind is Kind.WORD and word not in RESERVED and word != "STATS":
            tokens.append(_Token("", written, start))
        else:
            tokens.append(_Token(SYNONYMS.get(word, word), None, start))
    return tokens


def _nested(flat: Sequence[_Token]) -> tuple[_Token, ...]:
    """Each pair of brackets as one token. Those that are still open close at the end."""
    levels: list[list[_Token]] = [[]]

    def close() -> None:
        inside = tuple(levels.pop())
        levels[-1].append(_Token("(", None, levels[-1].pop().start, inside))

    for token in flat:
        if token.key == ")" and len(levels) > 1:
            close()
            continue
        levels[-1].append(token)
        if token.key == "(" and len(levels) < _DEEPEST:
            levels.append([])
    while len(levels) > 1:
        close()
    return tuple(levels[0])


def _holds(token: _Token, position: int) -> bool:
    return any(inner.start == position or _holds(inner, position) for inner in token.inside)


def _branch(level: Sequence[_Token], position: int) -> tuple[_Token, ...]:
    """Of the SELECTs in a UNION, the one at a position."""
    cuts = [token.start for token in level if token.key in _SET_OPERATORS]
    start = max((cut for cut in cuts if cut < position), default=-1)
    end = min((cut for cut in cuts if cut > position), default=None)
    return tuple(t for t in level if t.start >= start and (end is None or t.start < end))


def _names_after(earlier: Sequence[_Token], opener: str) -> Names:
    keys = [token.key for token in earlier if token.key != "EXPLAIN"]
    previous = keys[-1] if keys else ""
    creating = keys[:1] in (["CREATE"], ["CT"])
    if previous == "AS" or (creating and previous in ("TABLE", "VIEW", "MACRO", "INDEX", "CT")):
        return Names.TABLE if creating and previous == "AS" else Names.NEW
    if previous in ("DATABASE", "USER"):
        return Names.NEW if creating else Names.DATABASE
    if previous in ("CALL", "PROCEDURE", "FUNCTION"):
        return Names.NEW if creating else Names.PROCEDURE if previous == "CALL" else Names[previous]
    if previous in _BEFORE_MACRO:
        return Names.MACRO
    if previous == "INDEX":
        return Names.INDEX if keys[-2:-1] in (["JOIN"], ["HASH"]) else Names.TABLE
    if previous == "FROM" and opener in _FROM_IN_A_CALL:
        return Names.COLUMN
    if _starts_table(keys):
        return Names.TABLE
    # Straight after a value or a table, a name could only be a new alias.
    ends_value = not previous or previous == "(" or re.match(r"'|\.?\d", previous)
    after_top = keys[-2:-1] == ["TOP"]
    return Names.NEW if keys and ends_value and not after_top else Names.COLUMN


def _starts_table(keys: Sequence[str]) -> bool:
    """Whether a table's name comes after these keys."""
    if not keys:
        return False
    if keys[-1] == "ON":  # CREATE INDEX and COLLECT STATISTICS; any other ON is a condition
        return not {"FROM", "USING"} & set(keys)
    if keys[-1] == ",":
        return next((key for key in reversed(keys) if key in _CLAUSES), None) == "FROM"
    return keys[-1] in _BEFORE_TABLE


def _sources(level: Sequence[_Token], named: dict[str, Source]) -> list[Source]:
    sources: list[Source] = []
    keys: list[str] = []
    for at, token in enumerate(level):
        if (token.name or token.inside) and _starts_table(keys):
            sources += _source(level[at : at + 6], named)
        keys.append(token.key)
    return sources


def _source(tokens: Sequence[_Token], named: dict[str, Source]) -> list[Source]:
    first, *rest = tokens
    path = [first.name] if first.name else []
    if len(rest) > 1 and rest[0].key == "." and rest[1].name:
        path.append(rest[1].name)
        del rest[:2]
    if rest and rest[0].key == "AS":
        del rest[0]
    alias = rest[0].name if rest else None
    if first.inside:
        if first.inside[0].key != "SELECT":  # a join in brackets
            return _sources([_Token("FROM", None, 0), *first.inside], named)
        return [_derived(alias, rest[1].inside if alias and rest[1:] else (), first.inside, named)]
    if len(path) == 1 and (common := named.get(path[0].lower())):
        return [Source((), alias or path[0], common.columns, common.starred)]
    return [Source(tuple(path), alias)]


def _derived(
    alias: str | None, listed: Sequence[_Token], query: Sequence[_Token], named: dict[str, Source]
) -> Source:
    if listed:
        return Source((), alias, tuple(token.name for token in listed if token.name))
    ends = _item_ends(query)
    starred = _sources(query, named) if any(query[at].key == "*" for at in ends) else []
    return Source((), alias, tuple(name for at in ends if (name := query[at].name)), tuple(starred))


def _item_ends(query: Sequence[_Token]) -> list[int]:
    """Where the last token of each item of the select list is."""
    keys = [token.key for token in query] + ["FROM"]
    if "SELECT" not in keys:
        return []
    start = keys.index("SELECT")
    return [
        at - 1
        for at in range(start + 2, keys.index("FROM", start) + 1)
        if keys[at] in (",", "FROM")
    ]


def _aliases(query: Sequence[_Token]) -> list[str]:
    return [
        name for at in _item_ends(query) if query[at - 1].key == "AS" and (name := query[at].name)
    ]


def _common_tables(statement: Sequence[_Token]) -> dict[str, Source]:
    """What WITH defines, by lower-case name."""
    named: dict[str, Source] = {}
    for at in range(2, len(statement) - 1):
        listed = statement[at - 1].inside
        name = statement[at - 2 if listed else at - 1].name
        lead = statement[max(at - 3, 0) if listed else at - 2].key
        if name and statement[at].key == "AS" and lead in ("WITH", "RECURSIVE", ","):
            named[name.lower()] = _derived(name, listed, statement[at + 1].inside, named)
    return named
