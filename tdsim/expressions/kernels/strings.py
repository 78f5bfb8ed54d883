"""Functions of text. They see a CHAR with its trailing blanks."""

import re
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tdsim.datatypes import arrays, character_sets, selections
from tdsim.datatypes.arrays import Vector, text_scalar
from tdsim.datatypes.values import from_integers, padded
from tdsim.errors import BAD_SUBSCRIPT, DataError, Failure
from tdsim.expressions.function import Kernel, Rows
from tdsim.expressions.nodes import Call, Expr
from tdsim.expressions.signatures import LONGEST_TEXT

# The functions of Teradata's library TD_SYSFNLIB share one number, and word their own errors.
LIBRARY_ERROR = Failure(9134, DataError, "{}")
BAD_ARGUMENT = Failure(9993, DataError, "Bad argument for {}: {}.")
_RARE_WORD = 3  # bytes; a shorter one is in too many texts to rule any out
_MOST_SOUGHT = 6  # bytes of it, which rule out enough
_LONGEST_FOR_ARROW = 200  # its LIKE takes time in proportion to the pattern times the text


def padded_operand(arg: Expr, rows: Rows) -> pa.Array:
    """An argument's values. A CHAR is held without its trailing blanks, and gets them back."""
    return padded(rows.operand(arg), arg.type)


def _compared(args: Sequence[Expr], rows: Rows) -> list[pa.Array]:
    """With their case folded, unless one of them is CASESPECIFIC."""
    operands = [padded_operand(arg, rows) for arg in args]
    minds_case = any(arg.type.case_specific for arg in args)
    return operands if minds_case else [arrays.fold_case(operand) for operand in operands]


def per_option_set(
    kernel: Callable[..., pa.Array], operands: Sequence[pa.Array], call: Call, rows: Rows
) -> pa.Array:
    """Run one of Arrow's kernels that take a column and then constants, such as a pattern.

    Where those are not constant, it runs once for each combination of them. NULL gives NULL.
    """

    def run(subject: pa.Array, options: list[object]) -> pa.Array:
        if None in options or subject.null_count == len(subject):
            return pa.nulls(len(subject), call.type.arrow)
        return kernel(subject, *options)

    subject, *options = operands
    if all(len(option) == 1 for option in options):
        return run(subject, [option[0].as_py() for option in options])
    subject, *options = (arrays.spread(operand, rows.length) for operand in operands)
    codes = [option.dictionary_encode(null_encoding="encode").indices for option in options]
    combinations = np.array([arrays.to_numpy(code) for code in codes])
    order = np.lexsort(combinations)
    groups = np.split(order, np.flatnonzero(np.diff(combinations[:, order]).any(axis=0)) + 1)
    results = [
        run(arrays.take(subject, group), [option[group[0]].as_py() for option in options])
        for group in groups
    ]
    return arrays.take(pa.concat_arrays(results), np.argsort(order))


def require_room(longest: int, call: Call) -> None:
    """A result that outgrows its type is refused, never cut short."""
    if longest > call.type.length:
        raise LIBRARY_ERROR(f"The result of {call.name} exceeds {call.type.length} characters.")


def concatenate(call: Call, rows: Rows) -> pa.Array:
    parts = [arrays.spread(padded_operand(arg, rows), rows.length) for arg in call.args]
    joined = pc.binary_join_element_wise(*parts, pa.scalar(b"", call.type.arrow))
    if sum(arg.type.length for arg in call.args) > call.type.length:
        lengths = pc.utf8_length(joined) if call.type.is_text else pc.binary_length(joined)
        require_room(pc.max(lengths).as_py() or 0, call)
    return joined


def upper(call: Call, rows: Rows) -> pa.Array:
    return character_sets.upper(rows.operand(call.args[0]), unicode=call.type.unicode)


def lower(call: Call, rows: Rows) -> pa.Array:
    return character_sets.lower(rows.operand(call.args[0]))


def length(call: Call, rows: Rows) -> pa.Array:
    return pc.utf8_length(padded_operand(call.args[0], rows))


def trimmer(trim: Callable[[pa.Array, str], pa.Array]) -> Kernel:
    def kernel(call: Call, rows: Rows) -> pa.Array:
        operands = [padded_operand(arg, rows) for arg in call.args]
        return per_option_set(lambda text, chars=" ": trim(text, chars), operands, call, rows)

    return kernel


def substring(call: Call, rows: Rows) -> pa.Array:
    subject = arrays.spread(padded_operand(call.args[0], rows), rows.length)
    bounds = [rows.operand(arg) for arg in call.args[1:]]
    valid = arrays.validity(subject, *bounds)
    start, *count = (arrays.to_numpy(bound) for bound in bounds)
    if count and arrays.anywhere(count[0] < 0, valid):
        raise BAD_SUBSCRIPT(hint="The length cannot be negative.")

    data, offsets = arrays.string_parts(subject)
    characters: Vector | None = None  # where each starts, if that is not at every byte
    if call.type.is_text and not arrays.is_ascii(subject):
        characters = np.append(np.flatnonzero(data & 0xC0 != 0x80), len(data))
        offsets = np.searchsorted(characters, offsets)
    firsts, ends = offsets[:-1], offsets[1:]
    starts = np.clip(firsts + start - 1, firsts, ends)
    if count:
        ends = np.clip(firsts + start - 1 + count[0], starts, ends)
    if characters is not None:
        starts, ends = characters[starts], characters[ends]
    return arrays.byte_ranges(subject, starts, ends, valid)


