"""Random transactions, interleaved at random, must equal a serial run in their commit order.

SQLite makes the serial run. Each seed draws a design, and runs many interleavings on one file.
The features are crossed: procedures deadlock, a right is revoked under cached plans, FastLoad is
killed beside open transactions, and an AMP goes down under a join that is split for skew.
TDSIM_INTERLEAVINGS=100000 runs more; TDSIM_FIRST_SEED lets several processes share them.
"""

import os
import random
import shutil
import sqlite3
from collections import Counter

import pyarrow as pa
import pytest
from database_files import opened
from stored import bag, check_subtables, stored, table_named

from tdsim import Error, errors
from tdsim.api.scripts import ScriptRunner
from tdsim.engine.session import Session
from tdsim.executor import plans
from tdsim.plan import costs
from tdsim.plan.steps import Join

PER_SEED = 80
FIRST = int(os.environ.get("TDSIM_FIRST_SEED", 0))
SEEDS = range(FIRST, FIRST + int(os.environ.get("TDSIM_INTERLEAVINGS", 160)) // PER_SEED)

TABLES = {
    "shop": "k INTEGER NOT NULL PRIMARY KEY, w INTEGER",
    "sale": "id INTEGER NOT NULL, k INTEGER, v INTEGER, u INTEGER",
    "tally": "k INTEGER NOT NULL PRIMARY KEY, n INTEGER",
}
LAYOUTS = [
    "UNIQUE PRIMARY INDEX (id)",
    "PRIMARY INDEX (id)",
    "PRIMARY INDEX (k)",
    "PRIMARY INDEX (id) PARTITION BY RANGE_N(k BETWEEN 0 AND 5 EACH 1)",
    "NO PRIMARY INDEX",
]
JOINED = "sale s JOIN shop p ON s.k = p.k"
DESIGN = [
    "CREATE UNIQUE INDEX (u) ON sale",
    "CREATE INDEX (v) ON sale",
    "ALTER TABLE sale, FALLBACK",
    "ALTER TABLE sale ADD FOREIGN KEY (k) REFERENCES WITH NO CHECK OPTION shop (k)",
    "CREATE JOIN INDEX by_v AS SELECT v, id, ROWID FROM sale PRIMARY INDEX (v)",
    "CREATE JOIN INDEX by_u AS SELECT u, k FROM sale ORDER BY u PRIMARY INDEX (k)",
    f"CREATE JOIN INDEX sold AS SELECT (p.k, w), (id, v) FROM {JOINED} PRIMARY INDEX (k)",
    "CREATE JOIN INDEX padded AS SELECT p.k, id FROM shop p LEFT JOIN sale s ON s.k = p.k",
    "CREATE JOIN INDEX totals AS SELECT k, SUM(v) AS v, MAX(u) AS u FROM sale GROUP BY 1",
    f"CREATE JOIN INDEX by_w AS SELECT w, SUM(v) AS v FROM {JOINED} GROUP BY 1",
]
COUNTING = "UPDATE tally SET n = n + 1 WHERE k = {}.k;"
TRIGGER = "CREATE TRIGGER counting AFTER INSERT ON sale "

# With their weights. Changes to one row come oftenest, since only they can overlap.
STATEMENTS = {
    "INSERT INTO sale VALUES ({id}, {k}, {v}, {u})": 6,
    "UPDATE sale SET v = (v + {k}) % 5 WHERE id = {id}": 3,
    "UPDATE sale SET v = {v} WHERE u = {u}": 1,
    "UPDATE sale SET k = {k} WHERE id = {id}": 1,
    "DELETE FROM sale WHERE id = {id}": 4,
    "DELETE FROM sale WHERE u = {u}": 1,
    "DELETE FROM sale WHERE k = {k} AND v > 1": 1,
    "UPDATE shop SET w = {v} WHERE k = {k}": 2,
    "INSERT INTO shop VALUES ({k}, {v})": 1,
    "DELETE FROM shop WHERE k = {k}": 0.5,
    "UPDATE tally SET n = n * 2 % 97 WHERE k = {k}": 3,
    "SELECT * FROM sale WHERE id = {id}": 3,
    "SELECT id FROM sale WHERE u = {u}": 1,
    "SELECT id FROM sale WHERE v = {v}": 1,
    "SELECT n FROM tally WHERE k = {k}": 3,
    "SELECT k, SUM(v) FROM sale WHERE k = {k} GROUP BY 1": 1,
    f"SELECT id, w FROM {JOINED} WHERE p.k = {{k}}": 1,
    "SELECT COUNT(*) FROM sale": 0.5,
}
# Nearly all visits are to one shop, so this join is split.
SKEWED = "SELECT SUM(id * nr) FROM visit v JOIN card c ON v.k = c.k AND id > nr"
TALLIES = [f"UPDATE tally SET n = n + 1 WHERE k = {k}" for k in range(3)]
INTAKE = "CREATE MULTISET TABLE intake (id INTEGER, v INTEGER)"
FASTLOAD = """LOGON demo/dbc,dbc; DATABASE store; SET RECORD VARTEXT ",";
DEFINE id (VARCHAR(9)), v (VARCHAR(9)) FILE = intake.csv;
BEGIN LOADING intake ERRORFILES e1, e2; INSERT INTO intake VALUES (:id, :v); END LOADING; LOGOFF;"""
LOADED = [(n, n % 3) for n in range(20)]
DEADLOCK, NO_RIGHT = 2631, 3523
# Duplicate keys, ABORT, and a table that is being loaded, has been, or whose load is killed.
EXPECTED = {DEADLOCK, NO_RIGHT, 2801, 2803, 3514, 2652, 2636, errors.SESSION_ABORTED.code}
CROSSINGS = {
    "procedure deadlocked",
    "cached under a right",
    NO_RIGHT,
    "load killed beside a transaction",
    "split, with an AMP down",
}


def statement(dice):
    (text,) = dice.choices(list(STATEMENTS), list(STATEMENTS.values()))
    return text.format(
        **{k: dice.randrange(n) for k, n in {"id": 10, "k": 6, "v": 5, "u": 24}.items()}
    )


def set_up(db, oracle, dice, fallback):
    db.run(f"CREATE DATABASE store AS PERM = 1e9 {', FALLBACK' * fallback}", "DATABASE store")
    for name, columns in TABLES.items():
        db.run(
            f"CREATE MULTISET TABLE {name} ({columns}) {dice.choice(LAYOUTS) * (name == 'sale')}"
        )
        oracle.execute(f"CREATE TABLE {name} ({columns})")
    for n in range(6):
        for row in (
            f"shop VALUES ({n}, 1)",
            f"tally VALUES ({n}, 1)",
            f"sale VALUES ({n}, {n}, 2, {n})",
        ):
            db.run(f"INSERT INTO {row}")
            oracle.execute(f"INSERT INTO {row}")
    for name, columns, rows in (
        ("visit", ("id", "k"), [(n, n if n % 10 == 3 else 1) for n in range(600)]),
        ("card", ("k", "nr"), [(n, n + 7) for n in range(600)]),
    ):
        db.run(f"CREATE TABLE {name} ({' INTEGER, '.join(columns)} INTEGER)")
        db.load(name, pa.table(list(zip(*rows, strict=True)), names=columns))
        db.run(f"COLLECT STATISTICS COLUMN (k) ON {name}")
        oracle.execute(f"CREATE TABLE {name} ({', '.join(columns)})")
        oracle.executemany(f"INSERT INTO {name} VALUES (?, ?)", rows)
    db.run(INTAKE, *dice.sample(DESIGN, dice.choice([1, 1, 2, 2, 4])))
    oracle.execute(INTAKE.replace("MULTISET", ""))
    if dice.random() < 0.4:
        db.run(f"{TRIGGER} REFERENCING NEW AS added FOR EACH ROW ({COUNTING.format('added')})")
        oracle.execute(f"{TRIGGER} BEGIN {COUNTING.format('new')} END")
    db.run("CREATE USER clerk AS PERM = 0, PASSWORD = x, DEFAULT DATABASE = store")
    db.run(*(f"GRANT ALL ON {name} TO clerk" for name in (*TABLES, "visit", "card", "intake")))


class World:
    """A system, its serial twin, and a count of what has happened to them."""

    def __init__(self, db, dice, fallback):
        self.db, self.dice, self.outcomes = db, dice, Counter()
        self.oracle, self.clerk_may_tally = (
            sqlite3.connect(":memory:", check_same_thread=False),
            True,
        )
        set_up(db, self.oracle, dice, fallback)
        # A small stock of statements, so that their plans are cached.
        self.stock = [statement(dice) for _ in range(40)]
        self.stock += [SKEWED] * 3 + ["SELECT COUNT(*) FROM intake"]
        changes = [sql for sql in self.stock if not sql.startswith("SELECT")]
        self.procedures = {f"CALL p{n}()": dice.choices(changes, k=3) for n in range(6)}
        self.procedures["CALL tally_all()"] = TALLIES
        for call, body in self.procedures.items():
            db.run(f"CREATE PROCEDURE {call[5:]} BEGIN {'; '.join(body).replace('%', 'MOD')}; END")
        db.run("GRANT EXECUTE PROCEDURE ON store TO clerk")
        self.sessions = [Session(db.system) for _ in range(5)]
        for session in self.sessions:
            session.use_database("store")
        self.sessions[0].log_on("clerk")
        self.steps_to_live = None  # of the load that is running

    def some_runs(self):
        dice, (*workers, grantor, loader) = self.dice, self.sessions
        choices = [*self.stock, *self.procedures, *self.procedures]
        crowds = dice.random() < 0.2  # then each locks one row, and calls for the others too
        for session in workers[: dice.choice([2, 2, 3])]:
            usual = dice.choices(choices, k=dice.choice([1, 1, 2]))
            if session.user == "clerk" and dice.random() < 0.4:
                usual[0] = "SELECT n FROM tally WHERE k = 0"
            yield Run(
                self, session, [dice.choice(TALLIES), "CALL tally_all()"] if crowds else usual
            )
        if dice.random() < 0.15:
            change = "REVOKE ALL ON tally FROM" if self.clerk_may_tally else "GRANT ALL ON tally TO"
            yield Run(self, grantor, [f"{change} clerk"])
        if dice.random() < 0.1:
            yield Load(self, loader)

    def interleave(self, midway):
        runs, scheduler = list(self.some_runs()), self.db.system.scheduler
        while ready := [run for run in runs if run.requests and not run.is_waiting]:
            (run := self.dice.choice(ready)).is_waiting = True
            scheduler.start(run.send_next)
            scheduler.settle()
            self.outcomes["waits"] += run.is_waiting
            for each in runs:
                if each.flaw:
                    raise each.flaw
            midway()
        assert not any(run.is_waiting for run in runs), "a deadlock was missed"

    def commit(self, seen):
        for sql, gave in seen:
            if sql.startswith(("GRANT", "REVOKE")):
                self.clerk_may_tally = sql.startswith("GRANT")
                continue
            for each in self.procedures.get(sql, [sql]):
                serial = self.oracle.execute(each)
            if sql not in self.procedures:
                assert gave == (sorted(serial) if serial.description else serial.rowcount), sql
                self.outcomes["compared"] += 1

    def check(self, session, tables=(*TABLES, "intake")):
        for name in tables:
            table, wanted = table_named(session, name), self.oracle.execute(f"SELECT * FROM {name}")
            allowed = [Counter(wanted), *[Counter(LOADED)] * bool(table.loading)]
            assert bag(stored(session, table).columns) in allowed, name

    def clear_intake(self):
        for name in ("intake", "e1", "e2"):
            if self.db.current.catalog.find("store", name):
                self.db.run(f"DROP TABLE {name}")
        self.db.run(INTAKE, "GRANT ALL ON intake TO clerk")
        self.oracle.execute("DELETE FROM intake")


class Run:
    """One transaction's requests, and what each gave."""

    def __init__(self, world, session, statements):
        self.world, self.session, self.seen = world, session, []
        self.requests = ["BT", *statements, world.dice.choice(["ET"] * 6 + ["ABORT"])]
        self.is_waiting, self.flaw = False, None

    def send_next(self):
        try:
            self.send(self.requests.pop(0))
        except Exception as flaw:  # of the test's, which must be raised in its own thread
            self.flaw = flaw
        self.is_waiting = False

    def send(self, sql):
        world, outcomes, code = self.world, self.world.outcomes, 0
        try:
            result = self.session.execute(sql.replace("%", "MOD"))[-1]
        except Error as error:
            self.requests.clear()
            outcomes[code := error.code] += 1
            outcomes["procedure deadlocked"] += code == DEADLOCK and sql in world.procedures
        needs_right = self.session.user == "clerk" and " tally " in sql
        is_barred = needs_right and not world.clerk_may_tally
        assert code in (NO_RIGHT, DEADLOCK) if is_barred else code != NO_RIGHT, sql
        if code:
            assert not self.session.in_transaction
        elif sql == "ET":
            world.commit(self.seen)
        elif sql != "BT":
            self.seen.append((sql, sorted(result.rows()) if result.columns else result.count))
            outcomes["cached under a right"] += needs_right and result.profile.plan == "cached"
            if sql == SKEWED and world.db.system.live.down:
                is_split = sum(isinstance(step, Join) for step in result.plan.steps) > 1
                outcomes["split, with an AMP down"] += is_split


class Load(Run):
    """A FastLoad job, which may be killed at any step."""

    def __init__(self, world, session):
        super().__init__(world, session, [])
        self.requests = [FASTLOAD]

    def send(self, sql):
        world = self.world
        world.steps_to_live = world.dice.randrange(40)
        output = ScriptRunner(self.session).run(sql, stop_on_error=False)
        world.outcomes.update(error.code for error in output.errors)
        if not output.errors:
            world.oracle.executemany("INSERT INTO intake VALUES (?, ?)", LOADED)
            world.outcomes["loaded"] += 1


@pytest.mark.parametrize("seed", SEEDS)
def test_the_outcome_is_that_of_a_serial_run(tmp_path, monkeypatch, seed):
    dice, has_fallback = random.Random(seed), seed % 2 == 0
    path, copy = tmp_path / "a.tdsim", tmp_path / "killed.tdsim"
    monkeypatch.chdir(tmp_path)
    (tmp_path / "intake.csv").write_text("".join(f"{a},{b}\n" for a, b in LOADED))
    monkeypatch.setattr(costs, "MESSAGE_ROW", costs.MESSAGE_ROW * 100)  # so that skew matters

    def check_file(path):
        with opened(path, None) as reopened:
            reopened.use_database("store")
            world.check(reopened)
            check_subtables(reopened)

    def as_if_killed(chance=0.02):
        """While others have uncommitted rows, the file and trials have only the committed ones."""
        if any(each.journal for each in db.system.transactions) and dice.random() < chance:
            world.check(trial := db.scratch())
            check_subtables(trial)
            check_file(shutil.copy(path, copy))
            world.outcomes["killed"] += 1

    def run_step(context, *others, run=plans.run_step):
        if context.locker and context.locker is world.sessions[-1].transaction:
            world.steps_to_live -= 1
            if world.steps_to_live == 0:
                others_open = bool(db.system.transactions[1:])
                world.outcomes["load killed beside a transaction"] += others_open
                as_if_killed(chance=1)
                world.sessions[-1].cancel(errors.SESSION_ABORTED())
        return run(context, *others)

    with opened(path, dice.choice([4, 8] if has_fallback else [1, 4, 8])) as db:
        world = World(db, dice, has_fallback)
        monkeypatch.setattr(plans, "run_step", run_step)
        for turn in range(1, PER_SEED + 1):
            world.interleave(as_if_killed)
            world.check(db)
            intake = table_named(db, "intake")
            if (intake.loading or len(stored(db, intake))) and dice.random() < 0.5:
                world.clear_intake()
            if turn % 10 == 0:
                check_subtables(db)
                if down := db.system.live.down:
                    db.system.bring_up(down[0])
                elif has_fallback:
                    db.system.take_down(dice.randrange(db.amp_count))
        for session in world.sessions:
            session.close()
    check_file(path)
    print(outcomes := +world.outcomes)
    assert outcomes["waits"] and outcomes["compared"] > PER_SEED / 2
    if seed == 0:  # the seed that always runs meets every crossing
        assert outcomes.keys() >= CROSSINGS
    assert {code for code in outcomes if isinstance(code, int)} <= EXPECTED
