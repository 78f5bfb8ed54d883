"""BTEQ's .SET and .SHOW."""

import re
from collections.abc import Callable
from dataclasses import replace

from tdsim import errors
from tdsim.display.parts import Layout, Note, Verbatim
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

# These steer the connection, or dress up printed pages.
_NO_EFFECT = (
    *("ERROROUT", "FOOTING", "FORMAT", "HEADING", "LOGDATA", "LOGMECH", "OMIT", "PAGEBREAK"),
    *("PAGELENGTH", "QUIET", "RETCANCEL", "RETRY", "RTITLE", "SESSIONS", "SKIPDOUBLE", "SKIPLINE"),
    *("SUPPRESS", "TDP", "TIMEMSG", "UNDERLINE", "BRANCHMSG", "ENCRYPTION", "EXITONDELAY"),
    *("EXPORTEJECT", "FORMCHAR", "FULLYEAR", "IMPORTEJECT", "LOGONPROMPT", "NOTIFY", "REPORTALIGN"),
    "DECIMALDIGITS",  # BTEQ heeds it only in record mode
)
# Switched on, these would change what a request does or gives.
_ONLY_OFF = {
    "RECORDMODE": "BTEQ's record mode",
    "INDICDATA": "BTEQ's indicator mode",
    "LARGEDATAMODE": "BTEQ's multipart indicator mode",
    "PREPAREMODE": "BTEQ's prepare mode",
    "AUTOKEYRETRIEVE": "BTEQ's retrieval of generated keys",
    "ERRORONDBSWARNING": "treating warnings as errors",
}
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


@_setting("FOLDLINE", "ON | OFF [ALL | n, ...]", rf"{_SWITCH}\s*(?:ALL|(?P<columns>{_NUMBERS}))?")
def _fold_line(context: Context, value: re.Match[str]) -> None:
    if value["columns"]:
        old, given = (
            frozenset(context.layout.fold_after),
            frozenset(map(int, value["columns"].split(","))),
        )
        context.layout = replace(
            context.layout, fold_after=old | given if _is_on(value) else old - given
        )
    else:
        context.layout = replace(
            context.layout, fold_after=_EVERY_COLUMN if _is_on(value) else frozenset()
        )


@_setting("RETLIMIT", "n | *", rf"(?:\*|(?P<rows>{NUMBER}))?(?:[\s,]+(?:\*|{NUMBER}))?")
def _row_limit(context: Context, value: re.Match[str]) -> None:
    context.layout = replace(context.layout, row_limit=int(value["rows"] or 0))


@_setting("ECHOREQ", "ON | OFF", _SWITCH)
def _echo(context: Context, value: re.Match[str]) -> None:
    context.echo = _is_on(value)


@_setting("DEFAULTS", "", "")
def _defaults(context: Context, value: re.Match[str]) -> None:
    context.layout, context.echo = Layout(), True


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
    short_forms=tuple(name.lower() for name in (*_SETTINGS, *_NO_EFFECT, *_ONLY_OFF)),
    in_answers=InAnswers.RUNS,
)
def _set(context: Context, argument: str) -> Parts:
    """Change one of BTEQ's settings.

    RETLIMIT caps the rows shown, and SIDETITLES shows them one at a time. WIDTH, SEPARATOR, NULL,
    TITLEDASHES and FOLDLINE shape reports: the bteq format and .EXPORT. ERRORLEVEL gives errors a
    severity, where 0 marks one as expected, and MAXERROR stops a script beyond a severity. PACK
    and REPEATSTOP steer .REPEAT. The word SET may be left out.
    """
    written = context.agenda.current.piece.name
    return change_setting(context, argument if written == "set" else f"{written} {argument}")


def change_setting(context: Context, line: str) -> Parts:
    name = re.split(r"\W", line, maxsplit=1)[0].upper()
    given = line[len(name) :].strip().removeprefix("=").strip()
    if name in _ONLY_OFF:
        if given.upper() != "OFF":
            raise errors.NOT_SIMULATED(_ONLY_OFF[name], hint=f"{name} stays OFF.")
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
    folds = layout.fold_after
    folded = "ALL" if isinstance(folds, range) else ",".join(map(str, sorted(folds)))
    return {
        "ECHOREQ": switch[context.echo],
        "FOLDLINE": f"ON {folded}" if folded else "OFF",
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
