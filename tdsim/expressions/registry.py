"""Every operator and function. Typing, evaluation, EXPLAIN and help all read this one table."""

from dataclasses import replace

import pyarrow.compute as pc

from tdsim.datatypes.exact import Rounding
from tdsim.datatypes.hashing import fallback_map, hash_map
from tdsim.datatypes.times import FIELDS
from tdsim.datatypes.types import BIGINT, BOOLEAN, DATE, FLOAT, INTEGER, timestamp
from tdsim.errors import NOT_SIMULATED, SYNTAX, near_name
from tdsim.expressions import signatures as typed
from tdsim.expressions import time_signatures as timed
from tdsim.expressions.function import Function, Kernel, Nulls, Precedence, Typing
from tdsim.expressions.kernels import (
    conversions,
    dates,
    hashes,
    logic,
    numbers,
    periods,
    range_lists,
    strings,
    zones,
)
from tdsim.expressions.kernels.zones import on_the_clock
from tdsim.expressions.library import LIBRARY
from tdsim.expressions.signatures import as_bytes, as_date, as_float, as_integer, as_text, gives

_ONE, _TWO, _THREE = (1, 1), (2, 2), (3, 3)
_OF_FLOATS = gives(FLOAT, as_float, as_float)


def _operator(
    name: str, precedence: Precedence, typing: Typing | None, kernel: Kernel, summary: str
) -> Function:
    written = (f"{{}} {name} {{}}",)
    return Function(
        name, _TWO, typing, kernel, f"a {name} b", summary, written=written, precedence=precedence
    )


def _comparison(name: str, comparison: logic.Comparison, summary: str) -> Function:
    return _operator(name, Precedence.PREDICATE, None, logic.comparer(comparison), summary)


def _trim(name: str, side: str, kernel: Kernel, where: str) -> Function:
    usage = f"{name}(s) or TRIM({side} ['c'] FROM s)"
    plain = "TRIM({0})" if side == "BOTH" else f"TRIM({side} FROM {{0}})"
    written = (plain, f"TRIM({side} {{1}} FROM {{0}})")
    summary = f"Text without blanks, or the given character, at {where}"
    return Function(name, (1, 2), typed.trimmed, kernel, usage, summary, written=written)


def _extract(field: str) -> Function:
    usage = f"EXTRACT({field} FROM d)"
    summary = f"The {field.lower()} of a date, time or interval, as a number"
    typing, kernel = timed.extraction(field), on_the_clock(dates.extractor(field))
    written = (f"EXTRACT({field} FROM {{}})",)
    return Function(f"EXTRACT {field}", _ONE, typing, kernel, usage, summary, written=written)


def _extract_zone(field: str) -> Function:
    usage, written = f"EXTRACT({field} FROM t)", (f"EXTRACT({field} FROM {{}})",)
    summary = f"The {field.removeprefix('TIMEZONE_').lower()}s of a time's displacement from UTC"
    typing, kernel = timed.zone_extraction, zones.zone_extractor(field)
    return Function(f"EXTRACT {field}", _ONE, typing, kernel, usage, summary, written=written)


def _relation(name: str, summary: str) -> Function:
    return Function(name, _TWO, None, None, f"p {name} q", summary)


def _period_part(name: str, kernel: Kernel, summary: str) -> Function:
    operator = _operator(name, Precedence.CONCATENATION, timed.two_periods, kernel, summary)
    return replace(operator, nulls=Nulls.SOMETIMES)


