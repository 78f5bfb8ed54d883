"""What the parser makes of good text."""

from datetime import date
from decimal import Decimal

import pytest

from tdsim.datatypes.types import DataType, Kind
from tdsim.syntax import nodes
from tdsim.syntax.keywords import RESERVED, UNRESERVED, quoted
from tdsim.syntax.parser import parse


def statement(sql):
    (only,) = parse(sql).statements
    return only


def value(sql):
    return statement(f"SELECT {sql}").items[0].expression


def texts(names):
    return [name.text for name in names]


def sketch(node):
    """An expression in prefix form."""
    match node:
        case nodes.Operation(name, args):
            return f"({' '.join([name, *map(sketch, args)])})"
        case nodes.Cast(operand, attributes):
            return f"[{sketch(operand)} {attributes.type or '-'}]"
        case nodes.ColumnName(_, name):
            return name.text
        case nodes.Constant(constant):
            return repr(constant)
    return type(node).__name__


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("a + b * c MOD 2 || d", "(|| (+ a (MOD (* b c) 2)) d)"),
        ("-3 ** 2 ** -a", "(** (** -3 2) (NEG a))"),
        ("a - +1 - -1", "(- (- a 1) -1)"),
        ("a + b (FLOAT) / c", "(/ [(+ a b) FLOAT] c)"),
        ("a (FORMAT '99') (CHAR(5))", "[[a -] CHAR(5)]"),
        ("SUM(q) (FLOAT) AS u", "[AggregateCall FLOAT]"),
        ("d (DATE, FORMAT 'YYYYMMDD')", "[d DATE]"),
        ("d (DATE)", "[d DATE]"),
        ("d (NOT CS)", "[d -]"),
        ("last_day(DATE)", "(LAST_DAY (CURRENT_DATE))"),
        ("f(DATE, 'INTEGER')", "(F (CURRENT_DATE) 'INTEGER')"),
        ("f('INTEGER')", "(F 'INTEGER')"),
        ("INDEX(s, 'a') + HASHAMP()", "(+ (INDEX s 'a') (HASHAMP))"),
        ("CASE a WHEN 1 THEN 2 END", "(VALUED CASE a 1 2 None)"),
        ("CASE WHEN a > 1 THEN 2 ELSE 3 END", "(CASE (> a 1) 2 3)"),
        ("TRIM(LEADING '0' FROM s)", "(LTRIM s '0')"),
        ("TRIM(TRAILING FROM TRIM(s))", "(RTRIM (TRIM s))"),
        ("SUBSTRING(s FROM 2 FOR 3)", "(SUBSTR s 2 3)"),
        ("POSITION('a' IN s)", "(POSITION 'a' s)"),
        ("EXTRACT(MONTH FROM d)", "(EXTRACT MONTH d)"),
        ("d - INTERVAL '90' DAY (3)", "(- d (INTERVAL LITERAL '90' 'DAY' 'DAY'))"),
        ("INTERVAL -'1 02' DAY TO HOUR", "(INTERVAL LITERAL '-1 02' 'DAY' 'HOUR')"),
        ("f(TIME '10:00:00', TIME)", "(F (TIME LITERAL '10:00:00') (TIME))"),
        ("f(TIMESTAMP 'x')", "(F (TIMESTAMP LITERAL 'x'))"),
        ("f(CHAR(s))", "(F (CHAR s))"),
        ("f(DATE (CHAR(8)))", "(F [(CURRENT_DATE) CHAR(8)])"),
        ("td_day_of_week(DATE)", "(TD_DAY_OF_WEEK (CURRENT_DATE))"),
        ("date_of_birth (DATE)", "[date_of_birth DATE]"),
        ("t (TIMESTAMP(0))", "[t TIMESTAMP(0)]"),
        ("CURRENT_TIME(2) (CHAR(8))", "[(CURRENT_TIME 2) CHAR(8)]"),
        (
            "c + (a - b) DAY(4) * 2",
            "(+ c (* [(TIME DIFFERENCE a b 'DAY' 'DAY') INTERVAL DAY(4)] 2))",
        ),
        (
            "a - b HOUR TO SECOND(0)",
            "[(TIME DIFFERENCE a b 'HOUR' 'SECOND') INTERVAL HOUR(2) TO SECOND(0)]",
        ),
        ("PERIOD(DATE, UNTIL_CHANGED)", "(PERIOD (CURRENT_DATE) (UNTIL_CHANGED))"),
        ("END(p P_INTERSECT PERIOD 'x')", "(END (P_INTERSECT p (PERIOD LITERAL 'x')))"),
        ("period (CHAR(6))", "[period CHAR(6)]"),
        ("MOD(a, 2) MOD (3)", "(MOD (MOD a 2) 3)"),
        ("a (CHAR(2), UC)", "[(UPPER [a CHAR(2)]) -]"),
        (
            "TRANSLATE(s USING unicode_to_latin WITH ERROR)",
            "(TRANSLATE s 'UNICODE_TO_LATIN' 'WITH ERROR')",
        ),
        ("USER || DATABASE", "(|| (USER) (DATABASE))"),
        ("((SELECT 1)) + 1", "(+ Subquery 1)"),
    ],
)
def test_values(sql, expected):
    assert sketch(value(sql)) == expected


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("a = 1 OR NOT b = 2 AND c = 3", "(OR (= a 1) (AND (NOT (= b 2)) (= c 3)))"),
        ("(a = 1 AND b = 2) AND (c) = 3", "(AND (= a 1) (= b 2) (= c 3))"),
        ("a NOT BETWEEN 1 AND 2 AND b IS NULL", "(AND (NOT (BETWEEN a 1 2)) (IS NULL b))"),
        ("a NOT IN (1, 2)", "(NOT (IN a 1 2))"),
        ("a IN (DATE)", "(IN a (CURRENT_DATE))"),
        ("a LIKE 'x' ESCAPE '!'", "(LIKE a 'x' '!')"),
        ("a NOT LIKE ALL ('x', 'y')", "(NOT (ANY OF a 'LIKE' 'x' 'y'))"),
        ("a > SOME (1, 2)", "(ANY OF a '>' 1 2)"),
        ("(a, b) NOT IN (SELECT c, d FROM u)", "(NOT Quantified)"),
        ("a IN ((SELECT c FROM u))", "Quantified"),
        ("a IN ((SELECT c FROM u), 1)", "(IN a Subquery 1)"),
        ("p NOT OVERLAPS q OR p CONTAINS d", "(OR (NOT (OVERLAPS p q)) (CONTAINS p d))"),
        ("(a, b) OVERLAPS (c, d)", "(OVERLAPS a b c d)"),
        ("NOT EXISTS (SELECT * FROM u)", "(NOT Exists)"),
    ],
)
def test_conditions(sql, expected):
    assert sketch(statement(f"SELECT a FROM t WHERE {sql}").where) == expected


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("007", 7),
        ("-1.50", Decimal("-1.50")),
        ("-" + "9" * 37 + ".9", Decimal("-" + "9" * 37 + ".9")),
        ("1e3", 1000.0),
        ("'it''s; -- fine'", "it's; -- fine"),
        ("'6a'xb", b"j"),
        ("DATE '2024-02-29'", date(2024, 2, 29)),
        ("'0D0A'XC", "\r\n"),
        ("NULL", None),
    ],
)
def test_constants(sql, expected):
    assert repr(value(sql).value) == repr(expected)


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("INT", DataType(Kind.INTEGER)),
        ("DOUBLE PRECISION", DataType(Kind.FLOAT)),
        ("NUMERIC", DataType(Kind.DECIMAL, precision=5)),
        ("DEC(38, 38)", DataType(Kind.DECIMAL, precision=38, scale=38)),
        ("CHARACTER", DataType(Kind.CHAR, 1)),
        ("CHARACTER VARYING(9) CHARACTER SET UNICODE", DataType(Kind.VARCHAR, 9)),
        ("VARBYTE(4)", DataType(Kind.VARBYTE, 4)),
    ],
)
def test_types(sql, expected):
    assert value(f"CAST(a AS {sql})").attributes.type == expected


