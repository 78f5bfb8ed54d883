"""Who may do what. The expected outcomes are those of Teradata's manuals."""

import shutil

import pyarrow as pa
import pytest
from command_line import run_fixture  # noqa: F401
from database_files import opened
from paths import DATABASE_FILES
from sql import Sql

from sessions import Client
from tdsim import Error
from tdsim.engine.backups import backup, restore

SETUP = """
CREATE DATABASE hr AS PERM = 1e7
CREATE DATABASE front AS PERM = 1e6
CREATE USER ann AS PERM = 1e6, PASSWORD = x
CREATE USER bob AS PERM = 1e6, PASSWORD = x
CREATE TABLE hr.pay (id INTEGER NOT NULL PRIMARY KEY, who VARCHAR(9), amount INTEGER)
CREATE TABLE hr.notes (id INTEGER)
INSERT hr.pay (1, 'ann', 111)
INSERT hr.pay (2, 'bob', 222)
CREATE INDEX (amount) ON hr.pay
COLLECT STATISTICS COLUMN (amount) ON hr.pay
CREATE VIEW hr.mine AS SELECT id, amount FROM hr.pay WHERE who = USER
CREATE VIEW front.pay AS SELECT * FROM hr.pay
CREATE MACRO hr.bonus AS (UPDATE hr.pay SET amount = amount + 1;)
CREATE TRIGGER hr.noted AFTER INSERT ON hr.notes FOR EACH ROW (DELETE hr.pay WHERE id = 2;)
CREATE TYPE euro AS DECIMAL(9,2) FINAL
""".strip().splitlines()


class Users(Sql):
    def by(self, user):
        self.user = user
        return self

    def refusal(self, request):
        with pytest.raises(Error) as raised:
            self.execute(request)
        return raised.value


@pytest.fixture(scope="module")
def start():
    session = Users(2)
    session.run(*SETUP)
    return session


@pytest.fixture
def db(start):
    session = Users(2)
    session.commit_state(start.current)
    return session


