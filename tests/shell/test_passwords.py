"""No password is shown or saved, and nothing else is changed."""

from contextlib import suppress
from pathlib import Path

import pytest
from command_line import run_fixture  # noqa: F401

import tdsim
from tdsim.shell.splitter import without_passwords
from tdsim.syntax.passwords import masked

USER = "CREATE USER u AS PERM = 0, "
SQL = [
    f"{USER}PASSWORD = s3cret",
    f"{USER}password='it''s s3cret', SPOOL = 1e6",
    f'{USER}PASSWORD /* mine */ =\n"s3cret"',
    f"{USER}PASSWORD = p@ss-s3cret!",
    f"{USER}PASSWORD = s3cret oops",
    f"{USER}PASSWORD s3cret",
    f"{USER}PASSWORD = (s3cret)",
    f"{USER}PASSWORD = 's3cret",
    "MODIFY USER u AS PASSWORD = s3cret",
    "CREATE USER u IDENTIFIED BY s3cret",
    "CREATE AUTHORIZATION a USER 'me' PASSWORD 's3cret' SESSION_TOKEN 's3cret'",
    """SELECT * FROM (LOCATION = '/s3/b' AUTHORIZATION = '{"Access_Key":"s3cret"}') AS d""",
    f"CREATE MACRO m AS ({USER}PASSWORD = s3cret;)",
    "CREATE VIEW v AS /* it's .LOGON h/me,s3cret */ SELECT 1 AS a",
    f"SELECT 1 -- don't: {USER}PASSWORD = 's3cret'",
    "SELECT 1 .LOGON h/me,s3cret",
    "SELECT a FROM t\n.login h/me,s3cret",
]
COMMANDS = [
    ".LOGON h/me\ns3cret",
    ".login h/me,s3cret",
    ".CONNECT h/me,s3cret",
    ".SET LOGON h/me,s3cret",
    "/* .LOGON h/me\ns3cret */",
    f".REMARK don't\n{USER}PASSWORD = 's3cret'",
    f".IF ERRORCODE = 0 THEN {USER}PASSWORD = s3cret",
]
ORDINARY = [
    "INSERT t ('rule: password=required')",
    "INSERT t ('see .logon in the manual, or .logon h/me,pw')",
    "INSERT t ('PASSWORD ''x''')",
    """SELECT t.logon, t .logon, t.password FROM t WHERE "password" = 'x'""",
    "SELECT t.login +a/b, t.logon x/*y*/, 1 FROM t",
    "SELECT password_age FROM t\n.quit",
    "MODIFY USER u AS PASSWORD = (EXPIRE = 0)",
    "GRANT LOGON ON ALL TO u WITH NULL PASSWORD",
    "SELECT 1 -- After .logon succeeds, the password is forgotten",
    "--@run SELECT 'password=required'",
]


@pytest.mark.parametrize("sql", ORDINARY)
def test_other_text_is_left_whole(sql):
    assert masked(sql) == without_passwords(sql, {"quit"}) == sql


def test_a_comment_still_ends_where_it_did():
    assert masked("SELECT /* password 'x */ 1") == "SELECT /* password 'hidden*/ 1"


@pytest.mark.parametrize("text", SQL + COMMANDS)
def test_the_shell_shows_and_saves_no_password(run, text):
    log = "SELECT QueryText, ErrorText FROM DBC.QryLogV"
    done = run("--html", "a.html", "-c", ".record r.sql", "-c", text, "-c", log)
    history = without_passwords(text, {"logon", "remark", "if"})
    saved = Path("a.html").read_text("utf-8") + Path("r.sql").read_text("utf-8")
    assert "s3cret" not in done.out + done.err + saved + history
    assert run("r.sql").status == 0  # what failed fails again, as the recording expects


@pytest.mark.parametrize("sql", SQL)
def test_the_engine_keeps_no_password(sql, tmp_path):
    with tdsim.connect(tmp_path / "a.tdsim") as con:
        with suppress(tdsim.Error):
            con.cursor().execute(sql)
        log = con.cursor().execute("SELECT QueryText, ErrorText FROM DBC.QryLogV").fetchall()
    assert log and "s3cret" not in str(log)
    assert b"s3cret" not in (tmp_path / "a.tdsim").read_bytes()


def test_a_password_that_teradata_refuses_is_still_refused(run):
    assert run("-c", f"{USER}PASSWORD = p@ss").status == 1
    assert run("-c", f'{USER}PASSWORD = "p@ss"').status == 0


def test_a_recording_replays_strings_and_logons(run):
    typed = [
        "CREATE USER u AS PERM = 1e6, PASSWORD = x",
        ".LOGON h/u,x",
        "CREATE TABLE t (v VARCHAR(60))",
        *ORDINARY[:2],
    ]
    run("-c", ".record r.sql", *(part for text in typed for part in ("-c", text)))
    done = run("--format", "csv", "r.sql", "-c", "SELECT v FROM u.t ORDER BY 1")
    assert done.out == 'v\nrule: password=required\n"see .logon in the manual, or .logon h/me,pw"\n'


DYNAMIC = "'CREATE USER ' || name || ' FROM DBC AS PERM = 0, PASSWORD = ''s3cret'''"


@pytest.mark.parametrize(
    ("body", "is_stored_without"),
    [
        (f"EXECUTE IMMEDIATE {DYNAMIC};", True),
        (f"CALL DBC.SysExecSQL({DYNAMIC});", True),
        (f"PREPARE made FROM {DYNAMIC}; EXECUTE made;", True),
        (f"DECLARE s VARCHAR(99); SET s = {DYNAMIC}; EXECUTE IMMEDIATE s;", False),
        (
            """EXECUTE IMMEDIATE 'CREATE USER u FROM DBC AS PERM=0, PASSWORD="' || name || '"';""",
            True,
        ),
    ],
)
def test_a_password_in_dynamic_sql_is_not_logged(body, is_stored_without):
    cur = tdsim.connect().cursor()
    cur.execute(f"CREATE PROCEDURE p (name VARCHAR(9)) BEGIN {body} END").execute("CALL p('u')")
    assert cur.execute("SELECT * FROM DBC.DatabasesV WHERE DatabaseName = 'u'").rowcount == 1
    assert "s3cret" not in str(cur.execute("SELECT QueryText FROM DBC.QryLogV").fetchall())
    assert ("s3cret" not in str(cur.execute("SHOW PROCEDURE p").fetchall())) == is_stored_without


def test_a_string_that_reads_as_a_definition_is_kept_as_data(run):
    log = "SELECT QueryText FROM DBC.QryLogV"
    done = run("--format", "csv", "-c", f"SELECT '{USER}PASSWORD = s3cret' AS a", "-c", log)
    assert done.out.count("s3cret") == done.out.count("hidden") == 1