@pytest.mark.parametrize(
    ("sql", "in_full"),
    [
        ("NUMBER(*)", "NUMBER"),
        ("NUMBER(*, 2)", "NUMBER(38,2)"),
        ("NUMBER(5)", "NUMBER(5,0)"),
        ("TIME", "TIME(6)"),
        ("PERIOD(TIMESTAMP(0))", "PERIOD(TIMESTAMP(0))"),
        ("INTERVAL YEAR TO MONTH", "INTERVAL YEAR(2) TO MONTH"),
        ("INTERVAL DAY(4) TO SECOND", "INTERVAL DAY(4) TO SECOND(6)"),
        ("INTERVAL SECOND(3, 1)", "INTERVAL SECOND(3,1)"),
    ],
)
def test_the_sizes_that_a_type_has_by_default(sql, in_full):
    assert str(value(f"CAST(a AS {sql})").attributes.type) == in_full


@pytest.mark.parametrize(
    ("loose", "plain"),
    [
        ("\ufeffsel*from\u00a0t /* ; */ -- '", "SELECT * FROM t"),
        ("SEL a FROM t WHERE a NOT= 1 OR a ^= 1", "SELECT a FROM t WHERE a <> 1 OR a NE 1"),
        ("SELECT MINIMUM(a), AVE(a) FROM t", "SELECT MIN(ALL a), AVG(a) FROM t"),
        ("SEL a FROM t HAVING a > 1 GROUP BY a", "SELECT a FROM t GROUP BY a HAVING a GT 1"),
        ("SELECT * FROM (a JOIN b ON 1=1)", "SELECT * FROM a INNER JOIN b ON 1=1"),
        ("SELECT a AS b (TITLE 'c')", "SELECT a (TITLE 'c') b"),
        ("INS t (a) (DATE)", "INSERT INTO t (a) VALUES (CURRENT_DATE)"),
        ("INS t (DATE)", "INSERT INTO t VALUES (CURRENT_DATE)"),
        ("INS t (1, , )", "INSERT INTO t VALUES (1, DEFAULT, DEFAULT)"),
        ("INS t (a) (SEL 1)", "INSERT INTO t (a) SELECT 1"),
        ("UPD t SET a = 1 ALL", "UPDATE t SET a = 1"),
        ("DEL t ALL", "DELETE FROM t"),
        ("CT t (a INT WITH DEFAULT)", "CREATE TABLE t (a INTEGER DEFAULT 0)"),
        ("COLLECT STATS t COLUMN a", "COLLECT STATISTICS COLUMN (a) ON t"),
        ("DROP STAT ON t INDEX (a, b)", "DROP STATISTICS INDEX (a, b) ON t"),
        ("CREATE DATABASE d AS PERM = 9, JOURNAL", "CREATE DATABASE d AS PERMANENT = 9 BYTES"),
        ("INS t (a = 1, b = 2)", "INSERT INTO t (a, b) VALUES (1, 2)"),
        ("USING a (INT), b (CHAR(2)) SEL :a", "USING (a INTEGER, b CHAR(2)) SELECT :a"),
        ("LOCK t SHARE SEL 1", "LOCKING TABLE t FOR READ SELECT 1"),
        ("SEL LAG(f(a) IGNORE NULLS) OVER ()", "SEL LAG(f(a)) IGNORE NULLS OVER ()"),
        ("CT t (a INT BETWEEN 1 AND 5)", "CT t (a INT CHECK (a BETWEEN 1 AND 5))"),
        ("CT t (a DATE WITH DEFAULT)", "CT t (a DATE DEFAULT DATE)"),
        ("CT t (a TIME(0) WITH DEFAULT)", "CT t (a TIME(0) DEFAULT CURRENT_TIME(0))"),
        (
            "CT t (a INTERVAL DAY TO MINUTE WITH DEFAULT)",
            "CT t (a INTERVAL DAY TO MINUTE DEFAULT INTERVAL '0 00:00' DAY TO MINUTE)",
        ),
        ("CREATE VOLATILE SET TABLE t (a INT)", "CREATE SET VOLATILE TABLE t (a INT)"),
        ("HELP COLUMN t.a, t.b", "HELP COLUMN a, b FROM t"),
        ("HELP COLUMN d.t.*", "HELP COLUMN * FROM d.t"),
        ("COMMENT d.t.c 'x'", "COMMENT ON COLUMN d.t.c IS 'x'"),
        ("EXEC m ()", "EXECUTE m"),
        ("BT; ; ABORT; ET;", "BEGIN TRANSACTION; ROLLBACK WORK; END TRANSACTION"),
    ],
)
def test_spellings_that_mean_the_same(loose, plain):
    assert parse(loose) == parse(plain)


