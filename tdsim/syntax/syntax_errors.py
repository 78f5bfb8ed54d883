"""The error for a token that the parser refused, in Teradata's words and with a hint of ours."""

from difflib import get_close_matches

from tdsim import errors
from tdsim.datatypes.types import Kind
from tdsim.syntax.keywords import KEYWORDS, RESERVED, WORD
from tdsim.syntax.lexer import END, Token
from tdsim.syntax.parser_position import ParserPosition, outline_word
from tdsim.syntax.unsimulated import feature_at

_MOST_LISTED = 4  # a longer list of what was expected helps nobody
_CLASSES = {"name": "a name", "string": "a string", "number": "a number"}

# Habits from other databases, and common slips. The patterns are explained in `parser_position.py`.
_HINTS = (
    (
        r"@ (?:LIMIT 0|FETCH (?:FIRST|NEXT)|OFFSET 0)",
        "Teradata has no LIMIT or FETCH FIRST. Write SELECT TOP n ...",
    ),
    (r"TOP @ \(", "Write the number after TOP without brackets."),
    (
        "@statement (?:DECLARE|IF|WHILE|LOOP|OPEN|FETCH|SIGNAL) [^;]+",
        "This statement belongs inside a stored procedure: see .help CREATE PROCEDURE.",
    ),
    ("@ !=", "Teradata has no !=. Write <>."),
    (r"@ \[", 'Teradata quotes a name with double quotes: "name".'),
    (r"(CURRENT_DATE|CURRENT_USER|USER) @ \( \)", r"Write \1 without brackets."),
    (r"(?:CURRENT_TIME|CURRENT_TIMESTAMP) \( @ \)", "Leave out the empty brackets."),
    (r"DATE @ (?:\( )?0 [-/] 0", "A date needs quotes: DATE '2025-01-31'."),
    (r"(DATE|TIME|TIMESTAMP) @ \( [^)]+", r"Write CAST(x AS \1)."),
    (r"FILTER @ \( WHERE", "Write the condition inside: SUM(CASE WHEN ... THEN x END)."),
    ("SHOW @ (?:TABLES|DATABASE)", "To list a database's objects, write HELP DATABASE name."),
    ("@ ==", "Write a single =."),
    ("@ %", "Teradata has no % operator. Write a MOD b."),
    (
        "@ :: (?:TEXT|VARCHAR|CHAR)",
        "Teradata has no ::. Write CAST(x AS VARCHAR(n)), or for a date TO_CHAR(d, 'YYYY-MM-DD').",
    ),
    ("@ ::", "Teradata has no ::. Write CAST(x AS type)."),
    (
        "@ RANGE (?:BETWEEN|UNBOUNDED|CURRENT|0|INTERVAL)",
        "Teradata has no RANGE frames. Write ROWS, which counts rows and not values.",
    ),
    (r"OVER @ [^(]+?|(?:@ WINDOW|WINDOW @) \S+ AS", "Write each window in full: OVER (...)."),
    (r"RANK \( [^()]+ \) @ OVER", "Write RANK() OVER (ORDER BY x), or RANK(x) alone."),
    (
        r"\) (?:NOT )?IN \( \( @ .*",
        "Several values at once go only with a subquery. Use AND and OR.",
    ),
    ("ORDER BY .*@ (?:UNION|INTERSECT|EXCEPT)", "ORDER BY goes after the last SELECT."),
    (
        r"JOIN INDEX .*INDEX (?:\S+ )?\( [^()]* \) @ (WHERE|GROUP BY|ORDER BY)",
        r"In a join index, \1 is part of the SELECT, and so comes before PRIMARY INDEX.",
    ),
    ("MATCHED @ AND", "Teradata's WHEN MATCHED takes no condition. Put it in ON or in USING."),
    ("@ ILIKE|ILIKE @ '", "Write LIKE, which already ignores letter case."),
    ("@ IF (?:NOT )?EXISTS", "Teradata has no IF [NOT] EXISTS. Leave it out."),
    (
        r"INSERT .*\) @ , \(",
        "Teradata's VALUES takes one row. Write an INSERT for each row, or INSERT ... SELECT.",
    ),
    ("BEGIN @ (?:;|WORK)|@statement START", "Start a transaction with BT, and end it with ET."),
    ("@statement TRUNCATE", "Teradata has no TRUNCATE. Write DELETE FROM table ALL."),
    ("@statement USE", "To choose the default database, write DATABASE name."),
    ("@statement (?:DESC|DESCRIBE)", "To see a table's definition, write SHOW TABLE name."),
    (
        r"EXPLAIN @(?:statement)? (?:\( )?ANALY[SZ]E|EXPLAIN \( @\w* ANALY[SZ]E",
        "To run a statement and see each step's actual rows, write .profile before it.",
    ),
    ("@statement ANALYZE", "Write COLLECT STATISTICS COLUMN (column) ON table."),
    (r"ON \S+(?: \. \S+)? @ \(|INDEX \S+ @ ON", "Write CREATE INDEX name (columns) ON table."),
    ("CREATE (DATABASE|USER) [^=]*@ ;", r"Give it some space: CREATE \1 name AS PERM = 1e9."),
    ("(VARCHAR|VARBYTE) @ [^(]+?", r"\1 needs a length, as in \1(20)."),
    (r"@ USING \(|@ NATURAL", "Write the join's condition with ON."),
    (
        r"UPDATE .*SET .*@ FROM",
        "In Teradata's UPDATE, FROM comes before SET. Join the tables in WHERE.",
    ),
    (r"SET (?:.*, )?\S+ @ \.", "Name the column after SET without its table."),
    (r"DELETE @ \*", "Write DELETE FROM table, without the star."),
    (
        r"VOLATILE .*AS (?:@ (?:SELECT|WITH)|(?:\( .* \)|\S+|\S+ \. \S+) @ (?:;|PRIMARY|ON))",
        "Write CREATE VOLATILE TABLE name AS (SELECT ...) WITH DATA ON COMMIT PRESERVE ROWS.",
    ),
    (r"(?:TABLE|CT) .*AS @ (?:SELECT|WITH)", "Write CREATE TABLE name AS (SELECT ...) WITH DATA."),
    (
        r"(?:CREATE (?:\w+ )*TABLE|CT) .*AS (?:\( .* \)|\S+|\S+ \. \S+) @ (?:;|PRIMARY|ON)",
        "CREATE TABLE ... AS needs WITH DATA or WITH NO DATA here.",
    ),
    (
        "CREATE @ OR REPLACE",
        "Write REPLACE alone. It creates a view, macro or procedure that is missing.",
    ),
    (
        "CREATE @ (?:LOCAL )?TEMP(?:ORARY)? TABLE",
        "Write CREATE VOLATILE TABLE ... ON COMMIT PRESERVE ROWS, or each commit will empty it.",
    ),
    (
        "CREATE GLOBAL @ TEMP TABLE",
        "Write TEMPORARY in full, and end with ON COMMIT PRESERVE ROWS to keep the rows.",
    ),
    ("(ADD|DROP|RENAME) @ COLUMN", r"Write \1 and the column's name, without the word COLUMN."),
    (
        r"ALTER TABLE .*(?:@ ALTER|MODIFY @ COLUMN|MODIFY \S+ @ \w+)",
        "To change a column, ADD it again: ALTER TABLE t ADD c VARCHAR(40).",
    ),
    ("ALTER TABLE .*RENAME @ TO", "Write RENAME TABLE old TO new."),
    (r"REFERENCES .*(?:@ ON|ON @) (?:DELETE|UPDATE)", "Teradata's foreign keys do not cascade."),
    ("@ (?:AUTO_?INCREMENT|IDENTITY \\()", "Write GENERATED ALWAYS AS IDENTITY."),
    ("CREATE TYPE .*@ ;", "A distinct type ends with the word FINAL."),
    ("@type [,)]", "A data type is missing."),
    (", @ ,", "There are two commas in a row."),
    (r", @ (?:FROM|WHERE|GROUP BY|ORDER BY|HAVING|\)|;)", "Remove the comma before this."),
)

