"""The limits of docs/limits.md on procedures, commands and load jobs, tried from both sides."""

from pathlib import Path

import pytest

import tdsim
from tdsim.shell.utilities import formats


def listed(template, count, separator=" "):
    return separator.join(template.format(n=n, next=n + 1) for n in range(count))


def called(body, heading="()"):
    return f"CREATE PROCEDURE p {heading} BEGIN {body} END;\nCALL p();"


def function(name, parameters, value):
    traits = "LANGUAGE SQL CONTAINS SQL DETERMINISTIC COLLATION INVOKER INLINE TYPE 1"
    return f"CREATE FUNCTION {name} ({parameters}) RETURNS INTEGER {traits} RETURN {value};\n"


def multiload_tables(n):
    return (
        f"{listed('CT t{n} (a INT);', n)}\n.LOGTABLE lg;\n"
        f".BEGIN DELETE MLOAD TABLES {listed('t{n}', n, ', ')};\nDELETE t0;\n.END MLOAD;"
    )


# What is limited: the most, the error past it, and a script with so many.
LIMITS = {
    "parameters of a procedure": (
        256, 5526, lambda n: f"CREATE PROCEDURE p ({listed('a{n} INT', n, ', ')}) BEGIN END;"
    ),
    "parameters of a function": (128, 5525, lambda n: function("f", listed("a{n} INT", n, ","), 1)),
    "CALLs": (
        15, 7604,
        lambda n: f"CREATE PROCEDURE p (n INT) IF n > 1 THEN CALL p(n - 1); END IF;\nCALL p({n});",
    ),
    "blocks": (100, 3710, lambda n: called("BEGIN " * (n - 1) + "END; " * (n - 1))),
    "cursors": (
        15, 7605,
        lambda n: called(listed("DECLARE c{n} CURSOR FOR SEL 1;", n) + listed("OPEN c{n};", n)),
    ),
    "result sets": (15, 5526, lambda n: called("", f"() DYNAMIC RESULT SETS {n}")),
    "functions": (
        16, 3710,
        lambda n: function("f0", "a INT", "a")
        + listed(function("f{next}", "a INT", "f{n}(a)"), n - 1) + f"SELECT f{n - 1}(1);",
    ),
    "dynamic SQL": (
        63_999, 3996, lambda n: called(f"EXECUTE IMMEDIATE RPAD('CT t (a INT', {n - 1}) || ')';")
    ),
    "a query band": (
        2_048, 3706,
        lambda n: f"SET QUERY_BAND = '{listed('{n}=' + 'x' * 197, 10, ';')};z={'x' * (n - 2003)};'"
        " FOR SESSION;",
    ),
    "a session's name": (30, 3706, lambda n: f".session {'a' * n}"),
    "a condition": (4_000, 3710, lambda n: f".IF ERRORCODE ={' ' * (n - 13)}1 THEN .QUIT"),
    "tables of MultiLoad": (5, 9964, multiload_tables),
}  # fmt: skip


def failures(script):
    with tdsim.connect(amps=2) as con:
        return [error.code for error in con.run(script, stop_on_error=False).errors]


@pytest.mark.parametrize("name", LIMITS)
def test_a_limit_is_where_the_manual_says(name):
    most, code, script = LIMITS[name]
    assert (failures(script(most)), failures(script(most + 1))[:1]) == ([], [code])


@pytest.mark.parametrize(
    ("script", "field"),
    [
        ("{}\nLOGOFF;\nBEGIN LOADING t ERRORFILES a, b;", "DEFINE f{n} (CHAR(1));"),
        (".LOGTABLE lg;\n.BEGIN LOAD;\n.LAYOUT r;\n{}\n.END LOAD;", ".FIELD f{n} * CHAR(1);"),
    ],
)
def test_a_record_has_only_so_many_fields(script, field, monkeypatch):
    monkeypatch.setattr(formats, "MOST_FIELDS", 9)
    refused = [failures(script.format(listed(field, n, "\n"))) == [3710] for n in (9, 10)]
    assert refused == [False, True]


@pytest.mark.parametrize("start", ["", ".LOGTABLE lg;\n.BEGIN LOAD;\n"])
def test_a_file_that_runs_itself_is_stopped(start, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("again").write_text(".RUN FILE = again;", encoding="utf-8")
    assert failures(f"{start}.RUN FILE = again;") == [3710]
