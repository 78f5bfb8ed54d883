"""Each of the optimizer's newer plans: when it is chosen, what it saves, and that it is right.

Expected answers are computed in Python, from the formulas that filled the tables.
"""

import re
from collections import Counter

import pytest
from plans import System

from tdsim import errors
from tdsim.display.html import diagram
from tdsim.insight import profiles, why
from tdsim.plan import costs
from tdsim.planner.joins import order


def collected(system, **tables):
    for table, columns in tables.items():
        system.run(f"COLLECT STATISTICS {', '.join(f'COLUMN ({c})' for c in columns)} ON {table}")
    return system


def chosen(system, query):
    choices = why.reasons(why.trace_planning(system, f"EXPLAIN {query}"), system.current).choices
    return [o.what for choice in choices for o in choice.options if o.verdict is why.Verdict.CHOSEN]


def findings(result):
    return {f.kind: f.text for f in profiles.report(result.plan, result.profile).findings}


def priced_as_it_runs(system, query):
    result = system.run(query)
    estimated = sum(step.seconds for step in result.plan.steps)
    return 1 / 1.25 < estimated / sum(step.work.seconds for step in result.profile.steps) < 1.25


class TestStarJoin:
    QUERY = "SELECT n FROM fact, x, y WHERE a = x.id AND b = y.id AND x.g = 3 AND y.g = 4"
    ANSWER = tuple((n,) for n in range(1, 10_001) if n % 100 % 50 == 3 and n // 100 % 50 == 4)

    def star(self, index):
        system = System()
        for name in "xy":
            system.table(f"{name} (id INTEGER, g INTEGER)", "n - 1, (n - 1) MOD 50", 100)
        columns = "n INTEGER, a INTEGER, b INTEGER, pad CHAR(2000)"
        system.table(f"fact ({columns}) {index}", "n, n MOD 100, n / 100, ''", 10_000)
        return collected(system, x=["id", "g"], y=["id", "g"], fact=["n", "a", "b", "a, b"])

    @pytest.mark.parametrize("index", ["PRIMARY INDEX (a, b)", "PRIMARY INDEX (n) INDEX (a, b)"])
    def test_the_product_of_small_tables_searches_an_index(self, index):
        system = self.star(index)
        assert '"(1=1)"' in system.explain(self.QUERY)
        assert tuple(sorted(system.rows(self.QUERY))) == self.ANSWER
        assert system.did(self.QUERY).rows_read < 250

    def test_its_product_is_not_taken_for_a_missing_condition(self):
        system = self.star("PRIMARY INDEX (a, b)")
        assert findings(system.run(self.QUERY)).keys() == {"Costliest", "Star join"}
        choices = why.reasons(
            why.trace_planning(system, f"EXPLAIN {self.QUERY}"), system.current
        ).choices
        assert [c.topic for c in choices if "star join" in c.detail] == ["Joining x and y"]
        unlinked = findings(system.run("SELECT x.id, y.id FROM x, y"))
        assert "missing" in unlinked["Product join"]

    def test_a_constant_fills_a_gap_in_the_index(self):
        query = "SELECT n FROM fact, x WHERE a = x.id AND b = 7 AND g = 3"
        system = self.star("PRIMARY INDEX (a, b)")
        assert sorted(system.rows(query)) == [(703,), (753,)]
        assert system.did(query).rows_read < 110

    def test_tables_whose_size_is_a_guess_are_not_multiplied(self):
        system = self.star("PRIMARY INDEX (a, b)")
        system.run("DROP STATISTICS ON x", "DROP STATISTICS ON y")
        assert '"(1=1)"' not in system.explain(self.QUERY)


@pytest.fixture(scope="module")
def skewed():
    """Nine parcels in ten are sender 7's, and have no coupon. Half of the calls are sender 9's."""
    system = System(16)
    sender, coupon = (f"CASE WHEN n MOD 10 = 0 THEN n ELSE {hot} END" for hot in ("7", "NULL"))
    columns = "id INTEGER, sender INTEGER, coupon INTEGER, pad CHAR(60)"
    system.table(f"parcel ({columns})", f"n, {sender}, {coupon}, ''", 20_000)
    system.table("person (id INTEGER, pad CHAR(60))", "n, ''", 15_000)
    caller = "CASE WHEN n MOD 2 = 0 THEN 9 ELSE n END"
    system.table("calls (id INTEGER, caller INTEGER, pad CHAR(60))", f"n, {caller}, ''", 20_000)
    return collected(
        system, parcel=["id", "sender", "coupon"], person=["id"], calls=["id", "caller"]
    )


def test_a_key_with_few_values_pays_for_the_pairs_that_it_leaves():
    system = System(4)
    system.table("a (id INTEGER, k INTEGER, x INTEGER)", "n, 1, n", 1_000)
    system.table("b (id INTEGER, k INTEGER, y INTEGER)", "n, 1, n", 1_000)
    collected(system, a=["k", "x"], b=["k", "y"])
    product = "SELECT COUNT(*) FROM a JOIN b ON x + y = 7"
    for query in (product, f"{product} AND a.k = b.k"):
        result = system.run(query)
        run = sum(step.work.seconds for step in result.profile.steps)
        planned = sum(step.seconds for step in result.plan.steps)
        assert min(run, planned) > 999_000 / 4 * costs.PAIR


class TestSkew:
    def test_a_count_of_distinct_values_does_not_send_them_all_to_one_amp(self, skewed):
        query = "SELECT COUNT(DISTINCT id), COUNT(*), MAX(sender), SUM(DISTINCT id) FROM parcel"
        assert skewed.rows(query) == [(20_000, 20_000, 20_000, 20_000 * 20_001 // 2)]
        assert skewed.did(query).rows_moved == 0  # since id is the primary index
        nothing = "SELECT COUNT(DISTINCT coupon), COUNT(*), SUM(id) FROM parcel WHERE pad = 'x'"
        assert skewed.rows(nothing) == [(0, 0, None)]

    @pytest.mark.parametrize(("kind", "rows"), [("INNER", 18_000 + 1_500), ("LEFT", 20_000)])
    def test_skewed_rows_stay_where_they_are(self, skewed, kind, rows):
        query = f"SELECT p.pad, s.pad FROM parcel p {kind} JOIN person s ON s.id = sender"
        assert '("DBC.p.sender = :*") to qualify skewed rows' in skewed.explain(query).replace(
            "IN (:*)", "= :*"
        )
        assert (skewed.run(query).count, skewed.did(query).rows_moved) == (rows, 2_000 + 16)
        assert any("but for its skewed values" in way for way in chosen(skewed, query))
        assert priced_as_it_runs(skewed, query)

    def test_two_skewed_sides_make_three_joins(self, skewed):
        query = "SELECT p.pad, c.pad FROM parcel p JOIN calls c ON caller = sender"
        assert skewed.explain(query).count("JOIN step") == 3
        assert skewed.run(query).count == 18_000

    def test_rows_that_neither_side_skews_are_expected_to_match(self, skewed):
        query = "SELECT a.pad, b.pad FROM calls a JOIN parcel b ON caller = sender"
        made = [s.estimated_rows for s in skewed.did(query).steps if s.estimated_rows][-3:]
        assert made[2] == pytest.approx(min(made[:2]), rel=0.1)  # half of the calls are skewed

    def test_an_outer_join_is_as_skewed_as_its_inner_side(self, skewed):
        query = "SELECT p.pad, s.pad FROM person s LEFT JOIN parcel p ON s.id = sender"
        assert priced_as_it_runs(skewed, query)

    @pytest.mark.parametrize(
        ("key", "cause"),
        [("coupon", "In 18,000 rows coupon is NULL"), ("sender", "Rows with the same sender")],
    )
    def test_a_profile_says_whether_nulls_are_the_cause(self, skewed, key, cause):
        session = skewed.scratch()
        session.execute("DROP STATISTICS ON parcel")
        query = f"SELECT p.pad, s.pad FROM parcel p LEFT JOIN person s ON s.id = {key}"
        assert cause in findings(*session.execute(query))["Skewed spool"]

    def test_a_diagram_says_where_each_part_goes(self, skewed):
        plan = skewed.run("SELECT p.pad, s.pad FROM parcel p JOIN person s ON s.id = sender").plan
        flows = re.findall(r"<b>(Spool \d+)</b>( \w+)?", str(diagram.expected(plan)))
        assert sorted(flows) == [("Spool 2", ""), ("Spool 4", " duplicated")]

    def test_null_keys_of_an_outer_join_are_not_sent(self, skewed):
        query = "SELECT p.pad, s.pad FROM parcel p LEFT JOIN person s ON s.id = coupon"
        assert "can match nothing" in skewed.explain(query)
        assert (skewed.run(query).count, skewed.did(query).rows_moved) == (20_000, 2_000)
        assert priced_as_it_runs(skewed, query)

    def test_rows_left_in_place_are_still_brought_together_to_be_grouped(self, skewed):
        query = (
            "SELECT coupon, MAX(s.pad || p.pad) FROM parcel p LEFT JOIN person s ON s.id = coupon"
        )
        assert skewed.run(f"{query} GROUP BY 1").count == 2_000 + 1

    def test_nulls_that_an_earlier_outer_join_made_are_not_sent(self, skewed):
        query = (
            "SELECT a.pad, b.pad FROM person a LEFT JOIN parcel p ON p.id = a.id AND p.id <= 1000 "
            "LEFT JOIN calls b ON b.id = p.coupon"
        )
        assert skewed.run(query).count == 15_000
        assert skewed.did(query).rows_moved < 2_000

    def test_nulls_are_priced_as_one_value(self, skewed):
        target = "CREATE MULTISET TABLE copy_ AS (SELECT coupon, pad FROM parcel) WITH DATA"
        (result,) = skewed.scratch().execute(f"{target} PRIMARY INDEX (coupon)")
        ((step, did),) = [
            p for p in zip(result.plan.steps, result.profile.steps, strict=True) if p[1].rows_moved
        ]
        assert step.seconds == pytest.approx(did.work.seconds, rel=0.2)

    def test_without_statistics_one_amp_gets_them_all(self, skewed):
        session = skewed.scratch()
        session.execute("DROP STATISTICS ON parcel")
        (result,) = session.execute(
            "SELECT p.pad, s.pad FROM parcel p JOIN person s ON s.id = sender"
        )
        assert max(step.work.spooled.max() for step in result.profile.steps) >= 18_000


def test_a_side_too_large_for_memory_is_cut_into_partitions(skewed, monkeypatch):
    query = "SELECT a.pad, b.pad FROM person a JOIN calls b ON a.id + 1 = b.id + 2"
    assert "single partition hash join" in skewed.explain(query)
    monkeypatch.setattr(costs, "HASH_MEMORY", 40_000)
    monkeypatch.setattr(costs, "COMPARE", costs.COMPARE * 10)
    plan = skewed.explain(query)
    assert plan.count("fanned out into 2 hash join partitions") == 2
    assert "hash join of 2 partitions" in plan and "SORT" not in plan
    assert skewed.run(query).count == 14_999 and priced_as_it_runs(skewed, query)
    monkeypatch.setattr(costs, "HASH_MEMORY", 100)
    assert "merge join" in skewed.explain(query)


@pytest.mark.parametrize(("partitions", "readings"), [(20, 1), (40, 2), (2_000, None)])
def test_a_sliding_window_reads_the_other_side_once_for_each_window(partitions, readings):
    system = System(2).table("plain (id INTEGER, pad CHAR(200))", "n, ''", 4_000)
    levels = f"PRIMARY INDEX (id) PARTITION BY RANGE_N(p BETWEEN 0 AND {partitions - 1} EACH 1)"
    system.table(
        f"parts (id INTEGER, p INTEGER, pad CHAR(900)) {levels}",
        f"n, n MOD {partitions}, ''",
        4_000,
    )
    query = "SELECT a.pad, b.pad FROM plain a JOIN parts b ON a.id = b.id"
    assert ("sliding-window" in system.explain(query)) == bool(readings)
    assert system.run(query).count == 4_000
    assert system.did(query).rows_read == 4_000 * (1 + (readings or 1))


@pytest.fixture(scope="module")
def docks():
    system = System().table(
        "ride (id INTEGER, dock INTEGER, mins INTEGER, km FLOAT)",
        "n, n MOD 30, n MOD 9, n / 8E0",
        12_000,
    )
    system.table(
        "zones (id INTEGER, dock INTEGER, z INTEGER, fee INTEGER)", "n, n MOD 35, n MOD 2, n", 700
    )
    return collected(system, ride=["id", "dock", "mins"], zones=["id", "dock", "z"])


class TestPartialGroupBy:
    PAIRS = "FROM ride r JOIN zones ON r.dock = zones.dock"
    RIDES = tuple([n for n in range(1, 12_001) if n % 30 == dock] for dock in range(35))

    def test_subtotals_are_joined_in_place_of_rows(self, docks):
        query = (
            f"SELECT z, COUNT(*), SUM(mins), SUM(fee), SUM(km) {self.PAIRS} GROUP BY 1 ORDER BY 1"
        )
        expected = []
        for z in 0, 1:
            pairs = [(r, fee) for fee in range(2 - z, 701, 2) for r in self.RIDES[fee % 35]]
            totals = (
                sum(r % 9 for r, _ in pairs),
                sum(f for _, f in pairs),
                sum(r for r, _ in pairs) / 8,
            )
            expected.append((z, len(pairs), *totals))
        assert docks.rows(query) == expected
        assert re.search("partial SUM step .* JOIN step", docks.explain(query))
        assert "partial GROUP BY" in chosen(docks, query)
        assert max(step.actual_rows or 0 for step in docks.did(query).steps) < 1_000

    @pytest.mark.parametrize("value", ["60 / r.dock", "COALESCE(60 / r.dock, 0)"])
    def test_a_case_still_guards_an_expression_that_would_fail(self, docks, value):
        query = f"SELECT SUM(CASE WHEN fee MOD 35 > 0 THEN {value} END) {self.PAIRS}"
        assert docks.rows(query) == [(sum(60 // dock * 400 * 20 for dock in range(1, 30)),)]

    @pytest.mark.parametrize(
        "query",
        [
            f"SELECT COUNT(6 / COALESCE(mins, 0)) {PAIRS}",
            f"SELECT COUNT(6 / COALESCE(z, 0)) {PAIRS}",
            "SELECT COUNT(6 / COALESCE(mins, 0)) FROM ride",
            "SELECT COUNT(6 / d) FROM (SELECT COALESCE(dock, 0) FROM ride "
            "UNION ALL SELECT COALESCE(dock, 0) FROM ride) u (d)",
        ],
    )
    def test_a_count_of_what_fails_is_not_a_count_of_rows(self, docks, query):
        session = docks.scratch()
        session.execute("CREATE JOIN INDEX j AS SELECT dock, COUNT(*) AS n FROM ride GROUP BY 1")
        for system in docks.scratch(), session:
            with pytest.raises(errors.DataError):
                system.execute(query)

    def test_an_aggregate_join_index_gives_the_subtotals(self, docks):
        session = docks.scratch()
        session.execute("CREATE JOIN INDEX j AS SELECT dock, SUM(mins) AS s FROM ride GROUP BY 1")
        (result,) = session.execute(f"SELECT SUM(mins * 1), SUM(mins) {self.PAIRS}")
        (indexed,) = session.execute(f"SELECT SUM(mins) {self.PAIRS}")
        assert [*indexed.rows()] == [next(result.rows())[:1]] and indexed.profile.rows_read < 1_000

    def test_a_join_index_is_subtotalled_like_a_table(self, docks):
        session, query = docks.scratch(), f"SELECT z, SUM(mins) {self.PAIRS} GROUP BY 1 ORDER BY 1"
        session.execute("ALTER TABLE ride ADD pad CHAR(900)")
        session.execute("CREATE JOIN INDEX j AS SELECT dock, mins FROM ride PRIMARY INDEX (dock)")
        plan = " ".join(each.text for each in session.execute(f"EXPLAIN {query}")[0].explanation)
        assert "partial SUM step in TD_MAP1 to aggregate from DBC.j" in plan
        assert [*session.execute(query)[0].rows()] == docks.rows(query)

    def test_a_random_value_is_drawn_for_each_pair(self, docks):
        assert "partial" not in docks.explain(f"SELECT SUM(mins * RANDOM(1, 9)) {self.PAIRS}")

    def test_a_row_without_a_partner_cannot_fail(self, docks):
        query = f"SELECT SUM(100 / (r.dock + mins)) {self.PAIRS} AND fee MOD 35 > 0"
        assert "partial SUM" in docks.explain(query)
        fees = (fee for fee in range(1, 701) if fee % 35)
        assert docks.rows(query) == [
            (sum(100 // (r % 30 + r % 9) for f in fees for r in self.RIDES[f % 35]),)
        ]


def test_several_distinct_counts_send_their_values_and_not_the_pairs(docks):
    query = "SELECT COUNT(DISTINCT dock), COUNT(DISTINCT id MOD 7), COUNT(*), MAX(mins) FROM ride"
    assert "2 distinct aggregates and 2 other aggregates" in docks.explain(query)
    assert docks.rows(query) == [(30, 7, 12_000, 8)]
    assert docks.did(query).rows_moved == 8 * (30 + 7)


class TestUnionAll:
    @pytest.fixture
    def system(self):
        system = System()
        for name, check in ("past", "yr < 2024"), ("recent", "yr >= 2024"):
            columns = f"pet INTEGER, yr INTEGER CHECK ({check}), pad CHAR(900)"
            system.table(
                f"{name} ({columns})", f"n MOD 2000, {2020 + 4 * (name == 'recent')}, ''", 6_000
            )
        system.table("trial (pet INTEGER)", "n * 100", 4)
        system.run("CREATE VIEW dose AS SELECT * FROM past UNION ALL SELECT * FROM recent")
        return collected(system, past=["pet", "yr"], recent=["pet", "yr"], trial=["pet"])

    @pytest.mark.parametrize(
        "rest", ["JOIN trial t ON t.pet = d.pet", "WHERE pet IN (SELECT pet FROM trial)"]
    )
    def test_a_join_searches_each_branch(self, system, rest):
        query = f"SELECT yr FROM dose d {rest}"
        assert Counter(system.rows(query)) == {(2020,): 12, (2024,): 12}
        assert system.did(query).rows_read <= 24 + 2 * 4

    def test_each_branch_is_totalled(self, system):
        query = "SELECT yr, COUNT(*), MIN(pad) FROM dose GROUP BY 1"
        assert sorted(row[:2] for row in system.rows(query)) == [(2020, 6_000), (2024, 6_000)]
        assert "totals pushed into UNION ALL" in chosen(system, query)

    @pytest.mark.parametrize(
        ("test", "count", "read"), [("> 2023", 6_000, 6_000), ("> 2000", 12_000, 12_000)]
    )
    def test_a_branch_that_its_check_rules_out_is_not_read(self, system, test, count, read):
        result = system.run(f"SELECT pet FROM dose WHERE yr {test}")
        assert (result.count, result.profile.rows_read) == (count, read)


@pytest.fixture(scope="module")
def permits():
    columns = "id INTEGER NOT NULL, a INTEGER, b INTEGER, c INTEGER, pad CHAR(2000)"
    layout = "UNIQUE PRIMARY INDEX (id) INDEX (a) UNIQUE INDEX (b)"
    system = System().table(f"permit ({columns}) {layout}", "n, n / 2, -n, n, ''", 12_000)
    return collected(system, permit=["id", "a", "b"])


def test_an_or_searches_an_index_for_each_arm_and_gives_each_row_once(permits):
    query = "SELECT c FROM permit WHERE a = 300 OR b = -601 OR id = 5 OR (a = 9 AND c > 18)"
    assert sorted(permits.rows(query)) == [(5,), (19,), (600,), (601,)]
    assert permits.did(query).rows_read < 20
    assert any("each arm of the OR" in way for way in chosen(permits, query))
    assert permits.did("SELECT c FROM permit WHERE a = 300 OR c = 7").rows_read == 12_000


def test_a_long_list_is_spooled_and_joined(permits):
    values = ", ".join(map(str, [*range(9_000, 14_000), 9_000]))
    query = f"SELECT COUNT(*) FROM permit WHERE id IN ({values}, NULL)"
    assert "of the 5,000 values of an IN list" in permits.explain(query)
    assert permits.rows(query) == [(3_001,)]
    assert permits.rows(f"SELECT COUNT(*) FROM permit WHERE id NOT IN ({values})") == [(8_999,)]
    assert permits.rows(f"SELECT COUNT(*) FROM permit WHERE id NOT IN ({values}, NULL)") == [(0,)]


@pytest.mark.parametrize(
    ("count", "way"),
    [(12, "Single AMP"), (6_000, "Load distribution"), (11_999, "Load distribution")],
)
def test_top_without_an_order_reads_only_its_rows(permits, count, way):
    query = f"SELECT TOP {count} id, UPPER(pad) FROM permit"
    assert f"{way} optimization" in permits.explain(query)
    result = permits.run(query)
    assert len(set(result.rows())) == result.profile.rows_read == count


def test_first_blocks_are_not_said_to_be_part_of_a_join(permits):
    assert "its first blocks" in chosen(permits, "SELECT TOP 3 id FROM permit")


@pytest.mark.parametrize("amps", [1, 2, 8])
def test_the_rows_that_come_first_do_not_decide_whether_a_top_fails(amps):
    system = System(amps).table("t (id INTEGER, pad CHAR(900))", "n, ''", 400)
    for zero in 1, 2, 3, 399:
        with pytest.raises(errors.DataError):
            system.run(f"SELECT TOP 2 10 / (id - {zero}), pad FROM t")


@pytest.mark.parametrize(
    ("partition", "way"),
    [("", "value"), ("PARTITION BY id MOD 2", "value"), ("PARTITION BY a", "hash code")],
)
def test_a_window_with_few_partitions_is_spread_by_value(permits, partition, way):
    query = f"SELECT id, SUM(c) OVER ({partition} ORDER BY id ROWS 2 PRECEDING) FROM permit"
    assert f"redistributed by {way}" in permits.explain(query)
    earlier = {"": lambda n: (n - 1, n - 2), "PARTITION BY a": lambda n: (n - 1,) * (n % 2)}
    before = earlier.get(partition, lambda n: (n - 2, n - 4))
    result = permits.run(query)
    assert dict(result.rows()) == {
        n: n + sum(max(m, 0) for m in before(n)) for n in range(1, 12_001)
    }
    assert max(step.work.spooled.max() for step in result.profile.steps) < 2 * 2 * 12_000 / 8
    assert priced_as_it_runs(permits, query)


def test_not_exists_through_a_nusi_tests_each_outer_row(permits):
    (session := permits.scratch()).execute("CREATE TABLE few (n INTEGER, a INTEGER)")
    session.execute("INSERT INTO few VALUES (1, 300); INSERT INTO few VALUES (2, -4)")
    session.execute("COLLECT STATISTICS COLUMN (n), COLUMN (a) ON few")
    rest = "NOT EXISTS (SELECT * FROM permit p WHERE p.a = few.a AND c > 0)"
    (result,) = session.execute(f"SELECT n FROM few WHERE {rest}")
    assert [*result.rows()] == [(2,)] and result.profile.rows_read < 20


def test_the_indexes_of_a_large_join_are_added_one_at_a_time(monkeypatch):
    """Twelve tables in a chain. Each of four indexes stands for two of them."""
    system = System(2)
    for at in range(12):
        system.table(f"t{at} (k INTEGER, nxt INTEGER)", "n, n MOD 20 + 1", 20)
    for at in range(0, 8, 2):
        pair = f"FROM t{at} a, t{at + 1} b WHERE a.nxt = b.k"
        system.run(f"CREATE JOIN INDEX j{at} AS SELECT a.k, b.nxt {pair}")
    weighed, candidates = [], order.join_candidates
    monkeypatch.setattr(order, "join_candidates", lambda *a: weighed.append(a) or candidates(*a))
    joins = " ".join(f"JOIN t{at + 1} ON t{at}.nxt = t{at + 1}.k" for at in range(11))
    query = f"SELECT t11.nxt FROM t0 {joins} WHERE t0.k = 1"
    assert set(re.findall(r"DBC\.(j\d)", system.explain(query))) == {"j0", "j2", "j4", "j6"}
    assert len(weighed) < 250
    assert system.rows(query) == [(13,)]
