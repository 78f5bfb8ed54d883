"""The job scripts of FastLoad, MultiLoad, TPump and FastExport."""

import random
import re
import struct
from pathlib import Path

import pytest
from command_line import run_fixture  # noqa: F401
from sql import Sql

from tdsim.display.parts import Failure, Note, Verbatim, Warning
from tdsim.engine.utilities import multiload
from tdsim.shell.context import Context
from tdsim.shell.frontends import Unattended
from tdsim.shell.loop import Script, Shell
from tdsim.shell.splitter import without_passwords

HIVE = """CREATE TABLE hive (id INTEGER NOT NULL, kg DECIMAL(4,1) CHECK (kg > 0), seen DATE)
UNIQUE PRIMARY INDEX (id);"""
FASTLOAD = """\
SESSIONS 4; ERRLIMIT 25;
LOGON host/dbc,s3cret;
DROP TABLE e1; DROP TABLE e2;
SET RECORD VARTEXT ",";
DEFINE f_id (VARCHAR(11)), f_kg (VARCHAR(8), NULLIF = '?'), f_seen (VARCHAR(10))
FILE = hives.csv;
BEGIN LOADING hive ERRORFILES e1, e2;
INSERT INTO hive VALUES (:f_id, :f_kg, :f_seen (DATE, FORMAT 'YYYY-MM-DD'));
END LOADING;
LOGOFF;
"""
UPSERT = """.DML LABEL weigh DO INSERT FOR MISSING UPDATE ROWS;
UPDATE hive SET kg = kg + :f_kg WHERE id = :f_id;
INSERT INTO hive (id, kg) VALUES (:f_id, :f_kg);"""
MULTILOAD = f"""\
.LOGTABLE hive_log;
.LOGON host/dbc,s3cret;
.BEGIN IMPORT MLOAD TABLES hive;
.LAYOUT rec;
.FIELD f_id * VARCHAR(11); .FIELD f_kg * VARCHAR(8); .FILLER f_seen * VARCHAR(10);
{UPSERT}
.IMPORT INFILE hives.csv
  FORMAT VARTEXT ',' LAYOUT rec APPLY weigh;
.END MLOAD;
.LOGOFF;
"""
GOOD = "1,10.5,2024-01-01\n2,?,\n3,7,2024-01-03\n"
MIXED = """\
1,10.5,2024-01-01
2,x,2024-01-02
3,7,2024-02-30
4,,
1,10.5,2024-01-01
4,9,
5,-1,
,3,
6,1000,
"""


def as_tpump(script, options=""):
    script = re.sub(r"IMPORT MLOAD TABLES \w+", f"LOAD SESSIONS 1 ERRORTABLE te {options}", script)
    return script.replace("END MLOAD", "END LOAD")


class Site(Sql):
    """A system on which jobs are run."""

    def job(self, script, data=None):
        """Gives the return code."""
        if data is not None:
            Path("hives.csv").write_bytes(data if type(data) is bytes else data.encode())
        parts = []
        context = Context(self, Unattended(parts.append))
        Shell(context).run(Script("job", script))
        self.errors = [p.error for p in parts if isinstance(p, Failure) and not p.is_harmless]
        self.codes = [error.code for error in self.errors]
        lines = [line for p in parts if isinstance(p, Verbatim) for line in p.lines]
        lines += [p.text for p in parts if isinstance(p, Note | Warning)]
        self.said = "\n".join([*lines, *map(str, self.errors)])
        self.totals = [int(n) for n in re.findall(r"^Total .*= (\d+)$", self.said, re.M)]
        return context.return_code

    @property
    def weights(self):
        return {id: kg and float(kg) for id, kg in self.rows("SELECT id, kg FROM hive")}

    @property
    def tables(self):
        return sorted(t.name for t in self.current.catalog.tables.values() if not t.read_only)


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    site = Site(4)
    site.run(HIVE)
    return site


# FastLoad


def test_fastload_fills_a_table_and_drops_its_empty_error_tables(site):
    assert site.job(FASTLOAD, GOOD) == 0
    assert site.weights == {1: 10.5, 2: None, 3: 7} and site.totals == [3, 0, 0, 3, 0]
    assert site.tables == ["hive"]


def test_fastload_sorts_bad_records_into_its_two_error_tables(site):
    assert site.job(FASTLOAD, MIXED) == 0
    assert site.totals == [9, 5, 1, 2, 1] and site.weights == {1: 10.5, 4: None}
    assert site.rows("SELECT * FROM e1 ORDER BY 1") == [
        (2665, "seen", b"3,7,2024-02-30"),
        (2679, "kg", b"2,x,2024-01-02"),
        (2683, "kg", b"6,1000,"),
        (2689, "id", b",3,"),
        (5317, "kg", b"5,-1,"),
    ]
    assert site.rows("SELECT id, kg FROM e2") == [(4, 9)]
    assert "hives.csv, record 3, for seen: error 2665" in site.said


