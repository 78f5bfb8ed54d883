"""Definitions of tables, views, macros and types, and changes to them."""

from datetime import date, datetime
from decimal import Decimal

import pytest
from sql import Sql
from stored import check_subtables

PARTS = "SELECT * FROM part ORDER BY 1"


@pytest.fixture
def db():
    db = Sql(4)
    db.run(
        "CREATE TABLE maker (note CHAR(2), id INTEGER NOT NULL PRIMARY KEY, town VARCHAR(9))",
        """CREATE TABLE part (spare INTEGER, id INTEGER NOT NULL, maker_id INTEGER REFERENCES maker,
           price DECIMAL(7,2) CHECK (price > 0), label VARCHAR(5), code SMALLINT NOT NULL)
           UNIQUE PRIMARY INDEX (id) INDEX (code) ORDER BY VALUES (code)""",
        "INS maker ('x', 1, 'Oslo'); INS maker ('y', 2, 'Lima')",
        "INS part (0, 1, 1, 2.5, 'nut', 7); INS part (0, 2, 2, 4, NULL, 7)",
    )
    return db


# Tables


@pytest.mark.parametrize(
    ("definition", "code"),
    [
        ("TABLE x (a INTEGER, A INTEGER)", 3515),
        ("TABLE x (a INTEGER UNIQUE)", 3706),
        ("TABLE x (a INTEGER NOT NULL PRIMARY KEY, b INTEGER NOT NULL PRIMARY KEY)", 3706),
        ("TABLE x (a INTEGER COMPRESS)", 3623),
        ("TABLE x (a INTEGER, b INTEGER COMPRESS (1, 1))", 3629),
        ("TABLE x (a CHAR(2) DEFAULT 'abc')", 3630),
        ("TABLE x (a BYTEINT DEFAULT 300)", 2616),
        ("TABLE x (a INTEGER DEFAULT USER)", 2620),
        ("TABLE x (a FLOAT GENERATED ALWAYS AS IDENTITY)", 3629),
        ("TABLE x (a BYTEINT GENERATED ALWAYS AS IDENTITY (START WITH 200))", 3629),
        ("TABLE x (a INTEGER GENERATED ALWAYS AS IDENTITY (INCREMENT BY 0))", 3629),
        ("TABLE x (a INTEGER CHECK (b > 0), b INTEGER)", 3977),
        ("TABLE x (a INTEGER CHECK (c > 0))", 5628),
        ("TABLE x (a INTEGER CHECK (a IN (SELECT id FROM maker)))", 3977),
        ("TABLE x (a INTEGER, CONSTRAINT c CHECK (a > 0), CONSTRAINT C CHECK (a < 9))", 3977),
        ("TABLE x (a VARCHAR(9) REFERENCES maker (town))", 3977),
        ("TABLE x (a DATE REFERENCES maker)", 3977),
        ("TABLE x (a INTEGER REFERENCES nobody)", 3807),
        ("TABLE x (a no_such_type)", 3706),
        ("TABLE Sys_Calendar.x (a INTEGER)", 3523),
        ("VOLATILE TABLE x (a INTEGER DEFAULT 1)", 5341),
        ("VOLATILE TABLE x (a INTEGER CHECK (a > 0))", 5341),
        ("GLOBAL TEMPORARY TABLE x (a INTEGER REFERENCES maker)", 5341),
        ("TABLE x AS (SELECT id + 1 FROM part) WITH DATA", 3706),
        ("TABLE x AS (SELECT id, code AS id FROM part) WITH DATA", 3515),
        ("TABLE x (a, b) AS (SELECT id FROM part) WITH DATA", 3812),
        ("TABLE x AS part WITH DATA UNIQUE PRIMARY INDEX (code)", 2801),
        ("JOIN INDEX x AS SELECT TableName FROM DBC.TablesV", 3523),
    ],
)
def test_bad_definitions(db, definition, code):
    assert db.failure(f"CREATE {definition}") == code


