--@lesson Join methods

-- Marketing has a list of 500 leads, and wants to know which are customers
-- already. Both tables are tiny, yet this is the slowest query of the day.
.demo

CREATE TABLE Lead_List AS (
  SELECT Customer_Number / 10 - 1000 AS Lead_No,
         CASE WHEN Lead_No MOD 3 > 0 THEN Customer_Name END AS Lead_Name,
         CASE WHEN Lead_No MOD 4 > 0 THEN Phone_Number END AS Lead_Phone
  FROM Customer_Table WHERE Customer_Number MOD 10 = 0
) WITH DATA UNIQUE PRIMARY INDEX (Lead_No);

.profile SELECT COUNT(*) AS Known
FROM Lead_List JOIN Customer_Table
ON Lead_Phone = Phone_Number OR Lead_Name = Customer_Name;

-- A join has a *geography*, which brings rows to the same AMP, and a
-- **method**, by which that AMP pairs them. You cannot ask for a method. You
-- get one by the way that you write the condition, and design the tables.
--
-- ## The product join
--
-- That was a [[product join]]: one side is copied to every AMP, and every pair
-- of rows is tried. Its cost is the *product* of the two sizes, so ten times
-- the data takes a hundred times as long. It is all that can be done when the
-- condition has no `=` that every pair must meet: with `OR`, `BETWEEN`, `LIKE`
-- or `<`, or when a condition was forgotten. It is harmless only if one side
-- has very few rows, and then Teradata may choose it even for an `=`.
--
-- ## Hash joins
--
-- **Predict:** drop the second arm of the `OR`. The same rows must be read. How
-- much time is saved?
--@pause
.profile SELECT COUNT(*) AS Known
FROM Lead_List JOIN Customer_Table ON Lead_Phone = Phone_Number;

-- Nearly all. Each AMP puts the smaller side in a hash table in memory, and
-- looks each row of the larger side up in it, once. The cost is the *sum* of
-- the sizes. This is a [[dynamic hash join]]: the small side is duplicated, so
-- the large table is just scanned where it lies. In a plain **hash join**, both
-- sides are first put in spools.
--
-- What if the smaller side is too large for memory? `.scale` plans for bigger
-- tables than there are.
.scale 1000

.why SELECT COUNT(*) FROM Employee_Table e
JOIN Customer_Table c ON e.Hire_Date = c.Customer_Since;

-- A [[partitioned hash join]] cuts both sides by hash into pieces that fit, and
-- joins them pair by pair. There can be at most 50 pieces.
.scale 100000

.why

.scale off

-- ## Merge joins
--
-- So at that size only a [[merge join]] is left. It sorts both sides by the row
-- hash of the join columns, and walks through them in step, which needs hardly
-- any memory. The sort is its price.
--
-- **Predict:** a table is *stored* in the order of its primary index's hash.
-- What does that do for a join of orders to their lines?
--@pause
.profile SELECT COUNT(*) AS Dear_Lines
FROM Order_Table o
JOIN Order_Line_Item_Table l ON o.Order_Number = l.Order_Number
WHERE l.Line_Total > o.Order_Total / 2 AND l.Line_Number > 3;

-- The [[merge join]] is one step, with nothing moved, spooled or sorted first.
--
-- Partitions spoil that order: rows are in hash order only *within* each one.
CREATE TABLE Invoice AS (
  SELECT Order_Number, Order_Date, Order_Total FROM Order_Table
) WITH DATA PRIMARY INDEX (Order_Number)
PARTITION BY RANGE_N(Order_Date BETWEEN DATE '2023-01-01' AND DATE '2025-12-31'
                     EACH INTERVAL '1' YEAR);

.profile SELECT COUNT(*) AS Dear_Lines
FROM Invoice i
JOIN Order_Line_Item_Table l ON i.Order_Number = l.Order_Number
WHERE l.Line_Total > i.Order_Total / 2 AND l.Line_Number > 3;

-- A [[sliding window join]] keeps a block of each partition in memory, and
-- merges them as it goes. A window holds 32 partitions here. With more, the
-- other table is read again for each window, and it soon becomes cheaper to
-- spool the partitioned table and sort it.
--
-- Two tables that are partitioned alike need no window, if the join equates the
-- partitioning column as well.
CREATE TABLE Paid AS Invoice WITH DATA;

.profile SELECT SUM(i.Order_Total - p.Order_Total) AS Owed
FROM Invoice i JOIN Paid p
ON i.Order_Number = p.Order_Number AND i.Order_Date = p.Order_Date;

-- This [[rowkey merge join]] merges each partition with its twin.
--
-- ## Nested and row id joins
--
-- All of those read at least one whole table. A join that starts from a few
-- rows can search an index for each instead.
CREATE UNIQUE INDEX (Phone_Number) ON Customer_Table;