@pytest.mark.parametrize(("index", "rows"), [("PRIMARY INDEX (id)", 2), ("NO PRIMARY INDEX", 3)])
def test_fastload_drops_duplicates_even_from_multiset_but_not_from_nopi(site, index, rows):
    site.run("DROP TABLE hive", f"CREATE MULTISET TABLE hive (id INT, kg INT, seen DATE) {index}")
    site.job(FASTLOAD, "1,1,\n1,2,\n1,1,\n")
    assert site.totals == [3, 0, 0, rows, 3 - rows]
    assert site.column("SELECT COUNT(*) FROM hive") == [rows]


JOIN_INDEX = "CREATE JOIN INDEX j AS SELECT kg, id FROM hive PRIMARY INDEX (kg)"
TRIGGER = "CREATE TRIGGER t AFTER INSERT ON hive FOR EACH ROW (DELETE other;)"


@pytest.mark.parametrize(
    ("sql", "fastload", "multiload"),
    [
        (JOIN_INDEX, 3621, 5467),
        ("CREATE HASH INDEX h (kg) ON hive", 3621, 5467),
        ("CREATE UNIQUE INDEX (kg) ON hive", 3621, 9965),
        ("CREATE INDEX (kg) ON hive", 3621, None),
        ("INSERT hive (9, 9, NULL)", 2636, None),
        (TRIGGER, 5433, 5433),
        ("CT child (id INT REFERENCES hive (id))", 9965, 9965),
        ("CT child (id INT REFERENCES WITH NO CHECK OPTION hive (id))", None, None),
    ],
)
def test_which_tables_are_refused(site, sql, fastload, multiload):
    site.run("CT other (a INT)", sql)
    tables = site.tables
    for script, code in (FASTLOAD, fastload), (MULTILOAD, multiload), (as_tpump(MULTILOAD), None):
        assert site.job(script, "1,1,\n") == 12 * bool(code)
        assert site.codes == [code] * bool(code) and site.tables == tables
    assert site.weights[1] == 1 + (not fastload) + (not multiload)


def test_fastload_refuses_error_tables_that_exist(site):
    site.run("CT e2 (a INT)")
    assert site.job(FASTLOAD.replace("DROP TABLE e2;", ""), GOOD) == 12
    assert site.codes == [2634] and site.tables == ["e2", "hive"] and site.weights == {}


def test_a_paused_fastload_takes_more_files_after_the_database_is_reopened(run):
    first, later = FASTLOAD.replace("END LOADING;", ""), re.sub("DROP.*", "", FASTLOAD)
    for name, text in ("a.fl", first), ("b.fl", later), ("hives.csv", "1,1,\n2,x,\n"):
        Path(name).write_text(text)
    assert run("--db", "d.tdsim", "-c", HIVE).status == 0
    assert run("--db", "d.tdsim", "a.fl").status == 4
    for sql in "SELECT * FROM hive", "LOCK hive FOR ACCESS SELECT * FROM hive", "DEL hive":
        assert "2652" in run("--db", "d.tdsim", "-c", sql).err
    Path("hives.csv").write_text("1,1,\n3,3,\n")
    done = run("--db", "d.tdsim", "b.fl", "-c", "SELECT SUM(id) * 111 FROM hive")
    assert done.status == 0 and "444" in done.out
    assert re.findall(r"^Total .*= (\d+)$", done.out, re.M) == [*"41021"]


def test_a_backup_keeps_error_tables_and_the_mark_of_a_load(run):
    Path("a.fl").write_text("BEGIN LOADING d.t ERRORFILES d.e1, d.e2;")
    made = "CREATE DATABASE d AS PERM = 1e7; CT d.t (a INT); CT d.u (a INT);"
    made += "CREATE ERROR TABLE FOR d.u;"
    restored = ".backup d d.bak\nDELETE DATABASE d;\n.restore d d.bak"
    done = run("-c", f"{made}\n.RUN FILE = a.fl\n{restored}\nSEL * FROM d.t; DROP TABLE d.u;")
    assert re.findall(r"Failure (\d+)", done.err) == ["2652", "5967"]


def test_errlimit_pauses_fastload_and_a_restart_goes_on_from_the_checkpoint(site):
    script = re.sub("DROP.*", "", FASTLOAD).replace("25", "2").replace("e2;", "e2 CHECKPOINT 2;")
    assert site.job(script, "1,1,\n2,2,\n3,x,\n4,y,\n5,z,\n") == 12
    assert site.codes == [9962] and site.failure("SELECT * FROM hive") == 2652
    assert site.column("SELECT COUNT(*) FROM e1") == [2]
    assert site.job(script, "1,9,\n2,9,\n3,3,\n4,4,\n5,5,\n") == 0
    assert site.weights == {n: n for n in range(1, 6)} and site.totals == [5, 0, 0, 5, 0]


