"""The command, as a user calls it."""

import csv
import io
import json
import os
import re
import subprocess
import sys
from datetime import date
from decimal import Decimal

import pytest
from command_line import Run, Terminal, run_fixture  # noqa: F401

import tdsim
from tdsim.display import status
from tdsim.engine.result import Activity
from tdsim.engine.session import Session
from tdsim.shell import FORMATS

TABLE = """
CREATE TABLE t (n INTEGER, d DECIMAL(30,2), s VARCHAR(40), b VARBYTE(2), day_ DATE);
INSERT INTO t VALUES (1, 1234567890123456789012.50, 'a,"b"', '0AFF'XB, DATE '2024-02-29');
INSERT INTO t VALUES (20, NULL, '', NULL, NULL);
"""
ALL_ROWS = "SELECT * FROM t ORDER BY n"


def test_a_query_gives_a_table_a_count_and_its_work(run):
    done = run("-c", TABLE, "-c", "SELECT n, s, b, day_ FROM t ORDER BY n")
    assert (done.status, done.err) == (0, "")
    assert done.out.endswith(
        "  n │ s     │ b    │ day_\n"
        "────┼───────┼──────┼────────────\n"
        '  1 │ a,"b" │ 0AFF │ 2024-02-29\n'
        " 20 │       │ NULL │ NULL\n"
        "\n"
        "Query completed. 2 rows found. 4 columns returned.\n"
        "8 AMPs used, 2 rows read, 0 rows moved.\n\n"
    )


def test_null_differs_from_text_that_reads_null(run):
    assert " NULL │ 'NULL'" in run("-c", "SELECT NULL AS a, 'NULL' AS b").out


def test_format_and_title_are_for_people_not_for_csv(run):
    query = "SELECT DATE '2024-02-29' (FORMAT 'DD.MM.YYYY', TITLE 'Leap day') AS d"
    out = run("-c", query).out
    assert "Leap day" in out and "29.02.2024" in out
    assert run("--format", "csv", "-c", query).out == "d\n2024-02-29\n"


def test_a_wide_answer_fits_the_terminal_and_loses_nothing(run):
    items = ", ".join(f"'value_{n}_end' AS c{n}" for n in range(20))
    out = run("-c", f"SELECT {items}, '{'x' * 200}' AS c20", stream=Terminal).out
    assert max(map(len, out.splitlines())) <= 80
    assert all(f"value_{n}_end" in out for n in range(20))
    assert out.count("x") == 200


def test_rows_too_wide_for_the_screen_are_shown_one_at_a_time(run):
    items = ", ".join(f"{n} AS column_{n}" for n in range(12))
    assert " column_11 │ 11\n" in run("-c", f"SELECT {items}", stream=Terminal).out
    assert "Row 1" not in run("-c", f"SELECT {items}").out
    assert " a │ NULL\n" in run("-c", ".SET SIDETITLES ON\nSELECT NULL AS a").out


def test_one_long_column_is_folded_in_place(run):
    out = run("-c", f"SELECT 7 AS n, '{'word ' * 30}' AS s", stream=Terminal).out
    assert max(map(len, out.splitlines())) <= 80
    assert out.count("word") == 30 and " 7 │ word word" in out


def test_a_title_may_have_several_lines(run):
    assert " Leap\n day\n" in run("-c", "SELECT 'x' (TITLE 'Leap//day')").out


@pytest.mark.parametrize("form", FORMATS)
def test_a_row_cap_says_what_it_hid(run, form):
    script = ".SET RETLIMIT 1\nSELECT n * 1111 FROM t ORDER BY n"
    done = run("--format", form, "-c", TABLE, "-c", script)
    assert "22220" not in done.out and "1 more row not shown" in done.out + done.err


def test_mode_changes_the_format_and_keeps_the_settings(run):
    done = run("--format", "csv", "-c", ".NULL 'none'\n.mode BTEQ\nSELECT NULL;\n.mode")
    assert "none\n" in done.out and "The format is bteq" in done.out
    assert "table | csv" in run("-c", ".mode xml").err


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("TIME '09:05:00'", "09:05:00"),
        ("CAST('09:05:00.5' AS TIME(2))", "09:05:00.50"),
        ("CAST('2024-02-29 09:05:00' AS TIMESTAMP(6))", "2024-02-29 09:05:00.000000"),
        ("INTERVAL '2-06' YEAR TO MONTH", "2-06"),
        ("INTERVAL -'3 04:05' DAY TO MINUTE", "-3 04:05"),
        ("PERIOD(TIME '09:00:00', TIME '10:00:00')", "('09:00:00', '10:00:00')"),
        ("PERIOD(DATE '1999-12-31', DATE '2024-02-29')", "('1999-12-31', '2024-02-29')"),
        ("CAST(12.500 AS NUMBER)", "12.5"),
        ("CAST(1200 AS NUMBER)", "1200"),
        ("DATE '0001-01-01'", "0001-01-01"),
    ],
)
def test_each_type_reads_the_same_in_every_format(run, form, value, text):
    out = run("--format", form, "-c", f"SELECT {value} AS v").out
    assert re.search(rf'(?:^|[ "]){re.escape(text)}(?:$|[ "}}])', out, re.MULTILINE), out


