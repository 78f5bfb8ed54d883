--@lesson Blocks, compression and columnar tables

-- The sales history is filling the disks, and the analysts say that their scans
-- are slow. Both complaints are about bytes. An AMP never reads a row from
-- disk: it reads a **data block**, with hundreds of rows in it, and all their
-- columns.
.demo

CREATE MULTISET TABLE Sale AS (
  SELECT o.Order_Number, Order_Date, Product_No, Quantity, Line_Total,
         Warehouse, Ship_Method, CAST(Ship_Address AS CHAR(80)) AS Ship_Address
  FROM Order_Line_Item_Table l
  JOIN Order_Table o ON l.Order_Number = o.Order_Number
) WITH DATA PRIMARY INDEX (Order_Number);

-- ## From a row hash to a row
--
-- The hash of an order's number gives its AMP. `.blocks` shows the rest of the
-- way.
.blocks Sale 104711

-- Rows lie in row hash order, and blocks are grouped in **cylinders**. Two
-- short lists in memory lead to the right block, so a look-up costs one read
-- however large the table grows. But that read fetches [[928|268 of 928]] rows.
-- A scan fetches every block: see the `blocks` column, which also counts the
-- answer's.
.profile SELECT SUM(Line_Total) FROM Sale;

SELECT Line_Total FROM Sale WHERE Order_Number = 104711;

-- ## The size of a block
--
-- **Predict:** make the blocks eight times as large. Which gains, the look-up
-- or the scan?
ALTER TABLE Sale, DATABLOCKSIZE = 1048064 BYTES IMMEDIATE;

--@pause
.compare

.compare SELECT SUM(Line_Total) FROM Sale;

-- The scan asks the disk less often for the same bytes, and gains a little. The
-- look-up must fetch a whole large block, and goes from [[5.3 ms]] to
-- [[25.3 ms]]. So use large blocks for tables that are only scanned, and small
-- ones, down to 21,504 bytes, for those that are read and changed a row at a
-- time.
ALTER TABLE Sale, DEFAULT DATABLOCKSIZE IMMEDIATE;

-- ## Two kinds of compression
.space Sale

-- **Multi-value compression** keeps a column's common values in the table's
-- header, and a few bits in each row. The rows get shorter, so more fit in a
-- block, and nothing has to be unpacked.
ALTER TABLE Sale
ADD Warehouse COMPRESS ('Albany', 'Dallas', 'Dayton', 'Fresno'),
ADD Ship_Method COMPRESS ('Ground', 'Freight', 'Two-day', 'Overnight');

.space Sale

-- From [[^6.7 MB]] to [[5.6 MB]]. A list has at most 255 values, so it cannot
-- help with the addresses and their padding. **Block-level compression** needs
-- no list: each block is zipped on its way to the disk.
.profile SELECT SUM(Line_Total) FROM Sale;

-- **Predict:** that scan took [[50|50 8 AMPs]] blocks. How many will it take
-- when they are zipped?
ALTER TABLE Sale, BLOCKCOMPRESSION = ALWAYS;

--@pause
.profile SELECT SUM(Line_Total) FROM Sale;

.space Sale

-- Still [[50|50 8 AMPs]]. The table is a fraction of its size, but
-- `DATABLOCKSIZE` limits a block *before* it is zipped, so blocks get smaller
-- and not fewer. The price is CPU: a whole block is unzipped to read one row,
-- and zipped again to change one. That is a good trade where the disks are the
-- bottleneck, as they are here, and a poor one on a system that is short of
-- CPU.
--
-- ## Store the columns apart
--
-- The scan wants one column, and still reads all eight. `PARTITION BY COLUMN`
-- packs each column's values together, in **containers**. Values of one column
-- are much alike, so each container is compressed without being asked.
CREATE MULTISET TABLE Sale_Columns AS (SELECT * FROM Sale) WITH DATA
PRIMARY INDEX (Order_Number) PARTITION BY COLUMN;

.blocks Sale_Columns

-- **Predict:** `Line_Total` is a small part of that. What happens to the scan?
-- And to a clerk who wants all the columns of one order?
--@pause
.profile SELECT SUM(Line_Total) FROM Sale_Columns;

