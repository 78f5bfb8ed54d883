"""What ANSI mode does to meaning. The answers follow Teradata's manuals."""

import random
from decimal import Decimal

import pyarrow as pa
import pytest
from answers import examples, shown
from database_files import described, opened
from disturbance import disturb
from oracle import Dice
from sql import Sql

from tdsim import Error
from tdsim.engine.files.loads import load
from tdsim.engine.files.options import Options


def ansi(session):
    return session.in_mode(ansi=True)


def teradata(session):
    return session.in_mode(ansi=False)


def outcome(session, script):
    try:
        result = session.run(*script.split("; "))
    except Error as error:
        return f"error {error.code}"
    if not result.columns:
        return f"{result.count} changed"
    return " ".join("|".join(map(shown, row)) for row in result.rows()) or "none"


@pytest.fixture
def session():
    """`bird` has Teradata mode's defaults, and `t` has ANSI mode's."""
    session = Sql(4)
    session.run("CT bird (id INT, s VARCHAR(4))", "INS bird (1, 'Wren')", "INS bird (2, 'wren')")
    ansi(session).run("CT t (id INT, s VARCHAR(4))", "INS t SELECT * FROM bird")
    return session


# After the arrow is the outcome in ANSI mode, and after the slash that in Teradata mode.
BOTH_MODES = """
    SEL id FROM bird WHERE s = 'wren' ORDER BY 1 => 2 / 1 2
    SEL id FROM bird WHERE s IN ('wren', 'x') ORDER BY 1 => 2 / 1 2
    SEL id FROM bird WHERE s LIKE 'w%' ORDER BY 1 => 2 / 1 2
    SEL id FROM bird WHERE s = 'wren' (NOT CASESPECIFIC) ORDER BY 1 => 1 2 / 1 2
    SEL id FROM bird WHERE UPPER(s) = UPPER('wren') ORDER BY 1 => 1 2 / 1 2
    SEL id FROM t WHERE s = 'wren' => 2 / 2
    COMMIT => 0 changed / error 3706
    SEL 1 WHERE 'a' = 'A' => none / 1
    SEL 1 WHERE USER = LOWER(USER) => none / 1
    SEL POSITION('A' IN 'banana') => 0 / 2
    SEL COUNT(DISTINCT s) FROM bird => 1 / 1
    SEL COUNT(DISTINCT s) FROM t => 2 / 2
    SEL 1 WHERE CHR(65) = CHR(97) => none / 1
    CV v AS SEL id FROM bird WHERE s = 'wren'; SEL id FROM v ORDER BY 1 => 2 / 1 2
    CM m (p CHAR(4)) AS (SEL id FROM bird WHERE s = :p ORDER BY 1;); EXEC m ('wren') => 2 / 1 2
    CT n (s CHAR(1)); INS n ('a'); INS n ('A'); INS n ('a') => 1 changed / error 2802
    CT n (s CHAR(1) NOT CS UNIQUE NOT NULL); INS n ('a'); INS n ('A') => error 2801 / error 2801
    ALTER TABLE bird ADD n CHAR(1); UPD bird SET n = s (CHAR(4)) => error 3996 / 2 changed
    ALTER TABLE bird ADD s VARCHAR(9); SEL COUNT(DISTINCT s) FROM bird => 1 / 1
    CREATE TABLE n AS (SEL 1 AS a FROM bird) WITH DATA; SEL a FROM n => 1 1 / 1
    CREATE TABLE n AS bird WITH DATA; INS n (1, 'Wren') => error 2802 / error 2802
    INS bird SEL * FROM bird => error 2802 / 0 changed
    INS bird SEL 7, 'x' FROM t => error 2802 / 1 changed
    MERGE bird USING t ON bird.id = t.id AND t.id > 5 WHEN NOT MATCHED THEN INS (t.id, t.s)
        => error 2802 / 0 changed
    INS t SEL * FROM t => 2 changed / 2 changed
    INS t (3, 'birch') => error 3996 / 1 changed
    INS t (3, 'elm     '); SEL s || '.' FROM t WHERE id = 3 => elm . / elm .
    INS t SEL id, s || 's' FROM bird => error 3996 / 2 changed
    INS t (3, 12345) => error 3996 / 1 changed
    UPD t SET s = s || 's' => error 3996 / 2 changed
    UPD t SET s = 'birch' WHERE id = 9 => 0 changed / 0 changed
    UPD t SET s = 'x' WHERE id = 9 ELSE INS t (9, 'birch') => error 3996 / 1 changed
    CT n (k CHAR(2), v INT); UPD n SET v = 1 WHERE k = 'elm' ELSE INS n ('elm', 1)
        => error 3996 / 1 changed
    MERGE t USING bird ON t.id = bird.id WHEN MATCHED THEN UPD SET s = bird.s || 's'
        => error 3996 / 2 changed
    CT n (k CHAR(2), v INT); MERGE n USING t ON k = t.s WHEN MATCHED THEN UPD SET v = 1
        => 0 changed / 0 changed
    CT n (a INT, u CHAR(2) DEFAULT USER); INS n (a) VALUES (1) => error 3996 / 1 changed
    CM m (p CHAR(2)) AS (SEL :p;); EXEC m ('elm') => error 3996 / el
    SEL CAST('hawthorn' AS VARCHAR(3)) => error 3996 / haw
    SEL 'hawthorn' (CHAR(3)) => error 3996 / haw
    SEL CAST('haw   ' AS VARCHAR(3)) => haw / haw
    SEL TRYCAST(s || TRIM(id * 5) AS VARCHAR(5)) FROM t ORDER BY id => Wren5 NULL / Wren5 wren1
    SEL CAST(123 AS CHAR(3)) => 123 / 123
    SEL CAST(1234 AS CHAR(3)) => error 3996 / 123
    SEL CAST(DATE '2024-03-01' AS CHAR(5)) => error 3996 / 24/03
    SEL DATE '2024-03-01' (FORMAT 'YYYY-MM-DD') (CHAR(7)) => 2024-03 / 2024-03
    SEL 1 WHERE CAST('0A0B'XB AS BYTE(1)) = '0A'XB => 1 / 1
    SEL CASE WHEN id > 5 THEN CAST('elm' AS CHAR(1)) END FROM t => NULL NULL / NULL NULL
    SEL TYPE(COUNT(*)), COUNT(s), TRIM(COUNT(*)) FROM t => DECIMAL(15,0)|2|2 / INTEGER|2|2
    SEL TYPE(COUNT(*) OVER ()) FROM t WHERE id = 1 => DECIMAL(15,0) / INTEGER
    SEL (SEL COUNT(*) FROM bird WHERE bird.id > t.id) FROM t ORDER BY id => 1 0 / 1 0
"""


