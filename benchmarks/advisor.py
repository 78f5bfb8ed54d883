"""What `.advise` gains on a day's work on the sample database, and what the advice takes to find.

python benchmarks/advisor.py
"""

import sys
import tempfile
import time
from pathlib import Path

import tdsim

MIN_GAIN, MAX_GROWTH = 2, 2
# Each statement, and how often it runs in a day.
DAY = {
    "SELECT Customer_Name, City FROM Customer_Table WHERE Phone_Number = '559-555-6455'": 200,
    "SELECT Order_Date, Order_Total FROM Order_Table WHERE Customer_Number = 12345": 100,
    "SELECT * FROM Order_Table WHERE Order_Number = 104711": 500,
    "SELECT LeftId, Remark FROM TheRelationshipTable WHERE RightId = 10000": 100,
    "SELECT RightId, Remark FROM TheRelationshipTable WHERE LeftId = 1000": 100,
    "SELECT Order_Status, COUNT(*) FROM Order_Table "
    "WHERE Order_Date >= DATE '2025-12-01' GROUP BY 1": 50,
    "SELECT Category, SUM(Quantity) FROM Order_Line_Item_Table l JOIN Product_Table p "
    "ON l.Product_No = p.Product_No WHERE Warehouse = 'Dallas' GROUP BY 1": 20,
    "SELECT State, SUM(Order_Total) FROM Order_Table o JOIN Customer_Table c "
    "ON o.Customer_Number = c.Customer_Number GROUP BY 1": 10,
    "UPDATE Order_Table SET Order_Total = Order_Total + 1 WHERE Order_Number = 104711": 100,
    "UPDATE Order_Line_Item_Table SET Quantity = Quantity + 1 WHERE Order_Number < 100500": 1,
}


def one(cursor: tdsim.Cursor, sql: str) -> float:
    cursor.execute(sql)
    return float(cursor.fetchall()[0][0])


def measured(connection: tdsim.Connection) -> tuple[float, float]:
    """The day's AMP time by the query log, and the database's bytes."""
    cursor, seconds = connection.copy().cursor(), 0.0
    cursor.execute("DATABASE Demo")
    for sql, times in DAY.items():
        cursor.execute(sql)
        seconds += times * one(
            cursor, "SEL TOP 1 AMPCPUTime FROM DBC.QryLogV ORDER BY QueryID DESC"
        )
    size = one(cursor, "SELECT SUM(CurrentPerm) FROM DBC.TableSizeV WHERE DatabaseName = 'Demo'")
    return seconds, size


def main() -> int:
    connection = tdsim.connect(amps=8)
    connection.run(".demo")
    before, small = measured(connection)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "day.sql")
        path.write_text("".join(f".REPEAT {times}\n{sql};\n" for sql, times in DAY.items()))
        started = time.process_time()
        advice = connection.run(f".advise '{path}'\n.advise apply")
        took = time.process_time() - started
    after, large = measured(connection)
    print(advice)
    print(f"AMP time {before:.1f} s -> {after:.1f} s, {before / after:.1f} times less")
    print(f"space {large / small:.2f} times as much; advice took {took:.1f} s")
    return 0 if before / after >= MIN_GAIN and large / small <= MAX_GROWTH else 1


if __name__ == "__main__":
    sys.exit(main())
