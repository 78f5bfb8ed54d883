--@lesson Aggregate indexes, summary tables and triggers

-- Managers want totals, and they want the same totals all day. It is wasteful
-- to add up every order each time. There are three ways to keep the sums
-- instead, and they differ in who has to keep them right.
.demo

SELECT EXTRACT(YEAR FROM Order_Date) AS Yr, SUM(Order_Total) AS Sales
FROM Order_Table GROUP BY 1 ORDER BY 1;

-- [[20,000 rows read]], for an answer of three.
--
-- ## A summary table
--
-- The old way is a small table, or *data mart*, that a job fills each night.
CREATE TABLE Monthly_Sales AS (
  SELECT EXTRACT(YEAR FROM Order_Date) AS Yr,
         EXTRACT(MONTH FROM Order_Date) AS Mon, SUM(Order_Total) AS Sales
  FROM Order_Table GROUP BY 1, 2
) WITH DATA UNIQUE PRIMARY INDEX (Yr, Mon);

SELECT Yr, SUM(Sales) AS Sales FROM Monthly_Sales GROUP BY 1 ORDER BY 1;

-- [[36 rows read]], though every report had to be rewritten to name the new
-- table.
--
-- **Predict:** an order arrives during the day. What will the summary say? A
-- view will measure its error.
--@pause
INSERT INTO Order_Table (Order_Number, Customer_Number, Order_Date, Order_Total)
VALUES (130001, 12345, DATE '2025-12-31', 1000.00);

CREATE VIEW Summary_Error AS
SELECT (SELECT SUM(Order_Total) FROM Order_Table)
     - (SELECT SUM(Sales) FROM Monthly_Sales) AS Missing;

SELECT * FROM Summary_Error;

-- It is [[1000.00]] short until the next night, and nothing warns its readers.
--
-- ## A trigger
--
-- A **trigger** adds statements of your own to every change of a table. Mend
-- the summary, and have each new order add itself.
UPDATE Monthly_Sales SET Sales = Sales + 1000.00 WHERE Yr = 2025 AND Mon = 12;

CREATE TRIGGER Add_Order AFTER INSERT ON Order_Table
REFERENCING NEW AS n FOR EACH ROW
(UPDATE Monthly_Sales SET Sales = Sales + n.Order_Total
 WHERE Yr = EXTRACT(YEAR FROM n.Order_Date)
   AND Mon = EXTRACT(MONTH FROM n.Order_Date););

INSERT INTO Order_Table (Order_Number, Customer_Number, Order_Date, Order_Total)
VALUES (130002, 12345, DATE '2025-12-31', 250.00);

SELECT * FROM Summary_Error;

-- The gap is [[0.00]].
--
-- **Predict:** is the summary now safe? Think of all that can happen to an
-- order.
--@pause
DELETE FROM Order_Table WHERE Order_Number = 130002;

SELECT * FROM Summary_Error;

-- No: the gap is [[-250.00]]. The summary needs a trigger for `DELETE`, another
-- for `UPDATE`, and a rule for the first order of a new month. A row trigger
-- also takes one row at a time, while the other AMPs wait. Clear it all away.
DROP TRIGGER Add_Order;
DROP VIEW Summary_Error;
DROP TABLE Monthly_Sales;

-- ## An aggregate join index
--
-- Put the `GROUP BY` in a join index, and the database does all of that. This
-- one also keeps the statuses apart.
CREATE JOIN INDEX Sales_By_Month AS
SELECT EXTRACT(YEAR FROM Order_Date) AS Yr,
       EXTRACT(MONTH FROM Order_Date) AS Mon, Order_Status,
       SUM(Order_Total) AS Sales, COUNT(Order_Total) AS Orders,
       MIN(Order_Total) AS Smallest, MAX(Order_Total) AS Largest
FROM Order_Table
GROUP BY 1, 2, 3
PRIMARY INDEX (Yr, Mon);

-- Test it as we tested the trigger: delete the other new order.
DELETE FROM Order_Table WHERE Order_Number = 130001;

-- **Predict:** here is the first query again, word for word. It names
-- `Order_Table`, and groups by year, not by month. How many rows will it read,
-- and will it notice the `DELETE`?
--@pause
SELECT EXTRACT(YEAR FROM Order_Date) AS Yr, SUM(Order_Total) AS Sales
FROM Order_Table GROUP BY 1 ORDER BY 1;

.compare

-- [[109 rows read]], and the totals that we began with. The optimizer **rolled
-- up** the months into years.
--
-- An index may hold only `SUM`, `COUNT`, `MIN` and `MAX` (the last two since
-- release 14.10), and none with `DISTINCT`. Its totals are typed `FLOAT`, so
-- that they do not overflow, and no other type is accepted. Try an average.
--@error 5464
CREATE JOIN INDEX Average_Order AS
SELECT Order_Status, AVG(Order_Total) AS Mean FROM Order_Table GROUP BY 1;

-- Averages of months could not be combined into that of a year. Sums and counts
-- can. So the index that we have serves `AVG`, and also `ROLLUP`, subqueries,
-- derived tables, and `COUNT(DISTINCT)` of a grouping column.
SELECT Order_Status, CAST(AVG(Order_Total) AS DECIMAL(8,2)) AS Mean,
       MAX(Order_Total) AS Largest