def test_a_table_that_is_being_loaded_can_be_dropped_or_its_load_ended(site):
    assert site.job(FASTLOAD.replace("hives.csv", "absent.csv")) == 12
    assert site.codes == [9992] and site.failure("CREATE INDEX (kg) ON hive") == 2652
    assert site.job("BEGIN LOADING hive ERRORFILES e1, e2; END LOADING;") == 0
    assert site.job("BEGIN LOADING hive ERRORFILES e1, e2;") == 4
    site.run("DROP TABLE hive")


def test_fastload_numbers_identities_in_the_order_of_the_file(site):
    site.run("DROP TABLE hive", "CT hive (n INT GENERATED ALWAYS AS IDENTITY, id INT, kg INT)")
    site.job(re.sub(r"VALUES .*", "(id, kg) VALUES (:f_id, :f_kg);", FASTLOAD), "9,1,\n3,1,\n5,1,")
    assert site.column("SELECT id FROM hive ORDER BY n") == [9, 3, 5]


# Data files


@pytest.mark.parametrize(
    "data",
    [
        GOOD.replace("\n", "\r\n"),
        GOOD.replace("\n", "\r"),
        "\ufeff" + GOOD + "\x1a",
        GOOD.encode("utf-16"),
        GOOD.replace("\n", ",,\n") + ",,,\n\n",
        GOOD.rstrip(),
    ],
)
def test_a_file_loads_the_same_however_it_was_saved(site, data):
    assert site.job("\ufeff" + FASTLOAD.replace("\n", "\r\n"), data) == 0
    assert site.weights == {1: 10.5, 2: None, 3: 7}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (GOOD.replace(",", ";"), "separated by ';'"),
        ("1;10,5;\n", "separated by ';'"),
        (GOOD + "4,1\n", "line 4 has 2 fields, and 3 are defined"),
        (GOOD + "4,1,,5\n", "line 4 has 4 fields"),
        (GOOD + "4,123456789,\n", "9 characters for f_kg"),
        (GOOD.encode() + b"\xe9,,\n", "--encoding"),
    ],
)
def test_a_malformed_file_loads_nothing_and_names_the_cause(site, data, cause):
    assert site.job(FASTLOAD, data) == 12 and cause in site.said
    site.job("BEGIN LOADING hive ERRORFILES e1, e2; END LOADING;")
    assert site.weights == {}


@pytest.mark.parametrize(
    ("record", "data", "code"),
    [
        ('VARTEXT "," NOSTOP DISPLAY_ERRORS', "1,2,\nlost\n", 4),
        ("VARTEXT DELIMITER '|' QUOTE OPTIONAL", '"1"|"2"|""\n', 0),
        ("VARTEXT ';' TRIM BOTH '*'; RECORD 2 THRU 2", "a;b;c\n*1;2**;*\n5;5;\n", 0),
        ("VARTEXT 'TAB'", "1\t2\t\n", 0),
    ],
)
def test_the_options_of_vartext(site, record, data, code):
    assert site.job(FASTLOAD.replace('VARTEXT ","', record), data) == code
    assert site.weights == {1: 2}


def test_a_decimal_comma_is_not_taken_in_silence(site):
    site.job(FASTLOAD.replace('","', '";"'), "1;10,5;\n")
    assert "line 1, has 10,5 for f_kg" in site.said


@pytest.mark.parametrize(
    ("record", "fields", "data"),
    [
        ("TEXT", "a (CHAR(3)), b (CHAR(4))", "  1 2.5\r\n02237\r\n"),
        ("UNFORMATTED", "a (CHAR(3)), b (CHAR(4)), nl (CHAR(1))", "  1 2.5\n02237  \n"),
        ("FORMATTED", "a (SMALLINT), b (DECIMAL(4,1))", b"\4\0\1\0\x19\0\n\4\0\x16\0\x72\1\n"),
    ],
)
def test_files_with_fixed_widths(site, record, fields, data):
    script = f"""SET RECORD {record}; DEFINE {fields} FILE = hives.csv;
    BEGIN LOADING hive ERRORFILES e1, e2; INSERT hive (id, kg) VALUES (:a, :b); END LOADING;"""
    assert site.job(script, data) == 0 and site.weights == {1: 2.5, 22: 37}
    site.run("DELETE hive")
    assert site.job(script, "1,2.5,2024-01-01\r\n") == 12 and site.codes == [9960]


# MultiLoad and TPump


