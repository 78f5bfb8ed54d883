--@lesson Reading EXPLAIN

-- SQL says what you want, and the **optimizer** decides how to get it. Its plan
-- is a list of steps for the **AMPs**, the eight workers that each hold a share
-- of every table. `EXPLAIN` prints the plan without running it, so you can find
-- out that a query is ruinous before you pay for it.
.demo

-- A plan is wordy, but you need ask only four things of each step:
--
-- 1. **Who works?** One AMP, two, or all.
-- 2. **How are rows found?** By an index, or by a scan.
-- 3. **Where do they go?** They stay, or they move to other AMPs.
-- 4. **How many, and how sure is that?**
--
-- ## The shortest plan
EXPLAIN SELECT Order_Total FROM Order_Table WHERE Order_Number = 104711;

-- Who: a [[single-AMP]] step. How: [[by way of the unique primary index]], the
-- column whose hash placed the row. Where: [[directly back to the user]].
--
-- ## A scan
--
-- **Predict:** which of those three answers change when we ask for the open
-- orders?
--@pause
EXPLAIN SELECT Order_Number FROM Order_Table WHERE Order_Status = 'O';

-- All of them. Skip to step 3, which does the work: [[all-AMPs]], by an
-- [[all-rows scan]] that tests the condition on each row. Rows that pass go
-- into a **spool**, a work table. This one is [[built locally]], so no row
-- changes AMP. In a query's plan, Spool 1 is the answer.
--
-- The other steps are in nearly every plan. Step 2 locks the table against
-- writers. Step 1 queues for that lock at one AMP first, so that two requests
-- cannot each lock half of the AMPs and wait for ever. Step 4 lets go.
--
-- Now the fourth question. The plan expects [[2,000 rows]], with
-- [[no confidence]].
--
-- **Predict:** how far would you trust that? `.profile` runs the last
-- statement, and sets what happened beside what was expected.
.SET RETLIMIT 3
--@pause
.profile

-- There are [[216|216 rows found]] open orders. The optimizer does not try a
-- condition on the rows. It goes by the **statistics** that someone has
-- collected, and without them it guessed a tenth.
--
-- | confidence | the estimate rests on |
-- | --- | --- |
-- | high | statistics that cover the condition |
-- | low | a sample, or several statistics put together |
-- | index join | an index on one side of a join |
-- | no | a guess, in this step or an earlier one |
--
-- ## A join
--
-- Two rows can be joined only on one AMP. Orders are placed by their own
-- number, and customers by theirs.
--
-- **Predict:** which will travel, December's orders or all the customers?
--@pause
EXPLAIN
SELECT c.State, SUM(o.Order_Total) AS Sales
FROM Order_Table o
JOIN Customer_Table c ON o.Customer_Number = c.Customer_Number
WHERE o.Order_Date >= DATE '2025-12-01'
GROUP BY 1 ORDER BY 2 DESC;

-- Follow the spools. Each is filled by one step, and freed at its [[Last Use]].
--
-- - **Step 4** scans the orders. The [[567 rows]] that it expects to keep are
--   [[redistributed by the hash code]] of the customer: each goes to its
--   customer's AMP.
-- - **Step 5** pairs them with the customers in a [[merge join]].
-- - **Step 6** totals them. The totals are [[computed globally]]: each AMP adds
--   up its own rows, and sends only its subtotals on.
-- - **Step 7** sorts the answer.
--
-- The profile draws the same steps, under the same numbers.
.profile

-- In all, [[688 rows moved]]. Look first at the costliest step, and then at the
-- first one whose estimate is far out, because each later step builds on it.
-- The times are from a cost model: use them to compare plans, and not as a
-- promise.
--
-- ## A plan that should stop you
--
-- This query is meant to list the staff of one department who earn over
-- 100,000.
--
-- **Predict:** it is legal SQL. What is wrong with it?
--@pause
EXPLAIN
SELECT e.Last_Name, d.Department_Name
FROM Employee_Table e JOIN Department_Table d ON e.Dept_No = d.Dept_No
WHERE d.Dept_No = 100 AND Employee_Table.Salary > 100000;

-- The plan reads the employees twice, as `e` and as `Employee_Table`. Once a
-- table has an alias, its own name means a further copy, which Teradata quietly
-- joins in. Nothing connects that copy to the rest, so there is a
-- [[product join]] on the condition [[(1=1)]]: every row with every row. Only
-- tdsim adds the note that the table is [[joined as a second table]]. Run it,
-- and then the query that was meant.
SELECT e.Last_Name, d.Department_Name
FROM Employee_Table e JOIN Department_Table d ON e.Dept_No = d.Dept_No
WHERE d.Dept_No = 100 AND Employee_Table.Salary > 100000;

