--@lesson Denormalizing

-- A normalized model keeps each fact once, so it cannot contradict itself. To
-- **denormalize** is to give that up for speed. It can be right for a query
-- that runs thousands of times a day. Do it after the logical model is
-- finished, leave that model as it is, and write down what you changed.
.demo

-- ## Derived data
--
-- `Order_Total` is already a case: it is only the sum of the order's lines.
-- Here is one question, asked without it and with it.
SELECT COUNT(*) AS Large_Orders
FROM (SELECT Order_Number FROM Order_Line_Item_Table
      GROUP BY 1 HAVING SUM(Line_Total) > 2000) AS Totals;

SELECT COUNT(*) AS Large_Orders FROM Order_Table WHERE Order_Total > 2000;

-- [[50,028 rows read]], or [[20,000|20,000 rows read]]. Store a derived value
-- if the answer is needed fast, is asked for often, and seldom changes. Then
-- someone must keep it true. This trigger adds new lines to their order,
-- however many arrive in one statement.
CREATE TRIGGER Add_Lines AFTER INSERT ON Order_Line_Item_Table
REFERENCING NEW TABLE AS Added FOR EACH STATEMENT
(UPDATE Order_Table
 FROM (SELECT Order_Number, SUM(Line_Total) AS Amount
       FROM Added GROUP BY 1) AS a
 SET Order_Total = Order_Total + a.Amount
 WHERE Order_Table.Order_Number = a.Order_Number;);

INSERT INTO Order_Line_Item_Table
VALUES (104711, 3, 611, 1, 129.00, 129.00, 'Albany');

SELECT Order_Total, (SELECT SUM(Line_Total) FROM Order_Line_Item_Table
                     WHERE Order_Number = 104711) AS Sum_Of_Lines
FROM Order_Table WHERE Order_Number = 104711;

-- Both say [[812.27|812.27 812.27]]. Deleted and changed lines need triggers
-- too.
--
-- ## Repeating groups
--
-- Buyers compare the days of each week. The normal form has a row for each
-- warehouse, week and day. A **repeating group** has one row for the week, and
-- a column for each day.
CREATE TABLE Daily AS (
  SELECT Warehouse, (Order_Date - DATE '2023-01-02') / 7 + 1 AS Week_No,
         (Order_Date - DATE '2023-01-02') MOD 7 + 1 AS Day_No,
         SUM(Quantity) AS Sold
  FROM Order_Line_Item_Table l
  JOIN Order_Table o ON l.Order_Number = o.Order_Number
  WHERE Order_Date >= DATE '2023-01-02' GROUP BY 1, 2, 3
) WITH DATA PRIMARY INDEX (Warehouse, Week_No);

-- **Predict:** will the table with more columns be the larger?
CREATE TABLE Weekly AS (
  SELECT Warehouse, Week_No,
         SUM(CASE Day_No WHEN 1 THEN Sold END) AS Mon,
         SUM(CASE Day_No WHEN 2 THEN Sold END) AS Tue,
         SUM(CASE Day_No WHEN 3 THEN Sold END) AS Wed,
         SUM(CASE Day_No WHEN 4 THEN Sold END) AS Thu,
         SUM(CASE Day_No WHEN 5 THEN Sold END) AS Fri,
         SUM(CASE Day_No WHEN 6 THEN Sold END) AS Sat,
         SUM(CASE Day_No WHEN 7 THEN Sold END) AS Sun
  FROM Daily GROUP BY 1, 2
) WITH DATA UNIQUE PRIMARY INDEX (Warehouse, Week_No);

--@pause
.space Daily

.space Weekly

SELECT Mon, Tue, Tue - Mon AS Rise
FROM Weekly WHERE Warehouse = 'Dallas' AND Week_No = 10;

-- No: [[43.0 KB]] against [[169.0 KB]]. A key and a row header are stored once
-- a week, not seven times. Tuesday is compared with Monday in [[1 row read]].
-- But "which was the best day?" must now name seven columns.
--
-- ## Pre-joins
--
-- A **pre-join** copies the parent's columns into each child row, so that no
-- query has to join them.
CREATE TABLE Staff AS (
  SELECT Employee_No, Last_Name, Salary, d.Dept_No, Department_Name, Budget
  FROM Employee_Table e JOIN Department_Table d ON e.Dept_No = d.Dept_No
) WITH DATA UNIQUE PRIMARY INDEX (Employee_No);

.compare SELECT Department_Name, SUM(Salary)
FROM Employee_Table e
JOIN Department_Table d ON e.Dept_No = d.Dept_No GROUP BY 1
; SELECT Department_Name, SUM(Salary) FROM Staff GROUP BY 1;

