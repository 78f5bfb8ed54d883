--@lesson What indexes cost to keep

-- An index is never out of date, because each change to its table changes it
-- too, in the same transaction. So every index that speeds a query slows a
-- load. This lesson reads the bill.
.demo

-- ## The same load, three times
--
-- For a batch to load, copy some old orders under new numbers. Load it into the
-- bare table, to have a run to compare with, and take it out again.
CREATE TABLE Batch AS (SELECT * FROM Order_Table WHERE Order_Number <= 101000)
WITH DATA PRIMARY INDEX (Order_Number);

UPDATE Batch SET Order_Number = Order_Number + 100000;

INSERT INTO Order_Table SELECT * FROM Batch;

DELETE FROM Order_Table WHERE Order_Number > 200000;

-- [[1,000 rows added]], with [[0 rows moved]]: the two tables are hashed alike.
-- Now add a join index. `.compare` will run the load again on a copy.
--
-- **Predict:** how many rows will be written, and how many moved?
CREATE JOIN INDEX Customer_Orders AS
SELECT c.Customer_Number, Customer_Name, Order_Number, Order_Total
FROM Customer_Table c
JOIN Order_Table o ON c.Customer_Number = o.Customer_Number
PRIMARY INDEX (Customer_Number);

--@pause
.compare INSERT INTO Order_Table SELECT * FROM Batch;

-- Each order is written twice, [[2,000|rows written 1,000 2,000]] rows in all.
-- On the way, it is kept in a spool, sent to its customer's AMP and joined. A
-- single-table index would spare the join, and a NUSI the move too.
--
-- **Predict:** and with only an aggregate index, of sales by status?
DROP JOIN INDEX Customer_Orders;

CREATE JOIN INDEX By_Status AS
SELECT Order_Status, SUM(Order_Total) AS Sales, MAX(Order_Total) AS Largest
FROM Order_Table GROUP BY 1;

--@pause
.compare INSERT INTO Order_Table SELECT * FROM Batch;

-- Only [[24|rows moved 0 24]] rows move, and hardly any more are written. The
-- batch is totalled first, and each group is changed once, not once for every
-- order. In the same way, a block is written once however many of its rows
-- change. Upkeep is cheapest in large batches.
--
-- Expect worse of a real system. Teradata's manual warns that an aggregate
-- index can make changes three times as dear, or more if its rows must move,
-- and a multi-table one twenty times.
--
-- ## One row can cost a scan
--
-- **Predict:** a total can be adjusted by subtraction. Can a maximum? The
-- second of these is the largest order of all.
--@pause
DELETE FROM Order_Table WHERE Order_Number = 104711;

--@pause
DELETE FROM Order_Table WHERE Order_Number = 113348;

-- The first has [[2 rows read]], and the second [[20,000|20,000 rows read]].
-- When a group loses its `MAX` or `MIN`, only the table knows the runner-up.
--
-- A join can cost a scan, too. Bring back the first index.
DROP JOIN INDEX By_Status;

CREATE JOIN INDEX Customer_Orders AS
SELECT c.Customer_Number, Customer_Name, Order_Number, Order_Total
FROM Customer_Table c
JOIN Order_Table o ON c.Customer_Number = o.Customer_Number
PRIMARY INDEX (Customer_Number);

-- **Predict:** each of these changes the same one customer. Rank them by cost.
--@pause
UPDATE Customer_Table SET City = 'Albany' WHERE Customer_Number = 12345;

--@pause
UPDATE Customer_Table SET Customer_Name = 'Spruce Gyms'
WHERE Customer_Number = 12345;

--@pause
UPDATE Customer_Table SET Customer_Name = 'Spruce Sport'
WHERE Phone_Number = '559-555-6455';

-- 1. `City` is not in the index, so there is no upkeep: [[1 row read]].
-- 2. The condition gives the index's primary index, and neither that nor a join
--    column changes. So the same `UPDATE` is run on the index. This is a
--    **direct update**: [[8 rows read]]. A `DELETE` can be direct too, and a
--    NUSI of the join index also serves as the way in.
-- 3. The phone number costs a scan of the customers, and is no key to the
--    index. So the old and the new row are each joined to `Order_Table`, to
--    learn which index rows they make. That is two scans of the orders:
--    [[45,003 rows read]].
--
-- `EXPLAIN` of a change shows these steps before you pay for them.
--
-- ## Compressed indexes wear out
--
-- This index stores a customer's address once, with a list of the order totals
-- behind it.
DROP JOIN INDEX Customer_Orders;

CREATE JOIN INDEX Packed AS
SELECT (Customer_Number, Ship_Address), (Order_Total) FROM Order_Table
PRIMARY INDEX (Customer_Number);

.space Packed