MERGE = "MERGE INTO hr.pay USING VALUES (1) AS s (k) ON id = k WHEN"
NEEDS = [
    ("SELECT * FROM hr.pay", "SELECT ON hr.pay"),
    ("SELECT COUNT(*) FROM hr.pay", "SELECT ON hr"),
    ("SELECT hr.pay.who", "SELECT (who) ON hr.pay"),
    ("SELECT 1 WHERE 1 IN (SELECT id FROM hr.pay)", "SELECT (id) ON hr.pay"),
    ("SELECT id FROM hr.pay ORDER BY amount", "SELECT (id) ON hr.pay; SELECT (amount) ON hr.pay"),
    ("EXPLAIN DELETE hr.pay", "DELETE ON hr.pay"),
    ("ABORT FROM hr.pay WHERE id = 9", "SELECT ON hr.pay"),
    ("INSERT hr.pay (3, 'c', 3)", "INSERT ON hr.pay"),
    ("INSERT hr.pay (id) SELECT 3", "INSERT (id) ON hr.pay"),
    ("INSERT hr.notes DEFAULT VALUES", "INSERT ON hr.notes"),
    ("UPDATE hr.pay SET amount = 0", "UPDATE (amount) ON hr.pay"),
    ("UPDATE hr.pay SET amount = amount + 1", "UPDATE ON hr.pay; SELECT (amount) ON hr.pay"),
    ("DELETE hr.pay", "DELETE ON hr.pay"),
    ("DELETE hr.pay WHERE id = 1", "DELETE ON hr.pay; SELECT ON hr.pay"),
    (f"{MERGE} MATCHED THEN DELETE", "DELETE ON hr; SELECT ON hr"),
    (f"{MERGE} MATCHED THEN UPDATE SET who = 'x'", "UPDATE ON hr; SELECT ON hr"),
    (f"{MERGE} NOT MATCHED THEN INSERT (k, 'c', 3)", "INSERT ON hr; SELECT ON hr"),
    (
        "UPDATE hr.pay SET who = 'x' WHERE id = 1 ELSE INSERT hr.pay (1, 'x', 1)",
        "UPDATE ON hr; INSERT ON hr; SELECT ON hr",
    ),
    ("LOCKING hr.pay FOR WRITE SELECT 1", "UPDATE ON hr.pay"),
    ("SELECT * FROM hr.mine", "SELECT ON hr.mine"),
    ("UPDATE hr.mine SET amount = 1", "UPDATE (amount) ON hr.mine"),
    ("EXEC hr.bonus", "EXECUTE ON hr.bonus"),
    ("CREATE TABLE hr.t (a INTEGER)", "CREATE TABLE ON hr"),
    ("CREATE TABLE ann.t AS hr.pay WITH DATA", "SELECT ON hr.pay"),
    ("CREATE TABLE ann.t (a INTEGER REFERENCES hr.pay)", "REFERENCES (id) ON hr.pay"),
    ("CREATE TABLE ann.t (a INTEGER, e euro)", "UDTUSAGE ON TYPE euro"),
    ("CREATE TYPE yen AS INTEGER FINAL", "UDTTYPE ON SYSUDTLIB"),
    ("ALTER TABLE hr.pay ADD more INTEGER", "DROP TABLE ON hr.pay"),
    ("COMMENT ON hr.pay IS 'x'", "DROP TABLE ON hr.pay"),
    ("RENAME TABLE hr.pay TO wages", "DROP TABLE ON hr.pay; CREATE TABLE ON hr"),
    ("DROP TABLE hr.pay", "TABLE ON hr"),
    ("CREATE INDEX (who) ON hr.pay", "INDEX ON hr.pay"),
    ("DROP INDEX (amount) ON hr.pay", "DROP TABLE ON hr.pay"),
    ("CREATE JOIN INDEX ann.j AS SELECT id, who FROM hr.pay", "INDEX ON hr.pay"),
    ("CREATE HASH INDEX hr.h (who) ON hr.pay", "INDEX ON hr.pay; CREATE TABLE ON hr"),
    ("COLLECT STATISTICS ON hr.pay", "STATISTICS ON hr.pay"),
    ("DROP STATISTICS ON hr.pay", "STATISTICS ON hr"),
    ("SHOW STATISTICS VALUES ON hr.pay", "SELECT ON hr"),
    ("HELP STATISTICS hr.pay", "SHOW ON hr.pay"),
    ("SHOW TABLE hr.pay", "INSERT (id) ON hr.pay"),
    ("HELP DATABASE hr", "SHOW ON hr"),
    ("CREATE VIEW hr.v AS SELECT id FROM hr.pay", "CREATE VIEW ON hr; SELECT ON hr.pay"),
    ("REPLACE VIEW hr.mine AS SELECT 1 AS one", "DROP VIEW ON hr.mine"),
    ("CREATE MACRO hr.m AS (DELETE hr.pay;)", "CREATE MACRO ON hr; DELETE ON hr.pay"),
    ("CREATE MACRO hr.m AS (DROP TABLE hr.pay;)", "CREATE MACRO ON hr; DROP TABLE ON hr.pay"),
    ("CREATE MACRO hr.m AS (EXEC hr.bonus;)", "CREATE MACRO ON hr; EXEC ON hr.bonus"),
    ("DROP MACRO hr.bonus", "DROP MACRO ON hr.bonus"),
    (
        "CREATE TRIGGER ann.g AFTER DELETE ON hr.pay FOR EACH ROW (DELETE hr.notes;)",
        "CREATE TRIGGER ON hr.pay; DELETE ON hr.notes",
    ),
    ("ALTER TRIGGER hr.noted DISABLED", "DROP TRIGGER ON hr.notes"),
    ("DROP TRIGGER hr.noted", "DROP TRIGGER ON hr"),
    ("CREATE DATABASE d AS PERM = 0", "CREATE DATABASE ON ann"),
    ("CREATE USER u FROM hr AS PERM = 0, PASSWORD = x", "CREATE USER ON hr"),
    ("MODIFY USER ann AS SPOOL = 1e9", "DROP USER ON ann"),
    ("DROP USER bob", "DROP USER ON bob"),
    ("DELETE DATABASE front", "DROP DATABASE ON front"),
    ("CREATE ROLE r", "CREATE ROLE"),
    ("END QUERY LOGGING ON ALL", "EXECUTE ON DBC"),
]