FROM Order_Table GROUP BY ROLLUP (Order_Status) ORDER BY 1;

-- [[218 rows read]]: the index once for the statuses, and once for the grand
-- total.
--
-- **Predict:** can it give the sales of one day?
--@pause
.why SELECT SUM(Order_Total) FROM Order_Table
WHERE Order_Date = DATE '2025-06-02';

-- No: the days were added together, and cannot be parted. A query may group,
-- filter and join only on the index's grouping columns, though a range of dates
-- that is whole months counts as a filter on them. It must also total the very
-- expression that the index does. The finer an index's groups, the more it
-- serves and the less it saves.
--
-- ## Totals before a join
--
-- Group by a foreign key, and the totals can be joined in place of the rows. To
-- total before a join is called a **partial GROUP BY**.
CREATE JOIN INDEX Sales_By_Product AS
SELECT Product_No, SUM(Line_Total) AS Sales FROM Order_Line_Item_Table
GROUP BY 1 PRIMARY INDEX (Product_No);

SELECT Category, SUM(Line_Total) AS Sales
FROM Order_Line_Item_Table l
JOIN Product_Table p ON l.Product_No = p.Product_No
GROUP BY 1 ORDER BY 1;

-- [[400 rows read]]: a total for each product, and the product beside it on the
-- same AMP. An aggregate index may also hold the join itself. Where several
-- indexes could serve, the optimizer weighs up to ten for each table, and reads
-- the cheapest, even to build another.
--
-- ## What it costs
--
-- First, the space.
.space Order_Line_Item_Table

-- Hardly any: [[13.5 KB]] stands for [[50,028]] rows. The price is paid by
-- changes.
EXPLAIN
INSERT INTO Order_Line_Item_Table
VALUES (104711, 3, 611, 1, 129.00, 129.00, 'Albany');

-- What was one step now goes on to a [[SUM step]] and a [[MERGE Update]] of the
-- index, in the same transaction. A summary table still has its place: it can
-- hold any SQL, costs the day's changes nothing, and can keep totals after the
-- detail is deleted.
--
-- ## Over to you

--@predict One quarter's returns
-- `Sales_By_Month` has 109 rows, and no column `Order_Date`.
--@run SELECT AVG(Order_Total) FROM Order_Table
-- WHERE Order_Status = 'R'
--   AND Order_Date BETWEEN DATE '2024-04-01' AND DATE '2024-06-30';
--@ask uses join index
--@ask rows read within 20%
--@hint Can an average be made from what the index keeps?
--@hint Does either condition split one of the index's groups? If not, the index
-- is scanned in place of the table.
--@because The range is three whole months, the status is a grouping column, and
-- an average is a sum over a count. So there are only [[109 rows read]].

--@rewrite With tax
-- This totals one year's sales with 20% tax, and reads every order to do so.
-- Get the same figures from `Sales_By_Month`. You cannot name an index: ask so
-- that the optimizer can use it.
--@run SELECT Order_Status, SUM(Order_Total * 1.2) FROM Order_Table
-- WHERE TO_CHAR(Order_Date, 'YYYY') = '2024' GROUP BY 1;
--@vary 2024 -> 2023, 2025 -> 2024, 2023 -> 2022
--@goal rows read <= 500
--@hint Put `.why` before the query. There are two faults, so ask it again when
-- you have mended one.
--@hint Pick the year as the index does, with `EXTRACT`.
--@hint The index has the sum of `Order_Total` itself. Add the tax afterwards.
--@solution SELECT Order_Status, SUM(Order_Total) * 1.2 FROM Order_Table
-- WHERE EXTRACT(YEAR FROM Order_Date) = 2024 GROUP BY 1;

--@exercise One index for a dashboard
-- A dashboard runs these reports on the customers' orders, and they must be
-- right the moment an order arrives. Make each read at most 500 rows, without
-- changing its text.
--@run SELECT State, SUM(Order_Total)
-- FROM Order_Table o
-- JOIN Customer_Table c ON o.Customer_Number = c.Customer_Number
-- GROUP BY 1;
--@goal rows read <= 500
--@run SELECT City, AVG(Order_Total)
-- FROM Order_Table o
-- JOIN Customer_Table c ON o.Customer_Number = c.Customer_Number
-- WHERE Ship_Method = 'Overnight' GROUP BY 1;
--@vary 'Overnight' -> 'Ground'
--@goal rows read <= 500
--@goal bytes added <= 30000
--@hint An index grouped by `Customer_Number` would have thousands of rows. Put
-- the join inside the index, and you can group by the customer's columns.
--@hint Group by every column that either report groups *or filters* by.
--@hint Group by `State`, `City` and `Ship_Method`. For `AVG`, keep the `SUM`
-- and the `COUNT` of `Order_Total`: it can be NULL, so on Teradata `COUNT(*)`
-- would not do.
--@solution
-- CREATE JOIN INDEX Sales_By_Place AS
-- SELECT State, City, Ship_Method, SUM(Order_Total) AS Sales,
--        COUNT(Order_Total) AS Orders
-- FROM Order_Table o
-- JOIN Customer_Table c ON o.Customer_Number = c.Customer_Number
-- GROUP BY 1, 2, 3 PRIMARY INDEX (City);
