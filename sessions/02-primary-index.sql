--@lesson The primary index and skew

-- Each row of a table lives on one of eight workers, the **AMPs**, and the hash
-- of its **primary index** says which. The AMPs work at the same time, so a
-- step takes as long as the busiest of them. This lesson is about keeping them
-- equally busy.
.demo

-- ## An index that nobody chose
--
-- The dispatch office copies a few columns of the orders. The statement names
-- no primary index, so the first column becomes one.
CREATE SET TABLE Dispatch AS (
  SELECT Order_Status, Order_Number, Customer_Number, Order_Date, Promo_Code,
         Order_Total
  FROM Order_Table
) WITH DATA;

-- To copy 20,000 orders, there were [[167,462,371 rows read]]. Something is
-- badly wrong.
--
-- **Predict:** an order is open, shipped, returned or cancelled. At most how
-- many AMPs can have any rows? `.skew` draws the answer.
--@pause
.skew Dispatch

-- Equal values always hash to one AMP, so [[4 different values]] could fill
-- four at best. Two of them happen to share an AMP, and nearly every order is
-- shipped: [[AMP 6]] has [[18,266]] rows. An uneven spread is called **skew**.
-- The *skew factor* is 100 - 100 × average ÷ maximum, which is 0 for an even
-- table and [[86.3]] here.
--
-- ## Three prices of skew
--
-- **Time.** `Order_Table` has the same orders, evenly spread, in wider rows.
--
-- **Predict:** which table is totalled sooner?
--@pause
.compare SELECT SUM(Order_Total) FROM Order_Table
; SELECT SUM(Order_Total) FROM Dispatch;

-- Both queries read [[20,000|rows read 20,000 20,000]] rows, and `Dispatch` is
-- the smaller table. Yet it takes [[4.6 times]] as long, because one AMP does
-- nearly all of the reading. To buy more AMPs would not help.
--
-- **Space.** A database's limit is divided equally among the AMPs.
.space Dispatch

-- **Predict:** will these [[865.0 KB]] fit in a database of three million
-- bytes?
CREATE DATABASE Depot AS PERM = 3000000;

--@pause
--@error 2644
CREATE TABLE Depot.Dispatch AS Dispatch WITH DATA;

-- No. The database is full as soon as one AMP has used its [[375,000]] bytes.
--
-- **Inserts.** A `SET` table refuses a row that it already has. Without a
-- unique index, it must compare the new row with every row of the same hash.
INSERT INTO Dispatch
VALUES ('S', 120001, 12345, DATE '2025-12-31', NULL, 19.99);

-- That is [[18,266 rows read]] to add one, and it is why the copy was so dear:
-- each row was compared with all those of its status before it. A `MULTISET`
-- table allows duplicates, and so skips the test. A unique index makes it a
-- single look-up.
--
-- ## Trying other columns
--
-- Given columns, `.skew` shows the table as if they were its primary index.
--
-- **Predict:** few orders have a promotion code. Where do the rest go?
--@pause
.skew Dispatch (Promo_Code)

-- To the hash, NULL is one more value, and here it has [[96.1%]] of the rows.
--
-- **Predict:** there are thousands of customers. Is that enough for an even
-- spread?
--@pause
.skew Dispatch (Customer_Number)

-- Many values are not enough if one of them is common. Customer [[10001]] has
-- [[20.0%]] of the orders. With eight AMPs that is [[2.4 times]] an even share
-- on one of them; the more AMPs there are, the worse it gets.
--
-- ## A cure, and what it costs
--
-- A primary index may have several columns, which are hashed together. The date
-- breaks the big customer's orders into many small groups. Rows cannot be
-- hashed anew where they lie, so this takes a new table.
CREATE SET TABLE Dispatch_2 AS Dispatch WITH DATA
PRIMARY INDEX (Customer_Number, Order_Date);

.skew Dispatch_2

INSERT INTO Dispatch_2
VALUES ('S', 120002, 12345, DATE '2025-12-31', NULL, 5.00);

-- The skew factor is [[1.4]], and the test for a duplicate is down to
-- [[1 row read]].
--
-- **Predict:** the customer is the first column of the new index. How many AMPs
-- does it take to total one customer's orders?
--@pause
SELECT SUM(Order_Total) FROM Dispatch_2 WHERE Customer_Number = 12345;

