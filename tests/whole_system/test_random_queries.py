"""Random nested queries and changes give DuckDB's answers, on one AMP and on many.

TDSIM_QUERY_SEEDS=1000 runs more seeds than the default, starting at TDSIM_FIRST_QUERY_SEED.
"""

import os
from collections import Counter
from itertools import islice

import duckdb
import pytest
from disturbance import disturb
from nested_queries import TABLES, Writer, dialects, folded
from oracle import Dice
from sql import Sql

FIRST = int(os.environ.get("TDSIM_FIRST_QUERY_SEED", "0"))
SEEDS = int(os.environ.get("TDSIM_QUERY_SEEDS", "3"))
PROBES, QUERIES, CHANGES = 15, 8, 2
MOST_CHANGES = 100
LONGEST = 4000  # characters; planning longer queries would take most of the time
DESIGNS = (
    "CREATE INDEX (j) ON a",
    "CREATE UNIQUE INDEX (id, k) ON b",
    "COLLECT STATISTICS COLUMN (k), COLUMN (s) ON a",
    "COLLECT STATISTICS COLUMN (id), COLUMN (j) ON c",
    "CREATE JOIN INDEX by_text AS SELECT s, id, k, j FROM a PRIMARY INDEX (s)",
    "CREATE JOIN INDEX totals AS SELECT k, j, SUM(id) AS n FROM b GROUP BY 1, 2 PRIMARY INDEX (k)",
    "CREATE HASH INDEX by_j (j, k) ON c BY (j) ORDER BY HASH (j)",
)


def bag(rows):
    return Counter(tuple(folded(v) if isinstance(v, str) else v for v in row) for row in rows)


class Trial:
    def __init__(self, seed):
        self.writer = writer = Writer(seed)
        self.systems = [Sql(1), Sql(writer.choice([2, 3, 8, 16]))]
        self.duck = duckdb.connect(config={"threads": 1})
        self.script, self.duck_script = [], []
        for table in TABLES:
            text = f"«{writer.choice(['VARCHAR(4)', 'VARCHAR(6)'])}¦VARCHAR, spelled VARCHAR»"
            index = writer.choice(["", "UNIQUE "]) + "PRIMARY INDEX (id)"
            if table != "a" and writer.chance(0.7):
                index = f"PRIMARY INDEX ({writer.choice(['k', 's', 'j, k'])})"
            self.run(f"CREATE TABLE {table} (id INT NOT NULL, k INT, j INT, s {text})« {index}¦»")
            for number in writer.sample(range(9), writer.choice([0, 1, 4, 6, 6, 8, 8, 8])):
                self.run(f"INSERT INTO {table} VALUES {writer.row(number)}")
        for statement in writer.sample(DESIGNS, 3):
            self.script.append(statement)
            self.systems[1].run(statement)
        kinds = writer.kinds()
        _, theirs = dialects(view := writer.query(kinds, [], 1))
        if self.expected(theirs) is not None:
            self.run(f"CREATE VIEW v AS {view}")
            writer.views["v"] = kinds

    def run(self, text):
        ours, theirs = dialects(text)
        self.script.append(ours)
        self.duck_script.append(theirs)
        self.duck.execute(theirs)
        for system in self.systems:
            system.run(ours)

    def expected(self, theirs):
        """None if DuckDB lacks a feature, such as a correlated FULL JOIN."""
        try:
            return bag(self.duck.execute(theirs).fetchall()) if len(theirs) < LONGEST else None
        except (duckdb.NotImplementedException, duckdb.BinderException, duckdb.ParserException):
            return None
        except duckdb.InternalException:  # this leaves its database unusable
            self.duck = duckdb.connect(config={"threads": 1})
            self.duck.execute(";".join(self.duck_script))
            return None

    def query(self, text):
        """Whether there was an answer to compare."""
        ours, theirs = dialects(text)
        if (expected := self.expected(theirs)) is None:
            return False
        for system in self.systems:
            assert bag(system.rows(ours)) == expected, ";\n".join([*self.script, ours])
        assert self.systems[-1].rows(f"EXPLAIN {ours}")
        return True

    def change(self, text, table):
        """How many rows it changed, or None if it was not tried."""
        ours, theirs = dialects(text)
        if ours.startswith("MERGE") and table != "a":  # only its primary index is sure to be id
            return None
        if (expected := self.expected(theirs)) is None:
            return None
        self.script.append(ours)
        self.duck_script.append(theirs)
        for system in self.systems:
            assert bag([[system.run(ours).count]]) == expected, ";\n".join(self.script)
        assert self.query(f"SELECT id, k, j, s FROM {table}")
        ((count,),) = expected
        return count


@pytest.mark.parametrize("seed", range(FIRST, FIRST + SEEDS))
def test_answers_agree_with_duckdb(seed, monkeypatch):
    disturb(monkeypatch, Dice(-seed))
    trial = Trial(seed)
    compared = sum(trial.query(trial.writer.statement()) for _ in range(QUERIES))
    compared += sum(trial.query(trial.writer.probe()) for _ in range(PROBES))
    assert compared >= (PROBES + QUERIES) / 2
    # A change that was skipped, or that met no row, proves little, so another takes its place.
    counts = (trial.change(*trial.writer.change()) for _ in range(MOST_CHANGES))
    assert len(list(islice(filter(None, counts), CHANGES))) == CHANGES
