"""The contextual half of the lexer: tokens whose type depends on where they stand.

An LALR parser sees one token ahead, which cannot tell the call `f (x)` from the cast
`f (INTEGER)`. Here we may look further ahead, and ask the parser what it could take next.
"""

import re
from collections.abc import Sequence

from tdsim.syntax.keywords import RESERVED_FUNCTIONS, UNRESERVED, UNSIMULATED_TYPES
from tdsim.syntax.lexer import UNUSED, Token
from tdsim.syntax.parser_position import outline_word
from tdsim.syntax.shift_reduce import ShiftReduceParser

# The only spellings whose type `type_in_context` can change.
AMBIGUOUS = (
    RESERVED_FUNCTIONS | UNRESERVED | UNSIMULATED_TYPES | {"(", "FOR", "NO", "WITH", "WITHIN"}
)

_TYPE_WORDS = frozenset(
    {"BYTEINT", "SMALLINT", "INTEGER", "BIGINT", "DECIMAL", "FLOAT", "REAL", "DOUBLE", "NUMBER"}
    | {"CHAR", "VARCHAR", "LONG", "BYTE", "VARBYTE"}
)
_PHRASE_WORDS = frozenset({"FORMAT", "TITLE", "NAMED", "CASESPECIFIC", "UPPERCASE"})
_TIME_FIELDS = frozenset({"YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND"})

_KEYWORD_BEFORE = {"TRYCAST": "(", "PERIOD": "'", "PARTITION": "BY", "UNKNOWN": ")"}
# In a procedure's body, these are keywords wherever a keyword could stand.
_KEYWORD_FIRST = frozenset({"CONDITION", "EXCEPTION", "SQLSTATE", "QUERY_BAND"})
_PERIOD_OPERATORS = frozenset({"P_INTERSECT", "LDIFF", "RDIFF"})
_AFTER_ALIAS = frozenset({",", ")", ";", "FROM"})

# In `name (DATE)`, DATE is a type unless the name is one of these, for which it means today.
_DATE_FUNCTIONS = re.compile(
    r"LAST_DAY|TO_CHAR|TRUNC|ROUND|PERIOD|DAYOFWEEK|DAYOCCURRENCE_OF_MONTH|[A-Z]+NUMBER_OF_[A-Z]+"
    r"|TD_(?:[A-Z]+_OF_[A-Z]+|[A-Z]+_BEGIN|[A-Z]+_END|[A-Z]+DAY)"
)


def type_in_context(tokens: Sequence[Token], at: int, parser: ShiftReduceParser) -> str:
    """The type that tokens[at] has in this place."""
    token = tokens[at]
    word = _word_at(tokens, at)
    if word == "(":
        if _opens_phrase(tokens, at) and parser.accepts("PHRASE_BRACKET"):
            return "PHRASE_BRACKET"
        after_select = _word_at(tokens, at - 1) == "SELECT" and _word_at(tokens, at + 1) != "SELECT"
        if after_select and parser.accepts("FIXED_PART_BRACKET") and _is_compressed(tokens, at):
            return "FIXED_PART_BRACKET"
    elif word in ("IGNORE", "RESPECT") and _word_at(tokens, at + 1) == "NULLS":
        # In LAG(f(x) IGNORE NULLS) the words belong to LAG, and in f(x) IGNORE NULLS OVER to f.
        if _word_at(tokens, at + 2) == "OVER":
            return "IGNORE_OR_RESPECT"
        return word if parser.accepts(word) else token.type
    elif word == "END" and parser.accepts("BLOCK_END"):
        return token.type if _word_at(tokens, at + 1) in ("TRANSACTION", "QUERY") else "BLOCK_END"
    elif word == "NO":
        return "NO_BEFORE_AUTO" if _word_at(tokens, at + 1) == "AUTO" else token.type
    elif word == "WITH":  # after a column's type it may also start WITH DEFAULT
        if _word_at(tokens, at + 1) == "TIME" and parser.accepts("WITH_BEFORE_TIME"):
            return "WITH_BEFORE_TIME"
    elif word == "FOR":  # after EXPAND ON it may also start a cursor's FOR UPDATE
        is_cursors = _word_at(tokens, at + 1) in ("READ", "UPDATE")
        if not is_cursors and parser.accepts("FOR_BEFORE_VALUE"):
            return "FOR_BEFORE_VALUE"
    elif word == "WITHIN":  # before GROUP BY it is an alias
        if (_word_at(tokens, at + 1), _word_at(tokens, at + 2)) == ("GROUP", "("):
            return "WITHIN_BEFORE_GROUP"
    elif word == "PERIOD" and parser.accepts("INTEGER"):
        return word
    elif word in UNRESERVED:
        if not parser.accepts("NAME") or (_reads_as_keyword(tokens, at) and parser.accepts(word)):
            return word
    elif word in UNSIMULATED_TYPES:
        return UNUSED if parser.accepts("INTEGER") else token.type
    elif word and _word_at(tokens, at + 1) == "(" and parser.accepts("RESERVED_FUNCTION"):
        return "RESERVED_FUNCTION"
    elif word in _TIME_FIELDS and not parser.accepts(word) and parser.accepts("BARE_FIELD"):
        return "BARE_FIELD"  # as in a - b DAY, where no brackets show what the unit belongs to
    return token.type