def test_defaults_come_from_the_session(db):
    before = datetime.now().replace(microsecond=0)
    db.run(
        """CREATE TABLE x (a INTEGER, who VARCHAR(9) DEFAULT USER, d DATE DEFAULT DATE,
           ts TIMESTAMP(0) DEFAULT CURRENT_TIMESTAMP(0), n DECIMAL(3,1) DEFAULT -1)""",
        "INSERT INTO x (a) VALUES (1)",
    )
    ((who, day, stamp, number),) = db.rows("SELECT who, d, ts, n FROM x")
    assert (who, day, number) == ("DBC", stamp.date(), Decimal(-1))
    assert before <= stamp <= datetime.now()


def test_a_check_reads_the_session_at_each_change(db):
    db.run("CREATE TABLE x (a VARCHAR(9) CHECK (a = DATABASE))", "INS x ('DBC')")
    db.run("CREATE DATABASE d AS PERM = 1e7", "DATABASE d", "INS DBC.x ('d')")
    assert db.failure("INS DBC.x ('e')") == 5317


def test_what_others_depend_on_cannot_be_dropped(db):
    db.run("CREATE UNIQUE INDEX (town) ON maker", "CT shop (a VARCHAR(9) REFERENCES maker (town))")
    assert db.failure("DROP TABLE maker") == db.failure("DROP INDEX (town) ON maker") == 5313
    db.run("CREATE TABLE tree (id INTEGER NOT NULL PRIMARY KEY, up INTEGER REFERENCES tree)")
    db.run("DROP TABLE tree", "DELETE DATABASE DBC")
    assert db.column("SELECT DISTINCT TableKind FROM DBC.TablesV") == ["V"]


# CREATE TABLE AS


def test_a_copy_has_the_indexes_and_checks_but_no_foreign_key(db):
    db.run("COLLECT STATISTICS COLUMN (code) ON part")
    assert db.run("CREATE TABLE twin AS part WITH DATA AND STATS").count == 2
    original, copy = db.text("SHOW TABLE part"), db.text("SHOW TABLE twin")
    reference = ",\n      FOREIGN KEY ( maker_id ) REFERENCES DBC.maker ( id )"
    assert reference in original
    assert copy == original.replace(reference, "").replace("DBC.part", "DBC.twin")
    assert db.rows("SELECT * FROM twin ORDER BY id") == db.rows("SELECT * FROM part ORDER BY id")
    assert db.column("HELP STATISTICS twin", "Unique Values") == [2, 1]
    db.run("CREATE TABLE husk AS (SELECT code, id FROM part) WITH NO DATA AND STATS")
    assert db.column("HELP STATISTICS husk", "Unique Values") == [0, 0]
    check_subtables(db)


def test_a_query_gives_only_names_and_types(db):
    db.run("CREATE TABLE x (n, c NOT NULL) AS (SELECT code, '' FROM part) WITH DATA")
    assert db.rows("SELECT * FROM x") == [(7, "")]
    assert db.column("HELP TABLE x", "Nullable") == ["Y", "N"]
    assert db.text("SHOW TABLE x").endswith(")\nPRIMARY INDEX ( n );")


# ALTER TABLE


def test_columns_come_and_go_under_indexes_and_constraints(db):
    db.run(
        "CREATE HASH INDEX h (price) ON part",
        """CREATE JOIN INDEX j AS SELECT m.id, town, p.id AS part_id, price, p.ROWID AS r
           FROM maker m LEFT JOIN part p ON m.id = p.maker_id""",
        "COLLECT STATISTICS COLUMN (code), COLUMN (label) ON part",
        "ALTER TABLE part DROP spare, ADD made DATE NOT NULL DEFAULT DATE '2020-01-02'",
        "ALTER TABLE maker DROP note",
        "ALTER TABLE part RENAME label TO tag",
    )
    check_subtables(db)
    db.run("INS part (3, 1, 9, 'cog', 8, )", "DELETE part WHERE id = 2")
    check_subtables(db)
    day = date(2020, 1, 2)
    assert db.rows(PARTS) == [(1, 1, Decimal("2.5"), "nut", 7, day), (3, 1, 9, "cog", 8, day)]
    assert db.column("HELP STATISTICS part", "Column Names") == ["*", "code", "tag"]
    assert "FOREIGN KEY ( maker_id ) REFERENCES DBC.maker ( id )" in db.text("SHOW TABLE part")
    assert db.failure("INS part (4, 1, -1, 'x', 1, )") == 5317
    assert db.failure("INS part (4, 3, 1, 'x', 1, )") == 2700
    assert db.failure("ALTER TABLE maker DROP town") == 3557
    assert db.failure("ALTER TABLE part DROP tag") == 6956
    assert db.failure("RENAME TABLE part TO piece") == 5313


