--@lesson Temporary tables and COMPRESS

-- An analyst is going to spend the afternoon on the orders of every September,
-- and the customers who placed them. First: how many used over a tenth of their
-- customer's credit?
.demo

SELECT COUNT(*) AS Big_Orders
FROM Order_Table o
JOIN Customer_Table c ON o.Customer_Number = c.Customer_Number
WHERE EXTRACT(MONTH FROM o.Order_Date) = 9
  AND o.Order_Total > c.Credit_Limit / 10;

-- [[21,108 rows read, 1,541 rows moved]]. Each of her questions scans all the
-- orders, and sends September's to their customers' **AMPs**, because rows can
-- be joined only on one AMP. She could do that once, and keep the result.
--
-- ## A volatile table
--
-- A **volatile** table belongs to one session, and is not entered in the
-- dictionary. Like any table, it is spread by the hash of its primary index.
-- Choose the join column.
--
-- **Predict:** how many rows will it have, once it has been created?
--@pause
CREATE VOLATILE TABLE September AS (
  SELECT Order_Number, Customer_Number, Order_Total FROM Order_Table
  WHERE EXTRACT(MONTH FROM Order_Date) = 9
) WITH DATA PRIMARY INDEX (Customer_Number);

SELECT COUNT(*) AS Orders FROM September;

-- None: [[0 rows read]]. By default, a temporary table is emptied at the end of
-- each transaction, and each statement here is a transaction of its own.
-- Everyone falls into this once, and Teradata has no note to say that it
-- [[was emptied by the commit]]. Say `ON COMMIT PRESERVE ROWS`.
DROP TABLE September;

CREATE VOLATILE TABLE September AS (
  SELECT Order_Number, Customer_Number, Order_Total FROM Order_Table
  WHERE EXTRACT(MONTH FROM Order_Date) = 9
) WITH DATA PRIMARY INDEX (Customer_Number) ON COMMIT PRESERVE ROWS;

-- To fill it took more reads than there are orders, because a `SET` table tests
-- each new row against those of the same customer. `MULTISET` would not.
--
-- **Predict:** how many rows will the join move now?
--@pause
.compare SELECT COUNT(*)
FROM Order_Table o
JOIN Customer_Table c ON o.Customer_Number = c.Customer_Number
WHERE EXTRACT(MONTH FROM o.Order_Date) = 9
  AND o.Order_Total > c.Credit_Limit / 10
; SELECT COUNT(*)
FROM September s JOIN Customer_Table c ON s.Customer_Number = c.Customer_Number
WHERE s.Order_Total > c.Credit_Limit / 10;

-- The rows moved fall to [[0|rows moved 1,541 0]], and those read to [[2,649]].
-- Both tables are hashed on the customer, so partners are already together.
-- Left to itself, the table would have been hashed on its first column, and
-- every query would have moved its rows again.
--
-- ## A global temporary table
--
-- If many people do this every day, define the table once. A **global
-- temporary** table keeps its definition for good, and gives each session rows
-- of its own.
CREATE GLOBAL TEMPORARY TABLE Month_Orders (
  Order_Number    INTEGER NOT NULL,
  Customer_Number INTEGER,
  Order_Total     DECIMAL(10,2) COMPRESS,
  Promo_Code      CHAR(8) COMPRESS
) PRIMARY INDEX (Customer_Number) ON COMMIT PRESERVE ROWS;

INSERT INTO Month_Orders
SELECT Order_Number, Customer_Number, Order_Total, Promo_Code FROM Order_Table
WHERE EXTRACT(MONTH FROM Order_Date) = 9;

SELECT COUNT(*) AS Big_Orders
FROM Month_Orders m
JOIN Customer_Table c ON m.Customer_Number = c.Customer_Number
WHERE m.Order_Total > c.Credit_Limit / 10;

-- The insert gave this session its copy, and again the join has
-- [[2,649 rows read, 0 rows moved]].
--
-- **Predict:** she logs off, and comes back. What is left of each table?
.LOGOFF
.LOGON DBC
DATABASE Demo;

--@pause
--@error 3807
SELECT COUNT(*) AS Orders FROM September;

--@pause
SELECT COUNT(*) AS Orders FROM Month_Orders;

-- One is gone, and the other is there but empty.
--
-- | | after logging off | its rows count against |
-- | --- | --- | --- |
-- | volatile | nothing is left | the user's spool space |
-- | global temporary | the definition is left | the user's temporary space |
--
-- Both cost a scan and a move to fill, so they pay only if they are read more
-- than once. And both are snapshots: nothing tells them when an order changes.
--
-- ## COMPRESS
--
-- That definition said `COMPRESS` twice. A column of fixed width takes all its
-- bytes in every row, even for a NULL. With `COMPRESS`, a NULL takes just a bit
-- in the row's header. It works in permanent tables too.
.space Order_Table

-- **Predict:** `Promo_Code` has eight bytes, and is nearly always NULL. How
-- much of the [[1.7 MB]] can be saved?
ALTER TABLE Order_Table ADD Promo_Code COMPRESS;

