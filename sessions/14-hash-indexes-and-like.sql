--@lesson Hash indexes and the LIKE technique

-- Some searches cannot avoid a scan. But a scan is paid for in blocks, not in
-- rows, so it helps to have something narrower to scan. This lesson makes
-- narrow copies of a table in two ways.
.demo

-- ## A hash index
--
-- Despite its name, a **hash index** is a single-table join index with a
-- shorter definition. List some columns, and the database does the rest.
CREATE HASH INDEX Names (Dept_No, First_Name, Last_Name) ON Employee_Table;

-- **Predict:** how many columns does it store, and on which AMP is each row?
--@pause
.amp 0 Names

-- Five. It always adds the table's primary index, [[Employee_No]], and the
-- [[ROWID]], so that it can fetch any column that it lacks. Each index row has
-- the same row id as the row that it points to: by default, it is on the same
-- AMP and in the same order. So a range of departments still needs a scan.
SELECT COUNT(DISTINCT Last_Name) AS Surnames
FROM Employee_Table WHERE Dept_No BETWEEN 300 AND 400;

-- [[5,000 rows read]], though they are the index's narrow ones. Two clauses
-- change that. `ORDER BY VALUES` sorts each AMP's rows by a number or date.
DROP HASH INDEX Names;

CREATE HASH INDEX Names (Dept_No, First_Name, Last_Name) ON Employee_Table
ORDER BY VALUES (Dept_No);

SELECT COUNT(DISTINCT Last_Name) AS Surnames
FROM Employee_Table WHERE Dept_No BETWEEN 300 AND 400;

-- [[8 AMPs used, 253 rows read]]: each AMP reads only its run of the range. The
-- other clause, `BY`, chooses the AMP, as a primary index does. It needs an
-- `ORDER BY` beside it.
CREATE HASH INDEX By_Plate (License_Plate) ON BMV_Table
BY (License_Plate) ORDER BY HASH (License_Plate);

-- **Predict:** `BMV_Table` lists vehicles. How many AMPs will find the owner of
-- one plate?
--@pause
SELECT Owner_Name FROM BMV_Table WHERE License_Plate = 'TERATWO';

-- [[2 AMPs used, 2 rows read]]: one for the index row, and one for the row that
-- it points to.
--
-- ## Half a number plate
--
-- **Predict:** a witness saw only how the plate began. Will `By_Plate` help?
--@pause
SELECT License_Plate, Owner_Name FROM BMV_Table
WHERE License_Plate LIKE 'TeraT%' ORDER BY 1;

-- No: [[7,000 rows read]]. Part of a value has no hash, so `LIKE` cannot look
-- it up in a hash index, a USI or a NUSI. Every plate must be looked at. What
-- can be saved is the reading of all the *other* columns, and there is much of
-- that: each row has 400 bytes of room for a clerk's notes.
DROP HASH INDEX By_Plate;

-- The technique is a join index of three things: the column that is searched,
-- the table's primary index, and the `ROWID`. It is hashed **as the table is**.
CREATE JOIN INDEX Plates AS
SELECT License_Plate, PI_Col, ROWID FROM BMV_Table PRIMARY INDEX (PI_Col);

-- Without statistics the optimizer guesses that `LIKE` keeps a tenth of the
-- rows, each to be fetched. Let it see how few match. A hash index or a
-- single-table join index borrows its table's statistics, unless it is sparse.
COLLECT STATISTICS COLUMN (License_Plate) ON BMV_Table;

-- **Predict:** will the search read fewer rows? Will any move?
--@pause
EXPLAIN SELECT * FROM BMV_Table WHERE License_Plate LIKE 'TeraT%';

SELECT License_Plate, Owner_Name FROM BMV_Table
WHERE License_Plate LIKE 'TeraT%' ORDER BY 1;

-- It reads *more*: [[7,003 rows read, 0 rows moved]]. The row ids are
-- [[built locally]], because each index row is on the AMP of its vehicle. The
-- gain is in blocks, which the query log counts.
SELECT ROW_NUMBER() OVER (ORDER BY QueryID) AS Run,
       CAST(TotalIOCount AS INTEGER) AS Blocks
FROM DBC.QryLogV
WHERE QueryText LIKE 'SELECT License_Plate, Owner_Name FROM BMV_Table%'
ORDER BY 1;