# fmt: off
_NUMBERS = (
    _operator("+", Precedence.SUM, timed.addition,
              on_the_clock(dates.add_or_subtract(1, numbers.add)),
              "The sum; or a date some days, or a date or time an interval, later"),
    _operator("-", Precedence.SUM, timed.subtraction,
              on_the_clock(dates.add_or_subtract(-1, numbers.subtract)),
              "The difference; between dates, in days"),
    _operator("*", Precedence.PRODUCT, timed.multiplication, dates.multiply, "The product"),
    _operator("/", Precedence.PRODUCT, timed.division, dates.divide,
              "The quotient; of integers, without its fraction"),
    _operator("MOD", Precedence.PRODUCT, timed.modulus, numbers.remainder,
              "The remainder, with the sign of a"),
    _operator("**", Precedence.POWER, _OF_FLOATS, numbers.power, "a to the power b, as a FLOAT"),
    Function("NEG", _ONE, timed.signed, numbers.negative,
             "-x", "The number with the other sign", written=("-{}",), precedence=Precedence.SIGN),
    Function("ABS", _ONE, timed.signed, numbers.absolute,
             "ABS(x)", "The number without its sign"),
    Function("FLOOR", _ONE, typed.rounded_number, numbers.rounder(Rounding.FLOOR),
             "FLOOR(x)", "The greatest whole number that is not above x"),
    Function("CEILING", _ONE, typed.rounded_number, numbers.rounder(Rounding.CEILING),
             "CEILING(x)", "The least whole number that is not below x", synonyms=("CEIL",)),
    Function("SQRT", _ONE, _OF_FLOATS, numbers.square_root, "SQRT(x)", "The square root"),
    Function("EXP", _ONE, _OF_FLOATS, numbers.exponential, "EXP(x)", "e to the power x"),
    Function("LN", _ONE, _OF_FLOATS, numbers.natural_logarithm, "LN(x)", "The natural logarithm"),
    Function("LOG", _ONE, _OF_FLOATS, numbers.logarithm, "LOG(x)", "The logarithm to base 10"),
    Function("POWER", _TWO, _OF_FLOATS, numbers.power, "POWER(a, b)", "The same as a ** b"),
)

_CONDITIONS = (
    _comparison("=", pc.equal, "Equal; text ignores trailing blanks and, by default, case"),
    _comparison("<>", pc.not_equal, "Not equal"),
    _comparison("<", pc.less, "Less than"),
    _comparison("<=", pc.less_equal, "Less than or equal"),
    _comparison(">", pc.greater, "Greater than"),
    _comparison(">=", pc.greater_equal, "Greater than or equal"),
    Function("AND", (0, None), None, logic.connective(decided_by=False),
             "p AND q", "Both conditions hold", Nulls.LOGIC, precedence=Precedence.CONNECTIVE),
    Function("OR", (0, None), None, range_lists.disjunction,
             "p OR q", "Either condition holds", Nulls.LOGIC, precedence=Precedence.CONNECTIVE),
    Function("NOT", _ONE, None, logic.invert,
             "NOT p", "The opposite; unknown stays unknown", written=("NOT ({})",)),
    Function("IS NULL", _ONE, gives(BOOLEAN), logic.is_null,
             "x IS NULL", "There is no value", Nulls.NEVER,
             written=("{} IS NULL",), precedence=Precedence.PREDICATE),
    Function("IS NOT NULL", _ONE, gives(BOOLEAN), logic.is_not_null,
             "x IS NOT NULL", "There is a value", Nulls.NEVER,
             written=("NOT ({} IS NULL)",), precedence=Precedence.PREDICATE),
    Function("BETWEEN", _THREE, None, None, "x BETWEEN a AND b", "From a to b, both included",
             written=("{} BETWEEN {} AND {}",), precedence=Precedence.PREDICATE),
    Function("IN", (2, None), None, logic.is_in,
             "x IN (a, ...)", "Equal to one of a list", Nulls.FIRST,
             precedence=Precedence.PREDICATE),
    Function("LIKE", (2, 3), typed.like, strings.like,
             "s LIKE pattern [ESCAPE 'c']", "Matches, with % for any text and _ for one character",
             written=("{} LIKE {}", "{} LIKE {} ESCAPE {}"), precedence=Precedence.PREDICATE),
)

