--@lesson Star joins

-- A buyer asks what the cheapest products took, in one region, in one month.
-- The answer comes from a handful of sales, and the query reads every sale that
-- there is.
--
-- The tables form a **star**. In the middle is a large *fact table*, with a row
-- for each product, store and week. Round it are small *dimensions*, which say
-- what those numbers mean.
.demo

CREATE TABLE Sale AS (
  SELECT Product_No, o.Order_Number MOD 60 + 1 AS Store_No,
         (Order_Date - DATE '2023-01-01') / 7 + 1 AS Week_No,
         SUM(Line_Total) AS Takings
  FROM Order_Table o
  JOIN Order_Line_Item_Table l ON o.Order_Number = l.Order_Number
  GROUP BY 1, 2, 3
) WITH DATA PRIMARY INDEX (Product_No, Store_No, Week_No);

CREATE TABLE Store AS (
  SELECT DISTINCT Store_No, (Store_No + 2) / 3 AS Region_No FROM Sale
) WITH DATA UNIQUE PRIMARY INDEX (Store_No);

CREATE TABLE Week AS (
  SELECT DISTINCT Week_No, (Week_No + 3) / 4 AS Month_No FROM Sale
) WITH DATA UNIQUE PRIMARY INDEX (Week_No);

CREATE VIEW Star AS
SELECT Region_No, Month_No, Category, List_Price, Takings
FROM Sale f
JOIN Store s ON f.Store_No = s.Store_No
JOIN Week w ON f.Week_No = w.Week_No
JOIN Product_Table p ON f.Product_No = p.Product_No;

.profile SELECT SUM(Takings) AS Takings FROM Star
WHERE Region_No = 2 AND Month_No = 30 AND List_Price < 5;

-- It has [[49,849 rows read]]. Every condition is on a dimension, and none on
-- `Sale`. The plan joins one dimension at a time, and no one of them gives the
-- whole of the primary index, so the first join has to scan.
--
-- ## Join the small tables first
--
-- The conditions leave three stores, four weeks and six products. Those tables
-- have no condition between them, but they could be joined anyway, every row
-- with every row.
--
-- **Predict:** how many rows would that make, and what would each one be?
-- Nothing changes here but the statistics.
COLLECT STATISTICS COLUMN (Region_No) ON Store;

COLLECT STATISTICS COLUMN (Month_No) ON Week;

COLLECT STATISTICS COLUMN (List_Price) ON Product_Table;

--@pause
.profile SELECT SUM(Takings) AS Takings FROM Star
WHERE Region_No = 2 AND Month_No = 30 AND List_Price < 5;

-- It makes [[72]], and each is a whole value of the primary index of `Sale`.
-- They are sent to the AMPs that own them, and a merge join reads just the rows
-- with those hashes: [[419 rows read]], nearly all of them in the dimensions.
-- This is a [[star join]].
--
-- So a [[product join]] in a plan is not always a mistake. `EXPLAIN` has no
-- phrase for a star join. Know it by product joins of small tables, with the
-- condition `(1=1)`, and then one join to the large table.
--
-- The optimizer needed the statistics because a product multiplies errors. If
-- each of three guesses is ten times too low, there are a thousand times as
-- many rows as it planned for. It will not take that risk on a guess.
--
-- ## When it does not pay
--
-- **Predict:** the buyer now wants half of the regions, for a whole year. Is it
-- still a star join?
--@pause
.why SELECT SUM(Takings) AS Takings FROM Star
WHERE Region_No <= 10 AND Month_No > 26 AND List_Price < 50;

-- No. There would be more combinations than there are sales, and most would
-- find nothing. It is back to [[a full scan]] of `Sale`, and rightly.
--
-- **Predict:** the first question again, but for all products, so that
-- `Product_Table` is left out. That is a smaller query. Is it a cheaper one?
--@pause
.profile SELECT SUM(Takings) AS Takings
FROM Sale f
JOIN Store s ON f.Store_No = s.Store_No
JOIN Week w ON f.Week_No = w.Week_No
WHERE Region_No = 2 AND Month_No = 30;

