--@lesson Grouping before the join

-- A report of sales by job title has eight lines. To make them, it sends every
-- order across the network, and on the real system it runs out of spool.
.demo

.profile SELECT Job_Title, SUM(Order_Total) AS Sales
FROM Order_Table o JOIN Employee_Table e ON o.Sales_Rep_No = e.Employee_No
GROUP BY Job_Title ORDER BY Job_Title;

-- The plan does as the SQL says: join, and then group. All [[20,000]] orders go
-- to their sales rep's AMP, and as many joined rows are spooled, only to be
-- added up.
--
-- ## Partial GROUP BY
--
-- All the orders of one rep will meet the same employee, and end in the same
-- total. So they could be added up *first*.
--
-- **Predict:** there are 130 reps. If each of the eight AMPs totals its own
-- orders for each rep, how many rows have to move?
COLLECT STATISTICS COLUMN (Sales_Rep_No) ON Order_Table;

--@pause
.profile SELECT Job_Title, SUM(Order_Total) AS Sales
FROM Order_Table o JOIN Employee_Table e ON o.Sales_Rep_No = e.Employee_No
GROUP BY Job_Title ORDER BY Job_Title;

-- The first step moves [[1,040]], which is 130 from each AMP, and would move no
-- more for a billion orders. The join has only [[130]] rows to pair, and a last
-- step adds the subtotals up by title. This is **partial GROUP BY**, and
-- `EXPLAIN` calls the early step a `partial SUM step`.
.why

-- The optimizer costs it against the query [[as written]]. Grouping is work,
-- and pays only if it leaves far fewer rows. So it needs **statistics on the
-- join and grouping columns**, to know how many there will be.
--
-- It also cures skew. However many orders a busy rep has, at most eight rows go
-- to that rep's AMP.
--
-- ## When there is nothing to gain
--
-- The early step must keep every column that is needed later: those of the
-- join, and those of the `GROUP BY`.
--
-- **Predict:** the report is now wanted for each day as well. There are 1,096
-- days. Will the orders still be grouped first?
--@pause
.why SELECT Job_Title, Order_Date, SUM(Order_Total) AS Sales
FROM Order_Table o JOIN Employee_Table e ON o.Sales_Rep_No = e.Employee_No
GROUP BY Job_Title, Order_Date;

-- No: [[o redistributed]]. Few reps have two orders in a day, so there would be
-- nearly as many subtotals as orders.
--
-- ## Doing it by hand
--
-- The optimizer moves a total only if its argument comes from one table. Here
-- the senior staff's commission is worked out from both.
.profile SELECT SUM(Order_Total * CASE WHEN Salary > 80000 THEN 2 ELSE 1 END)
FROM Order_Table o JOIN Employee_Table e ON o.Sales_Rep_No = e.Employee_No;

-- But you know some algebra: the rate is the same for all of one rep's orders,
-- so it can multiply their sum. Put that sum in a derived table.
.compare SELECT SUM(Order_Total * CASE WHEN Salary > 80000 THEN 2 ELSE 1 END)
FROM Order_Table o JOIN Employee_Table e ON o.Sales_Rep_No = e.Employee_No
; SELECT SUM(Sales * CASE WHEN Salary > 80000 THEN 2 ELSE 1 END)
FROM (SELECT Sales_Rep_No, SUM(Order_Total) AS Sales
      FROM Order_Table GROUP BY Sales_Rep_No) o
JOIN Employee_Table e ON o.Sales_Rep_No = e.Employee_No;

-- Rows moved fall from [[20,000|rows moved 20,000 1,040]] to
-- [[1,040|rows moved 20,000 1,040]]. Take care over how subtotals are combined.
--
-- | to get | keep early | and then take |
-- | --- | --- | --- |
-- | `SUM`, `MIN`, `MAX` | the same | the same |
-- | `COUNT` | `COUNT` | the `SUM` of the counts |
-- | `AVG` | `SUM` and `COUNT` | one sum over the other |
-- | `COUNT(DISTINCT x)` | `x`, in the `GROUP BY` | `COUNT(DISTINCT x)` |
--
-- **Predict:** will the average of each job's average salary do for the
-- average of all?
--@pause
SELECT CAST(AVG(Mean) AS DECIMAL(8,2)) AS Of_Averages,
       CAST(SUM(Pay) / SUM(Staff) AS DECIMAL(8,2)) AS Of_Everyone
