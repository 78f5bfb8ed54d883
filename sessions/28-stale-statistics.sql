--@lesson Stale statistics and incremental planning

-- "Nothing has changed, and last night's job took three times as long." But
-- something changes every night: the data. Statistics are a photograph of a
-- table, and the optimizer plans by the photograph.
--
-- This sales table was loaded up to the end of 2024, as batch 1, and statistics
-- were collected. Then 2025 arrived, as batch 2.
.demo

.date 2025-12-31

.SET RETLIMIT 4

CREATE MULTISET TABLE Sale (
  Order_Number INTEGER NOT NULL, Sold DATE NOT NULL, Amount DECIMAL(10,2),
  Status CHAR(1), Batch SMALLINT
) PRIMARY INDEX (Order_Number)
PARTITION BY RANGE_N(Sold BETWEEN DATE '2023-01-01' AND DATE '2025-12-31'
                     EACH INTERVAL '1' MONTH);

INSERT INTO Sale SELECT Order_Number, Order_Date, Order_Total, Order_Status, 1
FROM Order_Table WHERE Order_Date < DATE '2025-01-01';

COLLECT STATISTICS COLUMN (Sold), COLUMN (Status), COLUMN (Batch) ON Sale;

INSERT INTO Sale SELECT Order_Number, Order_Date, Order_Total, Order_Status, 2
FROM Order_Table WHERE Order_Date >= DATE '2025-01-01';

-- ## What the optimizer can work out
--
-- The dictionary has what was saved. The row with no column is the **summary**:
-- the table's count of rows.
SELECT ColumnName, CAST(RowCount AS INTEGER) AS Counted,
       CAST(UniqueValueCount AS INTEGER) AS Different
FROM DBC.StatsV WHERE TableName = 'Sale' ORDER BY StatsId;

-- **Predict:** it says [[13,263]] rows, and has never met a date in 2025. How
-- many rows will it expect here? `.profile` puts the estimate beside the truth.
--@pause
.profile SELECT Amount FROM Sale WHERE Sold >= DATE '2025-07-01';

-- It expects [[3,376|3,376 3,290]], and is nearly right. The optimizer asked
-- one AMP for its count of rows, saw that the table had grown by half, and
-- **extrapolated**. A date is a *rolling* column: new rows are taken to have
-- the days that come next. `HELP CURRENT STATISTICS Sale;` shows such beliefs.
--
-- ## What it cannot
--
-- A column with few values is *static*: new rows are taken to have the old
-- values, in the old shares. The slow job matches the new batch with payments.
CREATE TABLE Payment AS (
  SELECT Order_Number + 500000 AS Payment_No, Order_Number, Order_Total AS Paid
  FROM Order_Table WHERE Order_Number > 116000
) WITH DATA UNIQUE PRIMARY INDEX (Payment_No);

-- **Predict:** how many rows of batch 2 will it expect?
--@pause
.profile SELECT SUM(Amount - Paid) AS Owed
FROM Sale s JOIN Payment p ON s.Order_Number = p.Order_Number WHERE Batch = 2;

-- A value that the statistics lack is put at one row, and one row is cheap to
-- **duplicate** on all eight AMPs. So it [[expected 8 rows and made 53,896]].
-- When you read a profile, look for the *first* bad estimate. The later ones
-- only inherit it.
--
-- **Predict:** `COLLECT SUMMARY STATISTICS` renews the count of rows, for next
-- to nothing. Is that enough?
COLLECT SUMMARY STATISTICS ON Sale;

--@pause
.compare

-- No: still [[53,896|rows moved 53,896 53,896]] rows move. The count was not
-- the trouble. Only reading the column again can find a new value.
COLLECT STATISTICS COLUMN (Batch) ON Sale;

.compare

-- Now the [[4,000|rows moved 53,896 4,000]] payments move instead. Collecting
-- costs a scan, so a large site renews only what a change has spoiled:
--
-- | after | collect |
-- | --- | --- |
-- | more rows of the same kind, or later dates | the summary |
-- | a new value of a code, or a load of *old* dates | that column |
-- | an `UPDATE`, which changes no count | the columns that it set |
-- | a large `DELETE` | the summary, and the columns that it tested |
-- | a load into a table that was empty when collected | everything |
--
-- ## A value that no statistics can know
--
-- Each job keeps the date from which it must start in a control table.
CREATE TABLE Control (Job CHAR(8) NOT NULL, Since DATE)
UNIQUE PRIMARY INDEX (Job);

