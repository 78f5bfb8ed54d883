"""How a job script describes its data file."""

from dataclasses import replace

from tdsim import errors
from tdsim.catalog.tables import Table
from tdsim.datatypes import formats
from tdsim.datatypes.types import varchar
from tdsim.engine.files.records import Field, FileKind, RecordFormat
from tdsim.shell.utilities.words import Words

MOST_FIELDS = 2_550


def require_room(fields: int) -> None:
    if fields >= MOST_FIELDS:
        raise errors.TOO_COMPLEX(f"a record has at most {MOST_FIELDS:,} fields.")


def text_options(words: Words, form: RecordFormat) -> RecordFormat:
    """Those that may follow VARTEXT."""
    while form.kind is FileKind.VARTEXT:
        if words.take("DELIMITER") or words.at_string:
            form = replace(form, delimiter=words.delimiter())
        elif words.take("NOSTOP"):
            form = replace(form, skips_malformed=True)
        elif words.take("QUOTE"):
            is_on = words.expect("YES", "OPTIONAL", "NO") != "NO"
            quote = _character(words) if words.at_string else '"'
            form = replace(form, quote=quote if is_on else None)
        elif words.take("TRIM"):
            where = words.expect("NONE", "LEADING", "TRAILING", "BOTH")
            what = _character(words) if words.at_string else " "
            sides = where in ("LEADING", "BOTH"), where in ("TRAILING", "BOTH")
            form = replace(form, trimmed=(what * sides[0], what * sides[1]))
        elif not words.take("DISPLAY_ERRORS", "DISPLAY ERRORS"):  # a bad record is always named
            break
    return form


def _character(words: Words) -> str:
    if len(text := words.string()) != 1 or text in "\r\n":
        raise errors.SYNTAX(f"{text!r} is not one character.")
    return text


def fields_like(table: Table, form: RecordFormat | None) -> list[Field]:
    """A field for each of a table's columns."""
    if form is None or form.kind is not FileKind.VARTEXT:
        return [Field(column.name, column.type) for column in table.columns]
    widths = (c.type.length or max(formats.width(c.type), 40) for c in table.columns)
    return [Field(c.name, varchar(n)) for c, n in zip(table.columns, widths, strict=True)]