@pytest.mark.parametrize(("request_", "rights"), NEEDS)
def test_a_statement_needs_each_of_its_rights_and_no_more(db, request_, rights):
    rights = rights.split("; ")
    db.run(*(f"GRANT {right} TO ann" for right in rights))
    for right in rights:
        db.by("DBC").run(f"REVOKE {right} FROM ann")
        assert db.by("ann").failure(request_) in (3523, 3524, 5315)
        db.by("DBC").run(f"GRANT {right} TO ann")
    db.by("ann").run(request_)


def test_a_foreign_key_that_implies_a_unique_primary_index_needs_the_right_on_it(db):
    db.run("CREATE TABLE hr.grades (grade INTEGER) UNIQUE PRIMARY INDEX (grade)")
    child = "CREATE TABLE ann.t (a INTEGER REFERENCES hr.grades)"
    assert db.by("ann").failure(child) == 3523
    db.by("DBC").run("GRANT REFERENCES (grade) ON hr.grades TO ann")
    db.by("ann").run(child)


@pytest.mark.parametrize("request_", [request for request, _ in NEEDS])
def test_each_hint_gives_a_grant_that_cures_its_refusal(db, request_):
    for _ in range(4):
        try:
            db.by("ann").run(request_)
        except Error as error:
            assert db.by("DBC").run(error.hint.partition("give it: ")[2]).note is None
        else:
            return
    pytest.fail("The hints went round in a circle.")


def test_the_wording_is_teradatas(db):
    db.run("GRANT SELECT (ALL BUT amount) ON hr.pay TO ann", "GRANT SELECT ON front TO ann")
    requests = "DELETE hr.pay", "SELECT * FROM hr.pay", "CREATE VIEW hr.v AS SELECT 1 AS a"
    errors = map(db.by("ann").refusal, (*requests, "SELECT * FROM front.pay"))
    owner = "An owner referenced by user"
    assert [(error.code, error.message) for error in errors] == [
        (3523, "The user does not have DELETE access to hr.pay."),
        (5315, "The user does not have SELECT access to hr.pay.amount."),
        (3524, "The user does not have CREATE VIEW access to database hr."),
        (5315, f"{owner} does not have SELECT WITH GRANT OPTION access to hr.pay.id."),
    ]


def test_a_hidden_column_cannot_be_reached_another_way(db):
    db.run(
        "CREATE TABLE hr.p (a INTEGER, b INTEGER) PRIMARY INDEX (a) PARTITION BY b",
        "GRANT SELECT (a) ON hr.p TO ann",
    )
    for request in (
        "SELECT PARTITION FROM hr.p",
        "SELECT x.* FROM hr.p x",
        "SELECT a FROM hr.p x WHERE EXISTS (SELECT 1 WHERE x.b = 1)",
        "WITH w AS (SELECT b FROM hr.p) SELECT 1 FROM w",
        "SELECT a FROM hr.p GROUP BY a, b",
        "SELECT RANK() OVER (ORDER BY b) FROM hr.p",
    ):
        assert db.by("ann").failure(request) == 5315


def test_a_view_shows_each_user_their_own_rows(db):
    db.run("GRANT SELECT ON hr.mine TO PUBLIC")
    assert db.by("ann").rows("SELECT * FROM hr.mine") == [(1, 111)]
    assert db.by("bob").rows("SELECT * FROM hr.mine") == [(2, 222)]