def test_numbers_are_valid_json(run):
    numbers = "-0.05, 0.00, 7 (DECIMAL(3,0)), 3E0, 1E-20, .5 (NUMBER), 0 (NUMBER)"
    (row,) = json.loads(run("--format", "json", "-c", f"SELECT {numbers}").out)
    assert list(row.values()) == [-0.05, 0, 7, 3, 1e-20, 0.5, 0]


def test_a_large_answer_is_whole_across_batches(run):
    query = "SELECT day_of_calendar AS n FROM Sys_Calendar.Calendar ORDER BY 1"
    days = list(range(1, (date(2100, 12, 31) - date(1900, 1, 1)).days + 2))
    assert run("--format", "csv", "-c", query).out.split() == ["n", *map(str, days)]
    assert json.loads(run("--format", "json", "-c", query).out) == [{"n": n} for n in days]


@pytest.mark.parametrize("form", ["table", "bteq", "markdown", "csv", "json"])
def test_escapes_are_shown_not_obeyed(run, form):
    script = "SELECT '\x1b[2J\x9b' AS a; -- \x1b[2J\nSELECT * FROM \"\x1b[2J\";"
    done = run("--format", form, "-c", script, stream=Terminal)
    assert not {"\x1b", "\x9b"} & set(done.out + done.err)


def test_markup_is_shown_not_obeyed(run):
    done = run("-c", "SELECT '[red]a[/b] :smile:' AS \"[/x]\"", "-c", 'SELECT * FROM "[/y]"')
    assert done.out.count("[red]a[/b] :smile:") == 2
    assert "'[/y]'" in done.err


def test_csv_is_exact_and_alone(run):
    out = run("--format", "csv", "-c", TABLE, "-c", ALL_ROWS).out
    assert out == 'n,d,s,b,day_\n1,1234567890123456789012.50,"a,""b""",0AFF,2024-02-29\n20,,"",,\n'
    assert list(csv.reader(io.StringIO(out)))[1][2] == 'a,"b"'


def test_json_is_exact_and_alone(run):
    rows = json.loads(run("--format", "json", "-c", TABLE, "-c", ALL_ROWS).out, parse_float=Decimal)
    assert rows[0]["d"] == Decimal("1234567890123456789012.50")
    assert rows[1] == {"n": 20, "d": None, "s": "", "b": None, "day_": None}


def test_json_keeps_columns_that_share_a_name(run):
    out = run("--format", "json", "-c", TABLE, "-c", "SELECT n, n FROM t WHERE n = 1").out
    assert json.loads(out) == [{"n": 1, "n_2": 1}]


def test_markdown(run):
    out = run("--format", "markdown", "-c", "SELECT 1 AS n, 'a|*b*' AS a_b").out
    assert out == "|   n | a_b      |\n| --: | -------- |\n|   1 | a\\|\\*b\\* |\n\n"


def test_bteq(run):
    out = run("--format", "bteq", "-c", TABLE, "-c", "SEL n, b FROM t ORDER BY n; SEL * FROM u").out
    assert " *** Insert completed. One row added.\n" in out
    assert " *** Query completed. 2 rows found. 2 columns returned.\n *** Total elapsed" in out
    # An INTEGER's format is eleven characters wide.
    assert "\n\n          n  b\n-----------  ----\n          1  0AFF\n         20  ?\n" in out
    assert " *** Failure 3807 Object 'u' does not exist.\n" in out


def test_a_merge_says_what_it_did(run):
    merge = "MERGE t USING VALUES (1) s (n) ON t.n = s.n WHEN MATCHED THEN UPDATE SET s = 'x'"
    assert (
        " *** Merge completed. One row affected.\n"
        "     No rows inserted, one row updated, no rows deleted.\n"
    ) in run("--format", "bteq", "-c", TABLE, "-c", merge).out