-- From [[34|1 34]] blocks to [[15|2 15]]. A hash index on `(License_Plate)`,
-- with no `BY`, would hold the same three things. The optimizer may also scan a
-- NUSI's subtable in this way.
--
-- ## What it costs
--
-- A narrow copy of a wide table is small.
.space BMV_Table

-- Only [[8%|add 8%]] more space, and one more row to write for each new
-- vehicle. But test before you keep it.
--
-- **Predict:** will the same technique pay on `Customer_Table`, whose rows are
-- narrow?
CREATE HASH INDEX Phones (Phone_Number) ON Customer_Table;

COLLECT STATISTICS COLUMN (Phone_Number) ON Customer_Table;

--@pause
.why SELECT Customer_Name FROM Customer_Table
WHERE Phone_Number LIKE '559-555-64%';

-- The choice is [[no index|✓ no index]]. Each AMP has only a few blocks of this
-- table, and a second step costs more than it saves. An index that is never
-- read is all cost. (After `.scale 100`, the same `.why` chooses it.)
--
-- A hash index also gives up a good deal for its short definition. It has no
-- `WHERE`, no expressions, no partitions and no NUSIs, and its table cannot
-- have a trigger. When in doubt, write the join index.
--
-- ## Over to you
--
-- Drop the index that did not pay.
DROP HASH INDEX Phones;

--@predict One department
-- Department 300 has 130 staff. `Names` was made with
-- `ORDER BY VALUES (Dept_No)`, and no `BY`.
--@run SELECT First_Name, Last_Name FROM Employee_Table WHERE Dept_No = 300;
--@ask amps
--@ask rows read within 10%
--@hint Which of the two clauses chooses a row's AMP? Where is the row without
-- it?
--@hint The index has every column of the query. How much of it must an AMP
-- read?
--@because Each index row is on its employee's AMP, so all must look. But each
-- reads only its run of that department: [[8 AMPs used, 130 rows read]].

--@exercise Anniversaries
-- Marketing writes to the customers who joined in a given quarter. Make a hash
-- index from which it can read little more than their names.
--@run SELECT Customer_Name, City FROM Customer_Table
-- WHERE Customer_Since BETWEEN DATE '2020-01-01' AND DATE '2020-03-31';
--@vary '2020-01-01' -> '2016-07-01', '2020-03-31' -> '2016-09-30'
--@goal uses hash index
--@goal rows read <= 500
--@hint A range has no hash. Which clause served the range of departments?
--@hint List every column that the query names, so that no row has to be
-- fetched, and end with `ORDER BY VALUES (Customer_Since)`.
--@solution
-- CREATE HASH INDEX Joined (Customer_Since, Customer_Name, City)
-- ON Customer_Table ORDER BY VALUES (Customer_Since);

--@exercise Two searches of the register
-- Garages look up a whole VIN, the vehicle's serial number. The police search
-- for part of an owner's name. Let the first use at most two AMPs. Make the
-- second take at most nine tenths of its simulated time, and move no rows.
--@run SELECT Owner_Name, Color FROM BMV_Table WHERE VIN = 'DPYLNDPRRMY593419';
--@vary 'DPYLNDPRRMY593419' -> 'AAASHCLEGRJ652066'
--@vary 'DPYLNDPRRMY593419' -> 'ZDMUEXWTWYV598881'
--@goal amps <= 2
--@run SELECT Owner_Name, License_Plate, Clerk_Notes FROM BMV_Table
-- WHERE Owner_Name LIKE 'Maria Sat%';
--@vary 'Maria Sat%' -> 'Aaron Hua%'
--@vary 'Maria Sat%' -> 'Wei Smi%'
--@goal seconds <= 90%
--@goal rows moved = 0
--@goal bytes added <= 800000
--@hint The searches need an index each. A whole value can be hashed; part of
-- one cannot.
--@hint For the VIN, hash the index `BY` the VIN. For the name, leave each index
-- row on the AMP of its vehicle, so that the row ids need not move.
--@hint If `.why` says that the narrow index loses, the optimizer is guessing
-- how many names match. Collect statistics on `Owner_Name`.
--@solution
-- CREATE HASH INDEX By_VIN (VIN) ON BMV_Table BY (VIN) ORDER BY HASH (VIN);
-- CREATE HASH INDEX Owners (Owner_Name) ON BMV_Table;
-- COLLECT STATISTICS COLUMN (Owner_Name) ON BMV_Table;
