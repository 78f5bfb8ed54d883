"""What tdsim will not write over, and what is left when writing fails or is stopped."""

import io
import os
import signal
from pathlib import Path

import pytest
from command_line import run_fixture  # noqa: F401

from tdsim import errors, files
from tdsim.display.terminal.renderer import TableRenderer
from tdsim.shell.bteq.report import Report

WRITERS = [".save {}", ".EXPORT REPORT FILE = {}", ".backup DBC {}", ".record {}"]
TABLE = "CREATE TABLE t (a INTEGER); INSERT t (1); INSERT t (2);"
LESSON = "--@lesson Theirs\n\nSELECT 1 AS a;\n"
EXERCISE = "--@exercise One\n-- Go.\n--@run SELECT 1;\n--@goal amps = 1\n--@solution\n-- SELECT 1;"


def contents():
    return {each: each.read_bytes() for each in Path().iterdir()}


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(28, "No space left on device")])
@pytest.mark.parametrize("adds", [False, True])
def test_a_failed_write_leaves_the_old_file_whole(tmp_path, failure, adds):
    def texts():
        yield "x" * 100_000
        raise failure

    (path := tmp_path / "a.txt").write_text("mine")
    with pytest.raises((KeyboardInterrupt, errors.Error)):
        if adds:
            files.append(path, texts())
        else:
            with files.replacing(path) as unfinished, unfinished.open("w") as file:
                file.writelines(texts())
    assert [each.read_text() for each in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize(
    "name", ["open.csv", "link.csv", "open.csv-journal", "other.csv", "other.csv-journal"]
)
def test_no_command_writes_to_a_database_or_its_journal(run, writer, name):
    for database in ("open.csv", "other.csv"):
        run("--db", database, "-c", TABLE)
    os.link("open.csv", "link.csv")
    before = contents()
    done = run("--db", "open.csv", "-c", "SELECT 1", "-c", writer.format(name), "-c", "SELECT 2")
    assert "Failure 9992" in done.err and contents() == before


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize(
    "reader",
    [
        ["-c", ".load a.csv"],
        ["-c", ".IMPORT VARTEXT FILE = a.csv"],
        ["-c", ".RUN FILE = a.csv"],
        ["-c", ".lesson a.csv"],
        ["a.csv"],
    ],
)
def test_no_command_writes_to_what_the_run_has_read(run, reader, writer):
    Path("a.csv").write_text("id\n1\n")
    done = run(*reader, "-c", "SELECT 1", "-c", writer.format("./a.csv"), "-c", "SELECT 2")
    assert "Failure 9992" in done.err and contents() == {
        Path("a.csv"): b"id\n1\n".replace(b"\n", os.linesep.encode())
    }


def test_a_page_does_not_replace_what_the_replay_read(run):
    Path("a.html").write_text("SELECT 1;")
    assert run("--html", "a.html", "-c", ".RUN FILE = a.html").status == 2
    assert Path("a.html").read_text() == "SELECT 1;"


def test_a_script_replaces_other_files_and_adds_to_its_own_export_unasked(run):
    Path("a.csv").write_text("old")
    export = ".EXPORT FILE = b.txt\nSELECT 'x' (TITLE '');\n.EXPORT RESET\n"
    script = f"SELECT 1 AS n;\n.save a.csv\n{export}.IMPORT VARTEXT FILE = b.txt\n{export}"
    assert run(stdin=script.encode()).status == 0
    assert Path("a.csv").read_text() == "n\n1\n" and Path("b.txt").read_text().count("x") == 2


@pytest.mark.parametrize(
    "writer", [*WRITERS, ".IF ERRORCODE = 0 THEN .save {}", ".RUN FILE = b.sql"]
)
@pytest.mark.parametrize(
    "call",
    [["-c", ".lesson a.sql"], ["-c", ".RUN FILE = a.sql"], ["--html", "p.html", "a.sql"]],
)
def test_a_lesson_writes_no_file(run, call, writer):
    Path("a.sql").write_text(f"{LESSON}{writer.format('new.csv')}\n")
    Path("b.sql").write_text(".save new.csv")
    assert "a lesson may not write files" in run(*call).err
    assert not Path("new.csv").exists()


def test_nor_does_a_plain_script_taken_as_a_lesson_or_a_lesson_that_is_graded(run):
    Path("a.sql").write_text("SELECT 1;\n.save new.csv")
    Path("b.sql").write_text(f"{LESSON}.save new.csv\n\n{EXERCISE}")
    assert "a lesson may not write files" in run("-c", ".lesson a.sql").err
    assert "a lesson may not write files" in run("--grade", "b.sql").err
    assert not Path("new.csv").exists()


def rows_left(run):
    return int(
        run("--db", "a.db", "--format", "csv", "-c", "SELECT COUNT(*) FROM t").out.split()[-1]
    )


@pytest.mark.parametrize(("begin", "left"), [("", 0), ("BT;\n", 2)])
def test_ctrl_c_during_an_answer_says_what_became_of_the_request(run, monkeypatch, begin, left):
    with monkeypatch.context() as patch:
        patch.setattr(TableRenderer, "rows", lambda *_: signal.raise_signal(signal.SIGINT))
        done = run(
            "--db",
            "a.db",
            "-c",
            TABLE,
            "-c",
            f"{begin}SELECT a FROM t\n;DELETE FROM t;\nDROP TABLE t;",
        )
    assert done.status == 1 and rows_left(run) == left
    assert ("aborted" in done.err, "Delete completed. 2 rows" in done.out) == (left == 2, left == 0)


def test_ctrl_c_does_not_stop_the_export_of_rows_that_are_gone(run, monkeypatch):
    lines = Report.__iter__
    monkeypatch.setattr(
        Report, "__iter__", lambda it: signal.raise_signal(signal.SIGINT) or lines(it)
    )
    script = ".EXPORT FILE = a.txt\nSELECT a FROM t ORDER BY 1\n;DELETE FROM t;\nDROP TABLE t;"
    done = run("--db", "a.db", "-c", TABLE, "-c", script)
    assert done.status == 1 and "aborted" not in done.err and rows_left(run) == 0
    assert Path("a.txt").read_text().split()[-2:] == ["1", "2"]


def test_an_answer_that_could_not_be_exported_can_still_be_saved(run, monkeypatch):
    def full(report):
        yield "half"
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Report, "__iter__", full)
    script = ".EXPORT FILE = a.txt\nSELECT a FROM t ORDER BY 1\n;DELETE FROM t;\n.save a.csv"
    done = run("-c", TABLE, "-c", script)
    assert "No space left" in done.err and "Delete completed" in done.out
    assert (Path("a.txt").read_text(), Path("a.csv").read_text()) == ("", "a\n1\n2\n")