--@pause
.space Order_Table

-- It is down to [[1.6 MB]]. You can also list up to 255 common values. They are
-- stored once, in the table's header, and a row has only a short code for them.
SELECT Ship_Method, COUNT(*) AS Orders
FROM Order_Table GROUP BY 1 ORDER BY 2 DESC;

ALTER TABLE Order_Table ADD Ship_Method
COMPRESS ('Ground', 'Freight', 'Two-day', 'Overnight');

.space Order_Table

-- [[1.4 MB]], and no query has to change. Smaller rows mean fewer blocks, so
-- scans gain too. A value saves its *width* times its *rows*: look for wide
-- columns with few values.
--
-- ## What it costs
--
-- Every row carries the bits, whether or not its value is in the list, so a
-- rare value can cost more than it saves. A list goes out of date as the data
-- drifts, and to change it rewrites the table. Nor can a primary index be
-- compressed:
--@error 3623
ALTER TABLE Order_Line_Item_Table ADD Order_Number COMPRESS (100001);

-- ## Over to you

--@predict A clause left out
-- The next day, she makes her table of the 1,541 September orders again, from
-- memory. The questions are about the join.
--@run
-- CREATE VOLATILE TABLE September AS (
--   SELECT Order_Number, Customer_Number, Order_Total FROM Order_Table
--   WHERE EXTRACT(MONTH FROM Order_Date) = 9
-- ) WITH DATA ON COMMIT PRESERVE ROWS;
-- SELECT COUNT(*) FROM September s
-- JOIN Customer_Table c ON s.Customer_Number = c.Customer_Number
-- WHERE s.Order_Total > c.Credit_Limit / 10;
--@ask moves
--@ask last rows moved within 10%
--@hint Compare the `CREATE` with the lesson's. Which column is the table hashed
-- on now?
--@hint The customers are hashed on the join column. Are their orders beside
-- them?
--@because With no `PRIMARY INDEX` the first column is taken, so the orders must
-- be sent to their customers: [[1,541 rows moved]], by every such query.

--@exercise A work table for returns
-- Make a volatile table `Returned`, with the `Order_Number`, `Sales_Rep_No` and
-- `Order_Total` of each order whose `Order_Status` is `'R'`. Its join to the
-- sales staff must move no rows, and it must be gone when you log off.
--@run
-- SELECT e.Last_Name, r.Order_Number, r.Order_Total
-- FROM Returned r JOIN Employee_Table e ON r.Sales_Rep_No = e.Employee_No;
--@goal rows moved = 0
--@goal rows read <= 6000
--@run
-- .LOGOFF
-- .LOGON DBC
-- SELECT COUNT(*) FROM Demo.Returned;
--@goal fails 3807
--@hint `Employee_Table` is hashed on `Employee_No`. Which of your columns is
-- joined to it?
--@hint If the rows are wrong, count them. What happens when a transaction ends?
--@hint `CREATE VOLATILE TABLE Returned AS (SELECT ...) WITH DATA PRIMARY INDEX
-- (...) ON COMMIT PRESERVE ROWS;`
--@solution
-- CREATE VOLATILE TABLE Returned AS (
--   SELECT Order_Number, Sales_Rep_No, Order_Total FROM Order_Table
--   WHERE Order_Status = 'R'
-- ) WITH DATA PRIMARY INDEX (Sales_Rep_No) ON COMMIT PRESERVE ROWS;

--@exercise A smaller register
-- `BMV_Table` holds vehicle registrations. Bring its 3.5 MB down to 790,000
-- bytes. Lose nothing, and leave room for a clerk's longest note.
--@run
-- UPDATE BMV_Table SET Clerk_Notes = RPAD('Stolen', 400, '!'),
--   Color = 'Aquamarine', Body_Style = 'Refrigerated'
-- WHERE PI_Col = 4000;
-- SELECT Clerk_Notes, Color, Body_Style FROM BMV_Table WHERE PI_Col = 4000;
--@vary 4000 -> 17, 'Stolen' -> 'Scrapped', 'Aquamarine' -> 'Terracotta'
--@goal bytes of BMV_Table <= 790000
--@hint `SHOW TABLE BMV_Table;` gives the widths. Which columns of fixed width
-- are NULL, or have few values?
--@hint Count the values of `Clerk_Notes`, `Body_Style` and `Color` with
-- `GROUP BY`. One column will not be enough.
--@hint `ALTER TABLE BMV_Table ADD Color COMPRESS ('Black', ...);` and the same
-- for the others.
--@solution
-- ALTER TABLE BMV_Table ADD Clerk_Notes COMPRESS;
-- ALTER TABLE BMV_Table ADD Body_Style
-- COMPRESS ('Sedan', 'SUV', 'Hatchback', 'Coupe', 'Pickup', 'Minivan');
-- ALTER TABLE BMV_Table ADD Color
-- COMPRESS ('White', 'Black', 'Red', 'Silver', 'Blue', 'Green', 'Gray');
