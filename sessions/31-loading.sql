--@lesson Loading under indexes

-- The nightly load no longer ends before the shops open. It has not grown, but
-- over the years its table has been given an index for every complaint. Should
-- you drop them for the load, and build them again afterwards? It depends, and
-- you can measure on what.
.demo

CREATE MULTISET TABLE Sale AS (
  SELECT * FROM Order_Table WHERE Order_Number <= 118000
) WITH DATA PRIMARY INDEX (Order_Number);

-- New rows first go from a file into an empty **staging table**, and from there
-- by SQL into the real one. Here are tonight's 2,000.
CREATE MULTISET TABLE Stage AS (
  SELECT * FROM Order_Table WHERE Order_Number > 118000
) WITH DATA PRIMARY INDEX (Order_Number);

.profile INSERT INTO Sale SELECT * FROM Stage;

DELETE FROM Sale WHERE Order_Number > 118000;

-- The bare load takes [[23.2 ms]], with [[0 rows moved]]. The two tables have
-- the same primary index, so each AMP copies its own rows, already in order.
-- Stage on any other column, or on none, and every row must cross the network.
--
-- ## What each index adds
--
-- **Predict:** an index is changed in the same transaction as its table. Which
-- of these three will make rows move?
CREATE INDEX (Sales_Rep_No) ON Sale;

CREATE UNIQUE INDEX (Order_Date, Order_Number) ON Sale;

CREATE JOIN INDEX By_Day AS
SELECT Order_Date, Order_Number, Order_Total FROM Sale
PRIMARY INDEX (Order_Date);

--@pause
.profile INSERT INTO Sale SELECT * FROM Stage;

-- Now it takes [[58.8 ms]], with [[4,000 rows moved]].
--
-- | index | for each new row |
-- | --- | --- |
-- | non-unique secondary (NUSI) | a row id is added to a list on the same AMP |
-- | unique secondary (USI) | a row goes to the AMP that its value hashes to |
-- | join index | a row goes wherever its own primary index says |
--
-- ## Keep them, or build them again?
--
-- **Predict:** would it have been quicker to load the bare table, and then
-- build all three? The query log has the time that each build took.
--@pause
SELECT CAST(SUM(TotalFirstRespTime) * 1000 AS INTEGER) AS Build_ms
FROM DBC.QryLogV
WHERE QueryText LIKE ANY ('CREATE INDEX%', 'CREATE UNIQUE%', 'CREATE JOIN%');

-- No: building takes [[179]] ms, for it reads and sorts the whole table. Upkeep
-- grows with the *change*, and a build with the *table*.
--
-- **Predict:** once a year every sale is restated in a new currency. And now?
--@pause
.profile UPDATE Sale SET Order_Total = Order_Total * 1.1;

-- Each row of `By_Day` is found, deleted and inserted again, and it takes
-- [[246 ms]]. The secondary indexes lack that column, and cost nothing. So drop
-- only the index that the change touches.
DROP JOIN INDEX By_Day;

.profile UPDATE Sale SET Order_Total = Order_Total / 1.1;

.profile CREATE JOIN INDEX By_Day AS
SELECT Order_Date, Order_Number, Order_Total FROM Sale
PRIMARY INDEX (Order_Date);

-- [[45.1 ms]] and [[89.4 ms]]: little over half. Where the balance tips depends
-- on the index and the system, so time both ways. Remember that queries go
-- without the index meanwhile, and that its statistics are dropped with it.
-- `SHOW JOIN INDEX` gives you its definition beforehand.
--
-- ## Few rows, many blocks
--
-- A block is read and written whole, however few of its rows are new. Small
-- blocks will let these small tables behave like large ones.
CREATE MULTISET TABLE Plain, DATABLOCKSIZE = 21504 BYTES AS Order_Table
WITH DATA PRIMARY INDEX (Order_Number);

CREATE MULTISET TABLE Monthly, DATABLOCKSIZE = 21504 BYTES AS Order_Table
WITH DATA PRIMARY INDEX (Order_Number)
PARTITION BY RANGE_N(Order_Date BETWEEN DATE '2023-01-01' AND DATE '2026-12-31'
                     EACH INTERVAL '1' MONTH);

CREATE MULTISET TABLE New_Day AS (
  SELECT * FROM Stage WHERE Order_Number <= 118200
) WITH DATA PRIMARY INDEX (Order_Number);

UPDATE New_Day
SET Order_Number = Order_Number + 2000, Order_Date = DATE '2026-01-01';

-- **Predict:** one day adds a hundredth to each table. What share of its blocks
-- will be touched?
--@pause
.profile INSERT INTO Plain SELECT * FROM New_Day;

