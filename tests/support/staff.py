"""A few rows with NULLs, ties, and text that differs only in case or trailing blanks."""

from answers import rows, system

import tdsim

TABLES = """
    CT e (id INT NOT NULL, d INT, nm VARCHAR(9), sal DECIMAL(8,2), mgr INT, h DATE)
        UNIQUE PRIMARY INDEX (id);
    INS e (1, 10, 'Ann', 100, NULL, '2020-01-01');
    INS e (2, 10, 'ann ', 200, 1, '2020-01-04');
    INS e (3, 20, 'Bob', 200, 1, '2020-01-10');
    INS e (4, 20, 'cy', NULL, 3, NULL);
    INS e (5, NULL, NULL, 50, 3, '2020-01-20');
    CT d (d INT, dn CHAR(6), exact VARCHAR(5) CASESPECIFIC);
    INS d (10, 'ANN', 'Ann');
    INS d (20, 'ops', 'ann');
    INS d (30, 'hr', NULL);
    CT z (a INT, b INT)
"""


def staff():
    return system(*TABLES.split(";"))


def outcome(cursor, script):
    """The last statement's rows, or else its count; or the number of the first error."""
    try:
        *before, last = script.split(";")
        for statement in before:
            cursor.execute(statement)
        if not last.lstrip().startswith(("SEL", "WITH", "LOCKING")):
            return f"{cursor.execute(last).rowcount} changed"
        found = rows(cursor, last)
    except tdsim.Error as error:
        return f"error {error.code}"
    return " ".join(found if "ORDER BY" in last.rsplit(")")[-1] else sorted(found)) or "no rows"