@pytest.mark.parametrize(
    ("request_", "right"),
    [
        ("SELECT * FROM front.pay", "SELECT"),
        ("INSERT front.pay (3, 'c', 3)", "INSERT"),
        ("DELETE front.pay", "DELETE"),
        ("EXEC front.wipe", "DELETE"),
        ("INSERT front.seen (1)", "DELETE"),
    ],
)
def test_stored_text_runs_with_its_databases_rights(db, request_, right):
    db.run(
        "CREATE MACRO front.wipe AS (DELETE hr.pay;)",
        "CREATE TABLE front.seen (a INTEGER)",
        "CREATE TRIGGER front.g AFTER INSERT ON front.seen FOR EACH ROW (DELETE hr.pay;)",
        "GRANT ALL ON front TO ann",
        "GRANT ALL ON hr TO ann, front",  # neither counts
    )
    error = db.by("ann").refusal(request_)
    assert error.message.startswith(f"An owner referenced by user does not have {right} WITH")
    assert error.hint.endswith(f"GRANT {right} ON hr.pay TO front WITH GRANT OPTION;")
    db.by("DBC").run(error.hint.partition("give it: ")[2], "REVOKE ALL ON hr FROM ann")
    db.by("ann").run(request_)


def test_a_users_own_view_needs_the_grant_option_only_for_others(db):
    db.run("GRANT SELECT ON hr.pay TO ann")
    db.by("ann").run("CREATE VIEW ann.v AS SELECT id FROM hr.pay", "GRANT SELECT ON ann.v TO bob")
    assert db.run("SELECT * FROM ann.v").count == 2
    assert db.by("bob").failure("SELECT * FROM ann.v") == 5315


def test_the_grant_option_passes_a_right_on_and_revoke_does_not_cascade(db):
    db.run("GRANT SELECT ON hr.pay TO ann WITH GRANT OPTION", "GRANT DELETE ON hr.pay TO ann")
    assert db.by("ann").failure("GRANT DELETE ON hr.pay TO bob") == 3523
    db.run("GRANT ALL ON hr.pay TO bob")
    assert db.by("bob").failure("DELETE hr.pay") == 3523
    db.by("DBC").run("REVOKE GRANT OPTION FOR SELECT ON hr.pay FROM ann")
    assert db.by("ann").failure("REVOKE SELECT ON hr.pay FROM bob") == 3523
    assert db.run("SELECT * FROM hr.pay").count == db.by("bob").run("SELECT * FROM hr.pay").count


def test_a_right_on_a_database_outlasts_a_revoke_on_its_table(db):
    db.run("GRANT ALL BUT DELETE, INSERT ON hr TO ann", "REVOKE SELECT ON hr.pay FROM ann")
    assert db.by("ann").run("SELECT * FROM hr.pay").count == 2
    assert db.failure("DELETE hr.pay") == db.failure("INSERT hr.notes (1)") == 3523


def test_creators_and_owners(db):
    db.run("GRANT CREATE TABLE ON hr TO ann", "GRANT CREATE USER ON ann TO ann")
    db.by("ann").run("CREATE TABLE hr.own (a INTEGER)", "GRANT INSERT ON hr.own TO bob")
    db.run("CREATE USER kid AS PERM = 1e5, PASSWORD = x", "REVOKE ALL ON kid FROM ann")
    db.by("kid").run("CREATE TABLE kid.toys (a INTEGER)")
    assert db.failure("GRANT SELECT ON kid TO bob") == 3524  # a user does not own itself
    assert db.by("ann").rows("SELECT * FROM kid.toys") == []
    assert db.by("bob").failure("SELECT * FROM kid.toys") == 3523
    owners = "SELECT OwnerName, CreatorName FROM DBC.DatabasesV WHERE DatabaseName = 'kid'"
    assert db.rows(owners) == [("ann", "ann")]
    for view in ("TablesV", "ColumnsV", "IndicesV"):
        assert db.column(f"SELECT CreatorName FROM DBC.{view} WHERE TableName = 'own'") == ["ann"]