def test_multiload_upserts_in_the_order_of_the_file(site):
    site.run("INSERT hive (6, 990, NULL)")
    assert site.job(MULTILOAD, "1,1,\n2,x,\n1,2,\n6,20,\n7,-1,\n1,4,\n6,1,\n") == 0
    assert site.weights == {1: 7, 6: 991} and site.tables == ["ET_hive", "UV_hive", "hive"]
    assert site.rows("SELECT SourceSeq, ErrorCode, ErrorField FROM ET_hive") == [(2, 2679, "kg")]
    logged = site.rows("SELECT SourceSeq, id, DBCErrorCode FROM UV_hive ORDER BY 1")
    assert logged == [(4, 6, 2616), (5, 7, 5317)]
    assert "Inserts: 1\n  Updates: 3\n  Deletes: 0" in site.said
    assert site.job(MULTILOAD) == 12 and site.codes == [3803] and site.weights[1] == 7


LABELS = """.DML LABEL i {}; INSERT hive VALUES (:id, :line, :kg);
.DML LABEL u {}; UPDATE hive SET kg = kg + :kg WHERE id = :id AND line = :line;
.DML LABEL d {}; DELETE FROM hive WHERE id = :id AND kg < :kg;"""


def changes_job(*options):
    return f""".LOGTABLE log1; .BEGIN IMPORT MLOAD TABLES hive; .LAYOUT rec;
    .FILLER op * VARCHAR(1); .FIELD id * VARCHAR(3); .FIELD line * VARCHAR(3);
    .FIELD kg * VARCHAR(3); {LABELS.format(*options)}
    .IMPORT INFILE hives.csv FORMAT VARTEXT LAYOUT rec
    APPLY i WHERE op = 'i' OR op = 'b' APPLY u WHERE op IN ('u', 'b') APPLY d WHERE op = 'd';
    .END MLOAD;"""


def one_at_a_time(records, unique, multiset):
    """The rows that are left, and the records that are in error."""
    rows, faults = [], set()
    for number, (op, id, line, kg) in enumerate(records, 1):
        if op in "ib":
            taken = any(row[0] == id for row in rows) if unique else (id, line, kg) in rows
            if taken and (unique or not multiset):
                faults.add(number)
            else:
                rows.append((id, line, kg))
        reached = [r for r in rows if r[0] == id and (r[2] < kg if op == "d" else r[1] == line)]
        if op != "i":
            faults |= set() if reached else {number}
            rows = [row for row in rows if row not in reached]
            rows += [(id, line, row[2] + kg) for row in reached if op != "d"]
    return sorted(rows), faults


@pytest.mark.parametrize("pumps", [False, True])
@pytest.mark.parametrize(("kind", "unique"), [("SET", ""), ("MULTISET", ""), ("SET", "UNIQUE")])
def test_any_mixture_of_changes_is_applied_as_if_one_at_a_time(site, kind, unique, pumps):
    draw = random.Random(kind + unique)
    records = [
        (draw.choice("iiiubd"), draw.randrange(6), draw.randrange(2), draw.randrange(1, 4))
        for _ in range(60)
    ]
    site.run("DROP TABLE hive")
    site.run(f"CREATE {kind} TABLE hive (id INT, line INT, kg INT) {unique} PRIMARY INDEX (id)")
    script, data = changes_job("", "", ""), "".join("|".join(map(str, r)) + "\n" for r in records)
    assert site.job(as_tpump(script) if pumps else script, data) == 0
    rows, faults = one_at_a_time(records, unique, kind == "MULTISET")
    assert site.rows("SELECT * FROM hive ORDER BY 1, 2, 3") == rows
    assert set(site.column(f"SELECT SourceSeq FROM {'te' if pumps else 'UV_hive'}")) == faults


@pytest.mark.parametrize(
    ("options", "codes"),
    [
        (("", "", ""), [2795, 2797, 2797]),
        (("IGNORE DUPLICATE ROWS", "IGNORE MISSING UPDATE ROWS", "MARK MISSING ROWS"), [2797]),
    ],
)
def test_mark_and_ignore(site, options, codes):
    site.run("DROP TABLE hive", "CT hive (id INT, line INT, kg INT)")
    site.job(changes_job(*options), "i|1|1|1\ni|1|1|1\nu|2|1|1\nd|2|1|1\n")
    assert site.column("SELECT DBCErrorCode FROM UV_hive ORDER BY SourceSeq") == codes


