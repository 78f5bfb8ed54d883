--@lesson Secondary indexes: USI and NUSI

-- A table's rows are spread over eight **AMPs** by the hash of its primary
-- index, and that is the one quick way to find them. But people ask by other
-- columns too.
.demo

-- Employees are hashed on `Employee_No`. The tax office knows only a social
-- security number.
SELECT Employee_No, Last_Name FROM Employee_Table
WHERE Soc_Security = '123-99-8888';

-- [[8 AMPs used, 5,000 rows read]], for one person. A **secondary index** is a
-- second way in. Unlike the primary index, it can be made and dropped while the
-- table is full.
--
-- ## A unique secondary index, or USI
CREATE UNIQUE INDEX (Soc_Security) ON Employee_Table;

-- **Predict:** how many AMPs will the look-up need now: one, two or eight?
--@pause
EXPLAIN
SELECT Employee_No, Last_Name FROM Employee_Table
WHERE Soc_Security = '123-99-8888';

-- It is a [[two-AMP]] step, by way of [[unique index # 4]]; a table's secondary
-- indexes are numbered 4, 8, 12 and so on. `.compare` runs it, beside its
-- earlier run.
.compare

-- The rows read fall to [[2|rows read 5,000 2]]. The time falls far less,
-- because so small a table is quick to scan. But a scan grows with its table,
-- and this look-up does not. To see why it takes two AMPs, look at what one
-- holds.
.SET RETLIMIT 4
.amp 3 Employee_Table

-- The index is a **subtable**, with a row for each employee. That row has its
-- own hash, the value, and the *row id* of the employee's row. It is placed by
-- the hash of the *value*, so it is seldom on the AMP that it points to. A
-- look-up goes like this:
--
-- 1. The value is hashed, which names the AMP with the index row.
-- 2. That AMP reads the row id, and passes it over the network, the **BYNET**.
-- 3. The row id contains the row's hash, which names the AMP that reads the
--    employee.
--
-- The plan says two-AMP even when both happen to be the same one. A USI also
-- enforces its uniqueness:
--@error 2803
UPDATE Employee_Table SET Soc_Security = '123-99-8888'
WHERE Employee_No = 1000001;

-- ## A non-unique secondary index, or NUSI
--
-- First names repeat, so their index cannot be unique.
CREATE INDEX (First_Name) ON Employee_Table;

.amp 3 Employee_Table

.SET RETLIMIT 100

-- A NUSI is built another way. Each AMP indexes only *its own* rows, with one
-- index row for each name and a list of row ids behind it: here
-- [[100 rows holding 630 row ids]]. Try one on a larger table.
SELECT COUNT(*) AS Orders, SUM(Order_Total) AS Spent
FROM Order_Table WHERE Customer_Number = 12345;

CREATE INDEX (Customer_Number) ON Order_Table;

-- **Predict:** this customer has [[7|7 3910.58]] orders. How many AMPs will
-- work now, and how many rows will they read?
--@pause
.compare

-- Any AMP might have such an order, so all [[8|AMPs used 8 8]] must look. But
-- each looks in its own subtable, and fetches its own rows if it finds any. The
-- rows read fall from [[20,000]] to [[14|rows read 20,000 14]]: a row id and a
-- row for each order. A NUSI look-up is an all-AMP step, but it is not a scan.
--
-- ## An index is only an offer
--
-- The optimizer decides whether to use a NUSI. It goes by **statistics**, a
-- saved count of a column's values, so collect them on every NUSI.
COLLECT STATISTICS COLUMN (First_Name) ON Employee_Table;

-- **Predict:** about one employee in a hundred is called John. Will the index
-- be used to find them? `.why` shows what the optimizer weighed.
--@pause
.why SELECT Last_Name FROM Employee_Table WHERE First_Name = 'John';

-- It takes [[a full scan|✓ a full scan]]. Disks are read in blocks of hundreds
-- of rows, and nearly every block has a John in it. To fetch those blocks one
-- by one costs more than to read straight through. On a large table, a NUSI
-- pays when a value has *fewer rows than the table has blocks*. The sample's
-- tables have only a few blocks on each AMP, so the choice is often close.
--
-- So one index can be right for one value and wrong for the next. Customer
-- 10001 places a fifth of all orders.
SELECT COUNT(*) AS Orders, SUM(Order_Total) AS Spent
FROM Order_Table WHERE Customer_Number = 10001;

-- [[20,000 rows read]]: a scan, and rightly so. The optimizer could tell the
-- two customers apart because `.demo` collected statistics on this column.
--
-- ## What they cost
--
-- A subtable takes permanent space, whether or not it is ever read.
.space Employee_Table

-- These two add [[38%]]. The USI is the larger, because it stores each value
-- with each row id. Every change must also keep them true.
--
-- **Predict:** how many rows are written to hire one person, and on how many
-- AMPs? The first table here is a copy with no secondary index.
CREATE TABLE Plain AS (SELECT * FROM Employee_Table) WITH DATA
UNIQUE PRIMARY INDEX (Employee_No);

--@pause
.compare INSERT INTO Plain (Employee_No, First_Name, Last_Name, Soc_Security)
VALUES (1005001, 'John', 'Reyes', '999-00-0001')
; INSERT INTO Employee_Table (Employee_No, First_Name, Last_Name, Soc_Security)
VALUES (1005001, 'John', 'Reyes', '999-00-0001');

-- The rows written are [[3.0 times]] as many, and the USI's must be moved to a
-- second AMP.
--
-- A table may have 32 indexes besides its primary one, but make one only for a
-- query that runs often, and drop one that no plan uses.
DROP INDEX (First_Name) ON Employee_Table;

-- | | its rows are | a look-up uses | is chosen |
-- | --- | --- | --- | --- |
-- | USI | hashed on the value | two AMPs | whenever the value is given |
-- | NUSI | beside the table's rows | all AMPs | if it beats a scan |
--
-- ## Over to you

--@predict A new order
-- `Order_Table` now has one secondary index, the NUSI on `Customer_Number`.
--@run INSERT INTO Order_Table (Order_Number, Customer_Number, Order_Date)
-- VALUES (120001, 12345, DATE '2025-12-31');
--@ask rows written
--@ask amps
--@hint Every index must learn of the new row.
--@hint A USI's row goes to the AMP of its value. Where does a NUSI keep the
-- row id of an order?
--@because The order and its index entry are both written, but on the same AMP:
-- [[1 AMP used]]. To read a NUSI takes every AMP, and to keep it takes one.

-- A colleague indexes every column that the order screens ask by.
CREATE INDEX (Ship_Method) ON Order_Table;
CREATE INDEX (Order_Status) ON Order_Table;

COLLECT STATISTICS COLUMN (Ship_Method), COLUMN (Order_Status) ON Order_Table;

--@exercise Indexes that earn nothing
-- Each new order now writes four rows. Drop the indexes that these queries do
-- not use, so that it writes two and no query reads more than it does now.
--@run SELECT SUM(Order_Total) FROM Order_Table WHERE Ship_Method = 'Freight';
--@goal rows read <= 100%
--@run SELECT SUM(Order_Total) FROM Order_Table WHERE Customer_Number = 12345;
--@vary 12345 -> 10109
--@goal rows read <= 100%
--@run SELECT SUM(Order_Total) FROM Order_Table WHERE Order_Status = 'S';
--@goal rows read <= 100%
--@run INSERT INTO Order_Table
-- VALUES (120001, 12345, DATE '2025-12-31', 9.99, 'O', NULL, 1002730, 'Ground',
--         NULL);
--@vary 120001 -> 190007, 12345 -> 10109, 'Ground' -> 'Freight'
--@goal rows written <= 2
--@hint Put `.why` before each query. Is the NUSI chosen, or a full scan?
--@hint Count the orders that each query finds. If every block has some, the
-- index cannot spare a read.
--@hint `DROP INDEX (...) ON Order_Table;` twice.
--@solution
-- DROP INDEX (Ship_Method) ON Order_Table;
-- DROP INDEX (Order_Status) ON Order_Table;

--@exercise Plates and owners
-- `BMV_Table` holds vehicle registrations. Patrol cars look up a plate all day,
-- and no plate may be issued twice. Clerks look up an owner by name. Serve
-- both, within 600,000 bytes.
--@run
-- SELECT Owner_Name, Expires_On FROM BMV_Table WHERE License_Plate = 'VSM7919';
--@vary 'VSM7919' -> 'AYA0658'
--@vary 'VSM7919' -> 'YHG9900'
--@goal amps <= 2
--@run INSERT INTO BMV_Table (PI_Col, License_Plate) VALUES (7001, 'VSM7919');
--@vary 'VSM7919' -> 'AYA0658', 7001 -> 9500
--@goal fails
--@run UPDATE BMV_Table SET License_Plate = 'VSM7919' WHERE PI_Col = 4000;
--@vary 'VSM7919' -> 'YHG9900', 4000 -> 17
--@goal fails
--@run INSERT INTO BMV_Table (PI_Col, License_Plate, Owner_Name)
-- VALUES (7001, 'NEW0001', 'Elena Clark');
--@vary 'NEW0001' -> 'QQQ4242', 7001 -> 9500
--@run
-- SELECT License_Plate, Color FROM BMV_Table WHERE Owner_Name = 'Elena Clark';
--@vary 'Elena Clark' -> 'Aaron Huang'
--@vary 'Elena Clark' -> 'Zoe Walker'
--@goal rows read <= 20
--@goal bytes added <= 600000
--@hint Which kind of index reaches a row with two AMPs, and also refuses a
-- repeat?
--@hint Two vehicles can have the same owner, so the second index is of the
-- other kind.
--@hint `CREATE UNIQUE INDEX (...) ON BMV_Table;` and
-- `CREATE INDEX (...) ON BMV_Table;`
--@solution
-- CREATE UNIQUE INDEX (License_Plate) ON BMV_Table;
-- CREATE INDEX (Owner_Name) ON BMV_Table;
-- COLLECT STATISTICS COLUMN (Owner_Name) ON BMV_Table;