-- **Predict:** now change half of the totals. There will be just as many rows,
-- just as wide. Will the index be the same size?
UPDATE Order_Table SET Order_Total = Order_Total + 1
WHERE Order_Number MOD 2 = 0;

--@pause
.space Packed

-- It has grown from [[^407.5 KB]] to [[570.5 KB]]. The changes split the stored
-- rows, so fixed parts are now kept twice. Only dropping the index and creating
-- it again packs them.
--
-- ## An index ties its table down
--
-- A table cannot go while a join index depends on it.
--@error 5467
DROP TABLE Order_Table;

-- Nor can the table be restored from a backup, or loaded by FastLoad or
-- MultiLoad, until its join indexes are dropped. (Making a backup is no
-- trouble.) So a large load often drops them, loads, and builds them again.
--
-- **Predict:** the table is given fallback, and then an AMP fails. Can it be
-- changed?
ALTER TABLE Order_Table, FALLBACK;

.down 3

--@pause
--@error 9980
UPDATE Order_Table SET Order_Total = 0 WHERE Order_Number = 104712;

.up 3

-- No. The index has no fallback, so it could not be kept right. No query can
-- read it, either. Write `CREATE JOIN INDEX name, FALLBACK AS ...`, and pay for
-- a second copy.
--
-- ## Over to you
--
-- Someone has made a list of staff for the switchboard.
DROP JOIN INDEX Packed;

CREATE JOIN INDEX Directory AS
SELECT Last_Name, First_Name, Email, Salary, e.Dept_No, Department_Name, Budget
FROM Employee_Table e JOIN Department_Table d ON e.Dept_No = d.Dept_No
PRIMARY INDEX (Last_Name);

--@predict A change of title
-- Department 300 has 130 staff, and each has a row in `Directory`.
--@run UPDATE Employee_Table SET Job_Title = 'Account Manager'
-- WHERE Dept_No = 300;
--@ask rows written within 10%
--@ask rows moved
--@hint Look at the columns of `Directory`. Does any of its rows become untrue?
--@hint A column in the `WHERE` clause is only read. Upkeep depends on the
-- columns that are `SET`.
--@because `Job_Title` is not in the index, so only the [[130|130 rows changed]]
-- employees are written, where they lie.

--@rewrite Three budgets, one bill
-- Each of these changes one row, and pays for `Directory` with scans of all the
-- employees. Make the same changes, and pay once. Leave the index in place.
--@run UPDATE Department_Table SET Budget = Budget + 1000 WHERE Dept_No = 100;
-- UPDATE Department_Table SET Budget = Budget + 2500 WHERE Dept_No = 300;
-- UPDATE Department_Table SET Budget = Budget - 4000 WHERE Dept_No = 700;
--@vary 100 -> 3800, 2500 -> 90
--@after HELP JOIN INDEX Directory;
--@goal rows read <= 60%
--@goal no join index
--@hint The scans are made once for each statement, however many rows it
-- changes.
--@hint One `UPDATE` can take the three departments, with `Dept_No IN (...)`.
-- Choose each one's amount with `CASE Dept_No WHEN 100 THEN 1000 ... END`.
--@solution UPDATE Department_Table
-- SET Budget = Budget + CASE Dept_No WHEN 100 THEN 1000 WHEN 300 THEN 2500
--                                    ELSE -4000 END
-- WHERE Dept_No IN (100, 300, 700);

--@exercise Keep the gain, cut the bill
-- Since `Directory` was made, the pay rise and the budget changes have been
-- slow. Make them as cheap as they were without it, and keep the switchboard's
-- look-up on one AMP.
--@run SELECT First_Name, Email, Department_Name
-- FROM Employee_Table e JOIN Department_Table d ON e.Dept_No = d.Dept_No
-- WHERE Last_Name = 'Cho';
--@vary 'Cho' -> 'Young'
--@goal amps = 1
--@run UPDATE Employee_Table SET Salary = Salary * 1.03;
--@goal rows moved = 0
--@run UPDATE Department_Table SET Budget = Budget + 1000 WHERE Dept_No = 300;
--@vary 300 -> 3800, 1000 -> 75
--@goal rows read <= 1
--@hint Put `EXPLAIN` before each `UPDATE`. Why does it touch `Directory` at
-- all?
--@hint A change to a column that an index lacks costs it nothing. Which columns
-- does the switchboard use?
--@hint A join index's columns cannot be altered. `DROP JOIN INDEX Directory;`
-- and create it again.
--@solution
-- DROP JOIN INDEX Directory;
-- CREATE JOIN INDEX Directory AS
-- SELECT Last_Name, First_Name, Email, e.Dept_No, Department_Name
-- FROM Employee_Table e JOIN Department_Table d ON e.Dept_No = d.Dept_No
-- PRIMARY INDEX (Last_Name);