def test_an_empty_request_has_no_statements():
    assert parse("") == parse(" ; -- nothing") == nodes.Request((), 0)


def test_parameters_are_numbered_across_the_request():
    request = parse("SELECT '?', ?; INSERT INTO t VALUES (?, ?)")
    assert request.parameter_count == 3
    assert [entry.position for entry in request.statements[1].values] == [1, 2]


def test_spans_cover_what_was_written():
    sql = "BT;  SELECT (a + 1) * f(b) AS c FROM db.t WHERE a IS NULL ; ET"
    select = parse(sql).statements[1]
    spanned = [select, select.items[0].expression, select.tables[0], select.where]
    assert [sql[slice(*node.span)] for node in spanned] == [
        "SELECT (a + 1) * f(b) AS c FROM db.t WHERE a IS NULL",
        "(a + 1) * f(b)",
        "db.t",
        "a IS NULL",
    ]


@pytest.mark.parametrize("name", [*sorted(UNRESERVED), "Emp#", "$a", "größe", 'a "b"', "Year", "1"])
def test_a_quoted_name_reads_back(name):
    sql = quoted(name)
    select = statement(f"SELECT {sql} {sql} FROM {sql} ORDER BY {sql} NULLS LAST")
    assert select.items[0].alias.text == select.order_by[0].expression.name.text == name