.profile INSERT INTO Monthly SELECT * FROM New_Day;

-- Hashing scatters the new rows over nearly all of `Plain`, for
-- [[180|180 8 AMPs]] reads and writes. In `Monthly` they lie together at the
-- end, and need [[24|24 8 AMPs]]. Partitioning by date serves the load as well
-- as the reports.
--
-- ## The utilities choose for you
--
-- The tools that load from a file send whole blocks only to a table with little
-- else to keep up:
--
-- | utility | sends | refuses a table with |
-- | --- | --- | --- |
-- | FastLoad | blocks | any rows; a secondary, join or hash index |
-- | MultiLoad | blocks | a USI; a join or hash index |
-- | TPump | a statement for each row | no such thing |
--
-- The first two also refuse triggers and checked foreign keys. Hence the usual
-- way: FastLoad into a bare staging table, then `INSERT ... SELECT` or `MERGE`,
-- which work a block at a time under any index. tdsim runs the job scripts of
-- all three, so you can try your own.
--
-- ## Over to you
CREATE MULTISET TABLE Invoice AS (
  SELECT Order_Number AS Invoice_No, Order_Date AS Billed, Sales_Rep_No AS Rep,
         Ship_Method, Order_Total AS Amount
  FROM Order_Table WHERE Order_Number <= 110000
) WITH DATA PRIMARY INDEX (Invoice_No);

CREATE MULTISET TABLE Incoming AS (
  SELECT Invoice_No + 10000 AS Invoice_No, Billed, Rep, Ship_Method, Amount
  FROM Invoice WHERE Invoice_No <= 103000
) WITH DATA PRIMARY INDEX (Billed);

CREATE INDEX (Ship_Method) ON Invoice;

CREATE JOIN INDEX Of_Rep AS
SELECT Rep, Invoice_No, Amount FROM Invoice PRIMARY INDEX (Rep);

CREATE JOIN INDEX Of_Day AS
SELECT Billed, Invoice_No, Ship_Method FROM Invoice PRIMARY INDEX (Billed);

--@predict Count the trips
-- `Incoming` has 3,000 rows. Its definition is above, with those of `Invoice`
-- and its three indexes.
--@run INSERT INTO Invoice SELECT * FROM Incoming;
--@ask rows moved within 10%
--@hint Is a row already on the right AMP for `Invoice`? Then take the indexes
-- one at a time.
--@because Each row travels three times: to its place in `Invoice`, and from
-- there to each join index. The NUSI is local. So there are
-- [[9,000 rows moved]].

--@rewrite The yearly restatement
-- Make this change in less time. Afterwards `Invoice` must have all the indexes
-- that it has now.
--@run UPDATE Invoice SET Amount = Amount * 1.25;
--@vary 1.25 -> 0.8
--@goal seconds <= 80%
--@hint Which of the three indexes holds `Amount`? To build the others again
-- would be a waste.
--@hint Your answer is three statements, so try it with `.check 3`.
--@solution DROP JOIN INDEX Of_Rep;
-- UPDATE Invoice SET Amount = Amount * 1.25;
-- CREATE JOIN INDEX Of_Rep AS
-- SELECT Rep, Invoice_No, Amount FROM Invoice PRIMARY INDEX (Rep);

--@exercise Before the shops open
-- The load is the first run below, and the other two are all that anyone asks
-- of `Invoice`. Let no row of the load travel more than once, and write nothing
-- that nobody reads.
--@run INSERT INTO Invoice SELECT * FROM Incoming;
--@goal rows moved <= 4500
--@goal rows written <= 7500
--@run SELECT Billed, Amount FROM Invoice WHERE Invoice_No = 104711;
--@vary 104711 -> 109002
--@goal amps = 1
--@run SELECT Invoice_No, Amount FROM Invoice WHERE Rep = 1003602;
--@vary 1003602 -> 1003608
--@goal amps = 1
--@hint `.describe Invoice` lists the indexes, and `.why` shows which one a
-- query uses. `DROP INDEX (column) ON Invoice;` drops a secondary index.
--@hint One of the three trips has nothing to do with an index. Copy `Incoming`
-- with a better primary index, drop it, and rename the copy.
--@solution DROP JOIN INDEX Of_Day;
-- DROP INDEX (Ship_Method) ON Invoice;
-- CREATE MULTISET TABLE Staged AS Incoming WITH DATA
-- PRIMARY INDEX (Invoice_No);
-- DROP TABLE Incoming;
-- RENAME TABLE Staged TO Incoming;