def test_multiload_reaches_two_tables_one_through_a_view_and_keeps_a_nusi(site):
    site.run("CT big (id BIGINT, tag VARCHAR(9)) INDEX (tag)", "CV v AS SELECT * FROM big")
    site.run("INSERT big (9007199254740992, 'a')", "INSERT big (9007199254740993, 'a')")
    script = """.LOGTABLE l; .BEGIN MLOAD TABLES hive, v ERRORTABLES a b, c d CHECKPOINT 5;
    .LAYOUT r; .FIELD id 1 CHAR(16); .FIELD tag 17 CHAR(3) DROP LEADING BLANKS NULLIF tag = '-';
    .FIELD n 16 CHAR(1); .FIELD both_ n || '0';
    .DML LABEL x; UPDATE v SET tag = :tag WHERE id = :id; INSERT hive (:both_, 1, NULL);
    .IMPORT INFILE hives.csv FORMAT TEXT LAYOUT r APPLY x; .END MLOAD;"""
    assert site.job(script, "9007199254740993  z\n9007199254740992-\n") == 0
    assert site.column("SELECT id FROM big WHERE tag = 'z'") == [9007199254740993]
    assert site.column("SELECT tag FROM big ORDER BY id") == [None, "z"]
    assert site.weights == {20: 1, 30: 1}


def test_a_delete_task(site):
    site.job(FASTLOAD, GOOD)
    script = ".LOGTABLE l; .BEGIN DELETE MLOAD TABLES hive; DELETE hive WHERE kg > 8; .END MLOAD;"
    assert site.job(script) == 0 and site.weights == {2: None, 3: 7} and site.tables == ["hive"]


def test_a_multiload_that_stops_holds_its_table_until_a_restart_or_a_release(site):
    script = MULTILOAD.replace("TABLES hive", "TABLES hive ERRLIMIT 2")
    assert site.job(script, "1,1,\n2,x,\n3,y,\n4,z,\n") == 12 and site.codes == [9962]
    assert site.failure("SELECT * FROM hive") == site.failure("INSERT hive (1, 1, NULL)") == 2574
    assert site.rows("LOCKING hive FOR ACCESS SELECT * FROM hive") == []
    assert site.column("SELECT SourceSeq FROM ET_hive ORDER BY 1") == [2, 3]
    assert site.job(script, "1,1,\n2,2,\n") == 0 and site.weights == {1: 1, 2: 2}
    site.run("DROP TABLE ET_hive")
    assert site.job(script.replace("hives.csv", "absent")) == 12
    site.run("RELEASE MLOAD hive")
    assert site.weights == {1: 1, 2: 2}
    assert site.tables == ["ET_hive", "UV_hive", "WT_hive", "hive", "hive_log"]


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ("WHERE id = :f_id", "WHERE id > :f_id", 3537),
        ("SET kg = kg", "SET id = kg", 3537),
        ("VALUES (:f_id,", "VALUES (7,", 3537),
        (":f_kg WHERE", ":f_seen WHERE", 3595),
        (":f_kg WHERE", "(SELECT 1) WHERE", 9964),
        ("APPLY weigh", "APPLY wiegh", 9964),
        (".END MLOAD;", "", 9964),
        (".LOGTABLE hive_log;", "", 9964),
        (".LOGTABLE hive_log;", ".LOGTABLE hive;", 3803),
        ("TABLES hive", "TABLES hive SESIONS 2", 3706),
        (".LAYOUT rec;", ".LAYOUT rec; .SYSTEM 'ls';", 9990),
        ("','", "\u2018,\u2019", 3706),
    ],
)
def test_a_slip_in_the_script_leaves_nothing_behind(site, old, new, code):
    assert site.job(MULTILOAD.replace(old, new), GOOD) in (8, 12)
    assert site.codes == [code] and site.tables == ["hive"] and site.weights == {}


def test_variables_and_conditions(site):
    ending = """.SET most TO 2 - 1;
    DROP TABLE absent;
    .IF &SYSRC = 3807 AND &SYSETCNT >= &most THEN;
      .IF &SYSINSCNT = 0 THEN; .LOGOFF 30; .ELSE; .DISPLAY 'R&&D: &SYSINSCNT.x'; .ENDIF;
      .LOGOFF 24;
    .ENDIF;"""
    assert site.job(MULTILOAD.replace(".LOGOFF;", ending), GOOD) == 24
    assert "R&D: 2x" in site.said and not site.codes


@pytest.mark.parametrize("pumps", [False, True])
def test_a_job_that_is_run_again_repeats_none_of_its_steps(site, pumps):
    start, end = MULTILOAD.index(".BEGIN"), MULTILOAD.index(".LOGOFF")
    task = MULTILOAD[start:end]
    script = f".LOGTABLE l; DELETE hive; {task} INS hive (9, 9, NULL); "
    script += task.replace("hives.csv", "later.csv")
    script = as_tpump(script) if pumps else script
    assert site.job(script, "1,1,\n") == 12 and site.codes == [9992]
    Path("later.csv").write_text("1,4,\n")
    assert site.job(script) == 0 and not site.codes
    assert site.weights == {1: 5, 9: 9} and site.tables == ["hive"]


