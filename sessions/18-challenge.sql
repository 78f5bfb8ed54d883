--@lesson The challenge: tune a warehouse

-- You have inherited the sales warehouse. It has primary indexes and nothing
-- else, five groups of users are complaining, and the disks have room for only
-- 600 KB more. This lesson shows a way of working. The rest is yours.
.demo

.date 2025-12-31

-- ## Measure first
--
-- Run what the users run. The comments are labels, by which to find each query
-- in the log.
SELECT /* caller */ Customer_Name, City
FROM Customer_Table WHERE Phone_Number = '559-555-6455';

SELECT /* history */ Order_Date, Order_Total, Ship_Method, Ship_Address
FROM Order_Table WHERE Customer_Number = 12345 ORDER BY 1;

SELECT /* packing */ COUNT(*) AS Orders, MIN(Order_Date) AS Oldest
FROM Order_Table WHERE Order_Status = 'O' AND Ship_Method = 'Overnight';

SELECT /* buying */ Category, SUM(Quantity) AS Sold
FROM Order_Line_Item_Table l
JOIN Product_Table p ON l.Product_No = p.Product_No
WHERE Warehouse = 'Dallas' GROUP BY 1 ORDER BY 1;

SELECT /* board */ EXTRACT(YEAR FROM Order_Date) AS Yr,
       SUM(Order_Total) AS Sales
FROM Order_Table o
JOIN Customer_Table c ON o.Customer_Number = c.Customer_Number
WHERE State = 'CA' GROUP BY 1 ORDER BY 1;

-- **Predict:** which of the five read the most blocks?
--@pause
SELECT STRTOK(QueryText, ' ', 3) AS Job, NumOfActiveAMPs AS AMPs,
       CAST(TotalIOCount AS INTEGER) AS Blocks
FROM DBC.QryLogV WHERE QueryText LIKE 'SELECT /*%' ORDER BY 3 DESC, 1;

-- The reports are the dearest, run for run. But they run once a day, and
-- `caller` runs whenever the phone rings, and keeps all [[8|caller 8]] AMPs
-- busy to find one row. Weigh each cost by how often it is paid.
--
-- ## The obvious cure
--
-- **Predict:** a copy of the orders, hashed on the customer, will mend
-- `history`. How much of the 600 KB will it take?
CREATE JOIN INDEX Orders_Again AS
SELECT * FROM Order_Table PRIMARY INDEX (Customer_Number);

--@pause
.compare SELECT /* history */ Order_Date, Order_Total, Ship_Method, Ship_Address
FROM Order_Table WHERE Customer_Number = 12345 ORDER BY 1;

.space Order_Table

-- The rows read fall to [[7|rows read 20,000 7]], and it takes
-- [[1.7 MB|Orders_Again 20,000 1.7 MB]]: nearly three times the budget, for one
-- complaint. It would also be kept up by every change to any column.
DROP JOIN INDEX Orders_Again;

-- ## A second opinion
--
-- `.advise` builds some likely designs on a copy, and measures each.
.advise SELECT Customer_Name, City
FROM Customer_Table WHERE Phone_Number = '559-555-6455';

-- It was told of one query, and of no budget. So read the designs that it
-- [[also tried]], too: another may suit the whole job better.
-- For each query, ask:
--
-- | if it | think of |
-- | --- | --- |
-- | gives one value of a unique column | a USI |
-- | gives one value of a foreign key | a single-table join index on it |
-- | wants a small, fixed part of a table | a sparse index |
-- | wants totals | an aggregate index |
-- | wants many columns of a few rows | `ROWID`, in place of the columns |
-- | repeats the same values | a compressed index |
--
-- Then ask what your indexes do to the changes.
--
-- ## Over to you

--@predict Where the board's rows go
-- Know what a query spends its work on before you cure it. About 500 of the
-- 5,000 customers are in California, and there are 20,000 orders. Each table is
-- hashed on its own number.
--@run SELECT /* board */ EXTRACT(YEAR FROM Order_Date), SUM(Order_Total)
-- FROM Order_Table o
-- JOIN Customer_Table c ON o.Customer_Number = c.Customer_Number
-- WHERE State = 'CA' GROUP BY 1;
--@ask geography of Order_Table
--@ask geography of Customer_Table
--@hint Rows are joined on one AMP. Either each order is *redistributed* to its
-- customer, or the customers are *duplicated* and the orders stay *local*.
--@hint `State` is tested before any row is sent. Count the rows that would move
-- each way, on eight AMPs.
--@because Eight copies of California's customers are fewer than the orders:
-- [[4,032 rows moved]], with the subtotals. The greater cost is the
-- [[25,000 rows read]], and no other primary index would cure that.

--@rewrite A cure that takes no space
-- Read the SQL before you spend any disk on it. The warehouse's wall screen
-- scans the orders once for each of its figures. Get the same row in one scan.
--@run SELECT
--   (SELECT COUNT(*) FROM Order_Table WHERE Order_Status = 'O'),
--   (SELECT SUM(Order_Total) FROM Order_Table WHERE Order_Status = 'R'),
--   (SELECT MAX(Order_Date) FROM Order_Table WHERE Ship_Method = 'Freight');
--@vary 'R' -> 'C', 'Freight' -> 'Ground'
--@change DELETE FROM Order_Table
-- WHERE Ship_Method = 'Freight' AND Order_Date > DATE '2025-12-20';
--@goal rows read <= 50%
--@hint One `SELECT` can have all three aggregates, but only one `WHERE`. Move
-- each condition into its aggregate.
--@hint An aggregate passes over NULLs, and a `CASE` with no `ELSE` gives NULL:
-- `SUM(CASE WHEN Order_Status = 'R' THEN Order_Total END)`.
--@solution SELECT COUNT(CASE WHEN Order_Status = 'O' THEN 1 END),
--        SUM(CASE WHEN Order_Status = 'R' THEN Order_Total END),
--        MAX(CASE WHEN Ship_Method = 'Freight' THEN Order_Date END)
-- FROM Order_Table;

