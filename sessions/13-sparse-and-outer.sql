--@lesson Sparse and outer-join indexes, and TO CURRENT

-- An index can answer a query only if it has every row that the query needs.
-- This lesson turns that rule both ways. A **sparse** index leaves rows out, to
-- be small. An **outer-join** index keeps extra rows in, to serve more queries.
.demo

-- The sample's last orders are from the end of 2025. Make that today.
.date 2025-12-31

-- ## Index only the rows that are wanted
--
-- Marketing studies orders that used a promotion. Few do.
SELECT Promo_Code, COUNT(*) AS Orders, SUM(Order_Total) AS Sales
FROM Order_Table WHERE Promo_Code = 'WELCOME' GROUP BY 1;

-- [[20,000 rows read]] for [[146]] orders. Try a join index hashed on the code.
--
-- **Predict:** most orders have a NULL there. Where will they go?
CREATE JOIN INDEX All_Promos AS
SELECT Promo_Code, Order_Total FROM Order_Table PRIMARY INDEX (Promo_Code);

--@pause
.skew All_Promos

-- All [[19,229]] NULLs hash to one AMP, and nobody will ever look for them. A
-- `WHERE` clause leaves them out, and that is all it takes to make an index
-- sparse.
CREATE JOIN INDEX Promos AS
SELECT Promo_Code, Order_Total FROM Order_Table
WHERE Promo_Code IS NOT NULL
PRIMARY INDEX (Promo_Code);

.space Order_Table

DROP JOIN INDEX All_Promos;

-- [[28.0 KB]] in place of [[592.0 KB]]. The table's statistics describe other
-- rows than these, so a sparse index needs its own, above all on the column in
-- its `WHERE`.
COLLECT STATISTICS COLUMN (Promo_Code) ON Promos;

EXPLAIN SELECT Order_Total FROM Order_Table WHERE Promo_Code = 'WELCOME';

SELECT Promo_Code, COUNT(*) AS Orders, SUM(Order_Total) AS Sales
FROM Order_Table WHERE Promo_Code = 'WELCOME' GROUP BY 1;

-- The plan reads [[Demo.Promos]]: [[1 AMP used, 146 rows read]]. The query does
-- not say `IS NOT NULL`, but its condition **implies** it, and that is the
-- test.
--
-- ## A window that has to be moved
--
-- Most questions are about recent orders. Keep those from 30 days ago onwards,
-- in date order.
CREATE JOIN INDEX Recent AS
SELECT Order_Number, Order_Date, Order_Total FROM Order_Table
WHERE Order_Date >= CURRENT_DATE - 30
ORDER BY Order_Date
PRIMARY INDEX (Order_Number);

-- **Predict:** which of these can use it?
--@pause
SELECT SUM(Order_Total) FROM Order_Table WHERE Order_Date >= CURRENT_DATE - 7;

--@pause
SELECT SUM(Order_Total) FROM Order_Table WHERE Order_Date >= CURRENT_DATE - 30;

--@pause
SELECT SUM(Order_Total) FROM Order_Table WHERE Order_Date >= CURRENT_DATE - 31;

-- The week is one run of the index, with [[142 rows read]]. Thirty days are all
-- [[567|567 rows read]] of its rows. One day more, and the whole table is read:
-- [[20,000|20,000 rows read]]. The index lacks that day.
--
-- **Predict:** three weeks go by. Which day does the index now begin with? Ask
-- for too much, and `.why` will say.
.date 2026-01-21

--@pause
.why SELECT COUNT(*) FROM Order_Table WHERE Order_Date >= DATE '2025-01-01';

-- Still [[2025-12-01]]. `CURRENT_DATE` was fixed when the index was made. Its
-- answers stay right, but new orders come in and old ones never leave. Move the
-- window on:
ALTER TABLE Recent TO CURRENT;

.space Order_Table

-- It is down from [[^567|567 rows read]] rows to [[181|Recent 181]]. Run that
-- on a schedule. If it is run so seldom that nearly every row must be replaced,
-- it can be cheaper to drop the index and create it again.
--
-- ## Keep the rows that do not match
--
-- Some customers have never ordered, so an inner-join index would lack them.
-- Define it with an outer join, and they are kept, with NULLs for the order. It
-- must list the outer table's join column, and a `NOT NULL` column of the inner
-- table, by which those rows can be told.
CREATE JOIN INDEX Customer_Orders AS
SELECT c.Customer_Number, Customer_Name, Order_Number, Order_Total
FROM Customer_Table c
LEFT JOIN Order_Table o ON c.Customer_Number = o.Customer_Number
PRIMARY INDEX (Customer_Name);

-- **Predict:** one of these queries has the outer join, and one an inner join.
-- Which will the index serve?
--@pause
SELECT COUNT(*) AS Never_Ordered
FROM Customer_Table c
LEFT JOIN Order_Table o ON c.Customer_Number = o.Customer_Number
WHERE Order_Number IS NULL;

--@pause
SELECT COUNT(*) AS Orders, SUM(Order_Total) AS Spent
FROM Customer_Table c
JOIN Order_Table o ON c.Customer_Number = o.Customer_Number
WHERE Customer_Name = 'Spruce Fitness Group';

