--@lesson The relationship table, ROWID and compression

-- A normalized model is full of tables that only link one thing to another:
-- customer to account, part to supplier. They are searched from both ends, and
-- a primary index can serve only one. This lesson opens the other end, for as
-- few bytes as it can.
.demo

-- ## One end is cheap
--
-- `TheRelationshipTable` is hashed on `LeftId`.
SELECT LeftId, RightId, RelationTypeCd
FROM TheRelationshipTable WHERE LeftId = 815 ORDER BY 2;

-- [[1 AMP used, 3 rows read]].
--
-- **Predict:** and from the other end?
--@pause
SELECT LeftId, RelationTypeCd, SourceSystem
FROM TheRelationshipTable WHERE RightId = 10000 ORDER BY 1;

-- [[8 AMPs used, 12,000 rows read]], to find [[9|9 rows found]].
--
-- ## Keep a pointer, not a copy
--
-- A join index of every column, hashed on `RightId`, would cure that and double
-- the table. But each row has an address, its **row id**: the row hash, which
-- names its AMP, and a number to tell it from others with that hash. An index
-- can keep just that, under the keyword `ROWID`.
CREATE JOIN INDEX Right_Plain AS
SELECT RightId, RelationTypeCd, ROWID
FROM TheRelationshipTable
PRIMARY INDEX (RightId);

-- **Predict:** the index has neither `LeftId` nor `SourceSystem`. How many rows
-- will be read now?
--@pause
SELECT LeftId, RelationTypeCd, SourceSystem
FROM TheRelationshipTable WHERE RightId = 10000 ORDER BY 1;

-- [[18 rows read]]: [[9|9 rows found]] in the index, on one AMP, and then as
-- many in the table. Each row id is sent to the AMP that it names, which
-- fetches the row. This is a **join-back**, and such an index *partly covers*
-- the query. A unique index's columns will do in place of `ROWID`; a non-unique
-- primary index such as `LeftId` will not.
--
-- Those few rows reached [[^7|7 AMPs used]] of the eight AMPs. `.scale` shows
-- the plan for a thousand times the rows, on a hundred AMPs.
.scale 1000 100

EXPLAIN SELECT * FROM TheRelationshipTable WHERE RightId = 10000;

.scale off

-- A [[single-AMP RETRIEVE]], then a [[row id join]] on a [[few AMPs]], with no
-- lock on the whole table. Nine rows need at most ten AMPs, however large the
-- system grows.
--
-- ## When the pointers are not worth following
--
-- The right-hand ids are not equally popular.
.skew Right_Plain

-- **Predict:** `RightId` 1 has [[1,200]] rows, a tenth of the table. Will the
-- optimizer use the index for it?
--@pause
.why SELECT * FROM TheRelationshipTable WHERE RightId = 1;

-- It chooses [[a full scan]]. Nearly every block holds some of those rows, and
-- it is quicker to read the blocks in order than to seek each one. The
-- statistics on `RightId` tell it which values are common.
--
-- A query that the index covers needs no join-back, however many rows it finds.
SELECT RelationTypeCd, COUNT(*) AS Links
FROM TheRelationshipTable WHERE RightId = 1 GROUP BY 1 ORDER BY 1;

-- [[1 AMP used, 1,200 rows read]], and the table was not touched.
--
-- ## Say each thing once
--
-- Those index rows repeat the same few values, each time with a row header. Two
-- pairs of brackets make the index **compressed**: the *fixed* part is stored
-- once, with a list of its *repeating* parts behind it. The primary index must
-- come from the fixed part, and so must an `ORDER BY` column.
CREATE JOIN INDEX Right_Packed AS
SELECT (RightId, RelationTypeCd), (ROWID)
FROM TheRelationshipTable
PRIMARY INDEX (RightId);

.amp 0 Right_Packed

-- This AMP now stores [[592 rows holding 2,424 repeating parts]]. You can size
-- such an index before you build it:
--
-- `different fixed parts × (fixed bytes + row overhead) + rows × repeating
-- bytes`
--
-- Here the fixed part is a `BIGINT` and a `CHAR(10)`. A row's overhead is 14
-- bytes, and a `ROWID` 10.
SELECT COUNT(*) AS Fixed_Parts,
       (COUNT(*) * (18 + 14) + SUM(Links) * 10) / 1024 AS KB
FROM (SELECT RightId, RelationTypeCd, COUNT(*) AS Links
      FROM TheRelationshipTable GROUP BY 1, 2) AS Parts;

.space TheRelationshipTable

-- The formula gave [[280|5227 280]] KB, and with its block and table headers
-- the index takes [[287.5 KB]]. The plain one takes [[499.0 KB]].
--
-- **Predict:** compression is often said to cure skew. Has `RightId` 1 left AMP
-- 0?
--@pause
.skew Right_Packed