--@exercise Five complaints, 600 KB
-- Meet every goal together, in 600 KB, which is 614,400 bytes. The five queries
-- are those above. The last two workloads are fast today, and must stay so.
-- Room that you free elsewhere cannot be spent on the orders. Mend one thing at
-- a time, and use `.check`, `.why` and `.space` as you go.
--@run SELECT /* caller */ Customer_Name, City
-- FROM Customer_Table WHERE Phone_Number = '559-555-6455';
--@vary '559-555-6455' -> '402-555-7919'
--@vary '559-555-6455' -> '617-555-9957'
--@goal amps <= 2
--@run SELECT /* history */ Order_Date, Order_Total, Ship_Method, Ship_Address
-- FROM Order_Table WHERE Customer_Number = 12345;
--@vary 12345 -> 10109
--@vary 12345 -> 14980
--@goal rows read <= 30
--@run SELECT /* packing */ COUNT(*), MIN(Order_Date)
-- FROM Order_Table WHERE Order_Status = 'O' AND Ship_Method = 'Overnight';
--@vary 'Overnight' -> 'Ground'
--@goal rows read <= 400
--@run SELECT /* buying */ Category, SUM(Quantity)
-- FROM Order_Line_Item_Table l
-- JOIN Product_Table p ON l.Product_No = p.Product_No
-- WHERE Warehouse = 'Dallas' GROUP BY 1;
--@vary 'Dallas' -> 'Fresno'
--@goal rows read <= 1500
--@run SELECT /* board */ EXTRACT(YEAR FROM Order_Date), SUM(Order_Total)
-- FROM Order_Table o
-- JOIN Customer_Table c ON o.Customer_Number = c.Customer_Number
-- WHERE State = 'CA' GROUP BY 1;
--@vary 'CA' -> 'NY'
--@goal rows read <= 100
--@run INSERT /* new order */ INTO Order_Table
-- VALUES (130001, 12345, DATE '2025-12-31', 129.00, 'O',
--         NULL, 1002730, 'Ground', NULL);
-- INSERT INTO Order_Line_Item_Table
-- VALUES (130001, 1, 611, 1, 129.00, 129.00, 'Albany');
--@vary 130001 -> 190007, 12345 -> 10109, 'Albany' -> 'Dallas'
--@goal rows read <= 20
--@goal rows written <= 12
--@run UPDATE /* shipping */ Order_Table SET Order_Status = 'S'
-- WHERE Order_Number = 119999;
--@vary 119999 -> 119787
--@goal rows read <= 20
--@goal bytes added <= 614400
--@goal bytes of Order_Table <= 135%
--@hint Begin with what takes almost no space. Two of the queries want totals,
-- and one wants about a hundredth of the orders.
--@hint An aggregate index must group by the columns that its query filters on,
-- too: `Warehouse` for `buying`, and `State` for `board`. That of `board` has
-- to hold the join.
--@hint `history` is the large one, and there is no room for its columns. It
-- finds only a few rows, so it can fetch them from the table. Lesson 11 made
-- such an index small.
--@hint A USI for `caller`; `(Customer_Number), (ROWID)` for `history`;
-- `WHERE Order_Status = 'O'` for `packing`; and an aggregate index each for
-- `buying` and `board`.
--@solution
-- CREATE UNIQUE INDEX (Phone_Number) ON Customer_Table;
-- CREATE JOIN INDEX Orders_Of AS
-- SELECT (Customer_Number), (ROWID) FROM Order_Table
-- PRIMARY INDEX (Customer_Number);
-- CREATE JOIN INDEX Open_Orders AS
-- SELECT Order_Number, Order_Date, Ship_Method FROM Order_Table
-- WHERE Order_Status = 'O' PRIMARY INDEX (Order_Number);
-- CREATE JOIN INDEX Sold AS
-- SELECT Product_No, Warehouse, SUM(Quantity) AS Sold
-- FROM Order_Line_Item_Table
-- GROUP BY 1, 2 PRIMARY INDEX (Product_No);
-- CREATE JOIN INDEX State_Sales AS
-- SELECT State, EXTRACT(YEAR FROM Order_Date) AS Yr, SUM(Order_Total) AS Sales
-- FROM Order_Table o
-- JOIN Customer_Table c ON o.Customer_Number = c.Customer_Number
-- GROUP BY 1, 2 PRIMARY INDEX (State);

-- ## Where next
--
-- That ends the course in design, which is about where rows should lie. Lessons
-- 19 to 33 are the course in **tuning**: how requests, locks, joins and loads
-- behave on a design that you already have. Lessons 34 to 36 are **cases**,
-- each a slow workload and a complaint, with no hint of the cause.
-- `.lesson 19` goes on.