def test_a_type_may_grow(db):
    db.run("ALTER TABLE part ADD label VARCHAR(9), ADD price DECIMAL(30,2), ADD spare BIGINT")
    db.run("INS part (5000000000, 3, 1, 1e20, 'flywheel', 1)")
    assert db.column("SELECT label FROM part ORDER BY id") == ["nut", None, "flywheel"]
    assert db.column("SELECT SUM(price) FROM part") == [10**20 + Decimal("6.5")]


@pytest.mark.parametrize(
    ("alteration", "code"),
    [
        ("DROP id", 3557),
        ("RENAME code TO c", 3557),
        ("ADD code INTEGER", 3557),
        ("DROP maker_id", 5313),
        ("RENAME price TO cost", 5313),
        ("RENAME label TO spare", 3515),
        ("DROP absent", 5628),
        ("ADD label VARCHAR(4)", 3558),
        ("ADD label CHAR(5)", 3558),
        ("ADD price DECIMAL(9,3)", 3558),
        ("ADD label NOT NULL", 3604),
        ("ADD fresh INTEGER NOT NULL", 3559),
        ("ADD fresh INTEGER GENERATED ALWAYS AS IDENTITY", 3629),
        ("ADD fresh NOT NULL", 3706),
        ("ADD UNIQUE (code)", 2803),
        ("ADD CHECK (price > 3)", 5317),
        ("ADD fresh INTEGER DEFAULT 0 CHECK (fresh > 0)", 5317),
        ("ADD FOREIGN KEY (spare) REFERENCES maker", 2700),
        ("DROP CONSTRAINT absent", 3978),
        (", ON COMMIT PRESERVE ROWS", 5342),
    ],
)
def test_bad_alterations(db, alteration, code):
    assert db.failure(f"ALTER TABLE part {alteration}") == code


def test_a_set_table_keeps_the_column_that_tells_its_rows_apart(db):
    db.run("CT x (a INTEGER, b INTEGER)", "INS x (1, 1); INS x (1, 2)")
    assert db.failure("ALTER TABLE x DROP b") == 2802


@pytest.mark.parametrize(
    ("added", "dropped", "code"),
    [
        ("CONSTRAINT c CHECK (code < 9)", "CONSTRAINT c", 5317),
        ("CHECK (code < 9)", "CHECK", 5317),
        ("code CHECK (code < 9)", "code CHECK", 5317),
        ("FOREIGN KEY (id) REFERENCES maker", "FOREIGN KEY (id) REFERENCES maker (id)", 2700),
    ],
)
def test_a_constraint_holds_until_it_is_dropped(db, added, dropped, code):
    shown, insert = db.text("SHOW TABLE part"), "INS part (0, 3, 1, 1, 'x', 9)"
    db.run(f"ALTER TABLE part ADD {added}")
    assert db.failure(insert) == code
    db.run(f"ALTER TABLE part DROP {dropped}", insert)
    assert db.text("SHOW TABLE part") == shown


def test_a_unique_constraint_brings_and_takes_its_index(db):
    db.run("ALTER TABLE maker ADD town NOT NULL, ADD CONSTRAINT one UNIQUE (town)")
    check_subtables(db)
    assert db.failure("INS maker ('z', 3, 'OSLO')") == 2803
    db.run("ALTER TABLE maker DROP CONSTRAINT one", "INS maker ('z', 3, 'OSLO')")
    assert db.column("HELP INDEX maker", "Index Id") == [1]


