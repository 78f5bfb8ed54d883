"""Joined changes, upserts, MERGE, defaults, constraints and ABORT."""

import pytest
from answers import examples, rows
from staff import outcome, staff

JOINED = """
    UPD e FROM d SET nm = dn WHERE e.d = d.d; SEL id FROM e WHERE nm = 'OPS' => 3 4
    UPD e SET mgr = d.d WHERE e.nm = d.dn => 2 changed
    UPD x FROM e x, e y SET sal = y.sal WHERE x.mgr = y.id; SEL SUM(sal) FROM e => 700.00
    UPD e FROM e y SET sal = y.sal WHERE e.mgr = y.id => 4 changed
    UPD d FROM e SET dn = nm WHERE e.d = d.d => error 7547
    UPD e FROM e x SET sal = 0 WHERE x.id = 1 => error 3993
    DEL e FROM e x WHERE x.id = 1 => error 3993
    DEL x FROM e x WHERE x.id = 1 => 1 changed
    DEL FROM d WHERE d.d = e.d; SEL d FROM d => 30
"""
MERGES = """
    UPD e SET d = 1 WHERE id = 1 ELSE INS e (id) VALUES (1); SEL MIN(d), COUNT(*) FROM e => 1|5
    UPD e SET d = 1 WHERE id = 6 ELSE INS e (id) VALUES (6); SEL MIN(d), COUNT(*) FROM e => 10|6
    UPD e SET d = 1 WHERE id = 1 AND d = 9 ELSE INS e (id) VALUES (1) => error 2801
    UPD e SET d = 1 WHERE d = 10 ELSE INS e (id) VALUES (1) => error 5562
    MERGE e USING d ON id = d.d / 5 WHEN MATCHED THEN DELETE; SEL id FROM e => 1 3 5
    MERGE d USING e ON d.d = e.d WHEN MATCHED THEN UPD SET dn = nm => error 7547
    MERGE e USING d ON e.d = d.d WHEN MATCHED THEN UPD SET sal = 1 => error 5758
"""
DEFAULTS = """
    CT t (a INT DEFAULT 3, b INT); INS t DEFAULT VALUES; SEL * FROM t => 3|NULL
    CT t (a INT GENERATED ALWAYS AS IDENTITY, b INT); INS t DEFAULT VALUES; SEL * FROM t => 1|NULL
    INS e DEFAULT VALUES => error 3811
    CT t (a INT, b INT DEFAULT 3); INS t (a = 1, b = DEFAULT); SEL * FROM t => 1|3
    CT t (a INT, b INT DEFAULT 3); INS t (1, 1); UPD t SET a = DEFAULT, b = DEFAULT; SEL t.*
        => NULL|3
    UPD e SET id = DEFAULT => error 3604
    MERGE d USING e ON d.d = id * 10 WHEN MATCHED THEN UPD SET dn = DEFAULT; SEL MAX(dn) FROM d
        => NULL
"""
VIEWS = """
    CV v (k) AS SEL id FROM e WHERE d = 10; DEL v; SEL id FROM e => 3 4 5
    CV v AS SEL id, d FROM e WHERE d = 10; UPD v SET d = 20 => 2 changed
    CV v AS SEL id, d FROM e WHERE d = 10 WITH CHECK OPTION; INS v (6, NULL) => error 3564
    CV v AS SEL id FROM e WHERE USER = 'nobody' WITH CHECK OPTION; INS v (6) => error 3564
    CV v AS SEL id FROM e WHERE 1 = 0 WITH CHECK OPTION; INS v SEL id + 5 FROM e => error 3564
    CV v AS SEL id FROM e WHERE 1 = 1 WITH CHECK OPTION; INS v (6) => 1 changed
    CV v AS SEL id, sal * 2 AS twice FROM e; DEL v => error 3823
"""
CONSTRAINTS = """
    CT t (a INT, b INT, CHECK (a < b)); INS t (1, NULL); UPD t SET b = 1 => error 5317
    CT t (a INT REFERENCES e (id)); INS t SEL mgr FROM e => 3 changed
    CT t (a INT REFERENCES e (id)); INS t (6) => error 2700
    CT t (a INT REFERENCES e (id)); INS t (1); DEL e WHERE d = 10 => error 2700
    CT t (a INT REFERENCES WITH NO CHECK OPTION e (id)); INS t (6) => 1 changed
    CT t (a INT GENERATED ALWAYS AS IDENTITY (MAXVALUE 4), b INT); INS t SEL 0, id FROM e
        => error 5753
"""
ABORTS = """
    ABORT WHERE e.id = 6 => 0 changed
    ABORT FROM e WHERE sal > 100 => error 3514
    ABORT FROM e WHERE COUNT(*) > 4 => error 3514
    ABORT WHERE SUM(e.sal) > 300 AND e.d = 10 => 0 changed
    ABORT WHERE SUM(e.sal) = 300 AND e.d = 10 => error 3514
    ABORT FROM e WHERE sal > (SEL MAX(sal) FROM e) => 0 changed
"""


@pytest.mark.parametrize(
    ("script", "expected"), examples(JOINED + MERGES + DEFAULTS + VIEWS + CONSTRAINTS + ABORTS)
)
def test_outcomes(script, expected):
    assert outcome(staff(), script) == expected


def test_an_upsert_explains_its_key_apart_from_its_other_conditions():
    sql = "EXPLAIN UPD e SET sal = 1 WHERE id = 1 AND d = 1 ELSE INS e (id) VALUES (1)"
    text = "".join("".join(rows(staff(), sql)).split())
    assert 'index"DBC.e.id=1"witharesidualconditionof("DBC.e.d=1").' in text