INSERT INTO Control VALUES ('ledger', DATE '2025-12-01');

INSERT INTO Control VALUES ('bonus', DATE '2025-11-01');

-- **Predict:** `Sale` has a partition for each month, and only December's is
-- wanted. How many rows will be read?
--@pause
SELECT SUM(Amount) AS Sales FROM Sale
WHERE Sold >= (SELECT Since FROM Control WHERE Job = 'ledger');

-- All of them: [[20,001 rows read]]. A **static plan** is finished before any
-- row is read, so the date was unknown, and no partition could be ruled out.
--
-- **Incremental planning and execution** (IPE) runs the subquery first, and
-- plans the rest with its result. Such a **dynamic plan** cannot be cached, so
-- it is kept for requests that are estimated at over a minute. This query band
-- lifts that threshold.
SET QUERY_BAND = 'DynamicPlan=SYSTEMX;' FOR SESSION;

.profile SELECT SUM(Amount) AS Sales FROM Sale
WHERE Sold >= (SELECT Since FROM Control WHERE Job = 'ledger');

-- It stops to [[plan the rest with what was found]], and then needs
-- [[1 partition]] and has [[568 rows read]]. Plain `EXPLAIN` runs nothing, and
-- so still shows the static plan. `DYNAMIC EXPLAIN` shows this one.
--
-- What is fed back must be small, and must be able to run first: a subquery
-- that does not mention the outer query's tables, or one row that is found by a
-- unique index. IPE never goes back over a step that has run, so it is no
-- substitute for collecting.
--
-- ## Over to you
--
-- Tonight the last quarter is loaded again as batch 3, and an audit puts the
-- large sales on hold, with a status of `H`. Nobody collects anything.
UPDATE Sale SET Batch = 3 WHERE Sold >= DATE '2025-10-01';

UPDATE Sale SET Status = 'H' WHERE Amount > 500;

.SET RETLIMIT 20

--@predict The morning after
-- The first of those changed [[1,661|1,661 rows changed]] rows. `Batch` was
-- collected only a moment before. What happens to `Sale` in this join?
--@run SELECT Amount, Paid
-- FROM Sale s JOIN Payment p ON s.Order_Number = p.Order_Number
-- WHERE Batch = 3;
--@ask geography of Sale
--@ask rows moved within 10%
--@hint Which values does the histogram of `Batch` hold? How many rows does the
-- optimizer expect of any other?
--@because The statistics are new, and already stale: they have no batch 3. One
-- row is expected, so each row is copied to all eight AMPs.

--@exercise Time for only two
-- There is time to collect two statistics before the users arrive. Choose them
-- so that no step of these queries is misjudged more than threefold.
--@run SELECT Order_Number FROM Sale WHERE Sold >= DATE '2025-12-01';
--@vary '2025-12-01' -> '2025-03-01'
--@goal estimate error <= 3
--@run SELECT Order_Number FROM Sale WHERE Status = 'H';
--@vary 'H' -> 'S'
--@goal estimate error <= 3
--@run SELECT Order_Number FROM Sale WHERE Batch = 3;
--@vary 3 -> 1
--@goal estimate error <= 3
--@goal statistics only
--@goal new statistics <= 2
--@hint Give each query to `.profile`. The oldest statistic need not be the
-- worst.
--@hint Extrapolation takes care of a rolling date. It never notices an
-- `UPDATE`.
--@solution COLLECT STATISTICS COLUMN (Status), COLUMN (Batch) ON Sale;

--@rewrite Let the optimizer see the date
-- The query band is still set, and yet the bonus report reads every sale. Make
-- it read only the months that it needs. The date in `Control` changes from day
-- to day, so you cannot write it into the query.
--@run SELECT Status, SUM(Amount) AS Sales FROM Sale s
-- WHERE EXISTS (SELECT 1 FROM Control c
--               WHERE c.Job = 'bonus' AND s.Sold - c.Since >= 0)
-- GROUP BY Status;
--@vary 'bonus' -> 'ledger'
--@change UPDATE Control SET Since = DATE '2024-06-15';
--@goal rows read <= 10%
--@hint Could this subquery be run first, by itself? Look at what it mentions.
--@hint Compare the bare column `Sold` with a subquery that gives one date.
--@solution SELECT Status, SUM(Amount) AS Sales FROM Sale
-- WHERE Sold >= (SELECT Since FROM Control WHERE Job = 'bonus')
-- GROUP BY Status;
