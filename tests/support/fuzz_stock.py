"""Good input for fuzz.py to spoil: procedures, load jobs, escape clauses and workbench calls.

A line is one choice. In it, @ stands for an expression, ~ for a type, and § for a statement.
"""

TABLES = """
CREATE TABLE hive (id INTEGER NOT NULL, kg DECIMAL(4,1) CHECK (kg > 0), seen DATE)
  UNIQUE PRIMARY INDEX (id);
CREATE MULTISET TABLE bare (id INTEGER, kg DECIMAL(4,1), seen DATE) PRIMARY INDEX (id);
INSERT hive (1, 10, DATE '2024-01-01'); INSERT hive (2, 20, NULL);
CREATE PROCEDURE twice (a INTEGER, INOUT b INTEGER) SET b = a * 2;
"""

PROCEDURE = """REPLACE PROCEDURE p (IN a INTEGER, INOUT x {}, OUT o VARCHAR(50))
DYNAMIC RESULT SETS 1 top_block: BEGIN
DECLARE i, n INTEGER DEFAULT 0; DECLARE s VARCHAR(60) DEFAULT 'DELETE hive WHERE id = ?';
DECLARE d DATE DEFAULT DATE '2024-02-29'; DECLARE y {}; DECLARE odd CONDITION;
DECLARE c SCROLL CURSOR FOR SELECT id, kg FROM hive;
DECLARE back CURSOR WITH RETURN FOR query_text;
{}
END top_block"""
VARIABLES = ["a", "x", "i", "n", "s", "d", "y", ":i", ":x", "SQLCODE", "ACTIVITY_COUNT"]
STATEMENTS = """
SET o = @;
SET x = @;
SET y = @;
SET i = i + 1;
IF @ < @ THEN § ELSEIF @ IS NULL THEN § ELSE § END IF;
IF EXISTS (SELECT 1 FROM hive WHERE id = @) THEN § END IF;
CASE @ WHEN @ THEN § ELSE § END CASE;
CASE WHEN @ = @ THEN § END CASE;
WHILE n < 3 DO SET n = n + 1; § END WHILE;
BEGIN DECLARE z ~; SET z = @; SET o = z; END;
BEGIN DECLARE z ~ DEFAULT 1; § SET x = z; END;
BEGIN DECLARE CONTINUE HANDLER FOR SQLEXCEPTION § § § END;
BEGIN DECLARE EXIT HANDLER FOR NOT FOUND, SQLSTATE '23505' § § END;
BEGIN DECLARE EXIT HANDLER FOR odd RESIGNAL SET MESSAGE_TEXT = s; § SIGNAL odd; END;
again: REPEAT SET n = n + 1; § IF n < 2 THEN ITERATE again; END IF; UNTIL n > 2 END REPEAT again;
once: LOOP § LEAVE once; END LOOP once;
LEAVE top_block;
FOR r AS SELECT id, @ AS v FROM hive DO SET o = r.v; § END FOR;
FOR r AS u CURSOR FOR SELECT id FROM hive DO UPDATE hive SET kg = @ WHERE CURRENT OF u; § END FOR;
FOR r AS u CURSOR FOR SELECT kg FROM hive DO § DELETE hive WHERE CURRENT OF u; END FOR;
OPEN c; FETCH c INTO i, y; § FETCH FIRST FROM c INTO x, o; CLOSE c;
FETCH c INTO i, x;
PREPARE query_text FROM 'SELECT id, ? FROM hive'; OPEN back USING x; §
PREPARE change_text FROM s; EXECUTE change_text USING y;
DEALLOCATE PREPARE query_text;
EXECUTE IMMEDIATE 'UPDATE hive SET kg = ' || @;
CALL DBC.SysExecSQL(@);
SELECT @, COUNT(*) INTO y, i FROM hive WHERE id = @ GROUP BY 1;
SELECT TOP :a kg INTO x FROM hive;
INSERT hive (@, @, d);
INSERT bare SELECT id + a, @, seen FROM hive;
UPDATE hive SET kg = @ WHERE id = i ELSE INSERT hive (i, 1, NULL);
MERGE INTO hive USING VALUES (a) AS v (k) ON id = k WHEN MATCHED THEN UPDATE SET kg = @;
DELETE hive WHERE id = @;
BEGIN REQUEST INSERT bare (a, 1, d); DELETE hive WHERE kg > @; END REQUEST;
CREATE VOLATILE TABLE w AS (SELECT @ AS v) WITH DATA ON COMMIT PRESERVE ROWS; § DROP TABLE w;
ALTER TABLE hive DROP kg;
DROP TABLE hive;
DROP PROCEDURE twice;
BT; § ET;
COMMIT;
ROLLBACK;
CALL twice(@, x);
IF a > 0 THEN CALL p(a - 1, x, o); END IF;
SIGNAL SQLSTATE '01777' SET MESSAGE_TEXT = s;
SIGNAL odd;
GET DIAGNOSTICS EXCEPTION 1 o = MESSAGE_TEXT, x = RETURNED_SQLSTATE;
GET DIAGNOSTICS y = ROW_COUNT, o = COMMAND_FUNCTION;
""".strip().splitlines()

