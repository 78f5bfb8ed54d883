--@lesson Hashing and AMPs

-- A Teradata table is not in one place. Its rows are spread over many workers,
-- called **AMPs**, and each AMP can see only its own rows. So how does the
-- system find one row among millions without asking every AMP to look?
--
-- This system has eight AMPs. Give it a small company to look after.
.demo

-- ## From a value to an AMP
--
-- Every table has a **primary index**: the columns that decide where a row
-- lives. That of `Order_Table` is `Order_Number`. A row is placed in three
-- steps, and SQL has a function for each:
--
-- 1. `HASHROW` scrambles the value into a 32-bit *row hash*.
-- 2. `HASHBUCKET` takes the first bits of the row hash, its *bucket*.
-- 3. `HASHAMP` looks the bucket up in the *hash map*, which names an AMP.
--
-- **Predict:** will five orders in a row be neighbours on one AMP?
--@pause
SELECT Order_Number,
       HASHROW(Order_Number) AS Row_Hash,
       HASHBUCKET(HASHROW(Order_Number)) AS Bucket,
       HASHAMP(HASHBUCKET(HASHROW(Order_Number))) AS AMP_No
FROM Order_Table
WHERE Order_Number BETWEEN 104711 AND 104715
ORDER BY 1;

-- Values that differ by one have quite unrelated hashes. That is the aim:
-- whatever pattern the values have, each AMP gets about the same share of the
-- rows, and so of the work.
SELECT HASHAMP(HASHBUCKET(HASHROW(Order_Number))) AS AMP_No, COUNT(*) AS Orders
FROM Order_Table
GROUP BY 1
ORDER BY 1;

-- ## The same hash finds the row again
--
-- The line under each answer counts the work that was done. The last query
-- needed every order: [[8 AMPs used, 20,000 rows read]].
--
-- **Predict:** how many AMPs will it take to find order 104711, and how many
-- rows will they read?
--@pause
SELECT Order_Number, Customer_Number, Order_Total
FROM Order_Table
WHERE Order_Number = 104711;

-- Just [[1 AMP|1 AMP used]], and [[1 row|1 row read]]. The value in the query
-- is hashed as the row's was, which gives the AMP. There the rows are kept in
-- row-hash order, so it goes straight to the right one. A table a million times
-- larger would cost much the same.
--
-- `.locate` follows the value on its way.
.locate Order_Table 104711

-- `EXPLAIN` shows the plan of a statement without running it.
EXPLAIN
SELECT Order_Number, Customer_Number, Order_Total
FROM Order_Table
WHERE Order_Number = 104711;

-- A [[single-AMP RETRIEVE]] is the cheapest step there is.
--
-- ## What a hash cannot do
--
-- **Predict:** the next query also names `Order_Number`, and wants only two
-- orders. How many rows will it read?
--@pause
SELECT Order_Number, Order_Total
FROM Order_Table
WHERE Order_Number > 119998
ORDER BY 1;

-- All [[20,000|20,000 rows read]]. A hash keeps nothing of the values' order,
-- so it serves `=` and not a range. The column must also stand alone on its
-- side of the `=`: a calculation on it is tried on every row. Nor does the hash
-- help with any other column. Here is the question that the call centre asks
-- all day: what has this customer ordered?
EXPLAIN
SELECT Order_Number, Order_Total FROM Order_Table
WHERE Customer_Number = 12345;

SELECT Order_Number, Order_Total FROM Order_Table
WHERE Customer_Number = 12345;

-- The plan is an [[all-rows scan]]: [[8 AMPs|8 AMPs used]] read
-- [[20,000 rows|20,000 rows read]] to find [[7|7 rows found]].
--
-- ## Placing rows by another column
--
-- Make a copy of the orders that is hashed on the customer. Many orders have
-- the same customer, so this primary index is not unique. (`MULTISET` spares a
-- search for duplicate rows, which the next lesson explains.)
CREATE MULTISET TABLE Orders_By_Customer AS Order_Table WITH DATA
PRIMARY INDEX (Customer_Number);

