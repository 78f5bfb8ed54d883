"""A lesson taken, and a script presented, through a real pseudo-terminal."""

import sys

import pexpect
import pytest
from terminal import CTRL_D, start_fixture  # noqa: F401

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")

LESSON = """--@lesson Trial
CREATE TABLE t (k INTEGER, v INTEGER) UNIQUE PRIMARY INDEX (k);
INSERT t (1, 10);
INSERT t (2, 20);
INSERT t (3, 30);
SELECT 'sum ' || TRIM(SUM(v)) FROM t;
-- It is [[sum 60]].
--@exercise E
--@run INSERT t (9, 10);
--@goal fails 2803
--@solution CREATE UNIQUE INDEX (v) ON t;

INSERT t (9, 10);
"""


def at(terminal, statement, key):
    """Press a key once the statement is waiting."""
    terminal.wait_until(lambda text: f"{statement}\nEnter run" in text and text.endswith("q quit"))
    terminal.type(key)


def test_a_lesson_is_stepped_through_and_solved(start, tmp_path):
    path = tmp_path / f"{'long-' * 12}name.sql"
    path.write_text(LESSON)
    terminal = start()
    terminal.type(f".lesson {path}\r")
    at(terminal, "INDEX (k);", "\r")
    at(terminal, "INSERT t (1, 10);", "p")
    terminal.answers(".next goes back")
    terminal.type("INSERT t (7, 700);\r")
    terminal.answers("One row added")
    terminal.type(".next\r")
    at(terminal, "INSERT t (1, 10);", " ")
    at(terminal, "INSERT t (2, 20);", "s")
    at(terminal, "INSERT t (3, 30);", "e")
    terminal.wait_until(lambda text: text.endswith("> INSERT t (3, 30);"))
    terminal.type("\x7f\x7f00);\r")
    at(terminal, "FROM t;", "\r")
    terminal.wait_until(lambda text: "Enter exercise" in text)
    assert "sum 3710" in terminal.text and "did not print 'sum 60'" in terminal.text
    terminal.type("\r")
    terminal.answers("Your turn")
    terminal.wait_until(lambda _: ".next goes on | F5 explain | F4 vi: off" in terminal.toolbar)
    terminal.type("CREATE UNIQUE INDEX (v) ON t;\n.check\r")
    terminal.answers("Solved")
    terminal.type(".next\r")
    at(terminal, "INSERT t (9, 10);", "\r")
    terminal.answers("back on your own system")
    terminal.type(".tables\r")
    terminal.answers("no tables yet")
    assert "Failure" not in terminal.text and terminal.leave(CTRL_D) == 0


@pytest.mark.parametrize(
    ("options", "script"),
    [(["--step"], "SELECT 6 * 7;"), ([], "--@lesson T\n--@pause\nSELECT 6 * 7;")],
)
def test_a_replay_waits_with_the_statement_shown(tmp_path, options, script):
    (tmp_path / "s.sql").write_text(script + "\n--@pause\nSELECT 6 * 8;")
    arguments = ["-m", "tdsim", *options, str(tmp_path / "s.sql")]
    child = pexpect.spawn(sys.executable, arguments, encoding="utf-8", timeout=60)
    child.expect("skip")
    assert "SELECT" in child.before and "completed" not in child.before
    child.send("\r")
    child.expect("completed")
    child.expect("skip")
    child.send("q")
    child.expect(pexpect.EOF)
    child.close()
    assert "completed" not in child.before and child.exitstatus == 0