_TYPE_NAMES = (*(kind for kind in Kind if kind not in (Kind.BOOLEAN, Kind.ROWID)), "NUMERIC")
_FOREIGN_TYPES = {
    **dict.fromkeys(("TEXT", "STRING", "VARCHAR2", "NVARCHAR"), "VARCHAR(n)"),
    **dict.fromkeys(("BOOLEAN", "BOOL", "BIT", "TINYINT"), "BYTEINT"),
    "DATETIME": "TIMESTAMP",
    "MONEY": "DECIMAL(n,2)",
    "SERIAL": "INTEGER GENERATED ALWAYS AS IDENTITY",
}

_COMPARATORS = frozenset({"=", "<>", "<", "<=", ">", ">=", "IS", "LIKE", "IN", "BETWEEN"})
_STATEMENT_STARTS = frozenset(
    {"SELECT", "INSERT", "UPDATE", "DELETE", "CREATE", "CT", "DROP", "COLLECT", "EXPLAIN"}
    | {"SHOW", "HELP", "DATABASE", "BT", "ET", "ROLLBACK", "MERGE", "LOCKING", "REPLACE"}
    | {"ALTER", "RENAME", "COMMENT", "EXEC", "GRANT", "REVOKE"}
)
_CLAUSE_STARTS = frozenset(
    {"FROM", "WHERE", "GROUP", "ORDER", "HAVING", "JOIN", "INNER", "LEFT", "RIGHT", "UNION"}
    | {"DISTINCT", "INTO", "QUALIFY"}
)
# Where one of these is refused, something is missing before it: nobody meant it as a name.
_CONNECTIVES = _COMPARATORS | frozenset(
    {"SELECT", "FROM", "WHERE", "HAVING", "ON", "AND", "OR", "NOT", "AS", "BY", "SET", "JOIN"}
    | {"UNION", "WHEN", "THEN", "ELSE", "NULL", "DISTINCT", "INTO"}
)