.compare SELECT * FROM Sale WHERE Order_Number = 104711
; SELECT * FROM Sale_Columns WHERE Order_Number = 104711;

-- The scan is down to [[10|10 8 AMPs]] blocks. A query pays for the column
-- partitions that it names, so never write `*` for a columnar table unless you
-- mean it. The clerk's row is put together from eight places, each with a read
-- of its own, and takes [[24.5 ms]].
--
-- There is a middle way. `PARTITION BY COLUMN (a, b)` stores `a` and `b` apart
-- and all the rest together, and `COLUMN ((a, b))` makes just two groups. Keep
-- together what is read together.
--
-- ## Too many partitions
--
-- **Predict:** a container holds values of only one row partition. What if the
-- columnar table also has a partition for each day?
CREATE MULTISET TABLE Sale_Days AS (SELECT * FROM Sale) WITH DATA
NO PRIMARY INDEX
PARTITION BY (COLUMN, RANGE_N(Order_Date BETWEEN DATE '2023-01-01'
                              AND DATE '2025-12-31' EACH INTERVAL '1' DAY));

--@pause
.space Sale_Days

.space Sale_Columns

-- It takes [[2.0 MB]] in place of [[836.0 KB]]. An AMP has about six rows for a
-- day, so each container is mostly header, and has little to compress.
--
-- ## Over to you
DROP TABLE Sale_Days;

CREATE MULTISET TABLE History AS (SELECT * FROM Sale) WITH DATA
PRIMARY INDEX (Order_Number);

.profile SELECT MAX(Quantity) FROM History;

--@predict Smaller, or fewer?
-- That scan of `History`, with blocks of 127 KB, took [[58|58 8 AMPs]] blocks.
-- Now they are made a quarter of the size, and zipped as well. How many will it
-- take?
--@run ALTER TABLE History, DATABLOCKSIZE = 32256 BYTES,
--   BLOCKCOMPRESSION = ALWAYS;
-- SELECT MAX(Quantity) FROM History;
--@ask last blocks within 25%
--@hint Only one of the two changes alters the number of rows in a block.
--@because A quarter of the rows fit in a block, so there are about four times
-- as many. Zipping makes each one smaller, and puts no more rows in it.

--@rewrite Only what you need
-- An analyst copies the recent years' sales to a work table, and then totals
-- it. Get the same totals from `Sale_Columns` with a third fewer blocks.
--@run CREATE MULTISET VOLATILE TABLE Mine AS (
--   SELECT * FROM Sale_Columns WHERE EXTRACT(YEAR FROM Order_Date) >= 2024
-- ) WITH DATA PRIMARY INDEX (Order_Number) ON COMMIT PRESERVE ROWS;
-- SELECT Warehouse, SUM(Quantity) AS Sold FROM Mine GROUP BY 1;
--@vary 2024 -> 2023, 2023 -> 2022
--@goal blocks <= 67%
--@goal no procedure
--@hint How many of the eight columns does the answer depend on?
--@solution SELECT Warehouse, SUM(Quantity) AS Sold FROM Sale_Columns
-- WHERE EXTRACT(YEAR FROM Order_Date) >= 2024 GROUP BY 1;

--@exercise One table for both
-- `History` must shrink to a third, and serve both the analysts, who scan two
-- columns, and the clerks, who fetch whole orders. No index may be added.
--@run SELECT SUM(Line_Total), SUM(Quantity) FROM History;
--@goal blocks <= 20
--@run SELECT * FROM History WHERE Order_Number = 104711;
--@vary 104711 -> 118002
--@goal amps = 1
--@goal seconds <= 0.016
--@goal bytes of History <= 33%
--@goal no index
--@hint Zipping alone leaves as many blocks. With every column apart, the clerks
-- need eight reads. How few column partitions would do?
--@hint Make `New_History` as `Sale_Columns` was made, with a list after
-- `COLUMN`. Then drop the old table, and `RENAME TABLE New_History TO History;`
--@solution CREATE MULTISET TABLE New_History AS (SELECT * FROM History)
-- WITH DATA PRIMARY INDEX (Order_Number)
-- PARTITION BY COLUMN ((Line_Total, Quantity));
-- DROP TABLE History;
-- RENAME TABLE New_History TO History;