-- It has [[49,649 rows read]]. Stores and weeks are still paired first, which
-- saves a join. But two columns out of three cannot be hashed, so `Sale` is
-- scanned.
--
-- ## Designing for it
--
-- - Make the fact table's primary index of the keys of the dimensions that
--   queries *always* give. Each further column shuts out the queries that lack
--   it. Too few make for skew.
-- - A secondary index on those keys can serve too, if very few rows are wanted.
-- - Collect statistics on every column of a dimension that queries test, and on
--   the keys. Test the bare columns: statistics say little of an expression.
--
-- ## Over to you
--
-- The planners keep a forecast for each product, store and week. Whoever made
-- the table gave it a serial number.
CREATE TABLE Forecast AS (
  SELECT (Product_No * 100 + Store_No) * 1000 + Week_No AS Forecast_No,
         Product_No, Store_No, Week_No, Takings AS Expected
  FROM Sale
) WITH DATA PRIMARY INDEX (Forecast_No);

--@predict A price, a region and one week
-- Six products cost under 5, and each region has three stores. The week is
-- given by its number, so `Week` is not needed.
--@run SELECT SUM(Takings) FROM Sale f
-- JOIN Store s ON f.Store_No = s.Store_No
-- JOIN Product_Table p ON f.Product_No = p.Product_No
-- WHERE Region_No = 7 AND List_Price < 5 AND f.Week_No = 120;
--@ask uses star join
--@ask access of Sale
--@ask geography of Sale
--@hint Is there a value for each of the three columns of the primary index?
--@because A constant serves as well as a dimension. The 18 pairs, with the
-- week, are whole primary index values, and go to where the sales lie.

--@rewrite A join that saves work
-- This asks for one region's takings in one week, and scans `Sale`. Get the
-- same total from a tenth of the rows read. Every product that is sold is in
-- `Product_Table`.
--@run SELECT SUM(Takings) AS Takings
-- FROM Sale f JOIN Store s ON f.Store_No = s.Store_No
-- WHERE Region_No = 12 AND f.Week_No = 101;
--@vary 12 -> 17, 101 -> 44
--@goal rows read <= 10%
--@hint Which column of the primary index has no values?
--@hint There are only 200 products. What could supply all of their numbers?
--@solution SELECT SUM(Takings) AS Takings
-- FROM Sale f JOIN Store s ON f.Store_No = s.Store_No
-- JOIN Product_Table p ON f.Product_No = p.Product_No
-- WHERE Region_No = 12 AND f.Week_No = 101;

--@exercise A star for the planners
-- The planners always ask about a region and a month, and only sometimes about
-- a category. Make both queries go straight to the forecasts of their stores
-- and weeks. There is no room for a join index or a second table.
--@run SELECT SUM(Expected) FROM Forecast f
-- JOIN Store s ON f.Store_No = s.Store_No JOIN Week w ON f.Week_No = w.Week_No
-- WHERE Region_No = 4 AND Month_No = 28;
--@vary 4 -> 19, 28 -> 6
--@goal rows read <= 1000
--@run SELECT SUM(Expected) FROM Forecast f
-- JOIN Store s ON f.Store_No = s.Store_No JOIN Week w ON f.Week_No = w.Week_No
-- JOIN Product_Table p ON f.Product_No = p.Product_No
-- WHERE Region_No = 4 AND Month_No = 28 AND Category = 'Paper';
--@vary 4 -> 11, 28 -> 15, 'Paper' -> 'Filing'
--@goal rows read <= 1000
--@goal no join index
--@goal no hash index
--@goal no new table
--@hint No query gives `Forecast_No`. Which keys do both of them give?
--@hint `CREATE TABLE New_Forecast AS Forecast WITH DATA PRIMARY INDEX (...);`
-- then drop the old table and rename the new.
--@solution
-- CREATE TABLE New_Forecast AS Forecast WITH DATA
-- PRIMARY INDEX (Store_No, Week_No);
-- DROP TABLE Forecast;
-- RENAME TABLE New_Forecast TO Forecast;