SELECT e.Last_Name, d.Department_Name
FROM Employee_Table e JOIN Department_Table d ON e.Dept_No = d.Dept_No
WHERE d.Dept_No = 100 AND e.Salary > 100000;

.SET RETLIMIT 100

-- The slip gave [[18,200|18,200 rows found]] rows in place of
-- [[9|9 rows found]], and no error. It was dearer, too: [[808 rows moved]]
-- against [[9|9 rows moved]]. The note is tdsim's own: on Teradata, only the
-- plan would tell you. These phrases deserve a minute whenever you meet them:
--
-- | phrase | ask |
-- | --- | --- |
-- | `all-rows scan`, for a few rows | is an index missing, or unusable? |
-- | `redistributed`, of a large spool | could it have been stored there? |
-- | `duplicated on all AMPs` | is that spool really small? |
-- | `product join` | is a join condition missing? |
-- | `no confidence` | which statistics are missing? |
--
-- ## Over to you
--
-- Here is a plan with no guide. Ask the four questions of each step.
EXPLAIN
SELECT e.Last_Name, d.Department_Name
FROM Employee_Table e JOIN Department_Table d ON e.Dept_No = d.Dept_No;

--@predict Read it before you run it
-- From that plan alone, say what its query will do.
--@run SELECT e.Last_Name, d.Department_Name
-- FROM Employee_Table e JOIN Department_Table d ON e.Dept_No = d.Dept_No;
--@ask geography of Department_Table
--@ask geography of Employee_Table
--@ask rows moved within 10%
--@hint Skip the locks. Which table goes into a spool that is not
-- `built locally`? A table that is joined where it lies is *local*.
--@hint The size of that spool counts every copy, and each copy is a row moved.
--@because Each of the 8 AMPs gets all 40 departments, which makes
-- [[320 rows moved]]. The employees are joined where they lie.

--@rewrite The right answer, the wrong way
-- A packing slip names each product of one order, once. The answer is right, so
-- nobody has asked why it reads every line of every order. Find the cause in
-- the plan, and mend the query.
--@run SELECT DISTINCT p.Product_Name
-- FROM Order_Line_Item_Table l
-- JOIN Product_Table p ON l.Product_No = p.Product_No
-- WHERE l.Order_Number = 104711 AND Order_Line_Item_Table.Quantity > 0;
--@vary 104711 -> 118002
--@change INSERT INTO Order_Line_Item_Table
-- SELECT Order_Number, Line_Number + 50, Product_No, Quantity, Unit_Price,
--        Line_Total, Warehouse
-- FROM Order_Line_Item_Table WHERE Order_Number = 104711;
--@goal no product join
--@goal rows read <= 500
--@hint Put `EXPLAIN` before it. The `FROM` clause has two tables. How many does
-- the plan read?
--@hint One condition names a table that has an alias. `DISTINCT` hides the
-- extra rows that this makes, but keep it: an order may have a product twice.
--@solution SELECT DISTINCT p.Product_Name
-- FROM Order_Line_Item_Table l
-- JOIN Product_Table p ON l.Product_No = p.Product_No
-- WHERE l.Order_Number = 104711 AND l.Quantity > 0;

-- The web site tracks an order with a macro, which is a stored statement.
CREATE MACRO Track (Wanted INTEGER) AS (
  SELECT c.Customer_Name, o.Order_Date, o.Order_Status
  FROM Order_Table o
  JOIN Customer_Table c ON TRIM(o.Customer_Number) = TRIM(c.Customer_Number)
  WHERE TRIM(o.Order_Number) = TRIM(:Wanted);
);

--@exercise Two rows, two AMPs
-- `Track` needs one order and one customer, and reads both tables from end to
-- end. Read `EXPLAIN EXEC Track (104711);` and mend the macro with
-- `REPLACE MACRO`. Add no index.
--@run EXEC Track (104711);
--@goal amps <= 2
--@goal rows read <= 2
--@run EXEC Track (118002);
--@vary 118002 -> 101500
--@goal rows read <= 2
--@goal macro and statistics only
--@hint Each table is hashed on the number that the macro compares. Does the
-- plan say `primary index` anywhere? What does it compare instead?
--@hint The rows were placed by the hash of a number. `TRIM` makes text of it,
-- which is another value, so the index cannot be used.
--@hint There are two faults, one in `WHERE` and one in `ON`.
-- `SHOW MACRO Track;` gives you the text to start from.
--@solution
-- REPLACE MACRO Track (Wanted INTEGER) AS (
--   SELECT c.Customer_Name, o.Order_Date, o.Order_Status
--   FROM Order_Table o
--   JOIN Customer_Table c ON o.Customer_Number = c.Customer_Number
--   WHERE o.Order_Number = :Wanted;
-- );