-- [[8 AMPs|8 AMPs used]] scan the whole table. Part of a value gives no part of
-- its hash, so only a query that gives *every* column of the index can use it.
SELECT SUM(Order_Total) FROM Dispatch_2
WHERE Customer_Number = 12345 AND Order_Date = DATE '2025-12-31';

-- Now it is [[1 AMP|1 AMP used]]. A short list, as in `IN (a, b)`, will do too,
-- since each value can be hashed. A range will not.
--
-- Each column that you add may improve the spread, but loses the queries that
-- do not know it. So weigh three things:
--
-- 1. **Access.** Which columns do the frequent look-ups and joins give with
--    `=`?
-- 2. **Spread.** Have they many values, with none very common, not even NULL?
-- 3. **Stability.** A row whose primary index is updated must move. That alone
--    should have ruled out `Order_Status`.
--
-- Take the fewest columns that give a good spread. They need not be the primary
-- *key*: a key identifies a row, and a primary index places it.
--
-- ## Over to you

--@predict A returned order
-- `Dispatch` is still a `SET` table, hashed on the status. This adds an order
-- of status `R`. The first `.skew` of the lesson has the figure that you need.
--@run INSERT INTO Dispatch
-- VALUES ('R', 120003, 12345, DATE '2025-12-31', NULL, 42.00);
--@ask amps
--@ask rows read within 10%
--@hint Before a `SET` table takes a row, what must it make sure of?
--@hint A duplicate would have the same hash. Run `.skew Dispatch` to see how
-- many rows have this status.
--@because Only a row of the same hash could be a duplicate, so one AMP has
-- [[931 rows read]]: every returned order. The next will read one more.

--@rewrite A weekend's orders
-- This gives both columns of the primary index of `Dispatch_2`, and still scans
-- it. Get the same rows by hashing.
--@run SELECT Order_Number, Order_Total FROM Dispatch_2
-- WHERE Customer_Number = 10001
--   AND Order_Date BETWEEN DATE '2025-06-07' AND DATE '2025-06-08';
--@vary '2025-06-07' -> '2023-03-11', '2025-06-08' -> '2023-03-12'
--@goal rows read <= 100
--@hint A hash needs a whole value. Which of the two columns has none?
--@hint The range holds only two dates. List them with `IN`.
--@solution SELECT Order_Number, Order_Total FROM Dispatch_2
-- WHERE Customer_Number = 10001
--   AND Order_Date IN (DATE '2025-06-07', DATE '2025-06-08');

-- The warehouses work from a list of the lines of recent orders.
CREATE MULTISET TABLE Pick AS (
  SELECT Warehouse, Order_Number, Line_Number, Product_No, Quantity
  FROM Order_Line_Item_Table WHERE Order_Number > 116000
) WITH DATA;

--@exercise One index for two questions
-- `Pick` is badly skewed. Rebuild it, with the same name and rows, so that it
-- lies evenly and one AMP can answer each of these queries. There is no room
-- for a second copy.
--@run
-- SELECT Product_No, Quantity FROM Pick
-- WHERE Warehouse = 'Dallas' AND Order_Number = 118002;
--@vary 118002 -> 116005, 'Dallas' -> 'Albany'
--@vary 118002 -> 119990
--@goal amps = 1
--@goal rows read <= 10
--@run
-- SELECT Warehouse FROM Pick WHERE Order_Number = 118002 AND Line_Number = 1;
--@vary 118002 -> 116005
--@vary 118002 -> 119990
--@goal amps = 1
--@goal rows read <= 10
--@goal skew of Pick <= 15
--@goal bytes of Pick <= 110%
--@hint Try some candidates, as in `.skew Pick (Product_No)`. Several lie
-- evenly.
--@hint A query can use the index only if it gives all of its columns. What do
-- both queries give?
--@hint `CREATE TABLE New_Pick AS Pick WITH DATA PRIMARY INDEX (...);` then
-- `DROP TABLE` the old one, and `RENAME TABLE New_Pick TO Pick;`
--@solution
-- CREATE TABLE New_Pick AS Pick WITH DATA PRIMARY INDEX (Order_Number);
-- DROP TABLE Pick;
-- RENAME TABLE New_Pick TO Pick;
