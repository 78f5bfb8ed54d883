"""Incremental planning: a subquery's result becomes a constant of the rest of the plan."""

import itertools

import pytest
from plans import System

from tdsim import errors
from tdsim.engine import preparation
from tdsim.executor import spool_guard
from tdsim.insight import why

QUERY = "SELECT COUNT(*) FROM tide WHERE week > (SELECT MAX(week) FROM loaded)"


@pytest.fixture
def system():
    levels = "PRIMARY INDEX (id) PARTITION BY RANGE_N(week BETWEEN 0 AND 49 EACH 1)"
    system = System(4).table(
        f"tide (id INTEGER, week INTEGER, pad CHAR(900)) {levels}", "n, n MOD 50, ''", 1_000
    )
    system.table(
        "loaded (id INTEGER NOT NULL, week INTEGER) UNIQUE PRIMARY INDEX (id)", "n, n + 27", 20
    )
    system.run("SET QUERY_BAND = 'DynamicPlan=SYSTEMX;' FOR SESSION")
    return system


def dynamic(system, statement):
    return " ".join(each.text for each in system.run(f"DYNAMIC EXPLAIN {statement}").explanation)


@pytest.mark.parametrize(
    ("rest", "count", "fed_back"),
    [
        ("WHERE week > (SELECT MAX(week) FROM loaded)", 40, 20),
        ("WHERE week = (SELECT week + 1 FROM loaded WHERE id = 3)", 20, 1),
        ("WHERE week IN (SELECT week FROM loaded WHERE id MOD 10 = 0)", 40, 20),
        ("t, loaded l WHERE l.id = 20 AND t.week >= l.week", 60, 1),
        ("t, loaded l WHERE l.id = 99 AND t.week >= l.week", 0, 0),
        ("t, (SELECT MIN(week) AS w FROM loaded) d WHERE week < w - 26", 40, 20),
        ("WHERE week > (SELECT MAX(week) FROM loaded WHERE id > 99)", 0, 20),
        ("WHERE EXISTS (SELECT * FROM loaded WHERE week < 0)", 0, 20),
    ],
)
def test_a_result_that_is_fed_back_eliminates_partitions(system, rest, count, fed_back):
    result = system.run(f"SELECT COUNT(*) FROM tide {rest}")
    assert ([*result.rows()], result.profile.rows_read) == ([(count,)], count + fed_back)


def test_the_reasons_are_those_of_the_plan_that_runs(system):
    planning, *others = why.reasons(
        why.trace_as_it_would_run(system, f"EXPLAIN {QUERY}"), system.current
    ).choices
    assert [option.what for option in planning.options] == ["a dynamic plan", "a static plan"]
    (tide,) = (choice for choice in others if choice.topic == "Reading tide")
    assert tide.detail == "where week > 47" and "2 " in tide.options[0].what
    assert not any(choice.topic.startswith("Joining") for choice in others)


@pytest.mark.parametrize("setting", ["SYSTEMX", "OFF"])
def test_a_null_that_is_fed_back_hides_no_failure(system, setting):
    system.run(f"SET QUERY_BAND = 'DynamicPlan={setting};' FOR SESSION")
    query = "SELECT COUNT(*) FROM tide WHERE 9 / {} = (SELECT MAX(week) FROM loaded WHERE id > 99)"
    assert system.rows(query.format("id")) == [(0,)]
    with pytest.raises(errors.DataError):
        system.run(query.format("week"))


def test_if_the_first_fragment_fails_the_reasons_are_those_of_the_static_plan(system, monkeypatch):
    monkeypatch.setattr(spool_guard, "MAX_PAIRS", 10)
    request = f"EXPLAIN {QUERY.replace('MAX(week) FROM loaded', '{}')}".format(
        "MAX(a.week + b.week) FROM loaded a, loaded b WHERE a.id < b.id"
    )
    with pytest.raises(errors.OperationalError):
        system.run(f"DYNAMIC {request}")
    (plan,) = why.trace_as_it_would_run(system, request).plans
    assert plan.static is None


