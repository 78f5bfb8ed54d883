"""Long input below each limit of docs/limits.md works, and past it gets a numbered error."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from command_line import run_fixture  # noqa: F401
from sql import Sql

from tdsim import Error
from tdsim.binder import nesting
from tdsim.engine import preparation
from tdsim.executor import recursion
from tdsim.expressions.library import regular_expressions
from tdsim.syntax.parser import parse

DAYS = "Sys_Calendar.Calendar"


@pytest.fixture
def db():
    db = Sql(4)
    db.run("CREATE TABLE t (a INTEGER, b INTEGER)")
    db.run(
        f"INSERT t SELECT day_of_calendar, day_of_calendar FROM {DAYS} WHERE day_of_calendar < 11"
    )
    return db


@pytest.fixture(scope="module")
def large():
    db = Sql(4)
    db.run(
        "CREATE TABLE t AS (SELECT day_of_calendar AS a, day_of_calendar AS b, 0 AS same "
        f"FROM {DAYS} WHERE day_of_calendar <= 70000) WITH DATA"
    )
    return db


def listed(template, count, separator=", "):
    return separator.join(template.format(n=n, next=n + 1) for n in range(count))


def nested(template, depth, innermost):
    for _ in range(depth):
        innermost = template.format(innermost)
    return innermost


def total(expression):
    return f"SELECT SUM({expression}) FROM t"


def joined(tables):
    joins = listed("JOIN t t{next} ON t{n}.a = t{next}.b", tables - 1, " ")
    return f"SELECT COUNT(*) FROM t t0 {joins}"


def derived(depth, item="b + 1"):
    return nested(f"SELECT {item} AS b FROM ({{}}) d", depth - 1, "SELECT b FROM t WHERE a = 1")


# The table holds 1 to 10, whose sum is 55.
LONG = {
    "IN": (f"SELECT COUNT(*) FROM t WHERE b + 19995 IN ({listed('{n}', 20_000)})", 4),
    "OR": (f"SELECT COUNT(*) FROM t WHERE {listed('b + 1995 = {n}', 2_000, ' OR ')}", 4),
    "sum": (total(listed("b", 400, " + ")), 400 * 55),
    "deepest": (total(listed("b", 1_000, " + ")), 1_000 * 55),
    "calls": (total(nested("ABS({})", 60, "-b")), 55),
    "NULLIF": (total(nested("NULLIF({}, 10)", 60, "b")), 45),
    "NULLIFZERO": (total(nested("NULLIFZERO(ZEROIFNULL({}))", 30, "b - 1")), 45),
    "DECODE": (total(nested("DECODE({}, 1, 2, 2, 1, a)", 60, "b")), 55),
    "CASE": (total(f"CASE b + 1989 {listed('WHEN {n} THEN 2', 2_000, ' ')} END"), 20),
    "brackets": (total(nested("({})", 5_000, "b")), 55),
    "UNION": (f"SELECT COUNT(*) FROM ({listed('SELECT a + {n} x FROM t', 300, ' UNION ')}) d", 309),
    "wide": (f"SELECT {listed('a + {n}', 2_000)} FROM t WHERE a = 1", 2_000),
    "aliases": (f"SELECT 0 x0, {listed('x{n} + a x{next}', 100)} FROM t WHERE a = 2", 200),
    "derived": (derived(128), 128),
    "joins": (joined(128), 10),
    "WITH used twice": (
        "WITH w0 AS (SELECT a FROM t), "
        + listed("w{next} AS (SELECT x.a FROM w{n} x JOIN w{n} y ON x.a = y.a)", 40)
        + " SELECT SUM(a) FROM w40",
        55,
    ),
}
TOO_LONG = {
    "characters": "SELECT 1" + " " * 4_000_000,
    "operations deep": total(listed("b", 1_002, " + ")),
    "nested too deeply": total(nested("ABS({})", 12_000, "b")),
    "50,000 operations": f"SELECT a x0, {listed('x{n} + x{n} x{next}', 60)} FROM t",
    "has at most 50,000": derived(60, "b + b"),
    "an expression has": total(f"COALESCE({listed('b + b + b + b + {n}', 13_000)})"),
    "nest at most": derived(129),
    "2,048 queries": listed("SELECT a FROM t", 2_048, " UNION "),
    "128 tables": joined(129),
}


@pytest.mark.parametrize("name", LONG)
def test_long_input_works(db, name):
    query, expected = LONG[name]
    ((*_, last),) = db.rows(query)
    assert last == expected


@pytest.mark.parametrize("name", ["deepest", "NULLIF", "DECODE"])
def test_a_deep_condition_can_be_explained(db, name):
    expression = LONG[name][0].removeprefix("SELECT SUM(").removesuffix(") FROM t")
    plan = db.text(f"EXPLAIN SELECT a FROM t WHERE {expression.replace('b + ', '', 2)} > 12345")
    assert "12345" in plan


@pytest.mark.parametrize("reason", TOO_LONG)
def test_input_past_a_limit_is_refused(db, reason):
    with pytest.raises(Error, match=reason) as raised:
        db.run(TOO_LONG[reason])
    assert raised.value.code == 3710
    assert db.rows(total("b")) == [(55,)]


def test_views_that_double_are_refused(db, monkeypatch):
    monkeypatch.setattr(nesting, "MAX_QUERIES", 100)
    db.run("CREATE VIEW v0 AS SELECT a FROM t")
    with pytest.raises(Error, match="100 queries"):
        for n in range(12):
            db.run(f"CREATE VIEW v{n + 1} AS SELECT x.a FROM v{n} x, v{n} y")


def test_macros_that_double_are_refused(db, monkeypatch):
    monkeypatch.setattr(preparation, "MAX_MACRO_STATEMENTS", 100)
    db.run("CREATE MACRO m0 AS (BT; ET;)")
    db.run(*(f"CREATE MACRO m{n + 1} AS (EXEC m{n}; EXEC m{n};)" for n in range(40)))
    assert db.failure("EXEC m40") == 3710


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM t, t u",
        "SELECT COUNT(*) FROM t, t u",
        "SELECT COUNT(*) FROM t, t u WHERE t.b < u.b",
        "SELECT COUNT(*) FROM t, t u WHERE t.same = u.same AND t.b + u.b = 7",
        "SELECT COUNT(*) FROM t LEFT JOIN t u ON t.a = u.a OR t.b = u.b",
        "SELECT a FROM t WHERE EXISTS (SELECT 1 FROM t u WHERE t.b + u.b = 7)",
        "WITH RECURSIVE r (n) AS (SELECT a FROM t UNION ALL SELECT n + 1 FROM r) SELECT * FROM r",
        "WITH RECURSIVE r (n) AS (SELECT a FROM t UNION ALL SELECT -n FROM r) SELECT * FROM r",
    ],
)
def test_a_runaway_runs_out_of_spool(large, query):
    assert large.failure(query) == 2646


def test_a_deep_recursion_may_not_read_a_table_for_ever(large, monkeypatch):
    monkeypatch.setattr(recursion, "MAX_ROWS_READ", 1_000_000)
    query = """WITH RECURSIVE r (n) AS (SELECT a FROM t WHERE a = 1 UNION ALL
        SELECT b + 1 FROM r, t WHERE n = b AND n < {}) SELECT COUNT(*) FROM r"""
    assert large.rows(query.format(50)) == [(50,)]
    assert large.failure(query.format(500)) == 2646


BIGGEST = {"i": 2**31 - 1, "g": 2**63 - 1, "d": 10**38 - 1, "f": "1.7E308"}


@pytest.mark.parametrize(
    "item",
    [
        *(shape.replace("@", c) for c in BIGGEST for shape in ("@ + @", "-@ - @", "@ * @")),
        *("-(-g - 1)", "ABS(-g - 1)", "(-g - 1) / -1", "(-i - 1) / -1", "f ** 2", "d / 0.1"),
        *("SUM(g)", "SUM(d)", "SUM(f)", "SUM(g) OVER ()", "SUM(d) OVER ()", "SUM(f) OVER ()"),
        *("CAST(g AS INTEGER)", "CAST(d AS BIGINT)", "CAST(f AS BIGINT)", "CAST(i AS SMALLINT)"),
        *("CAST(g AS DECIMAL(18,0))", "CAST(d AS DECIMAL(38,1))", "CAST(g * 1E0 AS BIGINT)"),
    ],
)
def test_no_overflow_wraps(db, item):
    db.run("CREATE MULTISET TABLE edge (i INTEGER, g BIGINT, d DECIMAL(38,0), f FLOAT)")
    db.run(*[f"INSERT edge ({', '.join(map(str, BIGGEST.values()))})"] * 4)
    assert db.failure(f"SELECT {item} FROM edge") == 2616


@pytest.mark.parametrize("function", ["REGEXP_SIMILAR", "REGEXP_INSTR", "REGEXP_REPLACE"])
def test_a_pattern_that_backtracks_for_ever_is_stopped_in_any_thread(db, monkeypatch, function):
    monkeypatch.setattr(regular_expressions, "MAX_SECONDS", 0.05)
    with ThreadPoolExecutor() as pool:
        failed = pool.submit(db.failure, f"SELECT {function}('{'a' * 90}!', '^(a|aa)+$')")
    assert failed.result() == 9134


def test_repeats_that_would_fill_the_memory_are_refused(db):
    assert db.failure("SELECT REGEXP_SIMILAR('a', '((a{1000}){1000}){1000}')") == 9134


@pytest.mark.parametrize(
    ("opening", "closing"),
    [("ABS(", ")"), ("(SELECT ", ")"), ("CASE WHEN a = 1 THEN ", " END"), ("- ", ""), ("", "+a")],
)
def test_the_parser_itself_refuses_deep_nesting(opening, closing):
    with pytest.raises(Error, match="nested too deeply"):
        parse(f"SELECT {opening * 45_000}a{closing * 45_000}")


def test_a_script_that_runs_itself_is_stopped(run, tmp_path):
    (tmp_path / "again.sql").write_text(".RUN FILE = again.sql")
    result = run("again.sql")
    assert result.status == 1
    assert "3710" in result.err
