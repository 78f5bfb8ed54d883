--@lesson SET tables and fast paths

-- The warehouse's nightly load took a minute in January and takes an hour in
-- March. It adds as many rows as it ever did, and the table has no index but
-- its primary one. Here is a small model: two nights of picking lists.
.demo

CREATE MULTISET TABLE Monday AS (
  SELECT Order_Number, Line_Number, Product_No, Quantity
  FROM Order_Line_Item_Table WHERE Order_Number <= 104000
) WITH DATA PRIMARY INDEX (Order_Number);

CREATE MULTISET TABLE Tuesday AS (
  SELECT Order_Number + 4000 AS Order_Number, Line_Number, Product_No, Quantity
  FROM Monday
) WITH DATA PRIMARY INDEX (Order_Number);

CREATE TABLE Pick (
  Order_Number INTEGER NOT NULL, Line_Number BYTEINT NOT NULL,
  Product_No INTEGER NOT NULL, Quantity SMALLINT
) PRIMARY INDEX (Product_No);

-- ## The duplicate row check
--
-- **Predict:** each night has about ten thousand rows. How many will be read to
-- load them?
--@pause
INSERT INTO Pick SELECT * FROM Monday;

--@pause
.profile INSERT INTO Pick SELECT * FROM Tuesday;

-- Monday has [[261,885 rows read]], and Tuesday [[775,601 rows read]]. Nobody
-- wrote `SET`, but in Teradata mode that is what `CREATE TABLE` makes. A **SET
-- table** may not hold two identical rows. Identical rows have the same row
-- hash, so each new row is compared with *every* row that has its primary index
-- value.
--
-- For n rows with one value, that makes n(n - 1)/2 comparisons. Twice the rows
-- cost four times as much. Is the table skewed, then?
.skew Pick

-- Hardly. Its 200 products spread well enough over eight AMPs. What matters
-- here is the number of rows for each *value*, which should stay under about a
-- hundred.
--
-- ## Three cures
--
-- A **MULTISET** table allows duplicates, and so never looks for them. A table
-- cannot be altered from one kind to the other: it must be copied.
CREATE MULTISET TABLE Pick_Multi AS Pick WITH DATA;

CREATE MULTISET TABLE Wednesday AS (
  SELECT Order_Number + 8000 AS Order_Number, Line_Number, Product_No, Quantity
  FROM Monday
) WITH DATA PRIMARY INDEX (Order_Number);

.compare INSERT INTO Pick SELECT * FROM Wednesday
; INSERT INTO Pick_Multi SELECT * FROM Wednesday;

-- Only the [[10,054]] new rows are read. But something is lost.
--
-- **Predict:** the operator runs Monday's load again by mistake. What happens
-- to each table?
--@pause
INSERT INTO Pick SELECT * FROM Monday;

INSERT INTO Pick_Multi SELECT * FROM Monday;

-- The SET table silently drops the duplicates of an `INSERT ... SELECT`, and
-- the other now has Monday twice. (A duplicate in `INSERT ... VALUES` is an
-- error, and in ANSI mode both are.) To be both safe and quick, declare the
-- key. Where an index is unique, no two rows can be identical, and the check is
-- left out.
CREATE UNIQUE INDEX (Order_Number, Line_Number) ON Pick;

.profile INSERT INTO Pick SELECT * FROM Wednesday;

-- That has [[10,054 rows read]]. The price is a **unique secondary index**
-- (USI): a second row to store for each, on another AMP. The third cure costs
-- no space: a primary index with more values, if the queries can bear it.
--
-- ## The journal, and the way round it
--
-- A change can fail half way, so each AMP first notes in its **transient
-- journal** how to undo it: a new row's id, or a copy of an old row. But a
-- table that began empty can be restored by emptying it.
CREATE MULTISET TABLE Work_Orders AS Order_Table WITH NO DATA;

.profile INSERT INTO Work_Orders SELECT * FROM Order_Table;

-- This is the **fast path**, which [[puts no row in the journal]]. Several
-- INSERTs can share it, if they are sent as one request, with each `;` at the
-- start of the next line. Sent apart, only the first finds the table empty.
--
-- **Predict:** these two both remove every row. Do they cost the same?
--@pause
.compare DELETE FROM Work_Orders WHERE Order_Number IS NOT NULL
; DELETE FROM Work_Orders;