def test_it_qualifies_a_sparse_join_index_only_while_it_fits(system):
    system.run(
        "CREATE JOIN INDEX late AS SELECT id, week FROM tide WHERE id > 900 PRIMARY INDEX (week)"
    )
    query = "SELECT COUNT(*) FROM tide WHERE id > (SELECT MAX(week) * 20 FROM loaded)"
    assert "from DBC.late" in dynamic(system, query) and system.rows(query) == [(60,)]
    assert "DBC.late" not in system.explain(query)
    system.run("DELETE FROM loaded WHERE week > 40")
    assert "from DBC.late" not in dynamic(system, query) and system.rows(query) == [(200,)]


def test_too_many_rows_feed_back_their_number(system):
    query = "SELECT COUNT(*) FROM tide WHERE week IN (SELECT week FROM loaded)"
    assert "is 20 rows (360 bytes).  Dynamically switched to statistics" in dynamic(system, query)
    assert system.rows(query) == [(400,)]


def test_a_change_is_planned_so_too_and_dynamic_explain_does_not_make_it(system):
    update = "UPDATE tide SET pad = (SELECT MAX(id) FROM loaded)"
    update += " WHERE week > (SELECT MAX(week) FROM loaded)"
    assert "2 partitions of" in dynamic(system, update)
    assert system.rows("SELECT COUNT(*) FROM tide WHERE pad <> ''") == [(0,)]
    assert system.run(update).count == 40
    assert system.rows("SELECT TRIM(pad), COUNT(*) FROM tide WHERE pad <> '' GROUP BY 1") == [
        ("20", 40)
    ]


def test_the_value_is_hidden_and_all_locks_come_first(system):
    plan = dynamic(system, f"{QUERY} AND id <> 77")
    assert "week > :*" in plan and "77" in plan and "week > 47" not in plan
    assert plan.rindex("lock DBC.") < plan.index("FEEDBACK") < plan.index("END PLAN FRAGMENT")


def test_only_a_slow_static_plan_is_replaced_unless_the_band_says_otherwise(system, monkeypatch):
    fresh = itertools.count()

    def fragments():
        system.run(f"{QUERY} AND id > {next(fresh)}")  # a text that the request cache has not seen
        latest = "QUALIFY ROW_NUMBER() OVER (ORDER BY QueryID DESC) = 1"
        return system.rows(f"SELECT NumFragments FROM DBC.QryLogV {latest}")[0][0]

    assert fragments() == 2 and "(IPE). The following is the static plan" in system.explain(QUERY)
    system.run("SET QUERY_BAND = NONE FOR SESSION")
    assert fragments() is None and "does not meet cost thresholds" in dynamic(system, QUERY)
    monkeypatch.setattr(preparation, "THRESHOLD_SECONDS", 0.001)
    assert fragments() == 2
    system.run("SET QUERY_BAND = 'DynamicPlan=OFF;' FOR SESSION")
    assert fragments() is None


def test_a_subquery_that_fails_does_so_only_if_it_is_needed(system):
    query = "SELECT COUNT(*) FROM tide WHERE week > (SELECT MAX(1 / (id - 1)) FROM loaded)"
    assert system.failure(query) == 2618
    assert system.rows(f"{query} AND id < 0") == [(0,)]
    assert system.failure("SELECT * FROM tide WHERE week = (SELECT week FROM loaded)") == 3669


def test_the_branches_of_a_rollup_share_a_row_that_is_fed_back(system):
    rows = "FROM tide t, loaded l WHERE l.id = 20 AND t.week = l.week"
    answer = system.rows(f"SELECT l.id, COUNT(*) {rows} GROUP BY ROLLUP (l.id) ORDER BY 1")
    assert answer == [(None, 20), (20, 20)]
