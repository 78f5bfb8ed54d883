"""The prompt, driven through a real pseudo-terminal and read off an emulated screen."""

import shlex
import sys

import pytest
from terminal import (
    CTRL_C,
    CTRL_R,
    ESCAPE,
    F4,
    F5,
    RIGHT,
    UP,
    start_fixture,  # noqa: F401
)

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")

LONG_QUERY = (
    "SELECT COUNT(*) FROM Sys_Calendar.Calendar a, Sys_Calendar.Calendar b "
    "WHERE b.day_of_calendar < 13000 AND a.day_of_calendar * b.day_of_calendar MOD 7 > 7;"
)


def test_a_learners_first_minutes(start):
    terminal = start("--demo")
    terminal.type("EXPLAIN SELECT * FROM Employee_Table\r")
    terminal.wait_until(lambda text: text.endswith("...>"))
    terminal.type("WHERE Last_Name = 'a;b';\r")
    terminal.answers("total estimated")
    assert terminal.colour_of("SELECT") != terminal.colour_of("Employee_Table")
    assert terminal.colour_of("all-rows") != terminal.colour_of("First, we")

    terminal.type("SELECT Salry FROM Employee_Table;\r")
    terminal.answers("Did you mean Salary?")
    terminal.type("SELECT Employee_No FROM Employee_Table;\r")
    terminal.answers("4,900 more rows not shown")
    terminal.type("BT;\r")
    terminal.answers("Demo*>")
    terminal.wait_until(lambda _: "Demo | 8 AMPs | transaction open" in terminal.toolbar)
    terminal.type("ET;\r")
    terminal.answers("End transaction accepted.")
    terminal.type(".down 2\r")
    terminal.wait_until(lambda _: "8 AMPs (AMP 2 down)" in terminal.toolbar)
    assert terminal.leave() == 0


def test_a_pasted_block_is_answered_statement_by_statement(start):
    terminal = start()
    terminal.type("\x1b[200~SELECT 6 * 7;\r\nSELECT 1 / 0;\r\n.tables\r\nSELECT 9 * 9;\x1b[201~\r")
    terminal.answers(" 81")
    places = [terminal.text.index(answer) for answer in (" 42", "Failure 2618", "no tables", " 81")]
    assert places == sorted(places)

    terminal.type("\x1b[200~SELECT\tCHAR2HEXINT('\t') AS h;\x1b[201~\r")
    terminal.answers("09")  # a tab is shown as blanks, and stays a tab
    assert "^I" not in terminal.text
    assert terminal.leave(".quit\r") == 0


def test_ctrl_c_drops_the_statement_being_typed(start):
    terminal = start()
    terminal.type("SELECT 'O'Brien';\r.help\r")
    terminal.wait_until(lambda text: "  '> .help" in text)
    terminal.wait_until(lambda _: "A quote is open: ' closes it, and Ctrl-C" in terminal.toolbar)
    terminal.type("' /* and\r")
    terminal.wait_until(lambda text: " /*>" in text and "comment" in terminal.toolbar)
    terminal.type("*/\r")
    terminal.wait_until(lambda text: text.endswith("...>") and "8 AMPs" in terminal.toolbar)
    terminal.type(CTRL_C)
    terminal.wait_until(lambda text: text.endswith("DBC>"))
    terminal.type("SELECT 6 * 7;\r")
    terminal.answers(" 42")
    assert "Failure" not in terminal.text


def test_a_missing_password_is_asked_for_and_never_shown(start, tmp_path):
    terminal = start("-i", "-c", "CREATE USER ann AS PERM = 0, PASSWORD = x")
    terminal.type(".logon host\r")
    terminal.wait_until(lambda text: text.endswith("UserId:"))
    terminal.type("ann\r")
    terminal.wait_until(lambda text: text.endswith("Password:"))
    terminal.type("First-Secret\r")
    terminal.answers("ann>")
    assert "Secret" not in terminal.text
    terminal.type("CREATE AUTHORIZATION a USER 'me' PASSWORD 'Second-Secret';\r")
    terminal.answers("Failure")
    terminal.leave()
    (history,) = tmp_path.rglob("history")
    assert "Secret" not in history.read_text() and "USER 'me'" in history.read_text()


