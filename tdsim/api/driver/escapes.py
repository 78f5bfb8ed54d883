"""Escape clauses, which the driver takes out of a request before the database sees it.

{fn teradata_request_timeout(5)}SELECT {fn UCASE(a)} FROM t WHERE d = {d '2024-02-29'}
                                SELECT UPPER(a)      FROM t WHERE d = DATE '2024-02-29'
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import field, replace
from itertools import count
from pathlib import Path

from tdsim import errors
from tdsim.api.driver.settings import RequestSettings, whole_number
from tdsim.dataclass import dataclass
from tdsim.syntax.tokens import Kind, significant_tokens, tokenize

MAX_NESTING = 100
_CLAUSE = re.compile(r"([a-z]*)\s*(.*)", re.IGNORECASE | re.DOTALL)
_FUNCTION = re.compile(r"(\w+)\s*(?:\((.*)\))?", re.DOTALL)
# A file's name is not SQL: an apostrophe or -- in it begins nothing.
_FILE_CLAUSE = re.compile(r"\{\s*(fn\s+teradata_(?:read|write)_\w+\s*\([^{}]*\))\s*\}", re.I)
_KEYWORDS = {"d": "DATE", "t": "TIME", "ts": "TIMESTAMP", "call": "CALL", "escape": "ESCAPE"}
_AS_IN_SQL = """
    ABS ACOS ASCII ASIN ATAN CEILING CHAR_LENGTH CHARACTER_LENGTH COS DEGREES EXP EXTRACT FLOOR
    LEFT LENGTH LTRIM OCTET_LENGTH POSITION POWER RADIANS RIGHT ROUND RTRIM SIGN SIN SOUNDEX SQRT
    TAN
