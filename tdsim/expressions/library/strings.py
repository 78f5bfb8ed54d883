"""More functions of text. Unlike comparisons, those that search are case-specific."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tdsim.datatypes import arrays, character_sets
from tdsim.datatypes.character_sets import ERROR_CHARACTER, NOT_LATIN, latin_bytes
from tdsim.datatypes.types import INTEGER, DataType, Kind, varchar
from tdsim.datatypes.values import from_integers, type_of
from tdsim.errors import BAD_SUBSCRIPT, NOT_SIMULATED
from tdsim.expressions.function import Function, Kernel, Nulls, Rows, Signature, Typing
from tdsim.expressions.kernels.strings import (
    BAD_ARGUMENT,
    LIBRARY_ERROR,
    padded_operand,
    per_option_set,
)
from tdsim.expressions.library.per_value import per_value
from tdsim.expressions.nodes import Call, Expr, Literal
from tdsim.expressions.signatures import (
    LONGEST_TEXT,
    as_bytes,
    as_integer,
    as_string,
    as_text,
    gives,
)

_SOUNDS = str.maketrans("BFPVCGJKQSXZDTLMNRAEIOUY", "111122222222334556000000")
_LONGEST_COMPARED = 1000  # EDITDISTANCE takes time in proportion to the product of the lengths


def part_of_text(*rules: Callable[[Expr], DataType]) -> Typing:
    """Text like the first argument, and no longer. The rules are for the other arguments."""

    def typing(args: Sequence[Expr]) -> Signature:
        types, _ = gives(INTEGER, as_text, *rules)(args)
        return Signature(types, replace(types[0], kind=Kind.VARCHAR, format=None))

    return typing


def _per_option_set(function: Callable[..., pa.Array]) -> Kernel:
    return lambda call, rows: per_option_set(
        function, [padded_operand(arg, rows) for arg in call.args], call, rows
    )


def _left(text: pa.Array, count: int) -> pa.Array:
    if count < 0:
        raise BAD_SUBSCRIPT(hint="The length cannot be negative.")
    return pc.utf8_slice_codeunits(text, 0, count)


def _right(text: pa.Array, count: int) -> pa.Array:
    return pc.utf8_reverse(_left(pc.utf8_reverse(text), count))


def tokens_of(text: pa.Array, delimiters: str) -> pa.Array:
    """A list for each string. Any one of the delimiters ends a token."""
    if not delimiters:
        raise LIBRARY_ERROR("STRTOK needs a delimiter.")
    listed = "".join(rf"\x{{{ord(letter):X}}}" for letter in delimiters)
    return pc.split_pattern_regex(pc.utf8_trim(text, delimiters), f"[{listed}]+")


def _token(text: pa.Array, delimiters: str = " ", number: int = 1) -> pa.Array:
    if number < 1:
        raise LIBRARY_ERROR("STRTOK counts its tokens from 1.")
    pieces = tokens_of(text, delimiters)
    counts = arrays.to_numpy(pc.list_value_length(pieces))
    found = counts >= number
    tokens = arrays.take(pieces.flatten(), np.cumsum(counts) - counts + number - 1, found)
    # Text of nothing but delimiters splits into one empty piece.
    return pc.if_else(pc.equal(tokens, arrays.text_scalar("")), pa.scalar(None, text.type), tokens)


@lru_cache(maxsize=64)
def _partners(old: str, new: str) -> dict[int, str]:
    """Built backwards, so that a character listed twice keeps its first partner."""
    return {ord(old[at]): new[at : at + 1] for at in reversed(range(len(old)))}


def _translate(text: str, old: str | None, new: str | None) -> str | None:
    if old is None:
        return text
    return None if new is None else text.translate(_partners(old, new))


def _translated(args: Sequence[Expr]) -> Signature:
    types, result = part_of_text(as_text, as_text)(args)
    return Signature(types, replace(result, unicode=result.unicode or types[2].unicode))


def _occurrence(text: str, part: str, start: int = 1, number: int = 1) -> int:
    if number < 1:
        raise LIBRARY_ERROR("INSTR counts occurrences from 1.")
    if not start or not part:
        return 0
    at = start - 2 if start > 0 else len(text) + start + 1
    for _ in range(number):
        if start > 0:
            at = text.find(part, at + 1)
        else:
            at = text.rfind(part, 0, at - 1 + len(part)) if at > 0 else -1
        if at < 0:
            break
    return at + 1


def _initial_capitals(call: Call, rows: Rows) -> pa.Array:
    text = padded_operand(call.args[0], rows)
    kept = character_sets.without_capital(call.type.unicode)
    # Arrow starts a new word after a digit too, making 1St of 1st, and has a capital for ß.
    exceptions = pc.match_substring_regex(text, rf"\pN\pL|[{kept}]").fill_null(False)

    def recased(words: str) -> str:
        titled = str(pc.utf8_title(arrays.text_scalar(words)))
        letters = (old if old in kept else new for old, new in zip(words, titled, strict=True))
        return re.sub(r"(?<=\d)[^\W\d_]", lambda letter: letter[0].lower()[0], "".join(letters))

    redone = arrays.map_distinct(text.filter(exceptions), recased, arrays.TEXT)
    return pc.replace_with_mask(pc.utf8_title(text), exceptions, redone)


def _first_code(call: Call, rows: Rows) -> pa.Array:
    first = pc.utf8_slice_codeunits(padded_operand(call.args[0], rows), 0, 1)
    return arrays.map_distinct(first, lambda letter: ord(letter) if letter else None, pa.int64())


def _character(code: int) -> str:
    if code < 0:
        raise LIBRARY_ERROR("CHR takes a number that is not negative.")
    return chr(code % 256)


def _hex_digits(args: Sequence[Expr]) -> Signature:
    (text,), type = args, as_text(args[0])
    if isinstance(text, Literal) and isinstance(text.value, str) and type == type_of(text.value):
        type = replace(type, unicode=True)  # as all of Teradata's literals are
    most_bytes = type.size * 2 if type.unicode else type.size  # an emoji takes 4 in UTF-16
    return Signature([type], varchar(min(2 * most_bytes, LONGEST_TEXT)))


def _hexadecimal(call: Call, rows: Rows) -> pa.Array:
    def digits(text: str) -> str:
        unicode = call.args[0].type.unicode
        return (text.encode("utf-16-be") if unicode else latin_bytes(text)).hex().upper()

    return per_value(digits)(call, rows)


def _translation(args: Sequence[Expr]) -> Signature:
    """The second argument names the two character sets. A third is WITH ERROR."""
    how = args[1].value if isinstance(args[1], Literal) else None
    if how not in ("UNICODE_TO_LATIN", "LATIN_TO_UNICODE"):
        raise NOT_SIMULATED(f"the translation {how!s}")
    types, result = part_of_text(as_text, as_text)(args)
    return Signature(types, replace(result, unicode=how == "LATIN_TO_UNICODE"))


def _translated_text(call: Call, rows: Rows) -> pa.Array:
    text = padded_operand(call.args[0], rows)
    if call.type.unicode:
        if call.args[2:]:
            return pc.replace_substring(text, ERROR_CHARACTER, character_sets.REPLACEMENT)
        character_sets.require_no_error_character(text)
        return text
    if call.args[2:]:
        return pc.replace_substring_regex(text, NOT_LATIN, ERROR_CHARACTER)
    character_sets.require_latin(text)
    return text


def _first_untranslatable(text: str, how: str) -> int:
    found = re.search(NOT_LATIN if how == "UNICODE_TO_LATIN" else ERROR_CHARACTER, text)
    return found.start() + 1 if found else 0


def _translation_check(args: Sequence[Expr]) -> Signature:
    return Signature(_translation(args).arguments, INTEGER)


def _byte_count(call: Call, rows: Rows) -> pa.Array:
    lengths = pc.binary_length(padded_operand(call.args[0], rows))
    return from_integers(arrays.to_numpy(lengths), arrays.validity(lengths), call.type)


def _soundex(name: str) -> str:
    if not (name.isascii() and name.isalpha()):
        hint = f"It was given '{name[:40]}'. TRIM takes the padding off a CHAR."
        raise BAD_ARGUMENT("SOUNDEX", "a name has only the letters A to Z", hint=hint)
    first, rest = name[0].upper(), re.sub("[HW]", "", name[1:].upper())
    _, *sounds = (sound for sound, _ in groupby((first + rest).translate(_SOUNDS)))
    return (first + "".join(sounds).replace("0", "") + "000")[:4]


def _edit_distance(a: str, b: str) -> int:
    """Row i of the table holds the distances from a[:i] to each beginning of b."""
    if max(len(a), len(b)) > _LONGEST_COMPARED:
        raise BAD_ARGUMENT("EDITDISTANCE", f"tdsim compares up to {_LONGEST_COMPARED} characters")
    earlier = above = list(range(len(b) + 1))
    for i, letter in enumerate(a):
        row = [i + 1]
        for j, other in enumerate(b):
            best = min(row[j] + 1, above[j + 1] + 1, above[j] + (letter != other))
            swapped = i and j and (letter, a[i - 1]) == (b[j - 1], other)
            row.append(min(best, earlier[j - 1] + 1) if swapped else best)
        earlier, above = above, row
    return above[-1]


# fmt: off
FUNCTIONS = (
    Function("LEFT", (2, 2), part_of_text(as_integer), _per_option_set(_left),
             "LEFT(s, n)", "The first n characters", synonyms=("TD_LEFT",)),
    Function("RIGHT", (2, 2), part_of_text(as_integer), _per_option_set(_right),
             "RIGHT(s, n)", "The last n characters", synonyms=("TD_RIGHT",)),
    Function("REVERSE", (1, 1), part_of_text(), _per_option_set(pc.utf8_reverse),
             "REVERSE(s)", "The characters from last to first"),
    Function("INITCAP", (1, 1), part_of_text(), _initial_capitals,
             "INITCAP(s)", "Each word with a capital, and then small letters"),
    Function("STRTOK", (1, 3), part_of_text(as_text, as_integer), _per_option_set(_token),
             "STRTOK(s [, delimiters [, n]])",
             "The nth token that is not empty, or NULL; any listed character splits",
             Nulls.SOMETIMES),
    Function("OTRANSLATE", (3, 3), _translated, per_value(_translate, nullable=(1, 2)),
             "OTRANSLATE(s, from, to)",
             "Each listed character swapped for its partner, or removed if it has none",
             Nulls.FIRST),
    Function("INSTR", (2, 4), gives(INTEGER, as_text, as_text, as_integer, as_integer),
             per_value(_occurrence), "INSTR(s, part [, start [, n]])",
             "Where the part occurs for the nth time, or 0; a negative start searches backwards"),
    Function("ASCII", (1, 1), gives(INTEGER, as_text), _first_code,
             "ASCII(s)", "The code of the first character; NULL if there is none", Nulls.SOMETIMES),
    Function("CHR", (1, 1), gives(DataType(Kind.CHAR, 1), as_integer), per_value(_character),
             "CHR(n)", "The LATIN character with the code n MOD 256"),
    Function("CHAR2HEXINT", (1, 1), _hex_digits, _hexadecimal,
             "CHAR2HEXINT(s)", "The codes in hexadecimal: two digits each, or four in UNICODE"),
    Function("TRANSLATE", (2, 3), _translation, _translated_text,
             "TRANSLATE(s USING UNICODE_TO_LATIN [WITH ERROR])",
             "In LATIN; WITH ERROR puts CHR(26) for a character that it lacks. "
             "LATIN_TO_UNICODE goes the other way, and lacks only CHR(26)"),
    Function("TRANSLATE_CHK", (2, 2), _translation_check, per_value(_first_untranslatable),
             "TRANSLATE_CHK(s USING UNICODE_TO_LATIN)",
             "Where the first character that TRANSLATE would refuse is, or 0"),
    Function("OCTET_LENGTH", (1, 1), gives(INTEGER, as_string), _byte_count,
             "OCTET_LENGTH(s)", "The number of bytes in UTF-8"),
    Function("BYTES", (1, 1), gives(INTEGER, as_bytes), _byte_count,
             "BYTES(b)", "The length of a BYTE or VARBYTE value"),
    Function("SOUNDEX", (1, 1), gives(DataType(Kind.CHAR, 4), as_text), per_value(_soundex),
             "SOUNDEX(name)", "A code that names with a like sound share"),
    Function("EDITDISTANCE", (2, 2), gives(INTEGER, as_text, as_text), per_value(_edit_distance),
             "EDITDISTANCE(a, b)",
             "The fewest insertions, deletions, replacements and swaps that turn a into b"),
)
# fmt: on