def test_the_prompt_asks_before_it_replaces_a_file(start, tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("mine\n")
    terminal = start("-i", "-c", "SELECT 7 AS n")
    assert ".demo loads the sample" in terminal.text
    for answer, said, kept in (("", "kept as it is", "mine\n"), ("y", "Saved 1", "n\n7\n")):
        terminal.type(f".save {path}\r")
        terminal.wait_until(lambda text: text.replace("\n", "").replace(" ", "").endswith("[y/N]"))
        terminal.type(f"{answer}\r")
        terminal.answers(said.split()[0])
        assert path.read_text() == kept


def test_history_suggests_and_outlives_the_session_but_holds_no_password(start, tmp_path):
    terminal = start()
    terminal.type(".LOGON host/me,secret\r")
    terminal.answers("Logon successfully")
    terminal.type("SELECT 6 * 7;\r")
    terminal.answers(" 42")
    terminal.type("SELECT 6 ")
    terminal.wait_until(lambda text: text.endswith("SELECT 6 * 7;"))
    terminal.type(RIGHT + "\r")
    terminal.wait_until(lambda text: text.count(" 42") == 2)
    terminal.answers(" 42")
    terminal.leave()
    (history,) = tmp_path.rglob("history")
    assert "secret" not in history.read_text()

    terminal = start()
    terminal.type(UP)
    terminal.wait_until(lambda text: text.endswith("SELECT 6 * 7;"))
    terminal.type(CTRL_C)
    terminal.answers("")
    terminal.type(CTRL_R + "logon")
    terminal.wait_until(lambda text: "DBC> .LOGON" in text)


def test_completion_through_an_alias(start):
    terminal = start("-i", "-c", "CT Staff (Salary INTEGER, Surname CHAR(9)); INS Staff (77, 'a')")
    terminal.type("SELECT * FROM Staf\t")
    terminal.wait_until(lambda text: "FROM Staff" in text)
    terminal.type(" x WHERE x.")
    terminal.wait_until(lambda text: "Surname" in text.partition("WHERE x.")[2])
    terminal.type("\t\r = 77;\r")
    terminal.answers("One row found")
    assert "WHERE x.Salary = 77;" in terminal.text


def test_ctrl_c_cancels_a_long_query_and_rolls_back(start):
    terminal = start("-i", "-c", "CT t (a INTEGER); BT; INSERT t (1);")
    terminal.type(LONG_QUERY + "\r")
    terminal.wait_until(lambda text: "Ctrl-C cancels" in text)
    terminal.type(CTRL_C)
    terminal.answers("transaction was rolled back")
    assert "Failure 3110" in terminal.text and "Ctrl-C cancels" not in terminal.text
    terminal.type("SELECT * FROM t;\r")
    terminal.answers("No rows found")


def test_the_explain_key_runs_nothing_and_keeps_the_draft(start):
    terminal = start("-i", "-c", "CT t (a INTEGER); BT; INSERT t (1);")
    terminal.type("DELETE FROM u" + F5)
    terminal.wait_until(lambda text: "Failure 3807" in text and text.endswith("*> DELETE FROM u"))
    terminal.type("\x7ft\r;DELETE FROM t" + F5)
    terminal.wait_until(lambda text: "of statement 2" in text and text.endswith("DELETE FROM t"))
    terminal.type(CTRL_C)
    terminal.answers("")
    terminal.type("SELECT * FROM t;\r")
    terminal.answers("One row found")


def test_a_blocked_request_gives_the_prompt_back_and_ctrl_c_gives_it_up(start):
    terminal = start("-i", "-c", "CT t (a INTEGER); BT; INSERT t (1);")
    terminal.type(".session b\r")
    terminal.wait_until(lambda text: text.endswith("[b] DBC>"))
    terminal.type("SELECT * FROM t;\r")
    terminal.wait_until(lambda text: "behind main" in text and text.endswith("[b, blocked] DBC*>"))
    terminal.type(CTRL_C)
    terminal.wait_until(lambda text: "Failure 3134" in text and text.endswith("[b] DBC>"))


def test_edit_brings_the_last_statement_back_changed(start, tmp_path):
    editor = tmp_path / "editor.py"
    editor.write_text(
        "import pathlib, sys; file = pathlib.Path(sys.argv[1])\n"
        "file.write_text(file.read_text().replace('6', '9'))"
    )
    terminal = start(VISUAL=shlex.join([sys.executable, str(editor)]))
    terminal.type("SELECT 6 * 7;\r")
    terminal.answers(" 42")
    terminal.type(".edit\r")
    terminal.wait_until(lambda text: text.endswith("SELECT 9 * 7;"))
    terminal.type("\r")
    terminal.answers(" 63")


def test_vi_keys_are_remembered(start):
    terminal = start()
    terminal.type(F4)
    terminal.wait_until(lambda _: "vi: insert" in terminal.toolbar)
    terminal.leave()
    terminal = start()
    terminal.type("xSELECT 6 * 7;" + ESCAPE + "0x\r")
    terminal.answers(" 42")


def test_the_pager_opens_only_for_a_tall_answer(start):
    terminal = start(PAGER='sed s/^/paged:/; echo "LESS=$LESS"', MANPAGER="cat")
    query = "SELECT TOP {} calendar_date FROM Sys_Calendar.Calendar ORDER BY 1;\r"
    terminal.type(".SET RETLIMIT *\r" + query.format(5))
    terminal.answers("5 rows found")
    assert "paged:" not in terminal.text
    terminal.type(query.format(200))
    terminal.answers("200 rows found")
    assert "paged: 1900-07-19" in terminal.text and "LESS=-FRX" in terminal.text


def test_a_script_that_quits_comes_back_to_the_prompt(start, tmp_path):
    (tmp_path / "install.btq").write_text("CT t (a INTEGER);\n.QUIT 3")
    terminal = start()
    terminal.type(f"\x1b[200~.RUN FILE = {tmp_path / 'install.btq'}\x1b[201~\r")
    terminal.answers("return code 3")
    assert terminal.leave("exit\r") == 0


def test_no_color_and_an_unusable_history_folder(start, tmp_path):
    (tmp_path / "tdsim").write_text("a file where the folder should be")
    terminal = start("-i", "-c", "CREATE TABLE t (a INTEGER)", NO_COLOR="1")
    terminal.type("SELECT COUNT(*) FROM t;\r")
    terminal.answers("One row found")
    cells = (cell for line in terminal.screen.buffer.values() for cell in line.values())
    assert {cell.fg for cell in cells} == {"default"}