# RENAME and COMMENT


def test_a_renamed_table_keeps_its_rows_and_references(db):
    db.run("RENAME TABLE maker TO firm", "CREATE DATABASE d AS PERM = 1e7")
    assert (db.run("SEL * FROM firm").count, db.failure("SEL * FROM maker")) == (2, 3807)
    assert "REFERENCES DBC.firm" in db.text("SHOW TABLE part")
    assert db.failure("RENAME TABLE firm TO part") == 3803
    assert db.failure("RENAME TABLE firm TO d.firm") == 5342


@pytest.mark.parametrize(
    "target",
    [
        "TABLE part",
        "part",
        "COLUMN part.id",
        "part.id",
        "DBC.part.id",
        "DATABASE d",
        "d",
        "VIEW v",
        "COLUMN v.id",
        "MACRO m",
    ],
)
def test_comments(db, target):
    db.run("CREATE DATABASE d AS PERM = 1e7", "CV v AS SEL id FROM part", "CM m AS (SEL 1;)")
    assert db.column(f"COMMENT ON {target}") == [None]
    db.run(f"COMMENT ON {target} IS 'it''s so'")
    assert db.column(f"COMMENT ON {target}") == ["it's so"]


# Views


def test_a_star_means_the_columns_at_creation(db):
    db.run("/* first */ CREATE VIEW v AS SELECT * FROM maker", "ALTER TABLE maker ADD size INTEGER")
    db.run("RENAME VIEW v TO longer_name")
    assert db.rows("SELECT * FROM longer_name WHERE id = 1") == [("x ", 1, "Oslo")]
    assert db.text("SHOW VIEW longer_name") == "CREATE VIEW longer_name AS SELECT * FROM maker;"


def test_a_view_looks_in_the_database_where_it_was_defined(db):
    db.run("CREATE VIEW v AS SELECT id FROM maker", "CREATE DATABASE d AS PERM = 1e7", "DATABASE d")
    assert db.run("CT maker (id INTEGER)", "SELECT * FROM DBC.v").count == 2


@pytest.mark.parametrize(
    ("request_", "code"),
    [
        ("CREATE VIEW v AS SELECT id FROM part", 3804),
        ("CREATE TABLE v (a INTEGER)", 3804),
        ("REPLACE VIEW part AS SELECT id FROM maker", 3803),
        ("REPLACE VIEW v AS SELECT id FROM over_v", 3596),
        ("CREATE VIEW w AS SELECT id + 1 FROM part", 3706),
        ("CREATE VIEW w AS SELECT id FROM part ORDER BY 1", 3706),
        ("CREATE VIEW w AS SELECT absent FROM part", 5628),
        ("DROP VIEW part", 3854),
        ("DROP TABLE v", 3853),
        ("CREATE INDEX (id) ON v", 3823),
        ("CREATE JOIN INDEX j AS SELECT id FROM v", 5464),
    ],
)
def test_view_errors(db, request_, code):
    db.run("CREATE VIEW v AS SELECT id FROM part", "CREATE VIEW over_v AS SELECT * FROM v")
    assert db.failure(request_) == code


# Macros


@pytest.fixture
def macro(db):
    db.run(
        """CREATE MACRO m (k INTEGER NOT NULL, place VARCHAR(4) DEFAULT 'Rome') AS (
           INSERT INTO maker (id, town) VALUES (:k, :place);
           SELECT town FROM maker WHERE id = :k;)"""
    )
    return db


@pytest.mark.parametrize(
    ("arguments", "town"),
    [("(3, 'Nantes')", "Nant"), ("(1 + 2, )", "Rome"), ("(K = '3')", "Rome"), ("(3, NULL)", None)],
)
def test_a_macro_gives_a_result_for_each_statement(macro, arguments, town):
    insert, select = macro.execute(f"EXEC m {arguments}")
    assert (insert.count, list(select.rows())) == (1, [(town,)])