@pytest.mark.parametrize(("script", "expected"), examples(BOTH_MODES))
@pytest.mark.parametrize("mode", [ansi, teradata])
def test_what_a_request_means(session, mode, script, expected):
    assert outcome(mode(session), script) == expected.split(" / ")[mode is teradata]


def test_show_and_help_say_what_the_mode_chose(session):
    text = teradata(session).text("SHOW TABLE t")
    assert "MULTISET" in text and "CASESPECIFIC" in text and "NOT CASESPECIFIC" not in text
    assert session.column("HELP SESSION", "Transaction Semantics") == ["Teradata"]
    assert ansi(session).column("HELP SESSION", "Transaction Semantics") == ["ANSI"]


@pytest.mark.parametrize("using", ["", "USING (a INT, b VARCHAR(4)) "])
def test_parameters_follow_the_mode_alone_and_in_bulk(session, using):
    a, b = (":a", ":b") if using else "??"
    (found,) = session.execute(f"{using}SEL id FROM bird WHERE id > {a} AND s = {b}", [0, "wren"])
    assert list(found.rows()) == [(2,)]
    with pytest.raises(Error) as raised:
        session.execute_many(f"{using}INS t ({a}, {b})", [(3, "oak"), (4, "birch"), (5, "elm")])
    assert (raised.value.code, raised.value.row) == (3996, 1)
    other = "'oak' (NOT CASESPECIFIC)"
    session.execute_many(f"{using}INS t ({a}, NULLIF({b}, {other}))", [(6, "oak"), (7, "OAK")])
    assert session.rows("SEL s FROM t WHERE id > 5 ORDER BY id") == [(None,), ("OAK",)]


def test_a_load_follows_the_mode(session):
    load(session, "n", pa.table({"s": ["a", "A", "a"]}), Options())
    assert session.rows("SEL COUNT(DISTINCT s), COUNT(*) FROM n") == [(Decimal(2), Decimal(3))]
    with pytest.raises(Error) as raised:
        load(ansi(session), "bird", pa.table({"id": [5, 1], "s": ["x", "Wren"]}), Options())
    assert raised.value.code == 2802 and "row 2" in raised.value.hint


def test_a_definition_keeps_the_mode_that_it_was_written_in(tmp_path):
    def answers(session):
        return [
            outcome(session, script)
            for script in (
                "INS p (3, 'x')",
                "INS p (4, 'Y')",
                "INS p (5, 'X'); SEL id, PARTITION FROM p WHERE id < 6 ORDER BY 1",
                "DEL p WHERE id = 5",
            )
        ]

    expected = ["error 5317", "error 5317", "1|1 2|2 5|2", "1 changed"]
    with opened(tmp_path / "db") as session:
        ansi(session).run(
            "CT p (id INT, s CHAR(1) NOT CS CHECK (s <> 'x'), CHECK (s <> 'y')) "
            "PRIMARY INDEX (id) PARTITION BY CASE_N(s = 'a', NO CASE)",
            "INS p (1, 'a')",
            "INS p (2, 'A')",
        )
        teradata(session).run("ALTER TABLE p ADD CHECK (s <> 'y')", "ALTER TABLE p ADD s TITLE ''")
        assert answers(session) == answers(ansi(session)) == expected
        before = described(session)
    with opened(tmp_path / "db") as session:
        assert described(session) == before
        assert answers(session) == answers(ansi(session)) == expected


