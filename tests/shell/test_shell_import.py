""".IMPORT VARTEXT, with .REPEAT, PACK and USING."""

from pathlib import Path

import pytest
from command_line import run_fixture  # noqa: F401

from tdsim.engine.session import Session
from tdsim.shell import import_run

INSERT = "USING (n VARCHAR(6), s VARCHAR(5)) INSERT INTO t VALUES (:n, :s);"


@pytest.fixture
def load(run):
    def load(data, *, before="", options="", repeat="*", request=INSERT):
        Path("t.txt").write_bytes(data if isinstance(data, bytes) else data.encode())
        script = f"""CREATE TABLE t (n INTEGER, s VARCHAR(5)) UNIQUE PRIMARY INDEX (n);
        {before}
        .IMPORT VARTEXT {options} FILE = t.txt
        .REPEAT {repeat}
        {request}
        SELECT * FROM t ORDER BY n;"""
        done = run("--format", "csv", "-c", script)
        done.rows = done.out.splitlines()[1:]
        return done

    return load


def numbers(count, bad=()):
    return "".join(f"{'x' if n in bad else n}|\n" for n in range(1, count + 1))


@pytest.mark.parametrize(
    "data",
    [
        "1|é\n2|\n",
        "1|é\n2|",
        "\ufeff1|é\r\n2|\r\n",
        "1|é\r2|\r",
        "\n1|é\n  \n2|\n\n\x1a",
        "1|é|\n2||\n",
        "|\n1|é\n | \n2|\n",
        " 1 |é\n2|\n",
    ],
)
def test_a_file_as_people_save_it(load, data):
    done = load(data)
    assert (done.status, done.rows) == (0, ["1,é", "2,"])


@pytest.mark.parametrize(("written", "mark"), [("';'", ";"), ("'\t'", "\t"), ("'09'xb", "\t")])
def test_delimiters(load, written, mark):
    assert load(f"1{mark}a|b\n", options=written).rows == ["1,a|b"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("1;a\n", "write .IMPORT VARTEXT ';'"),
        ("1|a|b\n", "3 fields, and USING has 2"),
        ("1|abcdef\n", "USING gives s 5 characters, and it needs 6"),
        ("n|s\n", "SKIP"),
        ('"1"|"a"\n', "has quotes"),
        ("1| abcde\n", "blank after each delimiter"),
        ("1|é".encode("cp1252"), "--encoding"),
        ("1|a".encode("utf-16-le"), "--encoding"),
    ],
)
def test_a_refusal_names_its_cause(load, data, cause):
    done = load(data)
    assert (done.status, done.rows) == (1, []) and cause in done.err


def test_quotes_are_data_and_the_user_is_told(load):
    done = load('1|"a"\n')
    assert done.rows == ['1,"""a"""'] and "line 1, has quotes" in done.err


def test_only_the_bad_records_are_refused(load):
    done = load(numbers(200, bad={7, 8, 150}) + "9|again\n")
    assert done.rows == [f"{n}," for n in range(1, 201) if n not in (7, 8, 150)]
    assert all(f"t.txt, line {line}:" in done.err for line in (7, 8, 150, 201))
    assert "197 rows added" in done.err and "197 records of t.txt accepted, 4 refused" in done.err


def test_a_pack_stands_or_falls_together(load):
    done = load(numbers(95, bad={37}), repeat="* PACK 10")
    assert done.rows == [f"{n}," for n in range(1, 96) if not 31 <= n <= 40]
    assert "line 37:" in done.err and "lines 31 to 40 one request" in done.err


def test_a_set_table_refuses_a_repeated_record(load):
    request = "USING (n VARCHAR(1)) INSERT INTO u (:n); INSERT t SELECT n, 'u' FROM u;"
    done = load("1\n2\n3\n2\n", before="CREATE SET TABLE u (n INTEGER);", request=request)
    assert done.rows == ["1,u", "2,u", "3,u"] and "Failure 2802" in done.err


@pytest.mark.parametrize("setting", [".SET REPEATSTOP ON", "BT;"])
def test_an_import_that_stops_says_so(load, setting):
    done = load(numbers(50, bad={20}), before=setting)
    assert len(done.rows) == (0 if setting == "BT;" else 19)
    assert "line 20:" in done.err and "left out" in done.err


def test_a_file_of_bad_records_is_given_up(load, monkeypatch):
    monkeypatch.setattr(import_run, "MOST_FAILURES_IN_A_ROW", 10)
    done = load("x|\n" * 30)
    assert done.err.count("Failure") == 5 and "10 refused, 20 left out" in done.err


def test_a_wrong_request_fails_once(load):
    assert load(numbers(50), request=INSERT.replace(" t ", " u ")).err.count("Failure") == 1


@pytest.mark.parametrize(("repeat", "count"), [("3", 3), ("2 PACK 4", 8), ("RECS 5 PACK 2", 5)])
def test_the_next_request_reads_on(load, repeat, count):
    done = load(numbers(20), repeat=repeat, request=INSERT + INSERT.replace(":s", "'next'"))
    assert done.rows == [*(f"{n}," for n in range(1, count + 1)), f"{count + 1},next"]


def test_an_upsert_counts_its_updates_and_inserts_apart(load):
    request = INSERT.replace("INSERT", "UPDATE t SET s = :s WHERE n = :n ELSE INSERT")
    done = load("1|a\n2|b\n1|c\n3|d\n", request=request)
    assert done.rows == ["1,c", "2,b", "3,d"]
    assert "3 rows added" in done.err and "One row changed" in done.err


def test_each_record_gets_its_own_answer(load):
    done = load("1\n2\n3\n", request="USING (n VARCHAR(1)) SELECT :n || '!' AS a;")
    assert done.out.split()[:6] == ["a", "1!", "a", "2!", "a", "3!"]


def test_skip_and_a_failed_import_closes_the_one_before(run):
    Path("t.txt").write_text("heading\n1\n2\n")
    select = "USING (n VARCHAR(1)) SELECT :n AS a;"
    script = f".IMPORT VARTEXT FILE=t.txt, SKIP=1\n{select}\n.IMPORT VARTEXT FILE=none\n{select}"
    done = run("--format", "csv", "-c", script)
    assert done.out == "a\n1\n" and "open one with .IMPORT" in done.err


def test_records_are_sent_in_bulk(load, monkeypatch):
    sizes, execute_many = [], Session.execute_many

    def counting(self, sql, rows):
        sizes.append(len(rows))
        return execute_many(self, sql, rows)

    monkeypatch.setattr(Session, "execute_many", counting)
    assert len(load(numbers(5000)).rows) == sum(sizes) == 5000 and len(sizes) < 10