RECORDS = "1,10.5,2024-01-01\n2,?,\n3,7,2024-02-30\n4,,\n1,10.5,2024-01-01\n5,-1,\n6,1000,\n"
_FASTLOAD = """SESSIONS 4; ERRLIMIT 25;
LOGON host/dbc,dbc;
{}
BEGIN LOADING bare ERRORFILES e1, e2 CHECKPOINT 2 {};
{}
END LOADING;
LOGOFF;"""
_LAYOUT = """.LAYOUT rec;
.FIELD id * VARCHAR(11);
.FIELD kg * VARCHAR(8) NULLIF kg = '?' DROP LEADING BLANKS;
.FILLER seen * VARCHAR(10);
.FIELD both_of id || kg;
.DML LABEL weigh IGNORE DUPLICATE ROWS DO INSERT FOR MISSING UPDATE ROWS;
UPDATE hive SET kg = kg + :kg WHERE id = :id;
INSERT INTO hive (id, kg) VALUES (:id, :kg);
.DML LABEL swap MARK MISSING DELETE ROWS;
DELETE FROM hive WHERE id = :id;
INSERT INTO bare VALUES (:both_of, :kg, NULL);
.IMPORT INFILE hives.csv FROM 1 FOR 9 FORMAT VARTEXT ',' NOSTOP QUOTE OPTIONAL TRIM BOTH
LAYOUT rec APPLY weigh WHERE id <> '4' APPLY swap WHERE seen IS NULL;
"""
EXPORT = """.LOGTABLE job_log;
.BEGIN EXPORT SESSIONS 2;
.EXPORT OUTFILE hives.dat MODE INDICATOR FORMAT FASTLOAD OUTLIMIT 5 MLSCRIPT back.ml;
SELECT id, kg, seen FROM hive;
.END EXPORT;"""
JOBS = [
    _FASTLOAD.format(
        "DROP TABLE e1;\nSET RECORD VARTEXT ',';\nRECORD 1 THRU 9;\nDEFINE id (VARCHAR(11)),\n"
        "kg (VARCHAR(8), NULLIF = '?'), seen (VARCHAR(10)) FILE = hives.csv;\nSHOW;",
        "",
        "INSERT INTO bare VALUES (:id, :kg, :seen (DATE, FORMAT 'YYYY-MM-DD'));",
    ),
    _FASTLOAD.format(
        "SET RECORD FORMATTED;\nDEFINE FILE = hives.dat;", "INDICATORS", "INSERT bare.*;"
    ),
    _FASTLOAD.format(
        "SET RECORD UNFORMATTED;\nDEFINE id (~), kg (BYTEINT, NULLIF = 0) FILE = hives.csv;"
        "\nRECORD THRU 2;",
        "",
        "INSERT bare (id, kg) VALUES (:id, :kg);",
    ),
    f""".LOGTABLE job_log;
.LOGON host/dbc,dbc;
.SET target TO 'hive';
.BEGIN IMPORT MLOAD TABLES &target, bare WORKTABLES w1 ERRORTABLES e1 e2 ERRLIMIT 9 50;
{_LAYOUT}.END MLOAD;
.IF &SYSETCNT > 0 THEN;
.DISPLAY 'errors' TO FILE said.txt;
.ELSE;
.ACCEPT one FROM FILE hives.csv;
.ENDIF;
.LOGOFF &SYSRC;""",
    f".LOGTABLE job_log;\n.BEGIN LOAD PACK 3 ERRORTABLE e APPEND ERRLIMIT 9;\n{_LAYOUT}.END LOAD;",
    """.LOGTABLE job_log;
.DATEFORM INTEGERDATE;
.BEGIN MLOAD TABLES bare;
.LAYOUT rec INDICATORS;
.TABLE hive;
.FIELD early 1 SMALLINT;
.DML LABEL add_it;
INSERT INTO bare.*;
.IMPORT INFILE hives.dat FORMAT FASTLOAD LAYOUT rec APPLY add_it;
.END MLOAD;""",
    """.LOGTABLE job_log;
.BEGIN DELETE MLOAD TABLES hive;
DELETE FROM hive WHERE kg > :least;
.LAYOUT rec;
.FIELD least 1 CHAR(1);
.IMPORT INFILE hives.csv THRU 1 FORMAT TEXT LAYOUT rec;
.END MLOAD;
RELEASE MLOAD hive;""",
    EXPORT,
    EXPORT.replace("SELECT id,", "SELECT @, CAST(@ AS ~),"),
]