def diagnose(place: ParserPosition) -> errors.Error:
    bracket = _unmatched_bracket(place)
    if bracket is None and (feature := feature_at(place)):
        return errors.NOT_SIMULATED(feature, span=place.span)
    hint = (
        place.lookup(_HINTS)
        or _missing_semicolon(place)
        or _misspelt_keyword(place)
        or _reserved_word(place)
        or _bracket_hint(bracket)
        or _from_clause_hint(place)
        or _condition_hint(place)
    )
    before = _describe(place.previous) if place.previous else "the beginning of the request"
    after = _describe(place.token)
    if expected := _describe_expected(place):
        return errors.SYNTAX_EXPECTED(expected, before, after, span=place.span, hint=hint)
    message = f"expected something between {before} and {after}."
    return errors.SYNTAX(message, span=place.span, hint=hint)


def type_hint(name: str) -> str | None:
    """For a word that stands where a type should, and is not a distinct type's name either."""
    word = name.upper()
    if word in _FOREIGN_TYPES:
        return f"Teradata has no {word} type. Write {_FOREIGN_TYPES[word]}."
    return errors.near_name(word, _TYPE_NAMES)


def _describe(token: Token) -> str:
    if token.type == END:
        return "the end of the request"
    if token.upper() in RESERVED:
        return f"the '{token.upper()}' keyword"
    if token.type == "QUOTED_NAME":
        return f"the word '{token.value}'"
    if WORD.fullmatch(token):
        return f"the word '{token}'"
    if token.type == "NUMERAL":
        return f"the {'integer' if token.isdigit() else 'number'} '{token}'"
    return "a string" if "'" in token else f"'{token}'"


def _describe_expected(place: ParserPosition) -> str | None:
    if len(place.expected) > _MOST_LISTED:
        return None
    return " or ".join(
        _CLASSES.get(word) or (f"the '{word}' keyword" if word in KEYWORDS else f"'{word}'")
        for word in sorted(place.expected)
    )


def _unmatched_bracket(place: ParserPosition) -> Token | None:
    """Looks past semicolons while a bracket is open, since a macro's body has them."""
    opened = []
    for token in place.tokens[place.statement.start :]:
        match outline_word(token):
            case "(":
                opened.append(token)
            case ")" if not opened:
                return token
            case ")":
                opened.pop()
            case ";" if not opened:
                break
    return opened[-1] if opened else None


def _bracket_hint(bracket: Token | None) -> str | None:
    if bracket is None:
        return None
    return "A '(' is never closed." if bracket == "(" else "A ')' has no '(' to close."


def _missing_semicolon(place: ParserPosition) -> str | None:
    if ";" in place.expected and outline_word(place.token) in _STATEMENT_STARTS:
        return f"Is a semicolon missing before {place.token}?"
    if ";" in place.expected and place.token == ")" and _in_macro(place):
        return "Each statement of a macro ends with a semicolon, the last one too."
    return None


def _in_macro(place: ParserPosition) -> bool:
    words = [outline_word(token) for token in place.tokens[: place.at]]
    return words.count("(") > words.count(")") and not {"MACRO", "CM"}.isdisjoint(words)


def _misspelt_keyword(place: ParserPosition) -> str | None:
    if hint := _near_keyword(place.token, place.expected & KEYWORDS):
        return hint
    # A misspelt keyword may pass for a name, so that the parser stops one token late.
    if place.previous and place.previous.type == "NAME" and "CASESPECIFIC" in place.expected:
        return type_hint(place.previous)
    if place.previous and "name" not in place.expected:
        return _near_keyword(place.previous, _CLAUSE_STARTS)
    return None


def _near_keyword(token: Token, keywords: frozenset[str]) -> str | None:
    if token.type != "NAME":
        return None
    close = get_close_matches(token.upper(), sorted(keywords), n=1, cutoff=0.74)
    return f"Did you mean {close[0]} instead of {token}?" if close else None


def _reserved_word(place: ParserPosition) -> str | None:
    suspects = [place.token] if "name" in place.expected else []
    # A word such as TITLE or COUNT may be taken for the start of its own syntax.
    if place.previous and place.expected <= {"(", "string"}:
        suspects.append(place.previous)
    for token in suspects:
        if token.upper() in RESERVED and token.value not in _CONNECTIVES:
            return f'{token.upper()} is a reserved word. To use it as a name, write "{token}".'
    return None


def _from_clause_hint(place: ParserPosition) -> str | None:
    if place.previous == ")" and place.expected == {"AS", "name"}:
        return "A derived table needs a name: (SELECT ...) AS name."
    if {"ON", "JOIN"} <= place.expected:
        return "A join needs ON and a condition."
    return None


def _condition_hint(place: ParserPosition) -> str | None:
    """Teradata has no Boolean values, which surprises people in both directions."""
    after_value = "||" in place.expected
    if after_value and "BETWEEN" in place.expected and place.token.type != "NAME":
        return "A condition is needed here, and a value is not one. Compare it with something."
    if after_value and outline_word(place.token) in _COMPARATORS:
        return "A condition is not a value. Write CASE WHEN condition THEN 1 ELSE 0 END."
    return None
