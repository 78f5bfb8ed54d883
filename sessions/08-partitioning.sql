--@lesson Row and column partitioning

-- Hashing spreads a table evenly over the eight **AMPs**, but it jumbles the
-- rows on each. A report on one month, or on one column, still has to read
-- everything. **Partitions** arrange each AMP's share so that most of it can be
-- skipped.
.demo

SELECT SUM(Order_Total) FROM Order_Table
WHERE Order_Date BETWEEN DATE '2025-09-01' AND DATE '2025-09-30';

-- [[20,000 rows read]], for one month in thirty-six. The old cure was a table
-- for each month, with a `UNION ALL` for any question that crossed them. It is
-- better to let one table divide itself.
--
-- ## Partitions of rows
CREATE TABLE Sale AS Order_Table WITH DATA
PRIMARY INDEX (Order_Number)
PARTITION BY RANGE_N(Order_Date BETWEEN DATE '2023-01-01' AND DATE '2025-12-31'
                     EACH INTERVAL '1' MONTH);

.SET RETLIMIT 4
.amp 0 Sale

.SET RETLIMIT 100

-- This is a **partitioned primary index**, or PPI. The hash of `Order_Number`
-- still picks the AMP. There, a row's id now begins with its partition, so
-- January 2023 comes first.
--
-- **Predict:** how many AMPs will work on September, and about how many rows
-- will they read?
--@pause
EXPLAIN SELECT SUM(Order_Total) FROM Sale
WHERE Order_Date BETWEEN DATE '2025-09-01' AND DATE '2025-09-30';

SELECT SUM(Order_Total) FROM Sale
WHERE Order_Date BETWEEN DATE '2025-09-01' AND DATE '2025-09-30';

-- All the AMPs share the work, and each reads [[a single partition]]:
-- [[8 AMPs used, 498 rows read]]. This is **partition elimination**.
--
-- **Predict:** here is the same month, asked for in another way. Is it as
-- cheap?
--@pause
SELECT SUM(Order_Total) FROM Sale
WHERE TO_CHAR(Order_Date, 'YYYY-MM') = '2025-09';

-- [[20,000 rows read]]. Compare the bare column with constants, or the
-- partitions may not be ruled out. `CASE_N` partitions by a list of conditions
-- instead of by ranges, and `PARTITION BY (RANGE_N(...), CASE_N(...))` divides
-- each partition again.
--
-- ## What they cost
--
-- **Predict:** is it still as quick to find one order by its number?
--@pause
.compare SELECT Order_Total FROM Order_Table WHERE Order_Number = 104711
; SELECT Order_Total FROM Sale WHERE Order_Number = 104711;

-- It is still one AMP and one row, but it takes [[94%]] longer. The
-- number does not tell the month, so that AMP must search every partition. For
-- the same reason, a primary index cannot be unique unless it includes the
-- partitioning column. A unique secondary index mends both, at a price in
-- space.
CREATE UNIQUE INDEX (Order_Number) ON Sale;

.space Sale

-- That is [[37%]] more. Partitions need looking after, too: a row must fit one.
--@error 5728
INSERT INTO Sale (Order_Number, Customer_Number, Order_Date)
VALUES (120001, 12345, DATE '2026-01-02');

-- Either end the list of ranges with `NO RANGE`, a partition for all other
-- rows, or roll the months forward. This drops the oldest, with its rows, and
-- adds a new one.
ALTER TABLE Sale MODIFY
DROP RANGE BETWEEN DATE '2023-01-01' AND DATE '2023-01-31'
ADD RANGE BETWEEN DATE '2026-01-01' AND DATE '2026-01-31'
WITH DELETE;

INSERT INTO Sale (Order_Number, Customer_Number, Order_Date)
VALUES (120001, 12345, DATE '2026-01-02');

-- ## No primary index
--
-- A table that only holds rows on their way to somewhere else need not be
-- hashed. With `NO PRIMARY INDEX`, or **NoPI**, a row stays on whichever AMP it
-- reaches.
CREATE MULTISET TABLE Hashed
  (Customer_Number INTEGER, Order_Total DECIMAL(10,2))
PRIMARY INDEX (Customer_Number);

CREATE MULTISET TABLE Staged
  (Customer_Number INTEGER, Order_Total DECIMAL(10,2))
NO PRIMARY INDEX;

.compare INSERT INTO Hashed SELECT Customer_Number, Order_Total FROM Order_Table
; INSERT INTO Staged SELECT Customer_Number, Order_Total FROM Order_Table;

-- The hashed table has [[20,000|rows moved 20,000 0]] rows moved, and the NoPI
-- table none. In return, no value leads to one AMP, and no join finds the rows
-- already in place.
--
-- ## Partitions of columns
--
-- `Table_Wide_Column` has 300 columns, and a scan reads them all to get at one.
-- The old cure was two tables with the same key, one for the popular columns
-- and one for the rest, joined when a query needed both. A **columnar** table
-- stores each column apart, though all of one row's values are still on one
-- AMP. It is usually NoPI.
CREATE MULTISET TABLE Wide_Columnar AS (SELECT * FROM Table_Wide_Column)
WITH DATA
NO PRIMARY INDEX PARTITION BY COLUMN;

