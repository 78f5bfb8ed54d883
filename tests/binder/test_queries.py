"""Teradata's own rules for queries. test_random_queries.py checks those that DuckDB shares."""

import re
from collections import Counter

import pytest
from answers import examples, rows
from sql import Sql
from staff import outcome, staff

import tdsim

SUBQUERIES = """
    SEL id FROM e WHERE nm IN (SEL dn FROM d) => 1 2
    SEL id FROM e WHERE nm IN (SEL exact FROM d WHERE d = 10) => 1
    SEL d FROM d WHERE d NOT IN (SEL d FROM e) => no rows
    SEL id FROM e WHERE d NOT IN (SEL a FROM z) => 1 2 3 4 5
    SEL d FROM d WHERE (d, dn) NOT IN (SEL d, nm FROM e WHERE id < 5) => 20 30
    SEL d FROM d WHERE (d, dn) NOT IN (SEL d, nm FROM e) => no rows
    SEL d FROM d WHERE (d, exact) NOT IN (SEL d, nm FROM e WHERE id < 5) => 20 30
    SEL d FROM d WHERE (d, exact) NOT IN (SEL NULLIF(d, 10), nm FROM e WHERE d = 10) => no rows
    SEL id FROM e WHERE (d, mgr) NOT IN (SEL d, 3 FROM d WHERE d = 10) => 2 3 4
    SEL id FROM e WHERE d <> ANY (SEL d FROM e WHERE id IN (1, 2, 5)) => 3 4
    SEL id FROM e WHERE d = ALL (SEL d FROM e WHERE id < 3) => 1 2
    SEL id FROM e x WHERE NOT EXISTS (SEL 1 FROM e WHERE sal > x.sal) => 2 3 4
    SEL id FROM e x WHERE EXISTS (SEL 1 FROM e WHERE mgr = x.mgr AND h <> x.h) => 2 3
    SEL id FROM e WHERE d NOT IN ALL (SEL d FROM d WHERE d > 10) => 1 2
    SEL id FROM e WHERE d IN ANY (10, 30) => 1 2
    SEL id FROM e WHERE nm NOT LIKE ALL (SEL TRIM(dn) || '%' FROM d) => 3 4
    SEL d FROM d WHERE (d, dn) = (SEL d, nm FROM e WHERE id = 2) => 10
    SEL d FROM d WHERE (d, dn) <> (SEL MIN(d), MIN(nm) FROM e) => 20 30
    SEL d FROM d WHERE NOT (d, dn) = (SEL d, nm FROM e WHERE id = 9) => no rows
    SEL id FROM e x WHERE (d, sal) = (SEL d, sal - 100 FROM e WHERE id = x.id + 1) => 1
    SEL d FROM d WHERE (d, dn) = (SEL d, nm FROM e) => error 3669
    SEL d FROM d WHERE (d, dn) = (SEL d FROM e) => error 3608
    SEL d FROM d WHERE (d, dn) > (SEL d, nm FROM e) => error 3706
    SEL (SEL id FROM e WHERE e.d = d.d) FROM d => error 3669
    SEL CASE WHEN d = 30 THEN (SEL id FROM e WHERE e.d = d.d) END FROM d => NULL NULL NULL
    SEL id FROM e WHERE d IN (SEL TOP 1 d FROM d) => error 6916
    SEL id FROM e WHERE d IN (SEL d.d FROM z) => error 3807
    SEL d FROM e GROUP BY d HAVING EXISTS (SEL 1 FROM e y WHERE y.sal = SUM(e.sal)) => 20 NULL
    SEL (SEL COUNT(*) FROM d WHERE d.d = e.id) FROM e GROUP BY d => error 3504
"""
NAMES = """
    SEL id + 1 AS a, c + a, 5 AS c FROM e WHERE a = 3 => 3|8|5
    SEL id + 1 AS id FROM e WHERE id = 3 => 4
    SEL id, sal * 2 AS s2 FROM e WHERE EXISTS (SEL 1 FROM e y WHERE y.sal = s2)
        => 1|200.00 5|100.00
    SEL d, SUM(sal) AS t FROM e GROUP BY 1 HAVING EXISTS (SEL 1 FROM e y WHERE y.sal = t)
        => 20|200.00 NULL|50.00
    SEL (SEL MAX(d) FROM d) AS p, (SEL COUNT(*) FROM d WHERE d < p) => 30|2
    SEL RANK(id) AS r, (SEL COUNT(*) FROM e y WHERE y.id < r) FROM e WHERE d = 10 => 1|0 2|1
    SEL (SEL COUNT(*) FROM e y WHERE y.id < r) AS r FROM e => error 5628
    SEL e.id WHERE e.d = d.d AND d.dn = 'OPS' => 3 4
    SEL COUNT(*) FROM e x WHERE e.id = 1 => 5
    SEL COUNT(*) FROM e, d LEFT JOIN z ON z.a = e.id => error 3782
    SEL DISTINCT d / 10 FROM e ORDER BY 0 - d / 10 => NULL 2 1
    SEL DISTINCT d FROM e ORDER BY id => error 3706
    SEL CASE WHEN d IN (SEL d FROM d) THEN 1 END AS k, COUNT(*) FROM e GROUP BY k => 1|4 NULL|1
    SEL d AS low, d + 1 AS high, 0 dense FROM d WHERE high = 11 => 10|11|0
    LOCK TABLE e FOR EXCLUSIVE => 0 changed
    LOCK TABLE nothing FOR EXCLUSIVE => error 3807
    LOCKING ROW FOR ACCESS SEL COUNT(*) FROM e => 5
"""
COMBINATIONS = """
    SEL COUNT(*) FROM (SEL nm FROM e UNION SEL dn FROM d) x => 6
    SEL COUNT(*) FROM (SEL nm FROM e EXCEPT ALL SEL dn FROM d) x => 4
    SEL 'a' FROM d UNION SEL dn FROM d WHERE d = 30 => a h
    SEL 1 FROM e UNION SEL 300 FROM e => error 2616
    SEL NULL FROM e UNION SEL nm FROM e => error 3654
    SEL 1 UNION SEL 2 => error 3888
    SEL id FROM e UNION SEL d FROM d ORDER BY id => error 3848
    WITH a AS (SEL * FROM b), b AS (SEL id FROM e) SEL COUNT(*) FROM a, b => 25
    WITH a AS (SEL d FROM e GROUP BY 1) SEL * FROM a x, a y WHERE x.d < y.d => 10|20
    WITH a AS (SEL RANDOM(1, 999999) r FROM e) SEL * FROM a MINUS SEL * FROM a => no rows
    WITH a AS (SEL id FROM e SAMPLE 2) SEL COUNT(*) FROM a x, a y WHERE x.id = y.id => 2
    WITH e AS (SEL id FROM e WHERE id < 3) SEL * FROM e => 1 2
    WITH RECURSIVE r (n) AS (SEL 1 FROM d UNION ALL SEL n + 9 FROM r WHERE n < 200) SEL n FROM r
        => error 2616
    WITH RECURSIVE r (n) AS (SEL d FROM d UNION ALL SEL n FROM r) SEL n FROM r => error 2646
"""
PERCENTILES = """
    SEL MEDIAN(sal), MEDIAN(h), MEDIAN(d) FROM e => 150.00|2020-01-07|15
    SEL MEDIAN(id), MEDIAN(id * 1E0) FROM e WHERE id < 3 => 1|1.5
    SEL MEDIAN(TRIM(id * 4)) FROM e => 12.0
    SEL MEDIAN(a) FROM z => NULL
    SEL GROUPING(d), MEDIAN(sal) FROM e GROUP BY ROLLUP (d) => 0|150.00 0|200.00 0|50.00 1|150.00
    SEL PERCENTILE_CONT(0.25) WITHIN GROUP (ORDER BY sal) FROM e => 87.50
    SEL PERCENTILE_CONT(0.9) WITHIN GROUP (ORDER BY sal DESC) FROM e => 65.00
    SEL PERCENTILE_DISC(0.5) WITHIN GROUP (ORDER BY sal) FROM e => 100.00
    SEL PERCENTILE_DISC(0) WITHIN GROUP (ORDER BY h DESC) FROM e => 2020-01-20
    SEL PERCENTILE_DISC(1.5) WITHIN GROUP (ORDER BY sal) FROM e => error 3706
    SEL ABS(d) within FROM e WHERE id = 1 GROUP BY 1 => 10
"""
PORTIONS = """
    SEL TOP 2 WITH TIES d FROM e ORDER BY nm => NULL 10 10
    SEL TOP 30 PERCENT id FROM e ORDER BY id DESC => 5 4
    SEL SAMPLEID FROM e SAMPLE 2, 2, 2 => 1 1 2 2 3
    SEL COUNT(*) FROM (SEL id FROM e SAMPLE WITH REPLACEMENT 8) x => 8
    SEL id FROM e SAMPLE .6, .6 => error 5473
    SEL d, SAMPLEID FROM e SAMPLE WHEN d = 10 THEN 1 WHEN d > 0 THEN 1, 1 ELSE 1 END
        => 10|1 20|2 20|3 NULL|4
    SEL d FROM e SAMPLE WITH REPLACEMENT WHEN d = 9 THEN 2 WHEN d = 20 THEN .5 END => 20
    SEL DISTINCT d FROM e SAMPLE WHEN d = 10 THEN 3 END => 10
    SEL DISTINCT d FROM e SAMPLE WHEN id = 1 THEN 3 END => error 3706
    SEL d FROM e GROUP BY 1 SAMPLE WHEN COUNT(*) = 1 THEN 3 END => NULL
    SEL id FROM e SAMPLE WHEN SAMPLEID = 1 THEN 3 END => error 3706
"""