def test_to_all_reaches_present_and_future_descendants(db):
    db.run("CREATE USER old1 FROM ann AS PERM = 0, PASSWORD = x", "GRANT SELECT ON hr TO ALL ann")
    db.run("CREATE USER new1 FROM old1 AS PERM = 0, PASSWORD = x")
    assert [db.by(u).run("SELECT * FROM hr.pay").count for u in ("ann", "old1", "new1")] == [2] * 3
    db.by("DBC").run("REVOKE SELECT ON hr FROM ALL old1")
    assert db.by("new1").failure("SELECT * FROM hr.pay") == 3523
    assert db.by("ann").run("SELECT * FROM hr.pay").count == 2


def rights(db, user="ann"):
    columns = "TableName, ColumnName, TRIM(AccessRight)"
    where = f"UserName = '{user}' AND DatabaseName = 'hr'"
    return sorted(db.rows(f"SELECT {columns} FROM DBC.AllRightsV WHERE {where}"))


def test_rights_follow_renames_and_go_with_what_is_dropped(db):
    db.run("GRANT SELECT (who, amount), DELETE ON hr.pay TO ann", "GRANT EXEC ON hr.bonus TO ann")
    db.run("RENAME TABLE hr.pay TO wages", "ALTER TABLE hr.wages DROP who", "DROP MACRO hr.bonus")
    db.run("ALTER TABLE hr.wages ADD who INTEGER", "DROP INDEX (amount) ON hr.wages")
    db.run("DROP STATISTICS ON hr.wages", "ALTER TABLE hr.wages RENAME amount TO paid")
    assert rights(db) == [("wages", "All", "D"), ("wages", "paid", "R")]
    db.run("DROP USER ann", SETUP[2])
    assert rights(db) == []
    db.run("GRANT SELECT ON hr.mine TO ann", "REPLACE VIEW hr.mine AS SELECT 1 AS one")
    assert rights(db) == [("mine", "All", "R")]
    db.run("DELETE DATABASE hr")
    assert rights(db) == []


def test_a_grant_is_rolled_back(db):
    db.run("BT", "GRANT SELECT ON hr TO ann")
    db.rollback()
    assert db.by("ann").failure("SELECT * FROM hr.pay") == 3523


def test_a_volatile_table_is_in_the_users_database_and_needs_no_right(db):
    db.run("REVOKE ALL ON ann FROM ann", "DATABASE hr")
    db.by("ann").run("CREATE VOLATILE TABLE v (a INTEGER) ON COMMIT PRESERVE ROWS", "INSERT v (1)")
    assert db.rows("SELECT a, USER FROM ann.v") == [(1, "ann")]
    assert db.failure("CREATE TABLE ann.t (a INTEGER)") == 3524


@pytest.mark.parametrize(
    "request_",
    [
        "GRANT SELECT ON hr TO nobody",
        "GRANT SELECT ON nothing.here TO ann",
        "GRANT analyst TO ann",
        "GRANT ALL BUT DELET ON hr TO ann",
        "GRANT ALL BUT ON hr TO ann",
        "GRANT ALL (id) ON hr.pay TO ann",
        "GRANT CREATE AUTHORIZATION ON hr TO ann",
        "GRANT EXECUTE ON hr.pay TO ann",
        "GRANT LOGON ON ALL TO ann WITH NULL PASSWORD",
        "REVOKE SELECT ON DBC.TablesV FROM PUBLIC",
    ],
)
def test_what_cannot_be_granted_warns_dbc_and_fails_for_others(db, request_):
    before = db.current.catalog.grants
    assert "no effect" in db.run(request_).note
    assert db.current.catalog.grants == before
    db.by("ann").failure(request_)


def test_the_rest_of_such_a_grant_takes_effect(db):
    db.run("GRANT SELECT, CREATE AUTHORIZATION ON hr TO nobody, ann")
    assert rights(db) == [("All", "All", "R")]


