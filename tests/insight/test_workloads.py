"""Workloads, and how they are measured."""

from tdsim.engine.session import Session
from tdsim.insight.workloads import Statement, Workload, from_log, measure


def session_with(*requests):
    session = Session(4)
    for request in requests:
        session.execute(request)
    return session


def test_statements_run_in_order_on_a_copy_and_a_failure_stops_nothing():
    session = session_with("CREATE TABLE t (a INT) UNIQUE PRIMARY INDEX (a)")
    texts = "INSERT INTO t VALUES (1)", "INSERT INTO t VALUES (1)", "SELECT a FROM t"
    workload = Workload("day", tuple(Statement(text, weight=10) for text in texts))
    first, second, third = measure(session, workload)
    assert (first.run.effort.written, first.effort.written) == (1, 10)
    assert second.failure.code == 2801
    assert list(third.results[0].rows()) == [(1,)]
    assert session.execute("SELECT a FROM t")[0].count == 0


def test_the_log_weighs_statements_that_differ_only_in_literals_as_one():
    session = session_with(
        "CREATE TABLE t (a INT, b CHAR(1))",
        "SELECT a FROM t WHERE b = 'x'",
        "INSERT INTO t VALUES (1, 'x')",
        "select a from t where b = 'y';",
        "EXPLAIN SELECT b FROM t",
    )
    found = from_log(session.system.log.requests).statements
    assert [(each.sql, each.weight) for each in found] == [
        ("select a from t where b = 'y';", 2),
        ("INSERT INTO t VALUES (1, 'x')", 1),
    ]
