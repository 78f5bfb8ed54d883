"""LATIN and UNICODE, letter case, and results that outgrow their types."""

import random
import re

import pyarrow as pa
import pytest

import tdsim


@pytest.fixture
def con():
    con = tdsim.connect(amps=4)
    run(con, "CREATE TABLE l (a INTEGER, s VARCHAR(9)) PRIMARY INDEX (a)")
    run(con, "CREATE TABLE u (a INTEGER, s VARCHAR(9) CHARACTER SET UNICODE) PRIMARY INDEX (a)")
    run(con, "INSERT l (1, 'oak'); INSERT u (1, 'Жук'); INSERT u (2, 'OAK')")
    return con


def run(con, sql, *parameters):
    cursor = con.cursor().execute(sql, parameters)
    return cursor.fetchall() if cursor.description else None


def code_of(action, *args):
    with pytest.raises(tdsim.Error) as raised:
        action(*args)
    return raised.value.code


@pytest.mark.parametrize(
    "sql",
    [
        "INSERT l (2, 'Жук')",
        "INSERT l (2, 'Ž')",
        "INSERT l SELECT * FROM u",
        "UPDATE l SET s = s || 'Ж'",
        "UPDATE l SET s = OREPLACE(s, 'o', 'Ж')",
        "UPDATE l SET s = OTRANSLATE(s, 'o', 'Ж')",
        "UPDATE l SET s = REGEXP_REPLACE(s, 'o', 'Ж')",
        "UPDATE l SET s = LPAD(s, 5, 'Ж')",
        "UPDATE l SET s = CASE WHEN a = 1 THEN 'Ж' ELSE s END",
        "UPDATE l SET s = TO_CHAR(DATE, '\"Ж\"YY')",
        "UPDATE l FROM u SET s = u.s WHERE u.a = l.a",
        "UPDATE l SET s = 'x' WHERE a = 5 ELSE INSERT l (5, 'Ж')",
        "MERGE INTO l USING u ON l.a = u.a WHEN MATCHED THEN UPDATE SET s = u.s",
        "INSERT l SELECT a, s FROM l UNION ALL SELECT a, s FROM u",
        "CREATE TABLE d (a INTEGER, s CHAR(3) DEFAULT 'Ж')",
        "CREATE TABLE d (a INTEGER, s CHAR(3) COMPRESS 'Ж')",
        "ALTER TABLE l ADD t CHAR(3) DEFAULT 'Ж'",
        "SELECT CAST(s AS VARCHAR(9) CHARACTER SET LATIN) FROM u",
        "SELECT TRANSLATE(s USING UNICODE_TO_LATIN) FROM u",
    ],
)
def test_latin_refuses_other_scripts(con, sql):
    assert code_of(run, con, sql) == 6706
    assert run(con, "SELECT * FROM l") == [(1, "oak")]


@pytest.mark.parametrize("sql", ["INSERT l (?, ?)", "USING (a INT, s CHAR(9)) INSERT l (:a, :s)"])
def test_parameters_go_into_unicode_but_not_into_latin(con, sql):
    rows = [(n, "Жук" if n == 70 else "é") for n in range(10, 110)]
    assert code_of(run, con, sql, 3, "Жук") == 6706
    assert code_of(con.cursor().executemany, sql, rows) == 6706
    con.cursor().executemany(sql.replace(" l ", " u "), rows)
    assert run(con, "SELECT a FROM u WHERE s = ? ORDER BY 1", "жук") == [(1,), (70,)]


def test_a_load_is_refused_too(con):
    with pytest.raises(tdsim.Error, match=r"untranslatable|LATIN"):
        con.load("l", pa.table({"a": [2, 3], "s": ["é", "Жук"]}))
    assert run(con, "SELECT COUNT(*) FROM l") == [(1,)]


def test_latin_holds_west_european_letters(con):
    run(con, "INSERT l (2, '€ŠšŒœŸÿµß')")
    assert run(con, "SELECT s, UPPER(s) FROM l WHERE a = 2") == [("€ŠšŒœŸÿµß", "€ŠŠŒŒŸŸµß")]