def test_loads_and_batches_need_insert(db):
    rows = pa.table({"id": [7]})
    for attempt in (
        lambda: db.load("hr.pay", rows),
        lambda: db.execute_many("INSERT hr.pay (id) VALUES (?)", [[n] for n in range(10, 300)]),
    ):
        db.by("DBC").run("REVOKE INSERT ON hr.pay FROM ann")
        db.by("ann")
        with pytest.raises(Error, match="INSERT access"):
            attempt()
        db.by("DBC").run("GRANT INSERT (id) ON hr.pay TO ann")
        db.by("ann")
        attempt()


def test_backup_needs_dump_and_restore_keeps_the_rights_that_are_here(db, tmp_path):
    path = tmp_path / "hr.bak"
    for work, right in ((backup, "DUMP"), (restore, "RESTORE")):
        with pytest.raises(Error, match=f"{right} access to database hr"):
            work(db.by("ann"), "hr", path)
        db.by("DBC").run(f"GRANT {right} ON hr TO ann")
        work(db.by("ann"), "hr", path)
    db.by("DBC").run("CREATE TABLE hr.later (a INTEGER)", "GRANT SELECT ON hr.later TO bob")
    db.run("GRANT SELECT ON hr.pay TO bob")
    restore(db, "hr", path)
    assert rights(db, "bob") == [("pay", "All", "R")]


def test_the_users_of_a_file_without_rights_keep_their_access_until_it_is_revoked(tmp_path):
    path = shutil.copy(DATABASE_FILES / "format-1.tdsim", tmp_path / "old.tdsim")
    with opened(path) as session:
        session.user = "ann"
        assert session.run("SELECT * FROM shop.emp").count
        session.user = "DBC"
        session.run("REVOKE SELECT ON shop FROM ann")
    with opened(path) as session:
        session.user = "ann"
        assert session.failure("SELECT * FROM shop.emp") == 3523
        session.run("DELETE shop.audit")


def test_anything_may_follow_a_grant_and_sees_it(db):
    db.run("GRANT SELECT ON hr.pay TO ann; GRANT DELETE ON hr.pay TO ann; CREATE TABLE t (a INT)")
    db.run("CREATE MACRO m AS (GRANT INSERT ON hr.pay TO ann; REVOKE DELETE ON hr.pay FROM ann;)")
    db.run("BT", "EXEC m", "INSERT t (1)", "ET")
    assert rights(db) == [("pay", "All", "I"), ("pay", "All", "R")]


def test_a_role_counts_only_while_it_is_enabled(db):
    db.run("CREATE ROLE reader", "CREATE ROLE clerk", "CREATE ROLE wiper", "GRANT reader TO clerk")
    db.run("GRANT SELECT ON hr TO reader", "GRANT DELETE ON hr TO wiper", "GRANT clerk TO ann")
    db.log_on("ANN")
    assert db.refusal("SELECT * FROM hr.pay").hint.endswith("SET ROLE clerk;")
    assert db.failure("SET ROLE wiper") == 9972
    assert db.run("SET ROLE clerk; SELECT * FROM hr.pay").count == 2
    assert db.rows("SELECT USER, ROLE") == [("ann", "clerk")]
    db.run("MODIFY USER ann AS DEFAULT ROLE = ALL", "SET ROLE NONE")
    assert db.failure("SELECT * FROM hr.pay") == 3523
    db.by("DBC").run("GRANT wiper TO ann")
    db.log_on("ann")
    assert db.run("DELETE hr.pay WHERE id = 1").count == 1
    db.by("DBC").run("DROP ROLE reader", "CREATE ROLE reader", "GRANT reader TO clerk")
    assert db.by("ann").failure("SELECT * FROM hr.pay") == 3523


