"""A request four times as long takes about four times the work. Work is counted in calls."""

import cProfile

import pytest
from plans import System


def each(text, count, separator=", "):
    return separator.join(text.format(n=n, next=n + 1, even=2 * n) for n in range(count))


def narrow(_count):
    system = System(4).table(
        "t (a INTEGER, b INTEGER, c INTEGER, d INTEGER) PRIMARY INDEX (a) "
        "PARTITION BY RANGE_N(b BETWEEN 0 AND 1999 EACH 10)",
        "n, n, n, n",
        50,
    )
    system.run("CREATE JOIN INDEX j AS SELECT a, c FROM t WHERE c > 5 AND c <> 77")
    return system


def wide(count):
    system = System(4)
    for name in "tu":
        system.run(f"CREATE TABLE {name} ({each('c{n} INTEGER', 4 * count)})")
    return system


REQUESTS = {
    "OR of ranges": (narrow, "SELECT a FROM t WHERE ", "b BETWEEN {even} AND {even}", " OR "),
    "AND of gaps": (narrow, "SELECT a FROM t WHERE ", "b NOT BETWEEN {even} AND {even}", " AND "),
    "AND of <>": (narrow, "SELECT a FROM t WHERE c > 99 AND ", "c <> {n} AND d <> {n}", " AND "),
    "AND of ORs": (narrow, "SELECT a FROM t WHERE c > 99 AND ", "(c <> {n} OR d = {n})", " AND "),
    "ORDER BY": (wide, "SELECT * FROM t ORDER BY ", "c{n}", ", "),
    "statistics": (wide, "COLLECT STATISTICS ON t ", "COLUMN (c{n})", ", "),
    "CHECKs": (narrow, "CREATE TABLE w (", "c{n} INTEGER CHECK (c{n} > 0)", ", "),
    "MERGE": (
        wide,
        "MERGE INTO t USING u ON t.c0 = u.c0 WHEN MATCHED THEN UPDATE SET ",
        "c{next} = 1",
        ", ",
    ),
}


def calls(setup, start, term, separator, count):
    system = setup(count)
    with cProfile.Profile() as profile:
        system.run(start + each(term, count, separator) + ")" * start.count("("))
    return sum(entry.callcount for entry in profile.getstats())


@pytest.mark.parametrize("name", REQUESTS)
def test_work_grows_with_length_and_not_with_its_square(name):
    _, short, long = (calls(*REQUESTS[name], count) for count in (2, 60, 240))
    assert long < 5 * short


@pytest.mark.parametrize(
    ("kind", "value"), [("SMALLINT", "{}"), ("BIGINT", "{}"), ("DATE", "DATE '1970-01-01' + {}")]
)
def test_a_long_or_of_ranges_is_true_false_or_unknown_as_its_arms_are(kind, value):
    def at(n):
        return f"({value.format(n)})"

    rows = f"n - 50, {value.format('NULLIF(n - 50, 7)')}"
    system = System(4).table(f"t (n INTEGER, b {kind})", rows, 300)
    arms = [f"b BETWEEN {at(n)} AND {at(n + 3)}" for n in range(0, 200, 10)]
    arms += [f"b < {at(-40)}", f"b = {at(-7)}", f"b > {at(95)} AND b < {at(125)}"]
    arms += [f"b >= {at(240)}", f"b BETWEEN {at(220)} AND {at(210)}"]
    inside = {n for n in range(200) if n % 10 <= 3} | {-7, *range(96, 125)}
    inside |= {*range(-49, -40), *range(240, 251)}
    condition = " OR ".join(arms)
    assert set(system.column(f"SELECT n FROM t WHERE {condition}")) == inside
    outside = set(range(-49, 251)) - inside - {7}
    assert set(system.column(f"SELECT n FROM t WHERE NOT ({condition})")) == outside