SELECT Order_Number, Order_Total FROM Orders_By_Customer
WHERE Customer_Number = 12345;

-- Equal values have equal hashes, so one customer's orders lie side by side:
-- [[1 AMP used, 7 rows read]].
--
-- ## What it costs
--
-- **Predict:** what has become of the look-up by order number?
--@pause
SELECT Order_Number, Customer_Number, Order_Total
FROM Orders_By_Customer
WHERE Order_Number = 104711;

-- It was [[^1 row|1 row read]], and is now [[20,000|20,000 rows read]]. A table
-- has one primary index, so to choose it is to choose which question is cheap.
-- There is a second price too, which `.skew` shows by drawing each AMP's share.
.skew Orders_By_Customer

-- One customer places [[20.0%]] of all orders, and they all hash to one AMP. In
-- a scan, the other seven finish early and wait for it. This is **skew**, the
-- subject of the next lesson.
--
-- Last, a *unique* primary index is cheap to enforce: a second order 104711
-- would hash to where the first is, so one AMP can refuse it.
--@error 2801
INSERT INTO Order_Table (Order_Number, Customer_Number, Order_Date, Order_Total)
VALUES (104711, 12345, DATE '2026-01-02', 19.99);

-- ## Over to you

--@predict Both numbers
-- A caller gives her own number, 12345, and that of one of her orders. The
-- clerk looks in the copy that is hashed on the customer.
--@run SELECT Order_Total FROM Orders_By_Customer
-- WHERE Order_Number = 114910 AND Customer_Number = 12345;
--@ask amps
--@ask rows read
--@hint Does the query give a value for this table's primary index?
--@hint The hash leads to all the rows that have that value, and each is tested
-- for the other condition. How many orders has this customer?
--@because The customer's number leads to [[1 AMP|1 AMP used]], and to her
-- [[7|7 rows read]] orders there. The order number only picks one of those.

--@rewrite The number on the receipt
-- A receipt shows the order's number less 100,000, and the returns desk looks
-- it up like this. Get the same row from one AMP.
--@run SELECT Customer_Number, Order_Total FROM Order_Table
-- WHERE Order_Number - 100000 = 4711;
--@vary 4711 -> 18002, 104711 -> 118002
--@goal amps = 1
--@hint `Order_Number` is the primary index. Put `EXPLAIN` before the query. Is
-- there a value for the system to hash?
--@hint Do the arithmetic on the other side of the `=`, and leave the column
-- bare.
--@solution SELECT Customer_Number, Order_Total FROM Order_Table
-- WHERE Order_Number = 4711 + 100000;

-- The shop gives its customers loyalty cards. Whoever made this table hashed it
-- on the customer.
CREATE TABLE Card AS (
  SELECT Customer_Number, Customer_Number * 7 + 500000 AS Card_No, State
  FROM Customer_Table
) WITH DATA UNIQUE PRIMARY INDEX (Customer_Number);

--@exercise Find a card on one AMP
-- The tills know only the number on the card, and every sale scans the whole
-- table. Rebuild `Card`, with the same name and the same rows, so that one AMP
-- can answer. Keep the rows evenly spread.
--@run SELECT Customer_Number, State FROM Card WHERE Card_No = 586415;
--@vary 586415 -> 570021
--@vary 586415 -> 604993
--@goal amps = 1
--@goal rows read <= 1
--@goal skew of Card <= 15
--@hint Which column does the query give a value for? Which one is `Card` hashed
-- on? `SHOW TABLE Card;` tells you.
--@hint Rows cannot be hashed anew where they lie. Copy them to a new table, as
-- the lesson did for `Orders_By_Customer`.
--@hint `CREATE TABLE New_Card AS Card WITH DATA UNIQUE PRIMARY INDEX (...);`
-- then `DROP TABLE` the old one, and `RENAME TABLE New_Card TO Card;`
--@solution
-- CREATE TABLE New_Card AS Card WITH DATA UNIQUE PRIMARY INDEX (Card_No);
-- DROP TABLE Card;
-- RENAME TABLE New_Card TO Card;
