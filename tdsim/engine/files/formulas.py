"""The apostrophe that keeps a spreadsheet from running a cell of a CSV file as a formula.

Saving adds it and loading takes it off. Text that has such an apostrophe already gets one more,
so that each text comes back as it was:

    =A1  is saved as  '=A1        '=A1  as  ''=A1        -5  and  'tis  as they are
"""

import pyarrow as pa
import pyarrow.compute as pc

from tdsim.datatypes.arrays import text_scalar


def guarded(text: pa.Array) -> tuple[pa.Array, int]:
    """The text to save, and how many cells got an apostrophe."""
    formulas = _formulas(text)
    marked = pc.binary_join_element_wise(text_scalar("'"), text, text_scalar(""))
    return pc.if_else(formulas, marked, text), formulas.true_count


def unguarded(text: pa.Array) -> tuple[pa.Array, int]:
    """The reverse. A column with a bare formula was never guarded, so it stays as it is."""
    marked = pc.starts_with(text, "'")
    if not marked.true_count or pc.and_not(formulas := _formulas(text), marked).true_count:
        return text, 0
    return pc.if_else(formulas, pc.utf8_slice_codeunits(text, 1), text), formulas.true_count


def _formulas(text: pa.Array) -> pa.Array:
    """Where a cell, without its leading apostrophes, would be run and is more than a number."""
    runs = pc.match_substring_regex(text, r"^'*(\s*[-=+@]|[\t\r])")
    return pc.and_not(runs, pc.match_substring_regex(text, r"^'*\s*[-+]?\d*\.?\d+\s*$"))