def test_the_admin_option_and_the_rules_of_roles(db):
    db.run("GRANT CREATE ROLE TO ann", "CREATE ROLE other")
    db.by("ann").run("CREATE ROLE a", "CREATE ROLE b", "CREATE ROLE c", "GRANT a TO b, bob")
    for broken in ("b TO c", "c TO a", "c TO c", "c TO PUBLIC", "c TO hr"):
        assert db.failure(f"GRANT {broken}") == 9970
    assert db.failure("CREATE ROLE hr") == 5612
    assert db.failure("GRANT other TO bob") == db.by("bob").failure("GRANT a TO c") == 3523
    assert db.failure("DROP ROLE a") == 3524
    db.by("ann").run("GRANT a TO bob WITH ADMIN OPTION", "REVOKE a FROM b")
    members = "SELECT Grantee, Grantor, WithAdmin FROM DBC.RoleMembersV WHERE RoleName = 'a'"
    assert sorted(db.rows(members)) == [("ann", "ann", "Y"), ("bob", "ann", "Y")]
    db.by("bob").run("DROP ROLE a")
    assert db.rows(members) == []
    assert db.by("DBC").run("GRANT SELECT ON hr TO b WITH GRANT OPTION").note
    db.run("GRANT INSERT (who) ON hr.pay TO b")
    held = "SELECT RoleName, ColumnName, TRIM(AccessRight) FROM DBC.AllRoleRightsV"
    assert db.rows(held) == [("b", "who", "I")]


@pytest.mark.parametrize("drop", ["DROP USER ann", "DROP VIEW hr.mine"])
def test_a_drop_waits_for_a_grant_and_takes_the_right_with_it(db, drop):
    granter, dropper = Client(db.system, "a"), Client(db.system, "b")
    granter.run("BT", "GRANT SELECT ON hr.mine TO ann")
    dropper.run("GRANT SELECT ON hr.notes TO bob")
    assert rights(db) == []
    waiting = dropper.blocked(drop)
    granter.run("ET")
    assert waiting.results
    assert (rights(db), rights(db, "bob")) == ([], [("notes", "All", "R")])


def test_a_request_that_waited_is_checked_again(db):
    db.run("GRANT SELECT ON hr.pay TO ann")
    boss, ann = Client(db.system, "boss"), Client(db.system, "ann")
    ann.session.log_on("ann")
    boss.run("BT", "UPDATE hr.pay SET amount = 0", "REVOKE SELECT ON hr.pay FROM ann")
    waiting = ann.blocked("SELECT * FROM hr.pay")
    boss.run("ET")
    assert waiting.code == 3523


def test_query_logging_is_switched_for_the_users_that_it_names(db):
    db.run("END QUERY LOGGING ON ann")
    for user in ("ann", "bob"):
        db.by(user).run("SELECT 4711")
    assert db.column("SELECT UserName FROM DBC.QryLogV WHERE QueryText = 'SELECT 4711'") == ["bob"]


def shell(run, *lines):
    return run(stdin="\n".join((*(f"{sql};" for sql in SETUP), *lines)).encode())


@pytest.mark.parametrize(
    "command",
    [".skew hr.pay", ".locate hr.pay 1", ".amp 0 hr.pay", ".amp 0 j", ".advise SEL * FROM hr.pay;"],
)
def test_commands_that_show_values_need_select(run, command):
    index = "CREATE JOIN INDEX ann.j AS SELECT id, amount FROM hr.pay;"
    ran = shell(run, index, "GRANT SELECT (id, who) ON hr.pay TO ann;", ".LOGON h/ann,x", command)
    assert "does not have SELECT access to hr.pay.amount" in ran.err


@pytest.mark.parametrize(("user", "shown"), [("ann", False), ("stranger", True)])
def test_an_amp_shows_only_what_the_user_may_read(run, user, shown):
    ran = shell(run, f".LOGON h/{user},x", *(f".amp {amp}" for amp in range(8)))
    assert (" 111" in ran.out.partition("Logon successfully")[2]) is shown


def test_advice_needs_no_right_to_change_the_design(run):
    query = "SELECT Order_Date FROM Demo.Order_Table WHERE Customer_Number = 12345;"
    advise = f".advise {query}"
    ran = shell(run, ".demo", "GRANT SELECT ON Demo TO ann;", advise, ".LOGON h/ann,x", advise)
    _, to_dbc, to_ann = (part.partition(".LOGON")[0] for part in ran.out.split("Advice for"))
    assert "CREATE" in to_ann and to_ann.strip() == to_dbc.strip()