-- The join has gone, and the time falls from [[25.7 ms]] to [[12.6 ms]].
--
-- **Predict:** will the two tables agree on the company's budget?
--@pause
SELECT 'Staff' AS Taken_From, SUM(Budget) AS Budget FROM Staff
UNION ALL
SELECT 'Dept', SUM(Budget) FROM Department_Table
ORDER BY 1;

-- No. Each budget is counted once for every employee, and a department with no
-- staff is gone. A new budget must be written to each employee's row, and
-- nothing stops those from disagreeing. A multi-table join index is the same
-- pre-join without these traps: people go on querying the normalized tables.
--
-- ## Horizontal splits
--
-- The old way to read only one month was a table for each month, and a
-- `UNION ALL` for any question about more. Row partitioning gives the same
-- saving under one name.
CREATE TABLE Orders_By_Month AS Order_Table WITH DATA
PRIMARY INDEX (Order_Number)
PARTITION BY RANGE_N(Order_Date BETWEEN DATE '2023-01-01' AND DATE '2025-12-31'
                     EACH INTERVAL '1' MONTH);

-- **Predict:** how much of three years will be read for one September?
--@pause
.profile SELECT SUM(Order_Total) AS Sales FROM Orders_By_Month
WHERE Order_Date BETWEEN DATE '2025-09-01' AND DATE '2025-09-30';

-- One partition, with [[498 rows read]]. The price is that a primary index
-- without the date can no longer be unique, and an order number has to be
-- sought in every month.
--
-- ## Vertical splits
--
-- `Table_Wide_Column` has 300 columns, and most queries want only the first
-- few. Here is one such query on the table as it is, and then with three cures.
SELECT /* 1 whole rows */ SUM(Col2) FROM Table_Wide_Column;

-- The old way puts the busy columns in a table of their own, and the rest in
-- another with the same primary index.
CREATE TABLE Busy AS (SELECT Col1, Col2, Col3, Col4 FROM Table_Wide_Column)
WITH DATA UNIQUE PRIMARY INDEX (Col1);

SELECT /* 2 split table */ SUM(Col2) FROM Busy;

-- A covering index is such a split that keeps itself, and that no query has to
-- name. It may be a USI, as here, or a single-table join index.
CREATE UNIQUE INDEX (Col1, Col2, Col3, Col4) ON Table_Wide_Column;

SELECT /* 3 covering USI */ SUM(Col2) FROM Table_Wide_Column;

-- A columnar table stores every column apart, so nobody has to guess which will
-- be busy.
CREATE MULTISET TABLE Columnar AS Table_Wide_Column WITH DATA
NO PRIMARY INDEX PARTITION BY COLUMN;

SELECT /* 4 columnar */ SUM(Col2) FROM Columnar;

-- Each had [[^1,000 rows read]]. The query log has the blocks.
SELECT QueryText, CAST(TotalIOCount AS INTEGER) AS Blocks
FROM DBC.QryLogV WHERE QueryText LIKE 'SELECT /*%' ORDER BY 1;

-- Any of the three cuts [[18|Table_Wide_Column; 18]] blocks to [[10|Busy; 10]]:
-- about one for each AMP. The split table needs a join for a whole row, the
-- index is a second copy, and a columnar table is slow to change a row at a
-- time.
--
-- ## Which to choose
--
-- | by hand | kept right by the database |
-- | --- | --- |
-- | derived total, summary table | aggregate join index |
-- | pre-joined table | multi-table join index |
-- | a table for each month | row partitions |
-- | a table of the busy columns | covering index, or column partitions |
--
-- Try the right-hand column first. And a copy that one job alone needs can be a
-- temporary table.
--
-- ## Over to you

--@predict A line comes, a line goes
-- Order 104711 has a total of 812.27, and `Add_Lines` is the only trigger. A
-- line of 100.00 is added, and line 3, of 129.00, is taken away.
--@run INSERT INTO Order_Line_Item_Table
-- VALUES (104711, 4, 611, 1, 100.00, 100.00, 'Albany');
-- DELETE FROM Order_Line_Item_Table
-- WHERE Order_Number = 104711 AND Line_Number = 3;
-- SELECT Order_Total FROM Order_Table WHERE Order_Number = 104711;
--@ask value
--@hint `SHOW TRIGGER Add_Lines;` says which changes it follows.
--@hint Nothing but a trigger ties `Order_Total` to the lines.
--@because The trigger saw the new line, and nothing saw the deleted one. The
-- order says [[912.27]], its lines come to 783.27, and there was no error.