FROM (SELECT AVG(Salary) AS Mean, SUM(Salary) AS Pay, COUNT(Salary) AS Staff
      FROM Employee_Table GROUP BY Job_Title) AS Subtotal;

-- It gives [[73,200.77]], and the truth is [[66,537.42]]. A few managers count
-- for as much as hundreds of assistants. Distinct counts cannot be added
-- either, since one value may be in several groups.
--
-- ## Over to you
--
-- Each warehouse belongs to a region.
CREATE TABLE Depot AS (
  SELECT DISTINCT Warehouse,
         CASE WHEN Warehouse IN ('Albany', 'Dayton') THEN 'East'
              ELSE 'West' END AS Region
  FROM Order_Line_Item_Table
) WITH DATA UNIQUE PRIMARY INDEX (Warehouse);

--@predict How many rows move?
-- There are 50,028 lines, hashed on their order, and 200 products, hashed on
-- their number. The lines' `Product_No` has statistics.
--@run SELECT Category, SUM(Quantity) AS Units
-- FROM Order_Line_Item_Table l
-- JOIN Product_Table p ON l.Product_No = p.Product_No GROUP BY Category;
--@ask uses partial group by
--@ask rows moved within 20%
--@hint Each AMP has some lines of every product. How many subtotals does it
-- make?
--@because Each of 8 AMPs sends a subtotal for each of 200 products, which makes
-- 1,600. A few more rows then move, for the totals of the five categories.

--@exercise Let the optimizer do it
-- This report spools a joined row for every line. You may not change its text,
-- or build anything. Have it spool under a twentieth as many.
--@run SELECT Region, SUM(Line_Total) AS Sales
-- FROM Order_Line_Item_Table l JOIN Depot d ON l.Warehouse = d.Warehouse
-- GROUP BY Region;
--@goal rows spooled <= 5%
--@goal statistics only
--@hint By which column would the lines be grouped before the join? Does the
-- optimizer know how many values it has?
--@solution COLLECT STATISTICS COLUMN (Warehouse) ON Order_Line_Item_Table;

--@rewrite Three totals by hand
-- One total here uses both tables, and another counts distinct values. Group
-- the lines yourself before the join, and get the same answer.
--@run SELECT Category, SUM(Quantity * List_Price) AS At_List_Price,
--        COUNT(*) AS Line_Count, COUNT(DISTINCT Warehouse) AS Warehouses
-- FROM Order_Line_Item_Table l
-- JOIN Product_Table p ON l.Product_No = p.Product_No GROUP BY Category;
--@change UPDATE Product_Table SET List_Price = List_Price + 1;
--@change UPDATE Order_Line_Item_Table SET Warehouse = 'Reno ' ||
-- TRIM(Product_No MOD 7) WHERE Product_No MOD 3 = 0;
--@goal rows spooled <= 25%
--@hint Which columns of the lines are needed after the join, other than to be
-- added up? The derived table must be grouped by all of them.
--@hint Keep `SUM(Quantity)` and `COUNT(*)` for each product and warehouse. The
-- lesson's table says how to combine them.
--@solution
-- SELECT Category, SUM(Units * List_Price) AS At_List_Price,
--        SUM(N) AS Line_Count, COUNT(DISTINCT Warehouse) AS Warehouses
-- FROM (SELECT Product_No, Warehouse, SUM(Quantity) AS Units, COUNT(*) AS N
--       FROM Order_Line_Item_Table GROUP BY Product_No, Warehouse) l
-- JOIN Product_Table p ON l.Product_No = p.Product_No GROUP BY Category;
