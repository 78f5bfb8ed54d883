--@lesson Value-ordered and covering indexes

-- A **NUSI**, or non-unique secondary index, is a subtable in which each AMP
-- lists the ids of its own rows under each value. It serves `=` on a rare
-- value. This lesson makes it serve three harder cases: a range, a great many
-- rows, and several conditions of which none is rare.
.demo

-- An index matters most when rows are wide. Each of these invoices carries its
-- small print.
CREATE TABLE Invoice AS (
  SELECT Order_Number AS Invoice_No, Order_Date AS Billed,
         Order_Total AS Amount,
         CAST('Payable in 30 days.' AS CHAR(1000)) AS Terms
  FROM Order_Table
) WITH DATA UNIQUE PRIMARY INDEX (Invoice_No);

COLLECT STATISTICS COLUMN (Billed) ON Invoice;

-- ## A range
CREATE INDEX By_Day (Billed) ON Invoice;

-- **Predict:** three days have some sixty invoices. How many rows will be read
-- to total them?
--@pause
SELECT SUM(Amount) FROM Invoice
WHERE Billed BETWEEN DATE '2025-03-03' AND DATE '2025-03-05';

-- [[20,065 rows read]], nearly all of them index entries. The subtable is kept
-- in the order of each value's *hash*, so neighbouring days are far apart.
-- Every entry was tested, and then the invoices were fetched. Ask for the order
-- of the values instead.
DROP INDEX By_Day ON Invoice;

CREATE INDEX By_Day (Billed) ORDER BY VALUES (Billed) ON Invoice;

.compare

-- Now the range is one run of the subtable, and [[130|rows read 20,065 130]]
-- rows are read: an entry and a row for each invoice. The time hardly falls,
-- because most of it goes on fetching those wide rows. We shall mend that next.
--
-- Such a **value-ordered** index can be searched only if the query compares the
-- bare column with constants. It follows one column, which must be a date or an
-- exact number of at most four bytes.
--@error 5466
CREATE INDEX (Amount) ORDER BY VALUES (Amount) ON Invoice;

-- `Amount` is a `DECIMAL(10,2)`, which takes eight.
--
-- ## A great many rows
--
-- **Predict:** will `By_Day` be used to total a whole quarter? `.why` shows
-- what the optimizer weighed.
--@pause
.why SELECT SUM(Amount) FROM Invoice
WHERE Billed BETWEEN DATE '2025-01-01' AND DATE '2025-03-31';

-- No, [[a full scan|✓ a full scan]] wins. To find the row ids is cheap. But the
-- rows are scattered through every block of the table, and each must be fetched
-- for its `Amount`. So put `Amount` in the index too.
CREATE INDEX Takings (Billed, Amount) ORDER BY VALUES (Billed) ON Invoice;

EXPLAIN
SELECT SUM(Amount) FROM Invoice
WHERE Billed BETWEEN DATE '2025-01-01' AND DATE '2025-03-31';

.profile

-- The step has a [[^range constraint]], and works
-- [[^without accessing the base table]]: [[1,671 rows read]], all of them
-- narrow. An index that has every column of a query **covers** it. Name one
-- column more, and the gain is gone.
SELECT SUM(Amount), MAX(Terms) AS Terms FROM Invoice
WHERE Billed BETWEEN DATE '2025-01-01' AND DATE '2025-03-31';

-- Back to [[20,000 rows read]]. Text has a catch of its own. A NUSI keeps
-- case-blind text in capitals, so it cannot give the value back unless it was
-- made with `ALL`, as in `CREATE INDEX ALL (Last_Name) ON Employee_Table`.
--
-- A covering index helps even with no condition, as a narrow copy of a wide
-- table. This table has 300 columns, and most queries want only the first
-- eight. An index may have up to 64, and a unique one can cover too.
CREATE UNIQUE INDEX Popular (Col1, Col2, Col3, Col4, Col5, Col6, Col7, Col8)
ON Table_Wide_Column;

.why SELECT SUM(Col2), MAX(Col8) FROM Table_Wide_Column;

.space Table_Wide_Column

-- The same number of rows is scanned, in [[60.5 KB]] instead of [[1.2 MB]].
--
-- ## Several weak conditions
--
-- `BMV_Table` is a register of vehicles. A witness saw a green minivan of 2007,
-- and each of those facts alone fits hundreds of them. So small a table is
-- quick to scan, so first widen its rows, as a real register's would be.
ALTER TABLE BMV_Table ADD History CHAR(300);