def test_only_names_that_need_quotes_get_them():
    assert quoted("Dept_No") == "Dept_No"
    assert all(quoted(word) != word for word in RESERVED)


def test_intersect_binds_tighter_and_order_by_belongs_to_the_whole():
    query = statement(
        "SEL 1 UNION ALL SEL 2 UNION ALL SEL 3 INTERSECT SEL 4 MINUS SEL 5 ORDER BY 1"
    )
    union, last = query.branches
    assert (query.operator, len(query.order_by), last.order_by) == ("EXCEPT", 1, ())
    assert (union.keep_duplicates, len(union.branches)) == (True, 3)
    assert union.branches[2].operator == "INTERSECT"


@pytest.mark.parametrize(
    ("rows", "start", "end"),
    [
        ("UNBOUNDED PRECEDING", None, 0),
        ("2 PRECEDING", -2, 0),
        ("BETWEEN 3 PRECEDING AND 1 PRECEDING", -3, -1),
        ("BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING", 0, None),
    ],
)
def test_a_window(rows, start, end):
    call = value(f"SUM(x) OVER (PARTITION BY a, b ORDER BY c DESC RESET WHEN x < 0 ROWS {rows})")
    assert (call.name, len(call.partition_by), call.order_by[0].descending) == ("SUM", 2, True)
    assert (sketch(call.reset_when), call.frame.start, call.frame.end) == ("(< x 0)", start, end)


@pytest.mark.parametrize(
    ("sql", "args", "descending"),
    [
        ("CSUM(x, a, b DESC)", ["x"], [False, True]),
        ("MAVG(x, 3, a)", ["x", "3"], [False]),
        ("RANK(a, b ASC)", [], [True, False]),
    ],
)
def test_the_old_window_functions_end_with_their_sort_keys(sql, args, descending):
    call = value(sql)
    assert call.old_form
    assert [sketch(arg) for arg in call.args] == args
    assert [key.descending for key in call.order_by] == descending


def test_with_grouping_sets_qualify_and_sample():
    query = statement("""
        WITH RECURSIVE c (n) AS (SEL 1 FROM t), d AS (SEL 2 m)
        SEL n FROM c GROUP BY k, ROLLUP (a, (b, c)) QUALIFY n = 1
        SAMPLE WITH REPLACEMENT 5, .25 ORDER BY 1""")
    assert [(texts(each.columns), each.recursive) for each in query.definitions] == [
        (["n"], True),
        ([], False),
    ]
    select = query.query
    plain, rollup = select.group_by
    assert (sketch(plain), rollup.kind, [*map(len, rollup.elements)]) == ("k", "ROLLUP", [1, 2])
    assert (select.sample.sizes, select.sample.with_replacement) == (((5, Decimal("0.25")),), True)
    assert (sketch(select.qualify), len(select.order_by)) == ("(= n 1)", 1)