@pytest.fixture(scope="module")
def cursor():
    return staff()


@pytest.mark.parametrize(
    ("sql", "expected"), examples(SUBQUERIES + NAMES + COMBINATIONS + PERCENTILES + PORTIONS)
)
def test_answers(cursor, sql, expected):
    assert outcome(cursor, sql) == expected


@pytest.mark.parametrize(
    ("sql", "words"),
    examples("""
        WITH r (n) AS (SEL id FROM e UNION ALL SEL n + 1 FROM r) SEL * FROM r => WITH RECURSIVE
        SEL id FROM e ORDER BY 1 UNION SEL d FROM d => after the last SELECT
        SEL d FROM d WHERE (d, dn) IN ((10, 'a'), (20, 'x')) => only with a subquery
        SEL SUM(sal) AS sal FROM e GROUP BY d HAVING sal > 200 => wins over the alias
        SEL SAMPLEID FROM e => with SAMPLE
        SEL PERCENTILE_CONT(0.5) FROM e => WITHIN GROUP
        SEL 1 FROM e, d JOIN z ON a = id => Only d and z
    """),
)
def test_a_hint_names_the_way_out(cursor, sql, words):
    with pytest.raises(tdsim.Error) as caught:
        cursor.execute(sql)
    assert words in caught.value.hint


def test_not_in_matches_several_nullable_columns_by_a_key(cursor):
    plan = rows(cursor, "EXPLAIN SEL id FROM e WHERE (d, nm) NOT IN (SEL d, dn FROM d)")
    assert re.search(r"exclusion\s+(merge|hash)", " ".join(plan))


def test_a_sample_can_draw_any_row_of_its_stratum_and_no_other(cursor):
    sql = "SEL id FROM e SAMPLE WITH REPLACEMENT WHEN id > 2 THEN 3000 END"
    drawn = Counter(rows(cursor, sql))
    assert set(drawn) == {"3", "4", "5"}
    assert min(drawn.values()) > 800  # nearly 8 standard deviations below the mean


def test_a_sample_warns_if_the_rows_run_out():
    session = Sql(4)
    session.run("CT t (a INT)", "INS t (1)")
    assert session.run("SEL a FROM t SAMPLE 1").note is None
    assert "more rows than there are" in session.run("SEL a FROM t SAMPLE 2").note