@pytest.mark.parametrize(
    ("sql", "rows"),
    [
        ("SELECT a FROM l WHERE s = 'Жук'", []),
        ("SELECT a FROM l WHERE s IN ('Жук', 'OAK') AND s < 'Ж' AND s NOT LIKE 'Ж%'", [(1,)]),
        ("SELECT s || 'Ж', COALESCE(s, 'Ж') FROM l", [("oakЖ", "oak")]),
        ("SELECT u.a FROM l JOIN u ON l.s = u.s", [(2,)]),
        ("SELECT 'elm' FROM l UNION SELECT s FROM u WHERE a = 1 ORDER BY 1", [("elm",), ("Жук",)]),
        ("SELECT s FROM l MINUS SELECT s FROM u", []),
        ("SELECT TRYCAST(s AS CHAR(3) CHARACTER SET LATIN) FROM u ORDER BY a", [(None,), ("OAK",)]),
        (
            "WITH RECURSIVE r (n, p) AS (SELECT a, CAST('>' AS VARCHAR(9)) FROM l UNION ALL "
            "SELECT n + 1, p || s FROM r, u WHERE a = n) SELECT p FROM r WHERE n = 3",
            [(">Жук" + "OAK",)],
        ),
    ],
)
def test_unicode_text_mixes_with_latin(con, sql, rows):
    assert run(con, sql) == rows


@pytest.mark.parametrize(
    ("sql", "value"),
    [
        ("UPPER('Straße é')", "STRAßE É"),
        ("UPPER('ßẞµж')", "ßẞΜЖ"),
        ("LOWER('STRAẞE')", "straße"),
        ("INITCAP('ßa STRAßE µm 1ST')", "ßa Straße µm 1st"),
        (r"REGEXP_REPLACE('Müller', '\W|§')", "Mller"),
        (r"REGEXP_REPLACE('Müller ks', '[\W_]', '', 1, 0, 'i')", "Mllerks"),
        (r"REGEXP_REPLACE('Müller!', '\P{L}')", "Müller"),
        ("REGEXP_SIMILAR('MÜLLER', 'müller', 'i')", 1),
        ("REGEXP_SIMILAR('a{e}', 'a{e}')", 1),
        ("CHARACTER_LENGTH(OREPLACE(RPAD('x', 32000, 'x'), 'x', 'yz'))", 64000),
    ],
)
def test_values(con, sql, value):
    assert run(con, f"SELECT {sql}") == [(value,)]


def test_a_change_of_case_keeps_text_equal_and_on_its_amp(con):
    run(con, "CREATE TABLE p (s VARCHAR(3) CHARACTER SET UNICODE) PRIMARY INDEX (s)")
    con.cursor().executemany("INSERT p (?)", [(letter,) for letter in "ßµÿſıςЖ"] + [(None,)])
    changes = ("UPPER(s)", "LOWER(s)", "LOWER(UPPER(s))", "INITCAP(s)")
    same = " AND ".join(f"s = {each} AND HASHROW(s) = HASHROW({each})" for each in changes)
    assert run(con, f"SELECT COUNT(*) FROM p WHERE {same}") == [(7,)]


@pytest.mark.parametrize(
    "sql",
    [
        "OREPLACE(RPAD('x', 32001, 'x'), 'x', 'yz')",
        "CHAR2HEXINT(RPAD('x', 40000, 'x'))",
        "TO_TIMESTAMP('2024 1234567', 'YYYY FF9')",
    ],
)
def test_a_result_is_refused_and_not_cut(con, sql):
    assert code_of(run, con, f"SELECT {sql}") == 9134


def test_long_like_patterns_agree_with_regular_expressions(con):
    chance, lead = random.Random(1), "é" * 200
    texts = ["".join(chance.choices("aé%", k=chance.randrange(6))) for _ in range(60)]
    run(con, "CREATE TABLE w (a INTEGER, s VARCHAR(300))")
    con.cursor().executemany("INSERT w (?, ?)", [(n, lead + t) for n, t in enumerate(texts)])
    meanings = {"a": "a", "é": "é", "%": ".*", "_": ".", "!%": "%"}
    for _ in range(40):
        pieces = chance.choices(list(meanings), k=chance.randrange(1, 5))
        pattern = "".join(map(meanings.get, pieces))
        found = run(con, "SELECT a FROM w WHERE s LIKE ? ESCAPE '!'", lead + "".join(pieces))
        assert sorted(found) == [(n,) for n, t in enumerate(texts) if re.fullmatch(pattern, t)]


@pytest.mark.parametrize(
    "joined", ["s || RPAD(s, {}, 'é')", "CONCAT(s, RPAD(s, {} - 1, 'é'), 'x')"]
)
def test_joined_text_is_never_longer_than_a_value_may_be(joined):
    cursor = tdsim.connect(amps=1).cursor().execute("CREATE TABLE wide (a INT, s VARCHAR(40000))")
    cursor.execute("INSERT wide (1, RPAD('x', 30000, 'é'))")
    fits = joined.format(34_000)
    cursor.execute(f"SELECT CHARACTERS({fits}), TYPE({fits}) FROM wide")
    assert cursor.fetchall() == [(64_000, "VARCHAR(64000)")]
    with pytest.raises(tdsim.DataError, match="exceeds 64000"):
        cursor.execute(f"SELECT {joined.format(34_001)} FROM wide")