_CHOICES = (
    Function("CASE", (3, None), typed.case, logic.case,
             "CASE WHEN p THEN a ... [ELSE b] END", "The value after the first true condition",
             Nulls.PERHAPS),
    Function("COALESCE", (2, None), typed.one_of, logic.coalesce,
             "COALESCE(a, b, ...)", "The first value that is not NULL", Nulls.ALL),
    Function("NVL", _TWO, None, None, "NVL(a, b)", "a, or b if a is NULL"),
    Function("NULLIF", _TWO, None, None,
             "NULLIF(a, b)", "a, or NULL if it equals b", Nulls.SOMETIMES),
    Function("ZEROIFNULL", _ONE, None, None, "ZEROIFNULL(x)", "x, or 0 if it is NULL"),
    Function("NULLIFZERO", _ONE, None, None, "NULLIFZERO(x)", "x, or NULL if it is 0"),
    Function("GREATEST", (1, None), typed.one_of_like, logic.extreme(pc.greater),
             "GREATEST(a, ...)", "The highest value; NULL if any is"),
    Function("LEAST", (1, None), typed.one_of_like, logic.extreme(pc.less),
             "LEAST(a, ...)", "The lowest value; NULL if any is"),
)

_TEXT = (
    _operator("||", Precedence.CONCATENATION, typed.concatenation, strings.concatenate,
              "One string after the other; a number brings its leading blanks"),
    Function("UPPER", _ONE, typed.same_text, strings.upper, "UPPER(s)", "In capitals"),
    Function("LOWER", _ONE, typed.same_text, strings.lower, "LOWER(s)", "In small letters"),
    Function("CHARACTER_LENGTH", _ONE, gives(INTEGER, as_text), strings.length,
             "CHARACTER_LENGTH(s)", "The number of characters, trailing blanks included",
             synonyms=("CHAR_LENGTH", "CHARACTERS", "CHARS", "CHARACTER", "CHAR", "LENGTH")),
    _trim("TRIM", "BOTH", strings.trimmer(pc.utf8_trim), "either end"),
    _trim("LTRIM", "LEADING", strings.trimmer(pc.utf8_ltrim), "its start"),
    _trim("RTRIM", "TRAILING", strings.trimmer(pc.utf8_rtrim), "its end"),
    Function("SUBSTR", (2, 3), typed.substring, strings.substring,
             "SUBSTR(s, start [, length])", "Part of a string, counting from 1",
             synonyms=("SUBSTRING",)),
    Function("POSITION", _TWO, gives(INTEGER, as_text, as_text), strings.finder(needle_first=True),
             "POSITION(part IN s)", "Where the part first occurs, or 0",
             written=("POSITION({} IN {})",)),
    Function("INDEX", _TWO, gives(INTEGER, as_text, as_text), strings.finder(needle_first=False),
             "INDEX(s, part)", "Where the part first occurs, or 0"),
    Function("OREPLACE", (2, 3), typed.replaced_text, strings.replace,
             "OREPLACE(s, old [, new])", "With every occurrence replaced; case matters",
             Nulls.FIRST),
    Function("LPAD", (2, 3), typed.padded_text, strings.padder(on_left=True),
             "LPAD(s, length [, fill])", "Filled on the left, or cut, to a length"),
    Function("RPAD", (2, 3), typed.padded_text, strings.padder(on_left=False),
             "RPAD(s, length [, fill])", "Filled on the right, or cut, to a length"),
)

_DATES = (
    *map(_extract, FIELDS),
    *map(_extract_zone, ("TIMEZONE_HOUR", "TIMEZONE_MINUTE")),
    Function("AT TIME ZONE", _TWO, timed.at_time_zone, zones.at_time_zone,
             "t AT LOCAL, or t AT [TIME ZONE] zone", "The same instant, in another time zone",
             written=("(({}) AT TIME ZONE ({}))",)),
    Function("ADD_MONTHS", _TWO, timed.months_later, on_the_clock(dates.add_months),
             "ADD_MONTHS(d, n)", "The same day n months later, or else that month's last"),
    Function("TIME DIFFERENCE", (4, 4), timed.difference, on_the_clock(dates.difference),
             "(a - b) DAY(4) TO SECOND", "The interval between two dates, times or timestamps"),
    Function("NEXT", _ONE, timed.neighbour, on_the_clock(dates.next_or_prior(1)),
             "NEXT(d)", "The next value that a date's or time's type has"),
    Function("PRIOR", _ONE, timed.neighbour, on_the_clock(dates.next_or_prior(-1)),
             "PRIOR(d)", "The previous value that a date's or time's type has"),
    Function("LAST_DAY", _ONE, gives(DATE, as_date), dates.last_day,
             "LAST_DAY(d)", "The last day of the month"),
)

