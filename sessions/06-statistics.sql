--@lesson Statistics: missing, stale and skewed

-- The optimizer picks the plan that it expects to be cheapest, and it must do
-- so before the query has read a row. It knows what `COLLECT STATISTICS` last
-- saved, and guesses the rest. Here are three slow joins. Each is cured without
-- touching a table or a query.
--
-- You need one fact about joins. Two rows can be joined only on one AMP, so one
-- side is either **redistributed**, each row to its partner's AMP, or
-- **duplicated** on all eight. The right choice depends on how many rows each
-- side has.
.demo

-- ## Missing
--
-- How much has been shipped to Boise and Omaha? Nothing has been collected on
-- `Order_Status` or on `City`. `.profile` runs a query, and shows each estimate
-- beside the truth.
--
-- **Predict:** which side *should* move, the shipped orders or the customers
-- in those cities?
--@pause
.profile SELECT SUM(o.Order_Total) AS Shipped
FROM Order_Table o
JOIN Customer_Table c ON o.Customer_Number = c.Customer_Number
WHERE o.Order_Status = 'S' AND c.City IN ('Boise', 'Omaha');

-- The optimizer guessed that `=` keeps a tenth of a table. So it chose to
-- redistribute [[2,000]] orders, and there were [[18,266|18,266 rows moved]].
-- Tell it the truth.
COLLECT STATISTICS COLUMN (Order_Status) ON Order_Table;

SHOW STATISTICS VALUES COLUMN (Order_Status) ON Order_Table;

-- This is a **histogram**. Common, or *biased*, values are kept with their
-- exact counts. A column with many values has the rest summed up in intervals.
-- `.compare` runs the last query again, beside its earlier run.
.compare

-- Now the orders stay where they are, and the few customers are duplicated. The
-- rows moved fall from [[18,266]] to [[3,952]].
--
-- ## Stale
--
-- Marketing tries a campaign on ten customers, and dutifully collects
-- statistics. Then it adds everybody else.
CREATE TABLE Campaign AS (
  SELECT Customer_Number, 1 AS Wave FROM Customer_Table
  WHERE Customer_Number > 14990
) WITH DATA PRIMARY INDEX (Customer_Number);

COLLECT STATISTICS COLUMN (Customer_Number), COLUMN (Wave) ON Campaign;

INSERT INTO Campaign
SELECT Customer_Number, 1 FROM Customer_Table WHERE Customer_Number <= 14990;

-- **Predict:** how many rows does the optimizer think that `Campaign` has, and
-- how sure is it?
--@pause
EXPLAIN SELECT * FROM Campaign;

-- [[10 rows]], with [[high confidence]]. Confidence says that there are
-- statistics, and not that they are still true. A table so small is surely
-- cheap to duplicate:
.profile SELECT SUM(o.Order_Total) AS Sales
FROM Order_Table o JOIN Campaign m ON o.Customer_Number = m.Customer_Number
WHERE o.Order_Date >= DATE '2025-12-01';

-- It expected [[80]] copied rows, and there were [[40,000 rows moved]]. With no
-- column named, `COLLECT STATISTICS` renews all that the table has.
COLLECT STATISTICS ON Campaign;

.compare

-- December's [[567|rows moved 40,000 567]] orders move instead. Old statistics
-- can be worse than none, because with none the optimizer would have asked one
-- AMP for its count of rows.
--
-- The optimizer can notice that a larger table has grown, and scale its old
-- counts up; `HELP CURRENT STATISTICS` shows what it believes. But it never
-- notices that values have changed, so make collecting the last step of a load.
--
-- ## Skewed
--
-- The help desk logs its calls. Nine callers in ten give no customer number,
-- and are logged as customer 0.
CREATE TABLE Call_Log AS (
  SELECT Order_Number AS Call_No,
         CASE WHEN Order_Number MOD 10 = 0 THEN Customer_Number ELSE 0 END
           AS Caller
  FROM Order_Table
) WITH DATA UNIQUE PRIMARY INDEX (Call_No);

-- **Predict:** the table lies evenly, and its size will be estimated well. What
-- can go wrong when it is redistributed by `Caller`?
.SET RETLIMIT 2
--@pause
.profile SELECT k.Call_No, c.Customer_Name
FROM Call_Log k LEFT JOIN Customer_Table c ON k.Caller = c.Customer_Number;

-- Equal values go to the same AMP, so one gets [[18,585]] of the rows, and the
-- others wait for it. This is the usual cause of running out of spool space.
-- Only a histogram can warn of it.
COLLECT STATISTICS COLUMN (Caller) ON Call_Log;

.compare