CREATE INDEX (Color) ON BMV_Table;
CREATE INDEX (Body_Style) ON BMV_Table;
CREATE INDEX (Model_Year) ON BMV_Table;

COLLECT STATISTICS COLUMN (Color), COLUMN (Body_Style), COLUMN (Model_Year)
  ON BMV_Table;

-- **Predict:** which of the three indexes will be used?
--@pause
EXPLAIN
SELECT License_Plate, Owner_Name FROM BMV_Table
WHERE Color = 'Green' AND Body_Style = 'Minivan' AND Model_Year = 2007;

.profile

-- All three. In the [[^BMSMS]] step each AMP turns lists of row ids into **bit
-- maps**, and keeps the ids that are in all of them. Of the
-- [[2,126 rows read]], only the [[5|5 rows found]] that match are wide rows of
-- the table. One index on all three columns would be quicker still, but
-- separate ones serve any mix of the conditions.
--
-- No index can be *searched* for a pattern such as `LIKE 'TeraT%'`. At best,
-- its subtable is scanned in place of the table.
--
-- ## What it costs
.space Invoice

-- Covering has made the index [[783.5 KB]] instead of [[348.5 KB]], because
-- fewer rows share an entry. It also makes more changes dear: an `UPDATE` of
-- `Amount` used to leave the indexes alone, and now has to keep `Takings` true.
-- And `Takings` does all that `By_Day` did, so that one should go.
DROP INDEX By_Day ON Invoice;

-- ## Over to you

--@predict The quarter's last invoice
-- `Invoice` has its primary index, on `Invoice_No`, and `Takings`, on `Billed`
-- and `Amount`.
--@run SELECT MAX(Invoice_No) FROM Invoice
-- WHERE Billed BETWEEN DATE '2025-01-01' AND DATE '2025-03-31';
--@ask access of Invoice
--@ask rows read within 10%
--@hint Does `Takings` have every column that this query names?
--@hint A row id holds the *hash* of the primary index, and not its value. What
-- did the optimizer choose when a quarter's rows had to be fetched?
--@because A NUSI does not hold the primary index's value, so `Takings` does not
-- cover the query. A scan beats so many fetches: [[20,000 rows read]].

--@rewrite Falling due
-- An invoice is due 30 days after it is billed. This totals those that fall due
-- in ten days of June. `Takings` covers it, yet all of the index is read.
--@run SELECT SUM(Amount) FROM Invoice
-- WHERE Billed + 30 BETWEEN DATE '2025-06-11' AND DATE '2025-06-20';
--@vary 2025 -> 2023
--@goal rows read <= 1000
--@hint Does the plan have a `range constraint`? The index is in the order of
-- `Billed`. What does the query compare?
--@hint Take the 30 days from each end of the range instead, as in
-- `DATE '2025-06-11' - 30`.
--@solution SELECT SUM(Amount) FROM Invoice
-- WHERE Billed BETWEEN DATE '2025-06-11' - 30 AND DATE '2025-06-20' - 30;

--@exercise Renewal reminders
-- Each quarter the registry lists the plates that are about to expire, and
-- scans all of `BMV_Table` to do so. Read little more than the list itself, and
-- add no more than 400,000 bytes.
--@run
-- SELECT License_Plate, Expires_On FROM BMV_Table
-- WHERE Expires_On BETWEEN DATE '2027-01-01' AND DATE '2027-03-31';
--@vary '2027-01-01' -> '2026-04-01', '2027-03-31' -> '2026-06-30'
--@vary '2027-01-01' -> '2027-10-01', '2027-03-31' -> '2027-12-31'
--@goal rows read <= 1200
--@goal bytes added <= 400000
--@hint The condition is a range, so the order of the index matters. After each
-- try, give `.why` the query.
--@hint There are too many rows to fetch one by one. Which columns must the
-- index have to cover the query?
--@hint `License_Plate` is case-blind text. The form is
-- `CREATE INDEX name ALL (..., ...) ORDER BY VALUES (...) ON BMV_Table;`
--@solution
-- CREATE INDEX Renewals ALL (Expires_On, License_Plate)
-- ORDER BY VALUES (Expires_On) ON BMV_Table;
