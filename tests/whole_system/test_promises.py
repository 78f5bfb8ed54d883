"""The plan that is printed is the one that runs, on AMPs that see only their own rows."""

import re
from dataclasses import replace

import pytest
from plans import System, shop
from stored import check_subtables, stored, table_named

from tdsim.executor.steps import run_plan
from tdsim.plan import steps
from tdsim.plan.steps import Geography

JOIN = "SELECT nr, town FROM sale JOIN customer ON buyer = id"


def rows_without(system, query, change):
    """How many rows a query gives when its steps are tampered with."""
    plan = system.run(query).plan
    changed = tuple(map(change, plan.steps))
    assert changed != plan.steps
    return run_plan(
        replace(plan, steps=changed), system.current.catalog, system.current.storage
    ).count


def kept_local(geography):
    def change(step):
        if isinstance(step, steps.Retrieve) and step.target.geography is geography:
            return replace(step, target=replace(step.target, geography=Geography.LOCAL))
        return step

    return change


def test_a_join_loses_rows_without_its_redistribution():
    system, query = shop(), "SELECT a.nr, b.cents FROM sale a JOIN sale b ON a.nr = b.buyer"
    assert system.run(query).count == 10_000
    # A row meets its partner only where both happen to hash to the same one of the 8 AMPs.
    assert 0 < rows_without(system, query, kept_local(Geography.REDISTRIBUTED)) < 10_000 / 4


def test_a_product_join_loses_rows_without_its_duplication():
    system, query = shop(), "SELECT a.id FROM customer a, customer b WHERE a.id < b.id"
    assert system.run(query).count == 500 * 499 // 2
    assert rows_without(system, query, kept_local(Geography.DUPLICATED)) < 500 * 499 // 8


def test_a_global_sum_gives_each_amp_its_own_groups_if_it_stays_local():
    def local(step):
        return replace(step, is_global=False) if isinstance(step, steps.Sum) else step

    assert rows_without(shop(), "SELECT cents, COUNT(*) FROM sale GROUP BY 1", local) == 7 * 8


def test_an_index_that_is_not_maintained_gives_old_answers():
    system = shop()
    system.run("CREATE JOIN INDEX by_cents AS SELECT cents, COUNT(*) AS n FROM sale GROUP BY 1")
    before = system.current
    plan = system.run("INSERT INTO sale VALUES (0, 1, 99, 'x')").plan
    cut = plan.steps[: plan.steps.index(plan.counted) + 1]
    outcome = run_plan(replace(plan, steps=cut), before.catalog, before.storage)
    assert system.run("SELECT cents, COUNT(*) FROM sale GROUP BY 1").count == 8
    system.current = before.having(outcome.catalog, outcome.storage)
    assert system.run("SELECT cents, COUNT(*) FROM sale GROUP BY 1").count == 7


@pytest.mark.parametrize("query", [JOIN, "SELECT town, COUNT(*) FROM customer GROUP BY 1"])
def test_the_profile_has_the_steps_and_estimates_of_the_explain(query):
    system = shop()
    text, profile = system.explain(query), system.did(query)
    numbered = re.findall(r"\d+\) (?:First, we|Next, we|Finally, we|We) (?!execute)", text)
    assert len(numbered) == len(profile.steps)
    sizes = [int(n.replace(",", "")) for n in re.findall(r"confidence to be ([\d,]+) row", text)]
    assert sizes == [s.estimated_rows for s in profile.steps if s.estimated_rows is not None]


def test_counts_are_those_of_the_run():
    system = shop()
    profile = system.did("SELECT a.nr FROM sale a JOIN sale b ON a.nr = b.buyer WHERE b.cents = 3")
    assert profile.rows_moved == sum(n % 7 == 3 for n in range(1, 10_001))
    (moving,) = (step.work for step in profile.steps if step.rows_moved)
    where = "SELECT HASHAMP(HASHBUCKET(HASHROW(buyer))), COUNT(*) FROM sale WHERE cents = 3"
    assert moving.spooled.tolist() == [n for _, n in system.rows(f"{where} GROUP BY 1 ORDER BY 1")]
    assert moving.bynet.traffic.sum(axis=0).tolist() == moving.spooled.tolist()
    assert moving.read.sum() == 10_000


@pytest.mark.parametrize("amps", [1, 2, 7, 1024])
def test_rows_and_index_rows_are_where_their_hashes_say(amps):
    system = shop(amps)
    system.run("CREATE UNIQUE INDEX (card) ON customer", "CREATE INDEX (town) ON customer")
    system.run(f"CREATE JOIN INDEX sold AS {JOIN} PRIMARY INDEX (town)")
    check_subtables(system)
    homes = system.column("SELECT HASHAMP(HASHBUCKET(HASHROW(id))) FROM customer ORDER BY 1")
    assert stored(system, table_named(system, "customer")).amps.tolist() == homes


def test_a_failed_request_changes_no_table_and_no_index():
    system = shop()
    system.run(f"CREATE JOIN INDEX sold AS {JOIN} PRIMARY INDEX (town)")
    assert (
        system.failure("DELETE FROM sale WHERE nr < 50; INSERT INTO sale (nr) VALUES (99)") == 2801
    )
    assert system.rows("SELECT COUNT(*) FROM sale JOIN customer ON buyer = id") == [(10_000,)]


def test_rows_without_a_primary_index_stay_where_they_were_made():
    system = System(4).table("t (a INTEGER) PRIMARY INDEX (a)", "n", 100)
    system.run("CREATE MULTISET TABLE u (a INTEGER) NO PRIMARY INDEX")
    assert system.did("INSERT INTO u SELECT a FROM t").rows_moved == 0
    system.run("DELETE FROM u", *(["INSERT INTO u VALUES (7)"] * 8))
    assert stored(system, table_named(system, "u")).amps.tolist() == [0, 0, 1, 1, 2, 2, 3, 3]
    assert system.rows("SELECT COUNT(*) FROM t JOIN u ON t.a = u.a") == [(8,)]