-- With a `WHERE`, all [[20,000|rows read 20,000 0]] rows are read and copied to
-- the journal. Without, the blocks are just given up. That cannot be undone, so
-- it is put off until the commit.
--
-- **Predict:** then what happens in the middle of a transaction?
BT;

--@pause
.profile DELETE FROM Work_Orders;

ET;

-- It [[puts 20,000 rows in the transient journal]], since later requests must
-- see the table empty and might yet roll back. Send the `DELETE` and the `ET`
-- as one request, and the fast path is back. Given a change, `.why` says
-- whether it would take the fast path, and what stands in the way.
--
-- The journal matters most when a job is aborted. Rolling back an hour's
-- changes can take longer than the hour, with the table locked throughout.
--
-- ## Over to you
CREATE TABLE Day_Sheet (Sheet_Day DATE, Order_Number INTEGER)
PRIMARY INDEX (Sheet_Day);

CREATE TABLE Shipped AS (SELECT * FROM Order_Table WHERE Order_Status = 'S')
WITH DATA PRIMARY INDEX (Order_Number);

CREATE TABLE Unshipped AS (SELECT * FROM Order_Table WHERE Order_Status <> 'S')
WITH DATA PRIMARY INDEX (Order_Number);

INSERT INTO Work_Orders SELECT * FROM Order_Table WHERE Order_Number > 102000;

CREATE TABLE Scan AS (
  SELECT Product_No, Order_Number, Line_Number, Quantity FROM Monday
) WITH DATA PRIMARY INDEX (Product_No);

--@predict One day, one value
-- `Day_Sheet` is empty, and was made as you see above. This puts 2,000 rows in
-- it, all with the same date. To find them, it reads the 20,000 orders.
--@run INSERT INTO Day_Sheet
-- SELECT DATE '2025-12-31', Order_Number FROM Order_Table
-- WHERE Order_Number <= 102000;
--@ask rows read within 10%
--@ask uses fast path
--@hint What kind of table is it? With how many rows is the last one compared?
--@because The table is empty, so the journal is spared. The duplicate row check
-- is not: 2,000 x 1,999 / 2 comparisons, all on one AMP, and the orders make
-- [[2,019,000 rows read]].

--@rewrite Nothing to undo
-- Each night this job empties `Work_Orders` and fills it from two tables. Leave
-- the same rows there, and put none in the journal.
--@run DELETE FROM Work_Orders WHERE Order_Number > 0;
-- INSERT INTO Work_Orders SELECT * FROM Unshipped;
-- INSERT INTO Work_Orders SELECT * FROM Shipped;
--@change UPDATE Shipped SET Order_Total = 0 WHERE Order_Number < 100100;
--@goal rows journaled = 0
--@goal no procedure
--@hint Give each statement to `.why`. The `DELETE` has one obstacle. What will
-- the second `INSERT` find, once the first has run?
--@hint Make the two INSERTs one request, or one statement with `UNION ALL`.
--@solution DELETE FROM Work_Orders;
-- INSERT INTO Work_Orders
-- SELECT * FROM Unshipped UNION ALL SELECT * FROM Shipped;

--@exercise Quick, and still safe
-- `Scan` has a row for each line of an order that has been scanned. Make its
-- load cheap. A scan that is sent twice must still be refused, and a product's
-- scans must still be found on one AMP.
--@run INSERT INTO Scan
-- SELECT Product_No, Order_Number, Line_Number, Quantity FROM Tuesday;
--@goal rows read <= 50000
--@run INSERT INTO Scan VALUES (611, 130001, 1, 5);
-- INSERT INTO Scan VALUES (611, 130001, 1, 5);
--@vary 611 -> 538, 130001 -> 100000
--@goal fails
--@run SELECT Order_Number, Quantity FROM Scan WHERE Product_No = 611;
--@vary 611 -> 538
--@goal amps = 1
--@hint Of the three cures, one lets duplicates in, and one moves a product's
-- rows apart.
--@hint Which columns tell one scan from every other? An order has many lines.
--@solution CREATE UNIQUE INDEX (Order_Number, Line_Number) ON Scan;