def test_wildcards_are_expanded_since_windows_does_not(run):
    for name in ("a1", "a2", "a[1]"):
        Path(f"{name}.sql").write_text(f"SELECT '{name}' AS n;")
    assert run("--format", "csv", "a?.sql", "a[1].sql").out.split()[1::2] == ["a1", "a2", "a[1]"]


@pytest.mark.parametrize("form", ["table", "bteq", "markdown"])
def test_a_pipe_gets_utf_8_whatever_the_code_page(run, form):
    class Pipe(io.TextIOWrapper):
        def __init__(self):
            super().__init__(io.BytesIO(), "cp1252", write_through=True)

        def getvalue(self):
            return self.buffer.getvalue().decode()

    assert "Łódź" in run("--format", form, "-c", "SELECT 'Łódź' AS city", stream=Pipe).out


def test_a_script_that_powershell_wrote_needs_no_option(run):
    Path("a.sql").write_text("SELECT 'Łódź' AS city;", encoding="utf-16", newline="\r\n")
    assert run("--format", "csv", "a.sql").out == "city\nŁódź\n"


def test_a_missing_table_points_to_the_sample_only_on_an_empty_system(run):
    assert ".demo" in run("-c", "SELECT * FROM Order_Table").err
    assert ".demo" not in run("-c", TABLE, "-c", "SELECT * FROM Order_Table").err