def test_merge_and_upsert():
    merge = statement("""
        MERGE INTO t USING VALUES (1, 2) AS s (k, v) ON t.k = s.k
        WHEN NOT MATCHED THEN INS (s.k, s.v) WHEN MATCHED THEN UPD SET v = s.v""")
    assert (texts(merge.source.columns), merge.deletes) == (["k", "v"], False)
    assert (len(merge.assignments), merge.insert.columns, len(merge.insert.values)) == (1, (), 2)
    upsert = statement("UPD t SET v = 2 WHERE k = 1 ELSE INS t (1, 2)")
    assert (sketch(upsert.update.where), len(upsert.insert.values)) == ("(= k 1)", 2)


def test_long_chains_are_flat():
    length = 20_000
    where = "SELECT a FROM t WHERE "
    assert len(statement(where + f"a IN ({'1, ' * length} 1)").where.args) == length + 2
    assert len(statement(where + " OR ".join(["a = 1"] * 2000)).where.args) == 2000
    assert len(statement(" UNION ".join(["SELECT a FROM t"] * 2000)).branches) == 2000


def test_a_table_as_show_table_prints_it():
    table = statement("""
        CREATE MULTISET TABLE zoo.pen ,FALLBACK , NO BEFORE JOURNAL, NO AFTER JOURNAL,
            CHECKSUM = DEFAULT, DEFAULT MERGEBLOCKRATIO, MAP = TD_MAP1
            (id INTEGER NOT NULL PRIMARY KEY,
             tag VARCHAR(12) CHARACTER SET LATIN NOT CASESPECIFIC DEFAULT 'x',
             built DATE FORMAT 'YY/MM/DD',
             CONSTRAINT one_tag UNIQUE (tag))
        PRIMARY INDEX ( id )
        INDEX by_age ALL ( built ) ORDER BY VALUES ( built )""")
    assert (table.multiset, table.fallback) == (True, True)
    assert [(index.role, texts(index.columns)) for index in table.indexes] == [
        ("PRIMARY KEY", ["id"]),
        ("UNIQUE", ["tag"]),
        ("PRIMARY INDEX", ["id"]),
        ("INDEX", ["built"]),
    ]
    key, tag, built = table.columns
    assert (key.not_null, tag.not_null, tag.default.value) == (True, False, "x")
    assert (tag.attributes.unicode, tag.attributes.case_specific) == (False, False)
    assert built.attributes.format == "YY/MM/DD"
    assert [(option.subject, option.text) for option in table.options] == [
        ("BEFORE JOURNAL", "NO BEFORE JOURNAL"),
        ("AFTER JOURNAL", "NO AFTER JOURNAL"),
        ("CHECKSUM", "CHECKSUM = DEFAULT"),
        ("MERGEBLOCKRATIO", "DEFAULT MERGEBLOCKRATIO"),
        ("MAP", "MAP = TD_MAP1"),
    ]


@pytest.mark.parametrize(
    ("items", "fixed"),
    [("(a, b), (ROWID)", 2), ("(a), (b, t.ROWID AS r)", 1), ("(a + 1) AS x, (b), c", None)],
)
def test_the_compressed_form_of_a_join_index(items, fixed):
    index = statement(f"CREATE JOIN INDEX j AS SELECT {items} FROM t WHERE a = b INDEX (a)")
    assert (index.fixed_items, len(index.query.items), len(index.indexes)) == (fixed, 3, 1)


def test_a_hash_index():
    index = statement("CREATE HASH INDEX h, FALLBACK (a, b) ON t BY (a) ORDER BY HASH (a)")
    assert (texts(index.columns), texts(index.by)) == (["a", "b"], ["a"])
    assert index.fallback and index.ordering.by_hash