_PERIODS = (
    Function("PERIOD", (1, 2), timed.new_period, periods.construct,
             "PERIOD(a [, b])", "The time from a up to b, which it does not include"),
    Function("BEGIN", _ONE, timed.bound, periods.bound(0), "BEGIN(p)", "A period's first value"),
    Function("END", _ONE, timed.bound, periods.bound(1),
             "END(p)", "The first value after a period"),
    Function("LAST", _ONE, timed.bound, periods.bound(1, granules=-1),
             "LAST(p)", "A period's last value"),
    _period_part("P_INTERSECT", periods.intersection, "What two periods share, or NULL"),
    _period_part("LDIFF", periods.part_before, "The part of a before b, if they overlap"),
    _period_part("RDIFF", periods.part_after, "The part of a after b, if they overlap"),
    Function("OVERLAPS", (2, 4), None, None,
             "p OVERLAPS q, or (a, b) OVERLAPS (c, d)", "The two share some time"),
    _relation("CONTAINS", "All of q, a period or an instant, is within p"),
    _relation("PRECEDES", "p is over when q begins"),
    _relation("SUCCEEDS", "q is over when p begins"),
    _relation("MEETS", "One begins just where the other ends"),
)

_HASHES = (
    Function("HASHROW", (0, None), gives(typed.ROW_HASH), hashes.hash_row,
             "HASHROW(a, ...)", "The row hash that these index values have", Nulls.NEVER),
    Function("HASHBUCKET", (0, 1), gives(INTEGER, as_bytes), hashes.hash_bucket,
             "HASHBUCKET(HASHROW(a))", "The bucket of a row hash: its first 20 bits"),
    Function("HASHAMP", (0, 1), gives(INTEGER, as_integer), hashes.map_reader(hash_map),
             "HASHAMP(HASHBUCKET(HASHROW(a)))", "The AMP that owns a bucket; HASHAMP() is the last",
             foldable=False),
    Function("HASHBAKAMP", (0, 1), gives(INTEGER, as_integer), hashes.map_reader(fallback_map),
             "HASHBAKAMP(HASHBUCKET(HASHROW(a)))", "The AMP that keeps a bucket's fallback copy",
             foldable=False),
)

_TYPES = (
    Function("CAST", _ONE, None, conversions.converter(trim=True),
             "CAST(x AS type)", "The value in another type"),
    Function("TRYCAST", _ONE, None, conversions.trial_converter(strict=False),
             "TRYCAST(s AS type)", "As CAST, but NULL where that fails", Nulls.SOMETIMES),
    Function("TYPE", _ONE, None, None, "TYPE(x)", "The name of a value's type"),
)