@pytest.mark.parametrize(("made_in", "asked_in"), [(ansi, teradata), (teradata, ansi)])
def test_an_index_on_a_casespecific_column_serves_both_modes(made_in, asked_in):
    session, query = Sql(4), "SEL id FROM t WHERE s IN ('a', 'b') AND s LIKE 'a%' AND s <> 'c'"
    ansi(session).run(
        "CT t (id INT, s CHAR(900))",
        "INS t SEL day_of_calendar, 'z' FROM Sys_Calendar.Calendar WHERE day_of_calendar < 900",
    )
    made_in(session).run(f"CREATE JOIN INDEX sparse AS {query}")
    assert "DBC.sparse" in asked_in(session).text(f"EXPLAIN {query}")


def test_a_cast_in_a_design_fails_no_change_and_hides_no_error(session):
    session.run(
        "CREATE JOIN INDEX j AS SEL id, CAST(s AS CHAR(1)) AS c FROM t",
        "COLLECT STATISTICS COLUMN (CAST(s AS CHAR(1))) AS initial_letter ON t",
        "CT p (id INT, s CHAR(4)) PRIMARY INDEX (id) "
        "PARTITION BY CASE_N(CAST(s AS CHAR(1)) = 'o', NO CASE)",
    )
    assert outcome(session, "INS t (3, 'oak'); INS p (3, 'oak')") == "1 changed"
    assert outcome(session, "SEL CAST(s AS CHAR(1)) FROM t") == "error 3996"


WORDS = ["'a'", "'A'", "'b'", "'B'", "'ab'", "'Ab'", "'m'", "'M'", "'Z'"]
TESTS = [
    "{c} = {w}", "{c} = {w}", "{c} <> {w}", "{c} > {w}", "{c} <= {w}", "{c} IN ({w}, {v})",
    "{c} BETWEEN {w} AND {v}", "{c} LIKE {w} || '%'", "{c} || 'b' = {w}", "{c} = {w} (NOT CS)",
    "{c} NOT IN ({w}, {v})", "({c} = {w} OR {c} = {v})", "COALESCE({c}, {v}) = {w}",
]  # fmt: skip


@pytest.mark.parametrize("seed", range(12))
def test_no_design_of_either_mode_changes_an_answer_in_either(seed, monkeypatch):
    disturb(monkeypatch, Dice(seed))
    dice, session = random.Random(seed), Sql(3)
    tests = [
        dice.choice(TESTS).format(c=dice.choice("nnc"), w=dice.choice(WORDS), v=dice.choice(WORDS))
        for _ in range(4)
    ]
    first, second, *_ = tests
    key = dice.choice("nc")
    placement = dice.choice(
        [
            f"({key})",
            f"(id) PARTITION BY CASE_N({first}, {second}, NO CASE OR UNKNOWN)",
            f"(id) PARTITION BY RANGE_N({key} BETWEEN 'a', 'b', 'm' AND 'z', NO RANGE, UNKNOWN)",
        ]
    )
    columns = "(id INT, n VARCHAR(3) NOT CS, c VARCHAR(3) CS, pad CHAR(4000))"
    session.run(f"CT bare {columns} NO PRIMARY INDEX")
    for design in (
        f"CT t {columns} PRIMARY INDEX {placement}",
        f"CREATE INDEX ({'n' if key == 'c' else 'c'}) ON t",
        f"CREATE JOIN INDEX j1 AS SEL id, n, c FROM t WHERE {first} PRIMARY INDEX (n)",
        f"CREATE JOIN INDEX j2 AS SEL id, n, c FROM t WHERE {second} PRIMARY INDEX (id) "
        f"PARTITION BY CASE_N({first}, NO CASE OR UNKNOWN)",
        f"CREATE JOIN INDEX j3 AS SEL {key}, COUNT(*) AS k, SUM(id) AS i FROM t GROUP BY 1",
        f"CREATE JOIN INDEX j4 AS SEL id, CASE WHEN {tests[2]} THEN 1 END AS f FROM t",
    ):
        dice.choice([ansi, teradata])(session).run(design)
    for at, word in enumerate([*WORDS, "NULL"] * 2):
        session.run(f"INS bare ({at}, {word}, {dice.choice(WORDS)}, '')")
    dice.choice([ansi, teradata])(session).run("INS t SEL * FROM bare")
    for test in [*tests, f"{first} AND {second}"]:
        for query in (
            f"SEL id FROM @ WHERE {test} ORDER BY 1",
            f"SEL COUNT(*), SUM(id) FROM @ WHERE {test}",
            f"SEL id, CASE WHEN {test} THEN 1 END FROM @ ORDER BY 1",
        ):
            for mode in (ansi, teradata):
                expected = mode(session).rows(query.replace("@", "bare"))
                assert session.rows(query.replace("@", "t")) == expected, (query, mode)
