"""The sample database, and what the tour says about it."""

import hashlib

import pytest

from tdsim import bundled, errors, sample
from tdsim.engine.session import Session
from tdsim.insight.names import find_stored
from tdsim.insight.skew import skew
from tdsim.sample import rows
from tdsim.shell.splitter import PieceKind, split


@pytest.fixture(scope="module")
def session():
    session = Session()
    sample.load(session)
    return session


def answer(session, sql):
    return list(session.execute(sql)[0].rows())


def plan(result):
    return " ".join(word for (line,) in result.rows() for word in line.split())


def test_the_rows_are_the_same_on_every_machine():
    tables = rows.generate()
    text = repr({name: table.to_pydict() for name, table in tables.items()})
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == "2f5e316869a2855d"


@pytest.mark.parametrize(
    "contradictions",
    [
        """Order_Table o LEFT JOIN
           (SELECT Order_Number, SUM(Quantity * Unit_Price) AS Total
            FROM Order_Line_Item_Table GROUP BY 1) l ON l.Order_Number = o.Order_Number
           WHERE l.Total IS NULL OR l.Total <> o.Order_Total""",
        """Order_Table o LEFT JOIN Customer_Table c ON o.Customer_Number = c.Customer_Number
           WHERE c.Customer_Number IS NULL""",
        """Order_Line_Item_Table l LEFT JOIN Product_Table p ON l.Product_No = p.Product_No
           WHERE p.Product_No IS NULL""",
        "Order_Table, Employee_Table WHERE Sales_Rep_No = Employee_No AND Dept_No <> 300",
        """Department_Table d, Employee_Table e
           WHERE Mgr_No = Employee_No AND d.Dept_No <> e.Dept_No""",
    ],
)
def test_the_tables_agree(session, contradictions):
    assert answer(session, f"SELECT COUNT(*) FROM {contradictions}") == [(0,)]


@pytest.mark.parametrize(
    ("table", "column"),
    [
        ("Employee_Table", "Soc_Security"),
        ("Employee_Table", "Email"),
        ("Customer_Table", "Customer_Name"),
        ("Customer_Table", "Phone_Number"),
        ("BMV_Table", "License_Plate"),
        ("BMV_Table", "VIN"),
    ],
)
def test_candidates_for_a_unique_index(session, table, column):
    assert answer(session, f"SELECT COUNT(*) - COUNT(DISTINCT {column}) FROM {table}") == [(0,)]


def test_there_are_things_to_discover(session):
    ((orders, huge, promotions, statuses),) = answer(
        session,
        """SELECT COUNT(*), SUM(CASE Customer_Number WHEN 10001 THEN 1 END), COUNT(Promo_Code),
           COUNT(DISTINCT Order_Status) FROM Order_Table""",
    )
    assert (round(huge / orders, 1), round(promotions / orders, 2), statuses) == (0.2, 0.04, 4)


def test_loading_twice_loses_nothing():
    session = Session(2)
    assert sample.load(session)
    session.execute("DELETE FROM Product_Table")
    session.execute("DATABASE DBC")
    assert not sample.load(session)
    assert answer(session, "SELECT COUNT(*) FROM Product_Table") == [(0,)]


def test_a_users_own_database_is_not_taken_over():
    session = Session()
    session.execute("CREATE DATABASE demo AS PERM = 1e7")
    with pytest.raises(errors.Error, match="5612"):
        sample.load(session)


def test_an_interrupted_load_leaves_nothing(monkeypatch):
    def interrupt(*arguments):
        raise errors.CANCELLED()

    session = Session()
    monkeypatch.setattr(Session, "load", interrupt)
    with pytest.raises(errors.Error, match="3110"):
        sample.load(session)
    assert sample.DATABASE not in session.databases()


def test_the_tour_tells_the_truth(session):
    script = (bundled.folder("sessions") / "tour.sql").read_text(encoding="utf-8")
    objects = session.objects()
    results = (session.execute(p.text)[0] for p in split(script) if p.kind is PieceKind.REQUEST)

    def spread(name):
        return skew(session.current, find_stored(session.context(), name)).rows

    even = spread("Order_Table")
    assert max(even) < 1.1 * min(even)
    by_key = next(results).profile
    assert (by_key.amps, by_key.rows_read) == (1, 1)

    assert "all-rows scan" in plan(next(results))
    scan = next(results)
    assert (scan.profile.amps, scan.profile.rows_read) == (8, 20_000)
    assert "redistributed" in plan(next(results))
    moving_join = next(results)
    assert moving_join.profile.rows_moved >= 20_000

    next(results)  # CREATE JOIN INDEX
    assert "single-AMP RETRIEVE step from Demo.Orders_By_Customer" in plan(next(results))
    lookup = next(results)
    assert sorted(lookup.rows()) == sorted(scan.rows()) != []
    assert (lookup.profile.amps, lookup.profile.rows_read) == (1, lookup.count)
    assert "redistributed" not in plan(next(results))
    local_join = next(results)
    assert list(local_join.rows()) == list(moving_join.rows()) != []
    assert local_join.profile.rows_moved == 0

    assert "Orders_By_Customer" in plan(next(results))
    skewed = spread("Orders_By_Customer")
    assert max(skewed) > 2 * min(skewed)
    next(results)  # DROP JOIN INDEX
    assert next(results, None) is None
    assert session.objects() == objects