_INTERNAL = (
    Function("CONVERT", _ONE, None, conversions.converter(trim=False)),
    # ANSI mode's conversions to text, which cut off only blanks.
    Function("STRICT CONVERT", _ONE, None, conversions.converter(trim=False, strict=True)),
    Function("STRICT CAST", _ONE, None, conversions.converter(trim=True, strict=True)),
    Function("STRICT TRYCAST", _ONE, None, conversions.trial_converter(strict=True),
             nulls=Nulls.SOMETIMES),
    Function("RELABEL", _ONE, None, conversions.relabel),
    Function("AS COMPARED", _ONE, None, conversions.as_compared, written=("{}",)),
    Function("COMPARED AS FLOAT", _ONE, None, conversions.compared_as_float),
    *(Function(f"{kind} LITERAL", _ONE, None, None) for kind in ("TIME", "TIMESTAMP", "PERIOD")),
    Function("INTERVAL LITERAL", _THREE, None, None),
    *(Function(name, (3, None), None, None) for name in ("ANY OF", "ALL OF")),
    Function("VALUED CASE", (4, None), None, None),
    Function("WITH SUBJECT", (3, None), None, logic.with_subject, nulls=Nulls.UNRELATED),
    Function("ARGUMENT", _ONE, None, None, nulls=Nulls.UNRELATED),
    Function("UNTIL_CHANGED", (0, 0), None, None),
    Function("MIDNIGHT AT", _TWO, gives(replace(timestamp(0), zoned=True)), zones.midnight_at,
             written=("CAST({} AS TIMESTAMP(0) WITH TIME ZONE AT ({}))",)),
    Function("ON DATE", _TWO, timed.on_date, zones.on_date, written=("CAST({0} AS TIMESTAMP)",)),
    Function("DATE AT SOURCE", _ONE, gives(DATE), zones.date_at_source,
             written=("CAST({} AS DATE AT SOURCE TIME ZONE)",)),
    Function("IN SESSION ZONE", _ONE, None, zones.in_session_zone, written=("{}",),
             precedence=Precedence.SIGN),
    Function("INTERVAL TICKS", _ONE, gives(BIGINT), conversions.relabel, written=("{}",),
             precedence=Precedence.SIGN),
    Function("INTERVAL FROM TICKS", _ONE, None, dates.from_ticks, written=("{}",),
             precedence=Precedence.SIGN),
    Function("SAME AS", _TWO, None, logic.same_as, nulls=Nulls.NEVER,
             written=("({0} = {1}) OR (({0} IS NULL) AND ({1} IS NULL))",),
             precedence=Precedence.CONNECTIVE),
    Function("ROUNDED SUM", _ONE, typed.rounded_sum, numbers.rounded_sum, written=("{}",),
             precedence=Precedence.SIGN),
    Function("SINGLE VALUE", _TWO, typed.last_argument, logic.single_value, nulls=Nulls.PERHAPS,
             written=("{1}",), precedence=Precedence.SIGN),
    Function("NULL ON ERROR", _ONE, typed.last_argument, logic.null_on_error,
             nulls=Nulls.SOMETIMES, written=("{}",)),
)

_NOT_SIMULATED = frozenset((
    "ABORTSESSIONS", "NGRAM", "TITLE", "TO_DSINTERVAL", "TO_YMINTERVAL", "WEEK",
    "WEEKNUMBER_OF_QUARTER",
))
# fmt: on

# What learners bring from other databases.
_TERADATA_SPELLINGS = {
    "DATEADD": "d + n or ADD_MONTHS(d, n)",
    "DATEDIFF": "d1 - d2",
    "GETDATE": "CURRENT_TIMESTAMP",
    "IFNULL": "COALESCE",
    "ISNULL": "COALESCE",
    "LEN": "CHARACTER_LENGTH",
    "NOW": "CURRENT_TIMESTAMP",
    "REPLACE": "OREPLACE",
}

_CORE = (
    *_NUMBERS,
    *_CONDITIONS,
    *_CHOICES,
    *_TEXT,
    *_DATES,
    *_PERIODS,
    *_HASHES,
    *_TYPES,
    *_INTERNAL,
)
_ALL = (*_CORE, *LIBRARY)
_BY_NAME = {name: each for each in _ALL for name in (each.name, *each.synonyms)}


def functions() -> tuple[Function, ...]:
    """Those that a user can write."""
    return tuple(function for function in _ALL if function.usage)


def lookup(name: str) -> Function:
    if name in _BY_NAME:
        return _BY_NAME[name]
    if name in _NOT_SIMULATED:
        raise NOT_SIMULATED(f"the function {name}")
    if name in _TERADATA_SPELLINGS:
        hint: str | None = f"In Teradata, write {_TERADATA_SPELLINGS[name]}."
    else:
        callable_names = (
            known for known, each in _BY_NAME.items() if f"{each.name}(" in each.usage
        )
        hint = near_name(name, callable_names)
    raise SYNTAX(f"there is no function named {name}.", hint=hint)