def test_tpump_finds_each_row_on_one_amp(site):
    site.job(FASTLOAD, "".join(f"{n},1,\n" for n in range(50)))
    site.job(as_tpump(MULTILOAD), "7,1,\n")
    assert site.weights[7] == 2 and re.search(r"^[12] rows? read", site.said, re.M)


def test_tpump_goes_on_from_where_it_stopped(site):
    script = as_tpump(MULTILOAD, "PACK 2 ERRLIMIT 1")
    assert site.job(script, "1,1,\n1,1,\n1,x,\n1,1,\n1,1,\n") == 12 and site.weights == {1: 3}
    assert site.job(script) == 0 and site.weights == {1: 4} and site.tables == ["hive", "te"]


def test_dropping_a_join_index_for_a_load_is_less_work_than_loading_under_it(site):
    def seconds(script):
        known = len(site.system.log.requests)
        assert site.job(script, "".join(f"{n},{n % 7 + 1},\n" for n in range(150))) == 0
        spent = sum(request.seconds for request in list(site.system.log.requests)[known:])
        assert site.column("SELECT COUNT(*) FROM hive WHERE kg = 1") == [22]
        site.run("DELETE hive")
        return spent

    site.run(JOIN_INDEX)
    rebuilding = MULTILOAD.replace(".BEGIN", "DROP JOIN INDEX j; .BEGIN")
    rebuilt = seconds(rebuilding.replace(".LOGOFF", f"{JOIN_INDEX}; .LOGOFF"))
    assert 0 < rebuilt < seconds(as_tpump(MULTILOAD))


# FastExport


def test_what_fastexport_writes_fastload_reads(site):
    columns = "a BYTEINT, b BIGINT, c DECIMAL(30,2), d FLOAT, e DATE, f CHAR(3), g VARCHAR(9), "
    columns += "h TIMESTAMP(0), i VARBYTE(2)"
    site.run(f"CT one ({columns})", f"CT two ({columns})", "INSERT one (a) VALUES (0)")
    site.run(
        "INSERT one (-1, 2, -3.25, 4.5, DATE '1899-12-31', 'x', 'é\nz', "
        "TIMESTAMP '2024-01-02 03:04:05', '0A'XB)"
    )
    export = ".LOGTABLE l; .BEGIN EXPORT; .EXPORT OUTFILE a.dat {}; SEL {} FROM one; .END EXPORT;"
    assert site.job(export.format("", "*")) == 0
    load = "DEFINE FILE = a.dat; BEGIN LOADING two ERRORFILES e1, e2 INDICATORS; INSERT two.*;"
    assert site.job(load + "END LOADING;") == 0
    assert site.rows("SELECT * FROM two ORDER BY 1") == site.rows("SELECT * FROM one ORDER BY 1")
    site.job(export.format("MODE RECORD FORMAT TEXT", "CAST(MIN(a) AS CHAR(4))"))
    assert Path("a.dat").read_bytes() == b"-1  \n"
    site.job(export.format("MODE RECORD", "MIN(e), MAX(f)"))
    assert Path("a.dat").read_bytes() == struct.pack("<Hi", 7, -8769) + b"x  \n"


def test_mlscript_writes_the_job_that_loads_the_export(site):
    site.job(FASTLOAD, GOOD)
    site.run("CT Target_Table AS hive WITH NO DATA")
    export = ".EXPORT OUTFILE a.dat MLSCRIPT a.ml; SELECT * FROM hive;"
    assert site.job(f".LOGTABLE l; .BEGIN EXPORT; {export} .END EXPORT;") == 0
    assert site.job(Path("a.ml").read_text()) == 0
    copy = site.rows("SELECT * FROM Target_Table ORDER BY 1")
    assert len(copy) == 3 and copy == site.rows("SELECT * FROM hive ORDER BY 1")


def test_fastexport_does_not_write_over_its_own_script(run):
    script = ".LOGTABLE l; .BEGIN EXPORT; .EXPORT OUTFILE j.fx; SELECT 1; .END EXPORT;"
    Path("j.fx").write_text(script)
    assert run("j.fx").status == 12 and Path("j.fx").read_text() == script


# Every job


