"""BTEQ's .SET and .SHOW."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from tdsim import errors
from tdsim.display.parts import ColumnNumbers, Layout, Note, Verbatim
from tdsim.display.text import visible
from tdsim.expressions.sql_text import value_text
from tdsim.shell.context import Context
from tdsim.shell.registry import NUMBER, QUOTED, InAnswers, Parts, command, read, unquoted
from tdsim.version import __version__

_Setter = Callable[[Context, re.Match[str]], Parts | None]

_SWITCH = "(?P<switch>ON|OFF)?"
_NUMBERS = rf"{NUMBER}(?:\s*,\s*{NUMBER})*"
_MAPPING = rf"(UNKNOWN|{NUMBER}|\(\s*{_NUMBERS}\s*\))\s*SEVERITY\s+({NUMBER})"
_EVERY_COLUMN = range(1, 1 << 16)

# These steer the connection, a mainframe's printer, or messages that tdsim does not have.
_NO_EFFECT = (
    *("ERROROUT", "LOGDATA", "LOGMECH", "RETCANCEL", "RETRY", "SESSIONS", "TDP", "BRANCHMSG"),
    *("ENCRYPTION", "EXITONDELAY", "EXPORTEJECT", "IMPORTEJECT", "LOGONPROMPT", "NOTIFY"),
)
# With any other value, these would change what a request does or gives.
_FIXED = {
    "RECORDMODE": ("OFF", "BTEQ's record mode"),
    "INDICDATA": ("OFF", "BTEQ's indicator mode"),
    "INDICATORMODE": ("OFF", "BTEQ's indicator mode"),
    "LARGEDATAMODE": ("OFF", "BTEQ's multipart indicator mode"),
    "PREPAREMODE": ("OFF", "BTEQ's prepare mode"),
    "AUTOKEYRETRIEVE": ("OFF", "BTEQ's retrieval of generated keys"),
    "ERRORONDBSWARNING": ("OFF", "treating warnings as errors"),
    "REPORTALIGN": ("COMPATIBLE", "other alignments of a report"),
}
# Each names some of an answer's columns, which the layout keeps in this field.
_COLUMN_LISTS = {
    "FOLDLINE": "fold_after",
    "OMIT": "omitted",
    "SUPPRESS": "suppressed",
    "SKIPLINE": "skip_line",
    "SKIPDOUBLE": "skip_double",
    "UNDERLINE": "underlined",
}
_COLUMNS = rf"{_SWITCH}\s*(?:ALL|(?P<columns>{_NUMBERS}))?"
_SETTINGS: dict[str, tuple[str, str, _Setter]] = {}


def _setting(name: str, form: str, pattern: str) -> Callable[[_Setter], _Setter]:
    def register(setter: _Setter) -> _Setter:
        _SETTINGS[name] = form, pattern, setter
        return setter

    return register


def _is_on(value: re.Match[str]) -> bool:
    return (value["switch"] or "ON").upper() == "ON"


@_setting("WIDTH", "n", "(?=0*[1-9])" + NUMBER)
def _width(context: Context, value: re.Match[str]) -> None:
    context.layout = replace(context.layout, width=int(value[0]))


@_setting(
    "SEPARATOR", "'text' | n", rf"(?:(?P<blanks>[0-9]{{1,3}})|(?P<text>{QUOTED}))?(?:\s*ALL)?"
)
def _separator(context: Context, value: re.Match[str]) -> None:
    text = unquoted(value["text"]) if value["text"] else " " * int(value["blanks"] or 2)
    context.layout = replace(context.layout, separator=text if text == "\t" else visible(text))


@_setting("NULL", "[AS] 'text'", rf"(?:AS\s*)?(?P<text>{QUOTED})")
def _null(context: Context, value: re.Match[str]) -> None:
    context.layout = replace(context.layout, null=visible(unquoted(value["text"])))


@_setting("TITLEDASHES", "ON | OFF", rf"{_SWITCH}\s*(?:ALL|0)?")
def _title_dashes(context: Context, value: re.Match[str]) -> None:
    context.layout = replace(context.layout, title_dashes=_is_on(value))


@_setting("SIDETITLES", "ON | OFF", rf"{_SWITCH}\s*(?:ALL|0)?")
def _side_titles(context: Context, value: re.Match[str]) -> None:
    context.layout = replace(context.layout, side_titles=_is_on(value))


def _switched(old: ColumnNumbers, value: re.Match[str]) -> ColumnNumbers:
    if not value["columns"]:
        return _EVERY_COLUMN if _is_on(value) else frozenset()
    given = frozenset(map(int, value["columns"].split(",")))
    return frozenset(old) | given if _is_on(value) else frozenset(old) - given


def _column_list(field: str, context: Context, value: re.Match[str]) -> None:
    changed: dict[str, Any] = {field: _switched(getattr(context.layout, field), value)}
    context.layout = replace(context.layout, **changed)


for _name, _field in _COLUMN_LISTS.items():
    _setting(_name, "ON | OFF [ALL | n, ...]", _COLUMNS)(partial(_column_list, _field))


@_setting(
    "RETLIMIT",
    "rows | * [columns | *]",
    rf"(?:\*|(?P<rows>{NUMBER}))?(?:[\s,]+(?:\*|(?P<columns>{NUMBER})))?",
)
def _row_limit(context: Context, value: re.Match[str]) -> None:
    rows, columns = int(value["rows"] or 0), int(value["columns"] or 0)
    context.layout = replace(context.layout, row_limit=rows, column_limit=columns or None)


@_setting("TRANSLATECTRLSTOSPACES", "ON | OFF", rf"{_SWITCH}(?:\s*ALL)?")
@_setting("TCTS", "ON | OFF", rf"{_SWITCH}(?:\s*ALL)?")
def _controls_to_spaces(context: Context, value: re.Match[str]) -> None:
    context.layout = replace(context.layout, keeps_controls=not _is_on(value))


@_setting("QUIET", "ON | OFF", rf"{_SWITCH}(?:\s*ALL)?")
def _quiet(context: Context, value: re.Match[str]) -> None:
    context.layout = replace(context.layout, is_quiet=_is_on(value))


@_setting("TIMEMSG", "DEFAULT | QUERY | NONE", "DEFAULT|QUERY|(?P<none>NONE)|")
def _time_message(context: Context, value: re.Match[str]) -> None:
    context.layout = replace(context.layout, shows_time=not value["none"])


def _change_page(context: Context, **changes: Any) -> None:
    context.layout = replace(context.layout, page=replace(context.layout.page, **changes))


@_setting("FORMAT", "ON | OFF", _SWITCH)
def _format(context: Context, value: re.Match[str]) -> None:
    _change_page(context, is_on=_is_on(value))


@_setting("PAGELENGTH", "n", "(?=0*[1-9])" + NUMBER)
def _page_length(context: Context, value: re.Match[str]) -> None:
    _change_page(context, length=int(value[0]))


@_setting("PAGEBREAK", "ON | OFF [ALL | n, ...]", _COLUMNS)
def _page_break(context: Context, value: re.Match[str]) -> None:
    _change_page(context, breaks=_switched(context.layout.page.breaks, value))


@_setting("HEADING", "'text'", QUOTED)
def _heading(context: Context, value: re.Match[str]) -> None:
    _change_page(context, heading=visible(unquoted(value[0])))


@_setting("RTITLE", "'text'", QUOTED)
def _report_title(context: Context, value: re.Match[str]) -> None:
    first, lines, rest = visible(unquoted(value[0])).partition("//")
    _change_page(context, heading=f"&DATE||{first}||Page &PAGE{lines}{rest}")


@_setting("FOOTING", "'text'", QUOTED)
def _footing(context: Context, value: re.Match[str]) -> None:
    _change_page(context, footing=visible(unquoted(value[0])))


@_setting("FORMCHAR", "ON | OFF", "(?P<feed>ON|['\"]0C['\"]XB)|OFF|DEFAULT|")
def _form_character(context: Context, value: re.Match[str]) -> None:
    _change_page(context, form_feed="\f" * bool(value["feed"]))


@_setting("FULLYEAR", "ON | OFF", _SWITCH)
def _full_year(context: Context, value: re.Match[str]) -> None:
    _change_page(context, full_year=_is_on(value))


def _note_for_records(context: Context, name: str, is_usual: bool) -> None:
    """These leave reports as they are. A binary file is refused while one is in force."""
    others = context.job.record_settings - {name}
    context.job.record_settings = others if is_usual else others | {name}


@_setting("RECORDLENGTH", "MAX64 | MAX1MB", "MAX64K?|(?P<long>MAX1MB)|")
def _record_length(context: Context, value: re.Match[str]) -> None:
    _note_for_records(context, "RECORDLENGTH", not value["long"])


@_setting("DECIMALDIGITS", "n", f"(?:{NUMBER})?")
def _decimal_digits(context: Context, value: re.Match[str]) -> None:
    _note_for_records(context, "DECIMALDIGITS", int(value[0] or 0) in (0, 38))


@_setting("ECHOREQ", "ON | OFF | ERRORONLY", f"(?P<failures>ERRORONLY)|{_SWITCH}")
def _echo(context: Context, value: re.Match[str]) -> None:
    context.echoes_failures = bool(value["failures"])
    context.echo = _is_on(value) and not context.echoes_failures


@_setting("DEFAULTS", "", "")
def _defaults(context: Context, value: re.Match[str]) -> None:
    context.layout, context.echo, context.echoes_failures = Layout(), True, False


@_setting("MAXERROR", "n", NUMBER)
def _max_error(context: Context, value: re.Match[str]) -> None:
    context.job.max_error = int(value[0])


@_setting(
    "ERRORLEVEL",
    "code | (code, ...) | UNKNOWN SEVERITY n, ...",
    rf"{_MAPPING}(?:[\s,]+{_MAPPING})*|ON",
)
def _error_level(context: Context, value: re.Match[str]) -> None:
    for codes, severity in re.findall(_MAPPING, value[0].upper()):
        if codes == "UNKNOWN":
            context.job.unknown_severity = int(severity)
        for code in re.findall(NUMBER, codes):
            context.job.severities[int(code)] = int(severity)


@_setting("PACK", "n", rf"(?P<records>{NUMBER})?(?:\s*REQBUFLEN\s+{NUMBER})?")
def _pack(context: Context, value: re.Match[str]) -> None:
    context.job.pack = int(value["records"] or 0) or 1


@_setting("REPEATSTOP", "ON | OFF", _SWITCH)
def _repeat_stop(context: Context, value: re.Match[str]) -> None:
    context.job.repeat_stop = _is_on(value)


@_setting(
    "SESSION",
    "TRANSACTION ANSI | BTET, or CHARSET name",
    r"(?P<what>[A-Z]+)\b\s*(?P<choice>.*)|[0-9]+",
)
def _session(context: Context, value: re.Match[str]) -> Parts:
    what = (value["what"] or "").upper()
    if what.startswith("TRANS"):
        yield from _transaction_mode(context, unquoted(value["choice"]).upper())
    if what == "CHARSET":
        if unquoted(value["choice"]).upper() not in ("ASCII", "UTF8"):
            hint = "Exports are UTF-8. --encoding names the encoding of the files that are read."
            raise errors.NOT_SIMULATED("character sets other than ASCII and UTF8", hint=hint)
        yield Note(f"Files are still read as {context.encoding}; --encoding changes that.")


def _transaction_mode(context: Context, mode: str) -> Parts:
    """BTEQ takes this before logon. The shell is always logged on, but a script may not know."""
    if mode not in ("ANSI", "BTET"):
        raise errors.SYNTAX("the mode is ANSI or BTET.", hint="BTET is Teradata mode.")
    session, job = context.session, context.job
    job.ansi_mode = mode == "ANSI"
    if job.ansi_mode == session.ansi_mode:
        return
    if job.has_begun or session.in_transaction:
        yield Note(f"The session keeps its mode. {mode} takes effect at the next .LOGON.")
    else:
        session.set_mode(ansi_mode=job.ansi_mode)


@command(
    "set",
    usage="setting value",
    example=".SET ERRORLEVEL 3807 SEVERITY 0\nDROP TABLE Not_There;\n.SET MAXERROR 4",
    words=tuple(_SETTINGS),
    bteq=True,
    short_forms=tuple(name.lower() for name in (*_SETTINGS, *_NO_EFFECT, *_FIXED)),
    in_answers=InAnswers.RUNS,
)
def _set(context: Context, argument: str) -> Parts:
    """Change one of BTEQ's settings.

    RETLIMIT caps the rows shown, OMIT leaves columns out, and SIDETITLES shows rows one at a time.
    WIDTH, SEPARATOR, NULL, TITLEDASHES, FOLDLINE, SUPPRESS and SKIPLINE shape reports: the bteq
    format and .EXPORT. FORMAT ON cuts them into pages, with a HEADING and a FOOTING.
    ERRORLEVEL gives errors a severity, where 0 marks one as expected, and MAXERROR stops a script
    beyond a severity. PACK and REPEATSTOP steer .REPEAT. The word SET may be left out.
    """
    written = context.agenda.current.piece.name
    return change_setting(context, argument if written == "set" else f"{written} {argument}")


def change_setting(context: Context, line: str) -> Parts:
    name = re.split(r"\W", line, maxsplit=1)[0].upper()
    given = line[len(name) :].strip().removeprefix("=").strip()
    if name in _FIXED:
        usual, feature = _FIXED[name]
        if given.upper() != usual:
            raise errors.NOT_SIMULATED(feature, hint=f"{name} stays {usual}.")
        return
    if name in _NO_EFFECT:
        yield Note(f"{name} has no effect in tdsim.")
        return
    if name not in _SETTINGS:
        hint = errors.near_name(name, _SETTINGS) or f"The settings are {', '.join(_SETTINGS)}."
        if not name:
            raise errors.SYNTAX(".SET needs a setting.", hint=hint)
        raise errors.NOT_SIMULATED(f"a BTEQ setting named {name}", hint=hint)
    form, pattern, setter = _SETTINGS[name]
    if not (value := re.fullmatch(pattern, given, re.IGNORECASE)):
        raise errors.SYNTAX(f"{name} cannot be '{given}'.", hint=f"The form is .SET {name} {form}")
    yield from setter(context, value) or ()


def _controls(context: Context) -> dict[str, str]:
    """Each value as .SET would take it."""
    layout, job, switch = context.layout, context.job, ("OFF", "ON")
    values = {
        **{name: _listed(getattr(layout, field)) for name, field in _COLUMN_LISTS.items()},
        "ECHOREQ": "ERRORONLY" if context.echoes_failures else switch[context.echo],
        "FOOTING": value_text(layout.page.footing),
        "FORMAT": switch[layout.page.is_on],
        "HEADING": value_text(layout.page.heading),
        "PAGEBREAK": _listed(layout.page.breaks),
        "PAGELENGTH": str(layout.page.length),
        "QUIET": switch[layout.is_quiet],
        "TRANSLATECTRLSTOSPACES": switch[not layout.keeps_controls],
        "MAXERROR": "not set" if job.max_error is None else str(job.max_error),
        "NULL": value_text(layout.null),
        "PACK": str(job.pack),
        "REPEATSTOP": switch[job.repeat_stop],
        "RETLIMIT": "not set" if layout.row_limit is None else str(layout.row_limit or "*"),
        "SEPARATOR": value_text(layout.separator),
        "SIDETITLES": switch[layout.side_titles],
        "TITLEDASHES": switch[layout.title_dashes],
        "WIDTH": str(layout.width or "not set"),
    }
    return dict(sorted(values.items()))


def _listed(columns: ColumnNumbers) -> str:
    numbers = "ALL" if isinstance(columns, range) else ",".join(map(str, sorted(columns)))
    return f"ON {numbers}" if numbers else "OFF"


@command(
    "show",
    usage="CONTROLS [setting] | ERRORMAP | VERSIONS",
    example=".SHOW CONTROLS",
    words=("CONTROLS", "ERRORMAP", "VERSIONS"),
    bteq=True,
    in_answers=InAnswers.SKIPPED,
)
def _show(context: Context, argument: str) -> Parts:
    """List the settings, the severities of errors, or the version."""
    pattern = r"CONTROLS?(?:\s+(?P<name>\w+).*)?|(?P<map>ERRORMAP)|(?P<version>VERSIONS?)"
    asked, job, controls = read(context, pattern, argument), context.job, _controls(context)
    if asked["version"]:
        lines = [f"tdsim {__version__}"]
    elif asked["map"]:
        severities = [*sorted(job.severities.items()), ("UNKNOWN", job.unknown_severity)]
        lines = [f"{code} SEVERITY {severity}" for code, severity in severities]
    else:
        names = [asked["name"].upper()] if asked["name"] else controls
        lines = [f"{name} {controls.get(name, 'has no value in tdsim.')}" for name in names]
    yield Verbatim(tuple(lines))