def finder(*, needle_first: bool) -> Kernel:
    def kernel(call: Call, rows: Rows) -> pa.Array:
        def find(text: pa.Array, needle: str) -> pa.Array:
            places, valid = arrays.to_numpy(pc.find_substring(text, needle)), arrays.validity(text)
            if not arrays.is_ascii(text):  # Arrow counts bytes
                starts = arrays.string_parts(text)[1][:-1]
                before = arrays.byte_ranges(text, starts, starts + np.maximum(places, 0), valid)
                places = np.where(places < 0, places, arrays.to_numpy(pc.utf8_length(before)))
            return from_integers(places + 1, valid, call.type)

        operands = _compared(call.args[::-1] if needle_first else call.args, rows)
        return per_option_set(find, operands, call, rows)

    return kernel


def replace(call: Call, rows: Rows) -> pa.Array:
    def replaced(text: pa.Array, old: str, new: str = "") -> pa.Array:
        if not old:
            return text
        if len(new) > len(old):
            added = arrays.to_numpy(pc.count_substring(text, old)) * (len(new) - len(old))
            require_room(int((arrays.to_numpy(pc.utf8_length(text)) + added).max()), call)
        return pc.replace_substring(text, old, new)

    subject, *options = (padded_operand(arg, rows) for arg in call.args)
    options = [option.fill_null(text_scalar("")) for option in options]
    return per_option_set(replaced, [subject, *options], call, rows)


def padder(*, on_left: bool) -> Kernel:
    def kernel(call: Call, rows: Rows) -> pa.Array:
        def pad(text: pa.Array, width: int, fill: str = " ") -> pa.Array:
            if not 0 <= width <= LONGEST_TEXT:
                raise BAD_ARGUMENT(call.name, f"the length must be from 0 to {LONGEST_TEXT}")
            if width * len(text) > arrays.MOST_TEXT:
                raise MemoryError
            text = pc.utf8_slice_codeunits(text, 0, width)
            missing, row_of = np.unique(
                width - arrays.to_numpy(pc.utf8_length(text)), return_inverse=True
            )
            fillers = [(fill * count)[:count] for count in missing.tolist()]
            filler = arrays.take(pa.array(fillers, arrays.TEXT), row_of)
            parts = (filler, text) if on_left else (text, filler)
            return pc.binary_join_element_wise(*parts, text_scalar(""))

        return per_option_set(pad, [padded_operand(arg, rows) for arg in call.args], call, rows)

    return kernel


def like(call: Call, rows: Rows) -> pa.Array:
    return per_option_set(_matches, _compared(call.args, rows), call, rows)


def _matches(text: pa.Array, pattern: str, escape: str | None = None) -> pa.Array:
    if escape is not None and len(escape) != 1:
        raise BAD_ARGUMENT("LIKE", "the ESCAPE must be one character")
    is_short = len(pattern) <= _LONGEST_FOR_ARROW
    # Arrow's own LIKE is quicker, but it always takes the backslash for an escape.
    if is_short and "\\" not in pattern and (escape is None or escape not in pattern):
        return _like(text, pattern)
    pieces = re.findall(f"{re.escape(escape)}.?|." if escape else ".", pattern, re.DOTALL)
    if any(piece[0] == escape and piece[1:] not in ("%", "_", escape) for piece in pieces):
        raise BAD_ARGUMENT("LIKE", "the ESCAPE character must come before %, _ or itself")
    if not is_short:
        return arrays.map_distinct(text, lambda value: _matches_long(value, pieces), pa.bool_())
    parts = ({"%": ".*", "_": "."}.get(piece, rf"\x{{{ord(piece[-1]):X}}}") for piece in pieces)
    return pc.match_substring_regex(text, f"(?s)^{''.join(parts)}$")


def _like(text: pa.Array, pattern: str) -> pa.Array:
    """Of many texts, only those that hold the pattern's longest word are given to the matcher."""
    word = max(re.split("[%_]", pattern), key=len).encode()
    if len(text) < selections.MANY_ROWS or len(word) < _RARE_WORD or not pattern.startswith("%"):
        return pc.match_like(text, pattern)
    data, offsets = arrays.string_parts(text)
    size = max(len(data) - len(word) + 1, 0)
    # All the texts are searched as one run of bytes. A false find only costs the matcher a row.
    starts = np.flatnonzero((data[:size] == word[0]) & (data[len(word) - 1 :][:size] == word[-1]))
    for at, byte in enumerate(word[1:_MOST_SOUGHT], 1):
        starts = starts[data[at:].take(starts) == byte]
    found = np.zeros(len(text), bool)
    found[offsets.searchsorted(starts, "right") - 1] = True
    rows = np.flatnonzero(found)
    found[rows] = arrays.truths(pc.match_like(arrays.take(text, rows), pattern))
    return arrays.from_numpy(found, arrays.validity(text), pa.bool_())


def _matches_long(text: str, pieces: Sequence[str]) -> bool:
    """Bit-parallel matching: bit i of `ends` says that the pattern so far can match text[:i]."""
    codes = np.frombuffer(text.encode("utf-32-le"), np.uint32)

    @cache
    def places(letter: str) -> int:
        return int.from_bytes(np.packbits(codes == ord(letter), bitorder="little"), "little")

    ends, anywhere = 1, (2 << len(text)) - 1
    for piece in pieces:
        if piece == "%":
            ends = -(ends & -ends) & anywhere  # the lowest bit, and all above it
        elif piece == "_":
            ends = (ends << 1) & anywhere
        else:
            ends = (ends & places(piece[-1])) << 1
        if not ends:
            return False
    return bool(ends >> len(text))
