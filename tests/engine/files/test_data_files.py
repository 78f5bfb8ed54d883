"""`.load` and `.save`: a file gives the rows that it shows, or a message that says why not."""

import csv
import io
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from command_line import run_fixture  # noqa: F401
from hypothesis import given, settings
from hypothesis import strategies as st

import tdsim
from tdsim.engine.files.delimited import read_sheet
from tdsim.engine.files.options import Options

CLEAN = 'id,name,zip,day,amount\n1,"Ng, Zoë",01234,2024-01-31,1234.50\n2,,90210,2024-02-03,-7.25\n'
ROWS = [
    (1, "Ng, Zoë", "01234", date(2024, 1, 31), Decimal("1234.50")),
    (2, None, "90210", date(2024, 2, 3), Decimal("-7.25")),
]
TABLE = 'id INTEGER NOT NULL, name VARCHAR(8), zip CHAR(5), "day" DATE, amount DECIMAL(6,2)'


@pytest.fixture
def cursor():
    return tdsim.connect(amps=2).cursor()


@pytest.fixture
def load(cursor, tmp_path):
    def load(text, table=None, **options):
        if table:
            cursor.execute(f"CREATE TABLE t ({table})")
        (tmp_path / "f.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        cursor.connection.load("t", tmp_path / "f.csv", **options)
        return cursor.execute("SELECT * FROM t ORDER BY 1").fetchall()

    return load


def rewritten(**dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(csv.reader(io.StringIO(CLEAN)))
    return out.getvalue()


SAME = {
    "clean": (CLEAN, {}),
    "bom and cr": ("\ufeff" + CLEAN.replace("\n", "\r").rstrip(), {}),
    "semicolons": (rewritten(delimiter=";"), {}),
    "tabs": (rewritten(delimiter="\t"), {}),
    "sep line": ("sep=:\n" + rewritten(delimiter=":"), {}),
    "all quoted": (rewritten(quoting=csv.QUOTE_ALL), {}),
    "blanks": (CLEAN.replace('1,"', ' 1\xa0, "').replace('",', '" , ').replace(",,", ", ,"), {}),
    "blank rows": ("\n" + CLEAN.replace("\n", "\n,,,,\n \n"), {}),
    "empty rows": (CLEAN.replace("\n", "\n,,,,\n\n"), {}),
    "trailing separators": (CLEAN.replace("\n", ",\n"), {}),
    "on one line": (CLEAN.replace("25\n", "25,,\n"), {}),
    "thousands": (CLEAN.replace("1234.50", '"1,234.50"').replace("-7.25", "(7.25)"), {}),
    "exponent": (
        CLEAN.replace("1234.50", "1.2345E+03").replace("\n2", "\n2.").replace("-7.25", "7.25-"),
        {},
    ),
    "day first": (CLEAN.replace("2024-01-31", "31.1.2024").replace("2024-02-03", "3.2.2024"), {}),
    "month first": (CLEAN.replace("2024-01-31", "1/31/2024").replace("2024-02-03", "2/3/2024"), {}),
    "names": (
        CLEAN.replace("2024-01-31", "31-JAN-2024").replace("2024-02-03", '"Feb 3, 2024"'),
        {},
    ),
    "short year": (CLEAN.replace("2024-02-03", "03/02/24"), {"dates": "dmy"}),
    "comma": (
        rewritten(delimiter=";").replace(".", ",").replace("1234,", "1.234,"),
        {"decimal": ","},
    ),
    "title": ("Sales\n\n" + CLEAN, {"skip": 2}),
    "no header": (CLEAN.partition("\n")[2], {"header": False}),
    "null": (CLEAN.replace(",,", ",N/A,"), {"null": "N/A"}),
    "utf-16": (CLEAN.encode("utf-16"), {"encoding": "utf-16"}),
}


@pytest.mark.parametrize("table", [None, TABLE])
@pytest.mark.parametrize("form", SAME)
def test_a_file_as_people_save_it(load, form, table):
    text, options = SAME[form]
    assert load(text, table, **options) == ROWS


@pytest.mark.parametrize(
    ("text", "table", "cause"),
    [
        ("a,d\n1,01/02/2024\n", None, "line 2, column d: '01/02/2024' may be day.*dates=dmy"),
        ("d\n13/01/2024\n01/13/2024\n", None, "line 3.*not in the calendar.*dates=dmy"),
        ("d\n2023-02-29\n", None, "line 2.*not in the calendar"),
        ("d\n31/01/24\n", None, "two digits.*dates="),
        ("a;n\n1;2,5\n", None, "line 2, column n.*decimal=','"),
        ('a,n\n1,"1,234"\n', "a INT, n INT", "thousands or a fraction.*decimal="),
        ("a;n\n1;1.234\n", None, "thousands or a fraction"),
        ("Sales\n\na;b\n1;2\n", None, "line 1.*title.*skip=2"),
        ("Sales,,\na,b,c\n1,2,3\n", "a INT", "line 1.*title.*skip=1"),
        ("1,x\n2,y\n", None, "line 1.*header=no"),
        ("a,b\n1,2\na,b\n", None, "line 3: the header comes again"),
        ("a,A\n1,2\n", None, "two columns are named A"),
        ("a,b;c\n1,2;3\n", None, "delimiter=';'"),
        ('a,b\n1,"x\n2,y\n', None, "line 2, column 2: a quote"),
        ("id,amt\n1,1,234\n2,5\n", None, "line 2: it has 3 cells, and the header has 2"),
        ("who,amt\nAl,1,234\nBo,5,678\n", None, "line 2: it has 3 cells"),
        ("who,city\nNg,Al,Oslo\nBo,Rome\n", None, "line 2: it has 3 cells"),
        ("Sales, all\na,b,c\n1,2,3\n", None, "line 1.*title.*skip=1"),
        ("Sales\nregion,2023,2024\nx,1,2\n", None, "line 1.*title.*skip=1"),
        ("a\n1\n\n2\n", None, "line 3.*blanks=null"),
        ('"a"\n"x"\n""\n"y"\n', "a CHAR(1)", "line 3.*blanks=null"),
        ("d\n2024-01-01\n2024-01-02\n", "d DATE FORMAT 'YYYY-DD-MM'", "line 3.*dates=ymd"),
        ('a\n"x\0"\ny\0\n', None, "line 3 has a NUL"),
        ("a,b\n1,2\n3\n", None, "line 3: it has 1 cell"),
        ('n,s\n1,"x\ny"\n\n2,z\n3x,z\n', None, "line 6, column n: '3x'.*text='n'"),
        ("n\n1\nN/A\n", None, "line 3.*null='N/A'"),
        ("n\n1\n$2\n", "n INT", "line 3.*not a number"),
        ("n\n1\n1.5\n", "n INT", "line 3.*more decimal places"),
        ("n\n1\n128\n2\n", "n BYTEINT", "line 3.*does not fit"),
        ("s\nab\nabc\n", "s CHAR(2)", "3996.*line 3, column s.*too long"),
        ("d\n2024-01-01 10:00\n", "d DATE", "time of day"),
        ("d\n2024-01-01T10:00:00Z\n", "d TIMESTAMP", "time zone"),
        ("nme\nx\n", "name CHAR(1)", "5628.*Did you mean name"),
        ("a,b\n1,1\n2,\n", "a INT, b INT NOT NULL", "3604.*line 3"),
        ("a,b\n1,1\n2,2\n1,3\n4,4\n", "a INT NOT NULL PRIMARY KEY, b INT", "2801.*line 4"),
        ("s\nZoë\n".encode("cp1252"), None, "line 2 is not UTF-8.*encoding="),
        ("\n", None, "no header"),
    ],
)
def test_a_refusal_names_its_cause_and_loads_nothing(load, cursor, text, table, cause):
    with pytest.raises(tdsim.Error, match=cause):
        load(text, table)
    if table:
        assert cursor.execute("SELECT * FROM t").fetchall() == []
    else:
        with pytest.raises(tdsim.Error, match="3807"):
            cursor.execute("SELECT * FROM t")


@pytest.mark.parametrize(
    ("cells", "kind", "last"),
    [
        ("1|3000000000", "BIGINT", 3_000_000_000),
        ("1|" + "9" * 30, "DECIMAL(38,0)", Decimal("9" * 30)),
        ("0.1|0.30000000000000004", "FLOAT", 0.1 + 0.2),
        ("1e-3|2E5", "DECIMAL(18,3)", 200_000),
        ("1e-3|2E50", "FLOAT", 2e50),
        ("1E5|1234|12E3", "VARCHAR(20)", "12E3"),
        ("7|007", "VARCHAR(20)", "007"),
        ("+4915112345678", "VARCHAR(20)", "+4915112345678"),
        ("a|日本", "VARCHAR(20) CHARACTER SET UNICODE", "日本"),
        ("9:05|5:30 PM", "TIME(0)", time(17, 30)),
        (
            "2024-01-01|2024-01-02T03:04:05.25",
            "TIMESTAMP(2)",
            datetime(2024, 1, 2, 3, 4, 5, 250000),
        ),
        ('|x|""', "VARCHAR(20)", ""),
    ],
)
def test_a_new_column_gets_a_type_that_loses_nothing(load, cursor, cells, kind, last):
    rows = load("k,v\n" + "".join(f"{k},{cell}\n" for k, cell in enumerate(cells.split("|"))))
    assert rows[-1][1] == last
    assert any(f"v {kind}" in line for (line,) in cursor.execute("SHOW TABLE t"))


def test_columns_match_by_name(load):
    table = "order_date DATE FORMAT 'DD/MM/YYYY', n INTEGER, other INTEGER DEFAULT 7"
    assert load("N,Order Date\n1.0,01/02/2024\n", table) == [(date(2024, 2, 1), 1, 7)]


def test_a_failed_load_ends_the_transaction(load, cursor):
    load("a\n1\n")
    cursor.execute("BT; INSERT t (2)")
    with pytest.raises(tdsim.DataError):
        load("a\nx\n")
    assert cursor.execute("SELECT * FROM t").fetchall() == [(1,)]


CELL = st.text(' a1,;"\n\té', min_size=1, max_size=5)


@settings(max_examples=150, deadline=None)
@given(st.lists(st.tuples(CELL, CELL), max_size=4), st.sampled_from(",;\t"), st.booleans())
def test_quoted_cells_are_what_the_csv_module_wrote(rows, delimiter, untidy):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, quoting=csv.QUOTE_ALL).writerows([("x", "y"), *rows])
    sheet = read_sheet("f", out.getvalue() + " " * untidy, Options())
    assert list(zip(*(cells.text.to_pylist() for cells in sheet.columns), strict=True)) == rows


def test_the_shell_shows_the_new_table(run):
    Path("my sales.csv").write_text("Item #;Price\na;1,5\na;1,5\n")
    done = run("-c", ".load my sales.csv decimal=','", "-c", "SELECT SUM(Price) FROM my_sales")
    assert 'CREATE MULTISET TABLE my_sales (\n  "Item #" VARCHAR(20)' in done.out
    assert "2 rows added" in done.out and "3.0" in done.out
    table = 'CREATE TABLE s ("Item #" CHAR(1), Price FLOAT)'
    assert "SET table: 1" in run("-c", table, "-c", ".load 'my sales.csv' s decimal=,").out
    assert "Did you mean dates" in run("-c", ".load 'my sales.csv' s date=dmy").err
    assert "No such file" in run("-c", ".load none.csv").err


EVERY_TYPE = """CREATE MULTISET TABLE t (k BYTEINT, d DECIMAL(38,4), f FLOAT, c CHAR(4),
  v VARCHAR(9),
  b VARBYTE(2), dt DATE FORMAT 'DD.MM.YYYY', tm TIME(2), ts TIMESTAMP(6),
  i INTERVAL DAY TO MINUTE, p PERIOD(DATE));
INSERT t (1, -0.5, 1E-7, 'a;', ' "x", ', '0AFF'XB, DATE '2024-02-29', TIME '01:02:03.45',
  TIMESTAMP '2024-01-01 00:00:00.000001', -INTERVAL '3 04:05' DAY TO MINUTE,
  PERIOD(DATE '2020-01-01', DATE '2021-01-01'));
INSERT t (k, v) VALUES (2, '');
INSERT t (k) VALUES (3);
CREATE TABLE u AS t WITH NO DATA;
SELECT * FROM t ORDER BY 1;"""


@pytest.mark.parametrize("name", ["t.csv", "t.tsv", "t.parquet"])
def test_what_is_saved_loads_again(run, name):
    steps = f"{EVERY_TYPE}\n.save {name} guard=off\n.load {name} u\nSELECT * FROM u ORDER BY 1;"
    done = run("--format", "json", "-c", steps)
    half = len(done.out) // 2
    assert done.status == 0 and done.out[:half] == done.out[half:], done.err


def test_parquet_keeps_its_types(run):
    pq.write_table(pa.table({"n": pa.array([Decimal("1.5")], pa.decimal128(4, 1))}), "p.parquet")
    assert "n DECIMAL(4,1)" in run("-c", ".load p.parquet\nSELECT * FROM p;\n.save q.parquet").out
    assert pq.read_table("q.parquet") == pq.read_table("p.parquet")


def test_formulas_are_guarded(run):
    query = "SELECT '=1+1' AS \"@a\", ' +cmd' b, '-5' c, -5 d;"
    assert "Put ' before 3 cells" in run("-c", f"{query}\n.save g.csv").out
    assert Path("g.csv").read_text() == "'@a,b,c,d\n'=1+1,' +cmd,-5,-5\n"
    assert "in place of" in run("-c", f"{query}\n.save g.csv guard=off").out
    assert Path("g.csv").read_text() == '@a,b,c,d\n=1+1," +cmd",-5,-5\n'


def test_a_save_that_cannot_be_done_leaves_nothing(run):
    assert "no answer" in run("-c", "SELECT 1;\nSELECT x;\n.save a.csv").err
    for name in ("a.xlsx", "no/a.csv"):
        assert "Cannot write" in run("-c", f"SELECT 1;\n.save {name}").err
    assert not list(Path().iterdir())


def test_a_number_that_is_taken_for_a_code_is_pointed_out(run):
    Path("f.csv").write_text("id,code\n1,17\n2,12E3\n")
    assert "'12E3' is taken for a code" in run("-c", ".load f.csv t").out


@pytest.mark.parametrize(
    ("text", "options", "values"),
    [
        ("a\n1\n\n2\n", {"blanks": "null"}, [None, 1, 2]),
        ("a\n1\n\n2\n", {"blanks": "skip"}, [1, 2]),
        ("\na\n1\n2\n\n \n", {}, [1, 2]),
        ("a\r\r\n1\r\r\n2\r\r\n", {}, [1, 2]),
        ("a,b\n1,1\n,\n\n", {"blanks": "null"}, [None, 1]),
        ('a\n"007"\n12\n', {}, ["007", "12"]),
    ],
)
def test_what_a_blank_line_or_a_leading_zero_means(load, text, options, values):
    assert [row[0] for row in load(text, **options)] == values


@pytest.mark.parametrize(
    ("text", "order", "days"),
    [
        ("2024-01-02", "ymd", [date(2024, 1, 2)]),
        ("2024-01-02", "ydm", [date(2024, 2, 1)]),
        ("2024-01-02\n2024-01-31", None, [date(2024, 1, 2), date(2024, 1, 31)]),
        ("2024-01-02\n2024-31-03", None, [date(2024, 2, 1), date(2024, 3, 31)]),
    ],
)
def test_a_format_that_looks_like_iso_8601(load, text, order, days):
    rows = load(f"d\n{text}\n", "d DATE FORMAT 'YYYY-DD-MM'", dates=order)
    assert [day for (day,) in rows] == days