@pytest.mark.parametrize(
    "logon",
    [
        "LOGON host/me,s3cret;",
        ".LOGON host/me, s3cret /* the password */",
        ".logon host/me,\n  s3cret;",
        "LOGON host/me\ns3cret",
        ".LOGON host/me,\"x; s3cret\",'acct';",
        ".LOGON host/me,x;s3cret;",
        "DATABASE dbc\nLOGON host/me,s3cret;",
        "DATABASE dbc .LOGON host/me,s3cret;",
        ".LOGIN host/me,s3cret;",
        ".LOGDATA me@@s3cret;",
        "/* .LOGON host/me,s3cret; */",
        ".SET word TO 's3cret'; .LOGON host/me,&word; .DISPLAY '&word';",
        ".RUN FILE logon.txt;",
        "CREATE USER u AS PERM = 0, PASSWORD = s3cret;",
    ],
)
def test_no_password_is_shown_or_saved(run, logon):
    script = f".LOGTABLE l;\n{logon}\n.LOGOFF;"
    Path("job").write_text(script)
    Path("logon.txt").write_text(".LOGON host/me,s3cret;")
    done = run("job", "--html", "page.html", "-c", "SELECT QueryText FROM DBC.QryLogV")
    assert "s3cret" not in done.out + done.err + Path("page.html").read_text(encoding="utf-8")
    assert "s3cret" not in without_passwords(script, ())


def test_a_job_has_its_users_rights_and_leaves_the_session_as_it_was(site):
    site.run("CREATE USER bee AS PERM = 1e7, PASSWORD = x", "GRANT SELECT ON hive TO bee")
    script = FASTLOAD.replace("dbc,", "bee,").replace(" hive ", " dbc.hive ")
    assert site.job(script, GOOD) == 12 and site.codes == [3523]
    site.run("GRANT INSERT ON hive TO bee")
    site.set_mode(ansi_mode=True)
    assert site.job(script) == 0 and len(site.weights) == 3
    assert (site.user, site.database, site.ansi_mode) == ("DBC", "DBC", True)


def test_a_job_does_not_start_inside_a_transaction(site):
    site.run("BT", "INSERT hive (1, 1, NULL)")
    site.job(FASTLOAD, GOOD)
    assert site.codes == [9991] and site.in_transaction and site.weights == {1: 1}


def test_a_job_runs_among_idle_sessions_and_not_beside_an_open_transaction(run):
    for name, text in ("a.fl", FASTLOAD), ("hives.csv", GOOD):
        Path(name).write_text(text)
    lines = HIVE, ".session other", "BT;", ".session main", ".RUN FILE = a.fl", ".session other"
    lines += "ET;", ".RUN FILE = a.fl", "SELECT SUM(id) * 111 FROM hive;"
    done = run("-c", "\n".join(lines))
    assert done.err.count("Failure 9991") == 1 and "666" in done.out