@pytest.mark.parametrize("activity", Activity)
def test_every_activity_has_a_status_line(activity):
    assert activity in status._MESSAGES


def test_replay_echoes_carries_on_and_sums_up(run, tmp_path):
    script = "-- Why.\nCREATE TABLE t (total INTEGER);\n\nSELECT\n\ttotl FROM t;\nSELECT 7 * 6"
    (tmp_path / "a b.sql").write_text(script)
    done = run("a b.sql")
    assert done.status == 1
    assert done.out.startswith("-- Why.\nCREATE TABLE t (total INTEGER);\nTable has been created.")
    assert "42" in done.out
    assert done.err.startswith("Failure 5628 ")
    assert "  at a b.sql, line 5\n  5 |  totl FROM t;\n    |  ^^^^\nHint: Did you mean" in done.err
    assert "1 of 3 statements failed:\n  a b.sql, line 5: 5628 " in done.err


def test_the_underline_stays_on_screen_in_a_long_line(run):
    err = run("-c", f"SELECT {'1, ' * 90}nope{', 1' * 90}", stream=Terminal).err
    line, carets = (line for line in err.splitlines() if "|" in line)
    assert len(line) <= 80 and line.index("nope") == carets.index("^^^^")


def test_stop_on_error(run):
    done = run("--stop-on-error", "-c", "SELECT 1 / 0", "-c", "SELECT 7 * 6")
    assert done.status == 1 and "42" not in done.out


def test_the_user_hears_of_a_rollback(run):
    assert "transaction was rolled back" in run("-c", "BT; SELECT 1 / 0;").err
    assert "transaction was rolled back" in run("-c", "BT;").out
    assert "rolled back" not in run("-c", "SELECT 1 / 0;").err


def test_a_bug_is_a_numbered_failure(run, monkeypatch):
    monkeypatch.setattr(Session, "objects", lambda self: 1 / 0)
    done = run("-c", ".tables", "-c", "SELECT 7 * 6")
    assert done.status == 1 and "Failure 9999" in done.err and "42" in done.out


def test_standard_input_with_a_bom_and_windows_line_ends(run):
    script = "\ufeffSELECT\u00a0'é' AS a;\r\n.quit\r\nSELECT 1;".encode()
    assert run("--format", "csv", stdin=script) == Run(0, "a\né\n", "")


def test_another_encoding_must_be_named(run):
    script = "SELECT 'é' AS a".encode("cp1252")
    refused = run(stdin=script)
    assert refused.status == 2 and "--encoding" in refused.err
    assert run("--encoding", "cp1252", "--format", "csv", stdin=script).out == "a\né\n"


@pytest.mark.parametrize(
    "call", [["missing.sql"], ["."], ["--amps", "0"], ["--amps", "1025"], ["-", "--encoding", "x"]]
)
def test_a_wrong_call_runs_nothing(run, call):
    done = run("-c", "SELECT 1", *call, stdin=b"SELECT 1")
    assert (done.status, done.out) == (2, "") and done.err.startswith("tdsim: ")


def test_a_users_own_tour_comes_before_the_bundled_one(run, tmp_path):
    (tmp_path / "tour.sql").write_text("SELECT 1 AS mine")
    assert run("--format", "csv", "tour.sql").out == "mine\n1\n"


@pytest.mark.parametrize("form", ["table", "bteq"])
@pytest.mark.parametrize("lead", ["", "-- ", "SELECT 1\n", "SELECT 'open\n", ".IF 1 THEN "])
def test_a_password_is_never_shown(run, form, lead):
    done = run("--format", form, stdin=f"{lead}.LOGON host/me,secret\nSELECT 1;".encode())
    assert "secret" not in done.out + done.err


def test_an_unknown_command_gets_a_near_name(run):
    err = run("-c", ".tabels").err
    assert "Failure 3706" in err and "Did you mean .tables?" in err


def test_tables(run):
    out = run("--format", "csv", "-c", TABLE + "CREATE INDEX (s) ON t;", "-c", ".tables").out
    assert out == "Name,Kind,Rows,Primary index,Secondary\nt,table,2,NUPI n,1\n"


def test_version():
    command = [sys.executable, "-m", "tdsim", "--version"]
    assert subprocess.check_output(command, text=True) == f"tdsim {tdsim.__version__}\n"


@pytest.mark.parametrize("form", ["table", "csv"])
def test_a_closed_pipe_ends_quietly(form):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "tdsim", "--format", form, "-c", "SELECT 1"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")