def _word_at(tokens: Sequence[Token], at: int) -> str:
    """The word or symbol at a position; nothing for quoted text, which could spell anything."""
    if not 0 <= at < len(tokens) or tokens[at].type in ("STRING", "QUOTED_NAME"):
        return ""
    return str(tokens[at].value)


def _reads_as_keyword(tokens: Sequence[Token], at: int) -> bool:
    """Where an unreserved word could be a name too, the next token decides."""
    word, following = _word_at(tokens, at), outline_word(tokens[at + 1])
    if word in _KEYWORD_FIRST:
        return True
    if word in _PERIOD_OPERATORS:
        return following not in _AFTER_ALIAS
    if word in ("PIVOT", "UNPIVOT", "TD_UNPIVOT", "XMLAGG"):
        return following == "(" or (word == "UNPIVOT" and following in ("INCLUDE", "EXCLUDE"))
    if word == "PERIOD" and _word_at(tokens, at - 1) == "ANCHOR":
        return True
    if word == "PERIOD" and following == "(":  # but not a column, as in period (CHAR(6))
        return _word_at(tokens, at + 2) not in _TYPE_WORDS | _PHRASE_WORDS
    return following == _KEYWORD_BEFORE.get(word)


def _opens_phrase(tokens: Sequence[Token], at: int) -> bool:
    first, second = _word_at(tokens, at + 1), _word_at(tokens, at + 2)
    if first == "NOT":
        return second == "CASESPECIFIC"
    if second == "(":  # CHAR(5) is a type, but CHAR(s) and TITLE(x) are calls
        is_size = tokens[at + 3].type == "NUMERAL" or _word_at(tokens, at + 3) == "*"
        return is_size and first in _TYPE_WORDS | {"TIME", "TIMESTAMP"}
    if first in ("DATE", "TIME", "TIMESTAMP"):  # each also starts a value
        if second == ")":
            return not _DATE_FUNCTIONS.fullmatch(_word_at(tokens, at - 1))
        following = _word_at(tokens, at + 3) if second == "," else second
        return following == "WITH" or following in _PHRASE_WORDS
    if first == "INTERVAL":
        return second in _TIME_FIELDS
    return first in _TYPE_WORDS or first in _PHRASE_WORDS


def _is_compressed(tokens: Sequence[Token], at: int) -> bool:
    """Is the select list that starts here (fixed part), (repeating part)?"""
    outline, depth = [], 0
    for position in range(at, len(tokens)):
        word = _word_at(tokens, position)
        if depth == 0:
            outline.append(word)
            if len(outline) == 4:
                break
        depth += (word == "(") - (word == ")")
    return outline == ["(", ",", "(", "FROM"]