-- **Predict:** which of these will read fewer rows? And fewer blocks from disk?
--@pause
SELECT AVG(Col2) FROM Table_Wide_Column;

--@pause
SELECT AVG(Col2) FROM Wide_Columnar;

-- Each has [[1,000 rows read]]. The query log counts the blocks.
SELECT CAST(TotalIOCount AS INTEGER) AS Blocks, QueryText FROM DBC.QryLogV
WHERE QueryText LIKE 'SELECT AVG(Col2)%' ORDER BY QueryID;

-- The columnar table needs [[10|10 SELECT]] instead of [[18|18 SELECT]]. An AMP
-- must read at least one block, so a larger table would save far more. The
-- price is paid by whoever wants one whole row:
.compare SELECT * FROM Table_Wide_Column WHERE Col1 = 500
; SELECT * FROM Wide_Columnar WHERE Col1 = 500;

-- With no primary index, all [[1,000|rows read 1 1,000]] rows are searched, and
-- the one that is found must be put together from 300 places. Columnar tables
-- suit data that is loaded in bulk, seldom changed, and read a few columns at a
-- time.
--
-- ## Over to you

--@predict One day
-- `Sale` has a partition for each month. This asks for one day of the September
-- that the lesson totalled.
--@run SELECT SUM(Order_Total) FROM Sale WHERE Order_Date = DATE '2025-09-15';
--@ask amps
--@ask rows read within 10%
--@hint What picks a row's AMP: its order number, or its date?
--@hint Within a partition the rows are in hash order. Can an AMP go straight to
-- one day's?
--@because A partition is the least that can be read, so a day costs as much as
-- its month: [[8 AMPs used, 498 rows read]].

--@rewrite The winter sale
-- The winter sale runs through December and January. Get the same totals from
-- those two partitions alone.
--@run SELECT Ship_Method, SUM(Order_Total) FROM Sale
-- WHERE TO_CHAR(Order_Date, 'YYYY-MM') IN ('2024-12', '2025-01') GROUP BY 1;
--@vary 2024 -> 2023, 2025 -> 2024
--@goal rows read <= 10%
--@hint The partitions are ranges of `Order_Date`. What does this query compare
-- instead?
--@hint Compare the bare column with two dates. `BETWEEN` includes both ends.
--@solution SELECT Ship_Method, SUM(Order_Total) FROM Sale
-- WHERE Order_Date BETWEEN DATE '2024-12-01' AND DATE '2025-01-31' GROUP BY 1;

-- The drivers have a table of this year's deliveries.
CREATE TABLE Delivery AS (
  SELECT Order_Number, Order_Date + 3 AS Due, Ship_Method, Ship_Address
  FROM Order_Table
  WHERE Order_Date BETWEEN DATE '2025-01-01' AND DATE '2025-12-28'
) WITH DATA PRIMARY INDEX (Order_Number);

--@exercise The day's deliveries
-- `Delivery` holds those due in 2025, and each morning's list scans them all.
-- Rebuild it, with the same name and rows, so that the list reads little more
-- than it needs. An order must still be found on one AMP, and a delivery for
-- any later date must be accepted. There is no room for an index.
--@run
-- SELECT Order_Number, Ship_Address FROM Delivery
-- WHERE Due = DATE '2025-09-15';
--@vary '2025-09-15' -> '2025-01-20'
--@vary '2025-09-15' -> '2025-12-20'
--@goal rows read <= 200
--@run SELECT Due FROM Delivery WHERE Order_Number = 118002;
--@vary 118002 -> 113400
--@goal amps = 1
--@run
-- INSERT INTO Delivery
-- VALUES (120001, DATE '2040-02-29', 'Ground', '1 Elm Street');
--@vary '2040-02-29' -> '2199-12-31', 120001 -> 190007
--@vary '2040-02-29' -> '2026-01-01'
--@goal bytes of Delivery <= 110%
--@hint Keep the primary index, and partition by the column that the list asks
-- for. Copy the table as the lesson did for `Sale`, drop the old one, and
-- rename the new.
--@hint A whole partition is read, and a month has over 500 deliveries.
-- `EACH INTERVAL` also takes a number of days, as in `'7' DAY`.
--@hint For the later dates, put `, NO RANGE` before the closing bracket of
-- `RANGE_N`.
--@solution
-- CREATE TABLE New_Delivery AS Delivery WITH DATA PRIMARY INDEX (Order_Number)
-- PARTITION BY RANGE_N(Due BETWEEN DATE '2025-01-01' AND DATE '2025-12-31'
--                      EACH INTERVAL '7' DAY, NO RANGE);
-- DROP TABLE Delivery;
-- RENAME TABLE New_Delivery TO Delivery;