"""
_FUNCTIONS = {
    "ATAN2": "ATAN2({1}, {0})",
    "CHAR": "CHR({0})",
    "CONCAT": "({0} || {1})",
    "CONVERT": "CAST({0} AS {1})",
    "COT": "(1 / TAN({0}))",
    "CURDATE": "CURRENT_DATE",
    "CURTIME": "CURRENT_TIME",
    "DAYOFMONTH": "EXTRACT(DAY FROM {0})",
    "IFNULL": "COALESCE({0}, {1})",
    "LCASE": "LOWER({0})",
    "LOCATE": "POSITION({0} IN {1})",
    "LOG": "LN({0})",
    "LOG10": "LOG({0})",
    "MOD": "(({0}) MOD ({1}))",
    "NOW": "CURRENT_TIMESTAMP",
    "PI": "3.141592653589793E0",
    "REPLACE": "OREPLACE({0}, {1}, {2})",
    "SPACE": "RPAD('', {0})",
    "SUBSTRING": "SUBSTR({0}, {1}, {2})",
    "TRUNCATE": "TRUNC({0}, {1})",
    "UCASE": "UPPER({0})",
    **{name: name for name in ("CURRENT_DATE", "CURRENT_TIME", "CURRENT_TIMESTAMP")},
    **{name: name for name in ("DATABASE", "USER")},
    **{name: f"EXTRACT({name} FROM {{0}})" for name in ("YEAR", "MONTH", "HOUR", "MINUTE")},
    "SECOND": "CAST(EXTRACT(SECOND FROM {0}) AS INTEGER)",
}
_TYPES = {
    "BINARY": "BYTE",
    "DOUBLE": "FLOAT",
    "LONGVARBINARY": "BLOB",
    "LONGVARCHAR": "CLOB",
    "NUMERIC": "NUMBER",
    "TINYINT": "BYTEINT",
    "VARBINARY": "VARBYTE",
}
# Where these two cannot be used, the driver too falls back on plain SQL.
_MERE_WISHES = ("teradata_try_fastload", "teradata_try_fastexport")


@dataclass
class Translation:
    """A request's SQL, and what its escape clauses ask of the driver."""

    settings: RequestSettings
    ask: Callable[[str], str | None]  # the connection, for what a connection function gives
    sql: str = ""
    is_native: bool = False  # the SQL is to be given back, and not run
    reads: tuple[str, Path] | None = None  # the format and the file of the parameters
    writes: Path | None = None
    parameter_types: dict[int, str] = field(default_factory=dict)  # from 1

    def of(self, text: str) -> "Translation":
        self.sql = "".join(self._pieces(text)) if "{" in text else text
        if self.is_native and re.search(r"[\ud800-\udfff]", self.sql):
            raise errors.MISUSE("The request has half of a character, which cannot be given back.")
        if self.parameter_types:
            self.sql = self._with_casts(self.sql)
        return self

    def _pieces(self, text: str) -> Iterator[str]:
        """Clauses nest, so each is replaced when its closing brace comes."""
        opened: list[list[str]] = [[]]
        tokens = tokenize(text)
        while token := next(tokens, None):
            if token.text == "{" and (clause := _FILE_CLAUSE.match(text, token.start)):
                self._replaced(clause[1])
                tokens = tokenize(text, clause.end())
            elif token.text == "{":
                if len(opened) > MAX_NESTING:
                    raise errors.TOO_COMPLEX(f"escape clauses nest at most {MAX_NESTING} deep.")
                opened.append([])
            elif token.text == "}" and opened[1:]:
                replacement = self._replaced("".join(opened.pop()))
                opened[-1].append(replacement)
            else:
                opened[-1].append(token.text)
        if opened[1:]:
            raise errors.MISUSE("An escape clause has no closing }.")
        yield from opened[0]

    def _replaced(self, clause: str) -> str:
        parts = _CLAUSE.fullmatch(clause.strip())
        assert parts is not None
        word, rest = parts[1].lower(), parts[2]
        if word == "oj":
            return rest
        if word == "call" and "(" not in rest:
            rest += "()"
        if word in _KEYWORDS:
            return f"{_KEYWORDS[word]} {rest}"
        if word != "fn" or not (function := _FUNCTION.fullmatch(rest)):
            raise errors.MISUSE(f"{{{clause}}} is not an escape clause.")
        name, inside = function[1], (function[2] or "").strip()
        if not name.lower().startswith("teradata_"):
            return _scalar_function(name.upper(), inside)
        if self._takes(name.lower(), inside):
            return ""
        name = name.lower() + (f"({inside})" if inside else "")
        if (answer := self.ask(name)) is None:
            raise errors.NOT_SIMULATED(f"the escape function {name}")
        return answer

    def _takes(self, name: str, inside: str) -> bool:
        """Whether this is a function for the one request."""
        match name.removeprefix("teradata_"):
            case "nativesql":
                self.is_native = True
            case "request_timeout":
                seconds = whole_number(inside, "A request timeout")
                self.settings = replace(self.settings, timeout=seconds)
            case "values_on" | "values_off":
                self.settings = replace(self.settings, teradata_values=name.endswith("on"))
            case "field_sep":
                self.settings = replace(self.settings, field_sep=_unquoted(inside))
            case "field_quote":
                self.settings = replace(self.settings, field_quote=_unquoted(inside))
            case "read_csv" | "read_parquet":
                self.reads = name.rpartition("_")[2], Path(inside)
            case "write_csv":
                self.writes = Path(inside)
            case "parameter":
                position, _, kind = map(str.strip, inside.partition(","))
                if not kind:
                    raise errors.MISUSE("teradata_parameter takes a number and a data type.")
                self.parameter_types[whole_number(position, "The place of a parameter")] = kind
            case _:
                return name in _MERE_WISHES
        return True

    def _with_casts(self, sql: str) -> str:
        positions, pieces = count(1), []
        for token in tokenize(sql):
            kind = self.parameter_types.get(next(positions)) if token.text == "?" else None
            pieces.append(f"CAST(? AS {kind})" if kind else token.text)
        marks = range(1, next(positions))
        for position in sorted(self.parameter_types.keys() - marks):
            raise errors.MISUSE(
                f"teradata_parameter names a ? number {position}, but there is none."
            )
        return "".join(pieces)


def _scalar_function(name: str, inside: str) -> str:
    if name in _AS_IN_SQL.split():
        return f"{name}({inside})"
    if not (template := _FUNCTIONS.get(name)):
        raise errors.NOT_SIMULATED(f"the escape function {name}")
    arguments, order = _arguments(inside), re.findall(r"\{(\d)\}", template)
    if len(arguments) != len(order):
        raise errors.MISUSE(f"The escape function {name} takes {len(order)} arguments.")
    if order != sorted(order) and all("?" in argument for argument in arguments):
        raise errors.NOT_SIMULATED(f"the escape function {name} with a ? in each argument")
    if name == "CONVERT":
        kind, bracket, size = arguments[1].upper().removeprefix("SQL_").partition("(")
        arguments[1] = _TYPES.get(kind.strip(), kind) + bracket + size
    return template.format(*arguments)


def _arguments(text: str) -> list[str]:
    found, start, depth = [], 0, 0
    for token in significant_tokens(text):
        depth += (token.text == "(") - (token.text == ")")
        if token.kind is Kind.SYMBOL and token.text == "," and not depth:
            found.append(text[start : token.start].strip())
            start = token.end
    return [*found, text[start:].strip()] if text else []


def _unquoted(literal: str) -> str:
    quote = literal[:1]
    return literal[1:-1].replace(quote * 2, quote) if quote in ("'", '"') else literal
