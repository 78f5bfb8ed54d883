"""Small systems with rows in them, and ways to ask what a statement planned and did."""

from sql import Sql


def numbers(count):
    """A derived table whose column n runs from 1."""
    rows = f"FROM Sys_Calendar.Calendar WHERE day_of_calendar <= {count}"
    return f"(SELECT day_of_calendar AS n {rows}) AS numbers"


class System(Sql):
    def table(self, definition, values, count):
        name = definition.split()[0]
        self.run(f"CREATE MULTISET TABLE {definition}")
        self.run(f"INSERT INTO {name} SELECT {values} FROM {numbers(count)}")
        return self

    def explain(self, statement):
        return " ".join(self.text(f"EXPLAIN {statement}").split()).replace("( ", "(")

    def did(self, statement):
        return self.run(statement).profile


def shop(amps=8):
    """Sale n is by customer n MOD 500 + 1, for n MOD 7 cents. Customer n is in town n MOD 10."""
    system = System(amps)
    system.table(
        "customer (id INTEGER NOT NULL, town INTEGER, card INTEGER NOT NULL, notes CHAR(900)) "
        "UNIQUE PRIMARY INDEX (id)",
        "n, n MOD 10, n + 9000, 'x'",
        500,
    )
    system.table(
        "sale (nr INTEGER NOT NULL, buyer INTEGER, cents INTEGER, memo CHAR(900)) "
        "UNIQUE PRIMARY INDEX (nr)",
        "n, n MOD 500 + 1, n MOD 7, 'x'",
        10_000,
    )
    system.run(
        "COLLECT STATISTICS COLUMN (id), COLUMN (town), COLUMN (card) ON customer",
        "COLLECT STATISTICS COLUMN (nr), COLUMN (buyer), COLUMN (cents) ON sale",
    )
    return system