.profile SELECT City
FROM Lead_List JOIN Customer_Table ON Lead_Phone = Phone_Number
WHERE Lead_No = 10;

-- The [[nested join]] takes the lead's number to the index, and gets a row id.
-- The [[row id join]] fetches that row: [[3 rows read]] in all. Each search is
-- a seek, so for many rows a scan is cheaper, and the optimizer must be sure
-- that there are few.
--
-- ## Inclusion and exclusion joins
--
-- `IN` and `EXISTS` become an **inclusion** join, which keeps a row at its
-- first match. `NOT IN` and `NOT EXISTS` become an **exclusion** join, which
-- keeps it if there is none. Either can be by hash, merge or product.
--
-- **Predict:** one department has no staff. Will both of these find it?
--@pause
SELECT Department_Name FROM Department_Table d
WHERE NOT EXISTS (SELECT 1 FROM Employee_Table e WHERE e.Dept_No = d.Dept_No);

.profile SELECT Department_Name FROM Department_Table
WHERE Dept_No NOT IN (SELECT Dept_No FROM Employee_Table);

-- No: here `NOT IN` [[is never true]]. Some employees have a NULL department,
-- which *might* be any. To look for such NULLs, it also reads the employees a
-- second time, beside the [[exclusion merge join]]. Write `NOT EXISTS`, or
-- declare the columns `NOT NULL`.
--
-- ## Over to you
--
-- The ledger is like `Invoice`, but has a partition for each day of its three
-- years.
CREATE TABLE Ledger AS Invoice WITH DATA PRIMARY INDEX (Order_Number)
PARTITION BY RANGE_N(Order_Date BETWEEN DATE '2023-01-01' AND DATE '2025-12-31'
                     EACH INTERVAL '1' DAY);

--@predict Name the method
-- There are 40 departments and 5,000 employees. Who earns more than a
-- hundredth of which department's budget?
--@run SELECT COUNT(*) FROM Employee_Table e
-- JOIN Department_Table d ON e.Salary > d.Budget / 100;
--@ask join
--@ask moves
--@ask rows moved
--@hint Is there an `=` to hash on? If not, every row must meet every row of the
-- other table, on eight AMPs.
--@because With no equality, only a product join will do. The smaller table is
-- duplicated, 40 rows to each of 8 AMPs.

--@rewrite Either, without OR
-- Give marketing the same list, with no product join, in a third of the time.
--@run SELECT Lead_No, Customer_Number FROM Lead_List JOIN Customer_Table
-- ON Lead_Phone = Phone_Number OR Lead_Name = Customer_Name;
--@change UPDATE Lead_List SET Lead_Name = 'Colossal Stores Inc.'
-- WHERE Lead_No < 9;
--@goal no product join
--@goal seconds <= 33%
--@hint Each arm of the `OR` would make a good join by itself.
--@hint Some leads match on both. Which set operator lists such a pair once?
--@solution
-- SELECT Lead_No, Customer_Number
-- FROM Lead_List JOIN Customer_Table ON Lead_Phone = Phone_Number
-- UNION
-- SELECT Lead_No, Customer_Number
-- FROM Lead_List JOIN Customer_Table ON Lead_Name = Customer_Name;

--@exercise A merge with no spool
-- `Ledger` is hashed like the lines, and yet is copied to a spool for every
-- join to them. Let the join read it where it lies. The tax return, which is
-- for one quarter at a time, must not read much more than it does now.
--@run SELECT COUNT(*) AS Dear_Lines FROM Ledger g
-- JOIN Order_Line_Item_Table l ON g.Order_Number = l.Order_Number
-- WHERE l.Line_Total > g.Order_Total / 2 AND l.Line_Number > 3;
--@vary 3 -> 4
--@goal rows spooled <= 5000
--@run SELECT SUM(Order_Total) FROM Ledger
-- WHERE Order_Date BETWEEN DATE '2025-04-01' AND DATE '2025-06-30';
--@vary '2025-04-01' -> '2023-10-01', '2025-06-30' -> '2023-12-31'
--@vary '2025-04-01' -> '2024-01-01', '2025-06-30' -> '2024-03-31'
--@goal rows read <= 4000
--@goal bytes added <= 100000
--@hint Give the join to `.why`. How many partitions has `Ledger`, and how many
-- fit in one window?
--@hint Copy it, as `Ledger` itself was made, with a longer `INTERVAL`. Then
-- `DROP TABLE Ledger;` and `RENAME TABLE` the copy.
--@solution
-- CREATE TABLE New_Ledger AS Ledger WITH DATA PRIMARY INDEX (Order_Number)
-- PARTITION BY RANGE_N(Order_Date BETWEEN DATE '2023-01-01'
--                      AND DATE '2025-12-31' EACH INTERVAL '3' MONTH);
-- DROP TABLE Ledger;
-- RENAME TABLE New_Ledger TO Ledger;