ESCAPED = """
SELECT {d '2024-02-29'} + 1, {t '01:02:03'}, {fn HOUR({ts '2024-02-29 13:14:15.5'})}
SELECT {fn UCASE({fn CONCAT(@, 'b')})}, {fn LOCATE('a', @)}, {fn NOW()} FROM hive
SELECT {fn CONVERT(@, SQL_DECIMAL(3, 1))}, {fn ATAN2(?, 1)}, {fn ABS(?)} FROM hive
SELECT CAST(@ AS ~), @ FROM hive
SELECT h.id FROM {oj hive h LEFT JOIN bare b ON h.id = b.id} WHERE 'a' LIKE 'a' {escape '!'}
{call twice(?, ?)}
{fn teradata_parameter(1, ~)}{fn teradata_parameter(2, PERIOD(DATE))}SELECT ?, ?
{fn teradata_read_csv(hives.csv)}INSERT bare (?, NULLIF(?, 'x'), NULL); SELECT ?
{fn teradata_read_parquet(hives.csv)}INSERT bare (?, ?, ?)
{fn teradata_write_csv(out.csv)}SELECT id, @ FROM hive; SHOW TABLE hive; DELETE bare
{fn teradata_amp_count}{fn teradata_provide(transaction_mode)}{fn teradata_get_warnings}
""".strip().splitlines()
ESCAPE_OPTIONS = """
{fn teradata_nativesql}
{fn teradata_values_off}
{fn teradata_request_timeout(5)}
{fn teradata_field_sep(';')}
{fn teradata_field_quote('''')}
{fn teradata_autocommit_off}
{fn teradata_try_fastload}
{fn teradata_write_csv(out.csv)}
""".strip().splitlines()

WORKBENCH_SCRIPTS = """
SELECT id, @ FROM hive;
EXPLAIN SELECT * FROM hive JOIN bare ON hive.kg = bare.kg;
BT; UPDATE hive SET kg = 3 WHERE id = 1;
ROLLBACK;
CALL twice(1, @);
.skew hive
.load hives.csv loaded
.hint
.check
.next
.sessions
""".strip().splitlines()
# The fuzzer fills in the values that are None: a script, or the key of a card or an answer.
WORKBENCH_CALLS = [
    *[("POST /api/do/run", {"space": "own", "session": "", "text": None, "cursor": -1})] * 4,
    ("POST /api/do/run", {"space": "own", "session": "b", "text": None, "cursor": 3}),
    ("POST /api/do/run", {"space": "lesson", "session": "", "text": None}),
    ("POST /api/do/close-session", {"space": "own", "session": "b"}),
    ("POST /api/do/open-lesson", {"key": "mine.sql"}),
    ("POST /api/do/step", {"to_exercise": True}),
    *[
        ("POST /api/do/inspect", {"card": None, "view": view})
        for view in ("plan", "profile", "why", "compare")
    ],
    ("POST /api/do/rows", {"answer": None, "start": 1}),
    ("POST /api/do/complete", {"space": "own", "session": "", "before": None, "after": " hive"}),
    ("POST /api/do/tables", {"space": "own"}),
    ("POST /api/do/preview", {"file": "hives.csv", "table": "t", "options": "skip 1"}),
    ("POST /api/draft", {"space": "own", "session": "", "text": None}),
    ("POST /api/cancel", {}),
    ("POST /api/join", {"name": "Ada", "code": ""}),
    ("POST /api/upload", {"name": "hives.csv"}),
    ("POST /teacher/assign", {"key": "mine.sql"}),
    ("POST /teacher/lesson", {"name": "mine.sql"}),
    ("GET /api/download", {"answer": None, "format": "csv"}),
    ("GET /api/download", {"answer": None, "format": "parquet"}),
    ("GET /api/news", {"version": "x", "after": 0}),
    ("GET /teacher/student", {"seat": 1}),
    *[(f"GET /api/{call}", {}) for call in ("about", "history", "course")],
    *[(f"GET /teacher/{call}", {}) for call in ("class", "marks.csv")],
]
ODD_JSON = [None, True, -1, 0, 2**31, 2**63, -(2**70), 1.5, "", " ", "a" * 300, [], {}, "lesson"]