def test_ctrl_c_leaves_a_multiload_to_be_run_again(site, monkeypatch):
    def interrupted(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(multiload, "_log_rejected", interrupted)
        assert site.job(MULTILOAD, "1,1,\n") == 12 and site.codes == [3110]
    assert site.job(MULTILOAD) == 0 and site.weights == {1: 1}


def test_a_bteq_script_runs_a_job_and_profiles_it(run):
    for name, text in ("a.fl", FASTLOAD), ("hives.csv", GOOD):
        Path(name).write_text(text)
    done = run("-c", f"{HIVE} /* BEGIN LOADING */\n.RUN FILE = a.fl\n.profile")
    assert done.status == 0 and re.search("(?is)redistribute.*insert into hive", done.out)


def test_garbled_scripts_fail_cleanly(site):
    draw = random.Random(1)
    for _ in range(40):
        words = re.findall(r"\w+|\s+|.", draw.choice([FASTLOAD, MULTILOAD, as_tpump(MULTILOAD)]))
        words[draw.randrange(len(words))] = draw.choice([*words, "", "0", "'", "*", "\n."])
        site.job("".join(words), MIXED)
        assert 9999 not in site.codes, "".join(words)
        for table in site.tables:
            site.run(f'DROP TABLE "{table}"')
        site.run(HIVE)


# Scripts as people write them


@pytest.mark.parametrize("utility", ["FastLoad", "MultiLoad", "TPump"])
def test_a_field_s_format_alone_says_how_it_becomes_the_column_s_type(site, utility):
    values = ":f_id, :f_kg (FORMAT '99V9'), :f_seen (FORMAT 'DD/MM/YYYY')"
    insert = f"INSERT INTO hive VALUES ({values});"
    script = MULTILOAD.replace(UPSERT, f".DML LABEL weigh; {insert}").replace(".FILLER", ".FIELD")
    script = as_tpump(script) if utility == "TPump" else script
    if utility == "FastLoad":
        script = re.sub("INSERT .*", insert, FASTLOAD)
    assert site.job(script, "1,105,02/03/2024\n2,105,31/02/2024\n") == 0
    assert site.rows("SELECT id, seen - DATE '2024-03-02' FROM hive") == [(1, 0)]
    assert site.weights == {1: 10.5}


def test_a_task_that_ends_well_clears_the_last_error_number(site):
    script = MULTILOAD.replace(".BEGIN", "DROP TABLE ET_hive;\n.BEGIN")
    assert site.job(script.replace(".LOGOFF", ".LOGOFF &SYSRC"), GOOD) == 0


def test_a_path_may_have_backslashes(site):
    Path("in").mkdir()
    Path("in/day.csv").write_text(GOOD)
    assert site.job(FASTLOAD.replace("hives.csv", r".\in\day.csv")) == 0
    assert len(site.weights) == 3


def test_a_shell_script_is_named_as_one(site):
    site.job("#!/bin/ksh\nbteq <<EOF\nSELECT 1;\nEOF\n")
    assert "shell script" in site.errors[0].hint


@pytest.mark.parametrize("value", [":f_kg + 1", "TRIM(:f_kg)", "CAST(:f_kg * 2 AS INTEGER)"])
def test_fastload_computes_nothing_from_a_field(site, value):
    assert site.job(FASTLOAD.replace(":f_kg", value), GOOD) == 12
    assert site.codes == [3618]


def test_logoff_gives_the_higher_of_its_value_and_the_job_s_own_code(site):
    assert site.job(MULTILOAD.replace(".LOGOFF", ".LOGOFF 20 + &SYSRCDCNT"), GOOD) == 23
    site.run("DROP TABLE ET_hive")
    warned = MULTILOAD.replace("LAYOUT rec APPLY", "NOSTOP LAYOUT rec APPLY")
    assert site.job(warned.replace(".LOGOFF", ".LOGOFF 0"), f"{GOOD}4\n") == 4


@pytest.mark.parametrize("use", [".IF &ROWZ > 0 THEN; .ENDIF;", ".BEGIN MLOAD TABLES &ROWZ;"])
def test_a_variable_without_a_value_is_named(site, use):
    assert site.job(MULTILOAD.replace(".LOGOFF;", use), GOOD) == 8
    assert site.errors[0].hint.startswith("&ROWZ has no value")


def test_a_date_s_format_on_text_is_told_its_cure(site):
    site.job("SELECT '31/01/2024' (FORMAT 'DD/MM/YYYY');")
    assert "(DATE, FORMAT 'DD/MM/YYYY')" in site.errors[0].hint


@pytest.mark.parametrize(
    ("kind", "most", "too_much"),
    [
        ("FLOAT", struct.pack("<d", 1e308), struct.pack("<d", float("nan"))),
        ("FLOAT", struct.pack("<d", -1e308), struct.pack("<d", float("-inf"))),
        ("DECIMAL(4,1)", struct.pack("<h", 9999), struct.pack("<h", 10_000)),
        ("DECIMAL(38)", (10**38 - 1).to_bytes(16, "little"), (10**38).to_bytes(16, "little")),
        ("VARCHAR(2)", b"\3\0ab ", b"\3\0abc"),
        ("VARBYTE(2)", b"\2\0ab", b"\3\0abc"),
    ],
)
def test_a_binary_field_holds_only_what_its_type_does(site, kind, most, too_much):
    site.run(f"CREATE TABLE t (a {kind})")
    script = f"""SET RECORD UNFORMATTED; DEFINE a ({kind}) FILE = hives.csv;
BEGIN LOADING t ERRORFILES e1, e2; INSERT t (:a); END LOADING;"""
    assert site.job(script, most + too_much) == 12 and "record 2 does not match" in site.said
    assert site.job(script, most) == 0 and site.totals == [1, 0, 0, 1, 0]


@pytest.mark.parametrize(
    ("script", "code"),
    [
        (FASTLOAD.replace(":f_kg,", "?,"), 3939),
        (MULTILOAD.replace("kg + :f_kg", "?"), 3939),
        (as_tpump(MULTILOAD).replace("APPLY weigh", "APPLY weigh WHERE ? IS NULL"), 3939),
        (FASTLOAD.replace("e1, e2", "e1, E1"), 9964),
        (MULTILOAD.replace("TABLES hive", "TABLES hive ERRORTABLES hive_log"), 9964),
        (as_tpump(MULTILOAD).replace("ERRORTABLE te", "ERRORTABLE hive_log"), 9964),
        (as_tpump(MULTILOAD).replace("ERRORTABLE te", "ERRORTABLE dates APPEND"), 9964),
        (MULTILOAD.replace("','", "',' QUOTE YES ','"), 9964),
        (MULTILOAD.replace("','", "'0D'XB QUOTE YES"), 3706),
    ],
    ids=lambda value: value if type(value) is int else "job",
)
def test_a_slip_in_a_job_is_named_and_loads_nothing(site, script, code):
    site.run(f"CREATE TABLE dates ({', '.join(f'd{n} DATE' for n in range(8))})")
    site.job(script, MIXED)
    assert site.codes == [code]
    assert len(site.current.storage.get(site.load_target("hive"))) == 0