-- Both. The first finds its [[220]] customers with
-- [[20,220 rows read, 0 rows moved]]. The second passes over the unmatched
-- rows: [[1 AMP used, 7 rows read]].
--
-- If the inner table is joined on its unique key, the index has each outer row
-- exactly once. Then it can stand in for the outer table alone, too. (With
-- several partners it still can, if it has a key to remove the copies by.)
CREATE JOIN INDEX Staff AS
SELECT Last_Name, Salary, e.Dept_No, Department_Name
FROM Employee_Table e LEFT JOIN Department_Table d ON e.Dept_No = d.Dept_No
PRIMARY INDEX (Last_Name);

SELECT COUNT(*) AS Staff, MAX(Salary) AS Top_Salary
FROM Employee_Table WHERE Last_Name = 'Cho';

-- No join in the query, and still [[1 AMP used]].
--
-- ## Inequalities and expressions
--
-- A join in an index may have an inequality, if it is ANDed with an equality.
-- The index may also hold columns of a user-defined type, and expressions, such
-- as `BEGIN`, `END` and `P_INTERSECT` of a period. Give each customer a
-- contract, to try all three.
CREATE TYPE Euro AS DECIMAL(10,2) FINAL;

CREATE TABLE Contract AS (
  SELECT Customer_Number, CAST(Credit_Limit / 100 AS Euro) AS Fee,
         Customer_Since + 1825 AS Reviewed,
         PERIOD(Customer_Since, Customer_Since + 3650) AS Term
  FROM Customer_Table
) WITH DATA UNIQUE PRIMARY INDEX (Customer_Number);

CREATE JOIN INDEX Since_Review AS
SELECT END(Term) AS Ends, Fee, Order_Total
FROM Contract k JOIN Order_Table o
  ON k.Customer_Number = o.Customer_Number AND Order_Date > Reviewed
PRIMARY INDEX (Ends);

-- Which contracts end on 2 February, and what has been ordered under them since
-- their review?
SELECT Fee, Order_Total
FROM Contract k JOIN Order_Table o ON k.Customer_Number = o.Customer_Number
WHERE Order_Date > Reviewed AND END(Term) = DATE '2026-02-02' ORDER BY 2;

-- [[1 AMP used]]. The query has to repeat the inequality, and the very same
-- expression.
--
-- ## What it costs
--
-- A sparse index is cheap to store and to keep, but one careless condition
-- passes it by. An outer-join index is dearer to keep than an inner one: a
-- customer's first order must remove the unmatched row, and the loss of the
-- last must bring it back.
--
-- ## Over to you

--@predict Every other promotion
-- `Promos` holds the 771 orders that have a code, and is hashed on it.
--@run SELECT SUM(Order_Total) FROM Order_Table WHERE Promo_Code <> 'WELCOME';
--@ask uses join index
--@ask amps
--@ask rows read within 10%
--@hint Can an order whose code is NULL meet this condition?
--@hint Only `=` gives a value to hash. Without one, an index is scanned.
--@because NULL is neither equal nor unequal to anything, so the condition
-- implies `IS NOT NULL`. With no value to hash, all of the small index is
-- scanned: [[8 AMPs used, 771 rows read]].

--@rewrite Say what you mean
-- This counts the orders that used a promotion, and totals those of one code.
-- `Promos` has all that it needs. Make the optimizer see that.
--@run SELECT COUNT(Promo_Code),
--        SUM(CASE WHEN Promo_Code = 'WELCOME' THEN Order_Total END)
-- FROM Order_Table;
--@change UPDATE Order_Table SET Promo_Code = 'SPRING'
-- WHERE Order_Number = 104711;
--@goal rows read <= 1000
--@hint Put `.why` before the query. Why does `Promos` not qualify?
--@hint What does an order with no code add to either figure? Write a `WHERE`
-- clause that changes nothing, but implies the index's.
--@solution SELECT COUNT(Promo_Code),
--        SUM(CASE WHEN Promo_Code = 'WELCOME' THEN Order_Total END)
-- FROM Order_Table WHERE Promo_Code IS NOT NULL;

-- For the last exercise, take the lesson's indexes off `Order_Table`.
DROP JOIN INDEX Promos;
DROP JOIN INDEX Recent;
DROP JOIN INDEX Customer_Orders;
DROP JOIN INDEX Since_Review;

--@exercise The open orders
-- The warehouse keeps asking about orders that are still open, which have
-- status `O`. Now and then it asks about the cancelled ones, `C`. Make both
-- cheap, in little space.
--@run SELECT Order_Number, Ship_Method, Ship_Address FROM Order_Table
-- WHERE Order_Status = 'O' AND Ship_Method = 'Overnight';
--@vary 'Overnight' -> 'Ground'
--@goal rows read <= 1000
--@run SELECT Order_Status, COUNT(*) FROM Order_Table
-- WHERE Order_Status IN ('O', 'C') GROUP BY 1;
--@goal rows read <= 1000
--@goal bytes of Order_Table <= 105%
--@hint Count the orders of each status. How many rows do these queries care
-- about?
--@hint Write one `WHERE` clause that both queries' conditions imply.
--@hint Keep `Order_Status IN ('O', 'C')`, and list every column that the
-- queries use, `Order_Status` too. Hash the index on a column with many values.
--@solution
-- CREATE JOIN INDEX Unshipped AS
-- SELECT Order_Number, Order_Status, Ship_Method, Ship_Address
-- FROM Order_Table
-- WHERE Order_Status IN ('O', 'C') PRIMARY INDEX (Order_Number);