-- No: one value still has one hash. By rows, the skew factor is still [[38.1]].
-- But the popular value is the one that packs best, so by size it fell from
-- [[^37.6|37.6 by size]] to [[16.4|16.4 by size]].
--
-- A multi-table index packs in the same way, with the parent's columns as the
-- fixed part: `SELECT (d.Dept_No, Department_Name), (Employee_No, Salary) FROM
-- ...`.
--
-- ## Two more uses of ROWID
--
-- A single-table index that is not compressed may have a *unique* primary
-- index. It then does the job of a unique secondary index: it refuses a
-- repeated value, and finds a row on two AMPs.
CREATE JOIN INDEX By_Soc_Security AS
SELECT Soc_Security, ROWID FROM Employee_Table
UNIQUE PRIMARY INDEX (Soc_Security);

SELECT Last_Name, Job_Title
FROM Employee_Table WHERE Soc_Security = '123-99-8888';

-- [[2 AMPs used, 2 rows read]]. The optimizer also knows now that the numbers
-- are all different, so it skips the sort that `DISTINCT` would need.
SELECT COUNT(*)
FROM (SELECT DISTINCT Soc_Security FROM Employee_Table) AS Numbers;

-- [[0 rows moved]]. And a multi-table index can keep a row id for each of its
-- tables, and so reach any column of either. This is called a **global** join
-- index.
CREATE JOIN INDEX By_Name AS
SELECT Customer_Name, c.ROWID AS Customer_Row, o.ROWID AS Order_Row
FROM Customer_Table c
JOIN Order_Table o ON c.Customer_Number = o.Customer_Number
PRIMARY INDEX (Customer_Name);

SELECT City, Order_Date, Order_Total
FROM Customer_Table c
JOIN Order_Table o ON c.Customer_Number = o.Customer_Number
WHERE Customer_Name = 'Spruce Fitness Group' ORDER BY 2;

-- [[15 rows read]]: [[7|7 rows found]] in the index, an order for each, and one
-- customer.
--
-- ## What it costs
--
-- A join-back is a second step, with a seek for each row, so it pays only for a
-- few rows. Compression pays only if the fixed part repeats, and Teradata will
-- not read a compressed index for a table in an outer join or a correlated
-- subquery. And changes split the packed rows, so the index grows until it is
-- made again; lesson 15 measures that.
--
-- ## Over to you

--@predict Only the kinds of link
-- `RightId` 10000 has nine links. Look again at the columns of `Right_Plain`
-- and `Right_Packed`.
--@run SELECT RelationTypeCd FROM TheRelationshipTable WHERE RightId = 10000;
--@ask amps
--@ask rows read
--@hint When does a row id have to be followed?
--@hint The indexes are hashed on `RightId`, and have `RelationTypeCd`.
--@because The index covers the query, so there is no join-back:
-- [[1 AMP used, 9 rows read]].

--@rewrite Either end
-- Each end of the table now has a quick way in. But one step can take only one
-- way, so this search of both ends is a scan. Get the same rows without one.
--@run SELECT LeftId, RightId, RelationTypeCd, SourceSystem
-- FROM TheRelationshipTable WHERE LeftId = 500 OR RightId = 500;
--@vary 500 -> 3900
--@change INSERT INTO TheRelationshipTable (LeftId, RightId, RelationTypeCd)
-- VALUES (500, 500, 'OWNS');
--@goal rows read <= 100
--@hint Try each half of the condition alone. What does it cost?
--@hint Each `SELECT` of a `UNION ALL` gets a plan of its own.
--@hint An id can be linked to itself, and that row must come out only once.
-- Keep it out of the second half with `LeftId <> 500`.
--@solution SELECT LeftId, RightId, RelationTypeCd, SourceSystem
-- FROM TheRelationshipTable WHERE LeftId = 500
-- UNION ALL
-- SELECT LeftId, RightId, RelationTypeCd, SourceSystem
-- FROM TheRelationshipTable WHERE RightId = 500 AND LeftId <> 500;

-- Start again from the bare tables.
DROP JOIN INDEX Right_Plain;
DROP JOIN INDEX Right_Packed;
DROP JOIN INDEX By_Soc_Security;
DROP JOIN INDEX By_Name;

--@exercise Both ends, in 200,000 bytes
-- Disk is short, and even `Right_Packed` was too large. Make look-ups cheap
-- from both ends, and count each id's links without moving a row. Leave the
-- tables themselves as they are.
--@run SELECT * FROM TheRelationshipTable WHERE RightId = 10000;
--@vary 10000 -> 500
--@vary 10000 -> 12000
--@goal rows read <= 30
--@run SELECT RightId, COUNT(*) FROM TheRelationshipTable GROUP BY 1;
--@goal rows moved = 0
--@run SELECT * FROM TheRelationshipTable WHERE LeftId = 815;
--@vary 815 -> 3900
--@goal amps = 1
--@goal bytes added <= 200000
--@goal no table change
--@hint Look at the size formula. Which of its terms can you change?
--@hint Each column of the fixed part makes it wider, and makes more different
-- ones. Does any of these queries need `RelationTypeCd` to be in the index?
--@hint Put only `RightId` in the first brackets, and only `ROWID` in the
-- second.
--@solution
-- CREATE JOIN INDEX Right_End AS
-- SELECT (RightId), (ROWID) FROM TheRelationshipTable PRIMARY INDEX (RightId);
