"""Choosing Teradata or ANSI mode, and the shell's own work in an ANSI session."""

from pathlib import Path

import pytest
from command_line import run_fixture  # noqa: F401

ANSI, BTET = ".SET SESSION TRANSACTION ANSI", ".set session trans btet;"
ASK = "SELECT CASE WHEN 'a' = 'A' THEN 'teradata' ELSE 'ansi' END AS m;"
LOGON = ".LOGON demo/dbc,dbc"


@pytest.fixture
def values(run):
    """Runs each list of lines as a file, and gives the one value that each answer has."""

    def values(*scripts, flags=(), status=0):
        names = [f"{number}.sql" for number in range(len(scripts))]
        for name, lines in zip(names, scripts, strict=True):
            Path(name).write_text("\n".join(lines), encoding="utf-8")
        values.done = done = run("--format", "csv", *flags, *names)
        assert done.status == status, done.err
        return " ".join(done.out.split()[1::2])

    return values


@pytest.mark.parametrize(
    ("scripts", "modes"),
    [
        ([[ANSI, ASK]], "ansi"),
        ([[ANSI, LOGON, ASK, ".LOGOFF", LOGON, ASK]], "ansi ansi"),
        ([[ASK, ANSI, ASK, LOGON, ASK]], "teradata teradata ansi"),
        ([[LOGON, ANSI, ASK, ".LOGOFF", LOGON, ASK]], "teradata ansi"),
        ([[ANSI, ASK, ".LOGOFF", BTET, LOGON, ASK]], "ansi teradata"),
        ([[ASK], [ANSI, ASK]], "teradata ansi"),
        ([["BT;"], [ANSI, ASK]], "teradata"),
        ([[ANSI, ASK, ".QUIT"], [ASK]], "ansi teradata"),
        ([["CREATE USER ann AS PERM = 0, PASSWORD = x;", ANSI, ".LOGON demo/ann,x", ASK]], "ansi"),
    ],
)
def test_when_the_setting_takes_effect(values, scripts, modes):
    assert values(*scripts) == modes


def test_a_setting_that_must_wait_says_so(values):
    values([ASK, ANSI])
    assert "ANSI takes effect at the next .LOGON" in values.done.err


def test_the_flag_is_the_mode_of_each_job(values):
    assert values([BTET, ASK, ".QUIT"], [LOGON, ASK], flags=["--mode", "ansi"]) == "teradata ansi"


def test_marking_is_in_teradata_mode(run):
    done = run("--mode", "ansi", "--grade", "01-hashing.sql")
    assert done.status == 2 and "--mode ansi" in done.err


def test_only_what_is_committed_reaches_the_file(values):
    flags = ["--mode", "ansi", "--db", "d.tdsim"]
    values([ANSI, "CT t (a INT);", "COMMIT;", "INS t (1);", "COMMIT;", "INS t (2);"], flags=flags)
    assert "it had no COMMIT" in values.done.err
    assert values(["SELECT SUM(a) AS s FROM t;"], flags=flags) == "1"


@pytest.mark.parametrize(
    ("flags", "lines"), [(["--mode", "ansi", "--demo"], []), ([], [ANSI, ".demo"])]
)
def test_the_sample_is_the_same_in_either_mode(values, flags, lines):
    case = "SEL MAX(UpperCaseFlag) AS u FROM DBC.ColumnsV WHERE ColumnName = 'Last_Name';"
    count = "SEL COUNT(*) AS n FROM Employee_Table;"
    assert (
        values([*lines, case, ".LOGOFF", "DATABASE Demo;", "COMMIT;", count, ASK], flags=flags)
        == "N 5000 ansi"
    )


def test_a_bad_record_or_a_failed_load_undoes_only_itself(values):
    Path("in.txt").write_text("1|oak\n2|elm\n3|birch\n4\n5|ash\n1|yew\n6|fir\n")
    Path("in.csv").write_text("a,s\n7,birch\n")
    lines = [
        ANSI,
        "CT t (a INT NOT NULL PRIMARY KEY, s VARCHAR(3));",
        "COMMIT;",
        "INS t (100, 'box');",
        ".IMPORT VARTEXT FILE=in.txt",
        ".REPEAT *",
        "USING (a VARCHAR(9), s VARCHAR(9)) INS t (:a, :s);",
        ".load in.csv t",
        "COMMIT;",
        "SEL SUM(a) AS total FROM t;",
    ]
    assert values(lines, status=1) == "114"
    assert "3996" in values.done.err and "2801" in values.done.err


def test_a_session_may_have_a_name_that_begins_like_the_setting(values):
    assert values([".session transfer", ASK]) == "teradata"
    assert "Opened session transfer." in values.done.err