-- The new plan is *split*: customer 0's calls stay where they are, and only the
-- other [[2,000]] move. It reads as many rows as before, and finishes far
-- sooner. What counts is the work of the busiest AMP.
--
-- ## Columns that go together
COLLECT STATISTICS COLUMN (City), COLUMN (State) ON Customer_Table;

-- **Predict:** both columns now have fresh statistics. Will this estimate be
-- right?
--@pause
.profile SELECT Customer_Name FROM Customer_Table
WHERE City = 'Boise' AND State = 'ID';

-- It [[expected 13 rows and made 256]]. The two shares were multiplied, as if
-- Boise might be in any state. Collect on the pair.
COLLECT STATISTICS COLUMN (City, State) ON Customer_Table;

.profile SELECT Customer_Name FROM Customer_Table
WHERE City = 'Boise' AND State = 'ID';

.SET RETLIMIT 100

-- Now the estimate is [[256|256 256]], which is exact.
--
-- ## What they cost
--
-- Statistics take almost no space, and do not slow a change. But each
-- collection reads and groups the whole column, and must be repeated as the
-- data changes. `USING SAMPLE 10 PERCENT` is cheaper, and can miss rare values.
-- `COLLECT SUMMARY STATISTICS` renews only the count of rows.
--
-- So collect on what plans depend on: indexes, join columns, and columns in
-- conditions. After `DIAGNOSTIC HELPSTATS ON FOR SESSION;` each `EXPLAIN` lists
-- those that it missed.
--
-- ## Over to you

--@predict The open orders
-- This is the lesson's first join again, but for the open orders and all of the
-- customers. The optimizer has the histogram that you saw.
--@run SELECT c.Customer_Name, o.Order_Total
-- FROM Order_Table o
-- JOIN Customer_Table c ON o.Customer_Number = c.Customer_Number
-- WHERE o.Order_Status = 'O';
--@ask moves
--@ask rows moved within 10%
--@hint `SHOW STATISTICS VALUES COLUMN (Order_Status) ON Order_Table;` says how
-- many orders are open.
--@hint Customers are hashed on the join column. Is it less work to send each
-- open order to its customer, or 5,000 customers to all eight AMPs?
--@because The histogram says that open orders are few, so they are the side to
-- send: [[216 rows moved]]. For shipped orders it led to the opposite plan.

-- The auditors look at the lines that sold a product at a given price. Both
-- columns have statistics.
COLLECT STATISTICS COLUMN (Unit_Price) ON Order_Line_Item_Table;

--@exercise Fresh, and still wrong
-- The estimate for this query is far too low. Put it right, with statistics
-- alone.
--@run SELECT Order_Number, Quantity FROM Order_Line_Item_Table
-- WHERE Product_No = 611 AND Unit_Price = 129.00;
--@vary 611 -> 563, 129.00 -> 5.49
--@goal estimate error <= 1.5
--@goal statistics only
--@hint Give it to `.profile`. If you know a line's product, how much is left to
-- guess about its price?
--@hint The two shares were multiplied, as they were for Boise and Idaho. One
-- statistic can be on several columns.
--@solution
-- COLLECT STATISTICS COLUMN (Product_No, Unit_Price) ON Order_Line_Item_Table;

-- Overnight, the campaign is given a second wave.
UPDATE Campaign SET Wave = 2 WHERE Customer_Number <= 14990;

--@exercise Two slow reports
-- Both of these move far more rows than they need to. Find the estimate that is
-- wrong in each, and mend it with statistics alone.
--@run
-- SELECT SUM(o.Order_Total) FROM Order_Table o
-- JOIN Campaign m ON o.Customer_Number = m.Customer_Number
-- WHERE m.Wave = 2 AND o.Order_Date >= DATE '2025-12-01';
--@goal rows moved <= 1000
--@run
-- SELECT SUM(o.Order_Total) FROM Order_Table o
-- JOIN Customer_Table c ON o.Customer_Number = c.Customer_Number
-- WHERE o.Promo_Code IS NULL AND c.State IN ('TX', 'CA');
--@goal rows moved <= 12000
--@goal statistics only
--@hint Give each query to `.profile`, and find the first step whose estimate is
-- far from the actual rows. Which column does that step test?
--@hint `Campaign` has as many rows as before. But has its histogram ever met
-- wave 2?
--@hint `HELP STATISTICS Order_Table;` lists what has been collected there. One
-- column of the second query is not in it.
--@solution
-- COLLECT STATISTICS COLUMN (Wave) ON Campaign;
-- COLLECT STATISTICS COLUMN (Promo_Code) ON Order_Table;