--@rewrite Long weekends
-- This totals each warehouse's sales from Friday to Sunday. It turns the
-- repeating group back into rows, and so reads `Weekly` three times. Read it
-- once.
--@run SELECT Warehouse, SUM(Sold)
-- FROM (SELECT Warehouse, Fri AS Sold FROM Weekly
--       UNION ALL SELECT Warehouse, Sat FROM Weekly
--       UNION ALL SELECT Warehouse, Sun FROM Weekly) AS Days
-- GROUP BY 1;
--@change UPDATE Weekly SET Fri = NULL WHERE Week_No = 10;
-- UPDATE Weekly SET Sat = NULL WHERE Week_No = 11;
-- UPDATE Weekly SET Sun = NULL WHERE Week_No = 12;
--@goal rows read <= 50%
--@hint The three days are in one row, so one `SELECT` can reach them all.
--@hint A day with no sales is NULL. `SUM` passes over a NULL, but `+` gives
-- NULL, and loses the whole weekend. Total each day first, and then add.
--@solution SELECT Warehouse, SUM(Fri) + SUM(Sat) + SUM(Sun)
-- FROM Weekly GROUP BY 1;

--@exercise A count that stays true
-- The call centre's screen is to show `Orders_Placed`, a new column of
-- `Customer_Table` with the number of each customer's orders. Add it, fill it,
-- and keep it true as orders come and go, singly or many at once. A customer
-- with no orders has 0.
--@run SELECT Orders_Placed, COUNT(*) FROM Customer_Table GROUP BY 1;
--@goal rows read <= 5000
--@run INSERT INTO Order_Table (Order_Number, Customer_Number, Order_Date)
-- VALUES (130001, 12345, DATE '2025-12-31');
-- SELECT Orders_Placed FROM Customer_Table WHERE Customer_Number = 12345;
--@vary 12345 -> 10109, 130001 -> 190007, '2025-12-31' -> '2026-03-02'
--@goal rows read <= 20
--@run INSERT INTO Order_Table (Order_Number, Customer_Number, Order_Date)
-- SELECT Order_Number + 50000, Customer_Number, Order_Date FROM Order_Table
-- WHERE Order_Number BETWEEN 104711 AND 104720;
-- SELECT Customer_Number, Orders_Placed FROM Customer_Table;
--@vary 104711 -> 118001, 104720 -> 118012
--@run DELETE FROM Order_Table WHERE Order_Number BETWEEN 104711 AND 104720;
-- SELECT Customer_Number, Orders_Placed FROM Customer_Table;
--@vary 104711 -> 118001, 104720 -> 118012
--@hint Start with `ALTER TABLE Customer_Table ADD Orders_Placed INTEGER DEFAULT
-- 0;` and fill it with an `UPDATE ... FROM (SELECT ... GROUP BY 1) AS n`.
--@hint It takes two triggers on `Order_Table`. `SHOW TRIGGER Add_Lines;` is a
-- pattern for both. To count the customer's orders afresh each time would read
-- too many rows.
--@hint The second is `AFTER DELETE ... REFERENCING OLD TABLE AS Gone`, and it
-- subtracts.
--@solution
-- ALTER TABLE Customer_Table ADD Orders_Placed INTEGER DEFAULT 0;
-- UPDATE Customer_Table
-- FROM (SELECT Customer_Number, COUNT(*) AS Orders
--       FROM Order_Table GROUP BY 1) AS n
-- SET Orders_Placed = n.Orders
-- WHERE Customer_Table.Customer_Number = n.Customer_Number;
-- CREATE TRIGGER Count_In AFTER INSERT ON Order_Table
-- REFERENCING NEW TABLE AS Added FOR EACH STATEMENT
-- (UPDATE Customer_Table
--  FROM (SELECT Customer_Number, COUNT(*) AS Orders
--        FROM Added GROUP BY 1) AS n
--  SET Orders_Placed = Orders_Placed + n.Orders
--  WHERE Customer_Table.Customer_Number = n.Customer_Number;);
-- CREATE TRIGGER Count_Out AFTER DELETE ON Order_Table
-- REFERENCING OLD TABLE AS Gone FOR EACH STATEMENT
-- (UPDATE Customer_Table
--  FROM (SELECT Customer_Number, COUNT(*) AS Orders FROM Gone GROUP BY 1) AS n
--  SET Orders_Placed = Orders_Placed - n.Orders
--  WHERE Customer_Table.Customer_Number = n.Customer_Number;);