@pytest.mark.parametrize(
    ("request_", "code"),
    [
        ("EXEC m (3)", 3816),
        ("EXEC m (3, 'a', 1)", 3817),
        ("EXEC m", 3811),
        ("EXEC m (other = 1)", 5628),
        ("EXEC m (1, 'a')", 2801),
        ("EXEC absent", 3824),
        ("EXEC part", 3855),
        ("CREATE MACRO m AS (SELECT 1;)", 3805),
        ("CREATE MACRO n AS (SELECT :x;)", 3595),
        ("CREATE MACRO n AS (SELECT * FROM absent;)", 3807),
        ("CREATE MACRO n AS (DROP TABLE part; SELECT 1;)", 3576),
    ],
)
def test_macro_errors(macro, request_, code):
    assert macro.failure(request_) == code


def test_macros_nest_but_not_in_a_circle(macro):
    macro.run("CREATE MACRO twice (k INTEGER) AS (EXEC m (k = :k); EXEC m (k = :k + 1);)")
    assert "statement 4" in " ".join(macro.text("EXPLAIN EXEC twice (5)").split())
    assert len(macro.execute("EXEC twice (?)", [5])) == 4
    macro.run("REPLACE MACRO m (k INTEGER) AS (EXEC twice (:k);)")
    assert macro.failure("EXEC twice (7)") == 3596


# Databases and types


def test_a_user_is_a_database_that_may_own_others(db):
    db.run(
        "CREATE USER ann AS PERM = 1e8, PASSWORD = secret",
        "CREATE DATABASE d FROM ann AS PERM = 1e8",
    )
    db.run("CREATE VIEW ann.v AS SELECT id FROM part")
    assert db.failure("DROP USER ann") == 3552
    db.run("DELETE USER ann")
    assert db.failure("DROP USER ann") == 5313
    db.run("DROP DATABASE d", "DROP USER ann")


def test_a_type_stays_while_a_column_has_it(db):
    db.run("CREATE TYPE euro AS DECIMAL(8,2) FINAL", "CREATE TABLE x (a INTEGER, b euro)")
    assert db.failure("CREATE TYPE euro AS INTEGER FINAL") == 3803
    assert db.failure("DROP TYPE euro") == 5313
    db.run("DROP TABLE x", "DROP TYPE SYSUDTLIB.euro")
    assert db.failure("CREATE TABLE x (b euro)") == 3706


def test_a_volatile_table_does_not_change_what_a_view_means(db):
    db.run("CREATE DATABASE d AS PERM = 1e7", "DATABASE d", "CT x (a INTEGER)", "INS x (1)")
    db.run("CREATE VIEW v AS SELECT a FROM x", "CREATE VOLATILE TABLE x (b INTEGER)")
    assert db.rows("SELECT * FROM v") == [(1,)]
    assert db.failure("CREATE JOIN INDEX j AS SELECT b FROM DBC.x") == 5464


def test_a_key_and_a_reference_to_it_can_be_added_together(db):
    db.run("CT x (a INTEGER, id INTEGER NOT NULL, up INTEGER)", "INS x (0, 1, 1); INS x (0, 2, 1)")
    db.run("ALTER TABLE x ADD PRIMARY KEY (id), ADD FOREIGN KEY (up) REFERENCES x")
    assert db.failure("DELETE x WHERE id = 1") == 2700
    assert db.failure("DROP INDEX (id) ON x") == 5313


def test_a_macro_can_abort_its_own_work(macro):
    macro.run(
        """CREATE MACRO few (k INTEGER) AS (EXEC m (k = :k);
           ABORT 'Too many' WHERE (SELECT COUNT(*) FROM maker) > 3;)""",
        "LOCKING maker FOR WRITE EXEC few (3)",
    )
    assert macro.failure("EXEC few (4)") == 3513
    assert macro.column("SELECT MAX(id) FROM maker") == [3]
