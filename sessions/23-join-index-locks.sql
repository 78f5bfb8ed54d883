--@lesson Join indexes and locks

-- On Monday the DBA added a join index, and the sales dashboard became instant.
-- On Tuesday the shops rang to say that their tills were queueing. The tills do
-- not use the dashboard, and never touch each other's rows. There are four
-- shops, with five tills each.
.demo

CREATE TABLE Sale AS (
  SELECT Order_Number - 100000 AS Sale_No, Order_Number MOD 4 + 1 AS Shop_No,
         Order_Number / 4 MOD 5 + 1 AS Till_No, Order_Total AS Amount
  FROM Order_Table WHERE Order_Number <= 104000
) WITH DATA UNIQUE PRIMARY INDEX (Sale_No);

-- A till records a sale inside a transaction, from `BT` to `ET`, which stays
-- open while the customer pays.
BT;

INSERT INTO Sale VALUES (5001, 1, 1, 19.99);

.locks

ET;

-- It holds a WRITE lock on one [[row hash]], that of its own new sale. No other
-- till will ever want it.
--
-- ## Many rows become one
--
-- Here is Monday's index. The dashboard reads one row in place of a scan.
CREATE JOIN INDEX Shop_Total AS
SELECT Shop_No, SUM(Amount) AS Takings FROM Sale GROUP BY Shop_No
PRIMARY INDEX (Shop_No);

SELECT SUM(Amount) AS Takings FROM Sale WHERE Shop_No = 1;

-- **Predict:** while a till of shop 1 is in a sale, one in shop 2 makes a sale,
-- and then another in shop 1. Who waits?
BT;

INSERT INTO Sale VALUES (5002, 1, 1, 5.00);

.session other

--@pause
INSERT INTO Sale VALUES (5003, 2, 1, 7.50);

INSERT INTO Sale VALUES (5004, 1, 2, 12.00);

.locks

.session main

ET;

-- The other till of shop 1 does, for a row hash [[in Demo.Shop_Total]]. A join
-- index is changed in the same transaction as its table, and is locked like any
-- table. Every sale of a shop changes one row of this one: a **hot spot**.
-- Five tills now do the work of one.
--
-- What counts is the index's *primary index*, since a lock covers all rows with
-- one hash. An index with a row for each sale would queue the tills just the
-- same, if it were hashed on `Shop_No`. A NUSI would not: its rows are on the
-- same AMP as the table's, and need no locks of their own.
--
-- ## A deadlock with no row in common
--
-- **Predict:** two jobs each enter a late sale for shop 1 and one for shop 2,
-- in opposite orders. All four rows are new. Can that fail?
BT;

INSERT INTO Sale VALUES (5005, 1, 1, 1.00);

.session other

BT;

INSERT INTO Sale VALUES (5006, 2, 1, 1.00);

.session main

INSERT INTO Sale VALUES (5007, 2, 1, 1.00);

.session other

--@pause
--@error 2631
INSERT INTO Sale VALUES (5008, 1, 1, 1.00);

.session main

ET;

-- It can: [[Deadlock]], over two rows of an index that neither program names.
--
-- ## One row can lock whole tables
--
-- Another index keeps each sale beside the name of its shop.
DROP JOIN INDEX Shop_Total;

CREATE TABLE Shop AS (
  SELECT DISTINCT Shop_No, 'Shop ' || TRIM(Shop_No) AS Shop_Name FROM Sale
) WITH DATA UNIQUE PRIMARY INDEX (Shop_No);

CREATE JOIN INDEX Receipt AS
SELECT Sale_No, Amount, s.Shop_No, Shop_Name
FROM Sale s JOIN Shop h ON s.Shop_No = h.Shop_No
PRIMARY INDEX (Sale_No);

BT;

INSERT INTO Sale VALUES (5009, 1, 1, 3.00);

.locks

ET;

-- This one is hashed on the sale, so tills do not meet in it. Each takes
-- [[READ]] on its shop's row, to copy the name, but READ locks can be shared.
--
-- **Predict:** head office renames shop 4. That is one row, by primary index.
-- What is locked?
BT;

--@pause
UPDATE Shop SET Shop_Name = 'Harbour' WHERE Shop_No = 4;

.locks

ET;

-- [[The table Demo.Sale]] and [[the table Demo.Receipt]], so every till in
-- every shop would stop. The name is in index rows on all the AMPs, and a step
-- on all AMPs locks whole tables. An index with `MAX` or `MIN` can do the same,
-- when a group loses its largest row and the table is scanned for the next.
-- `EXPLAIN` of a change lists its table locks, so try each writer's statements
-- before you add an index.
--
-- ## What to do
--
-- | if | then |
-- | --- | --- |
-- | writers meet in one hash | hash the index on what tells them apart |
-- | they meet in one total | group more finely: a query adds up the parts |
-- | a change locks whole tables | leave its column out of the index |
-- | the index saves little | use a NUSI, or nothing |
--
-- A query that reads the index waits for its writers, too. If a total that is
-- not yet committed will do, give it `LOCKING ROW FOR ACCESS`.
--
-- ## Over to you
--
-- Monday's index is back, and is the only one.
DROP JOIN INDEX Receipt;

CREATE JOIN INDEX Shop_Total AS
SELECT Shop_No, SUM(Amount) AS Takings FROM Sale GROUP BY Shop_No
PRIMARY INDEX (Shop_No);

--@predict Who waits for the till?
-- A till of shop 3 is in a sale. Sale 2 was made in shop 3, and sale 3 in
-- shop 4.
--@run
-- BT;
-- INSERT INTO Sale VALUES (6001, 3, 1, 9.99);
-- .session clerk
-- SELECT Amount FROM Sale WHERE Sale_No = 2;
-- .session dashboard
-- SELECT SUM(Amount) FROM Sale WHERE Shop_No = 4;
-- .session refund
-- UPDATE Sale SET Amount = 0 WHERE Sale_No = 2;
-- .session main
-- ET;
--@ask waits of clerk
--@ask waits of dashboard
--@ask waits of refund
--@hint The till holds two row hashes. Which rows of the table, and of the
-- index, does each of the others need?
--@because The clerk reads another row of the table, and the dashboard another
-- row of the index. Only the refund needs shop 3's total, to change it.

--@rewrite Late sales
-- Another job is entering late sales, shop by shop, from the lowest number up.
-- Yours deadlocks with it. Store the same three rows, still in one request, so
-- that both jobs finish.
--@before
-- .session other
-- BT;
-- INSERT INTO Sale VALUES (7001, 1, 5, 8.00);
-- INSERT INTO Sale VALUES (7002, 2, 5, 8.00);
-- .session main
--@run INSERT INTO Sale VALUES (8001, 4, 5, 15.00)
-- ; INSERT INTO Sale VALUES (8002, 2, 5, 25.00)
-- ; INSERT INTO Sale VALUES (8003, 3, 5, 35.00);
--@after
-- .session other
-- INSERT INTO Sale VALUES (7003, 3, 5, 8.00);
-- INSERT INTO Sale VALUES (7004, 4, 5, 8.00);
-- ET;
--@vary 8001 -> 9107, 8002 -> 9300, 8003 -> 9055
--@goal no deadlock
--@goal requests = 1
--@hint Which rows of `Shop_Total` does your request hold while it waits?
--@hint Take them in the order that the other job does.
--@solution INSERT INTO Sale VALUES (8002, 2, 5, 25.00)
-- ; INSERT INTO Sale VALUES (8003, 3, 5, 35.00)
-- ; INSERT INTO Sale VALUES (8001, 4, 5, 15.00);

--@exercise A fast dashboard, and no queue
-- No till may wait for another, in its own shop or in any other. The dashboard
-- must stay far cheaper than a scan of the sales.
--@run
-- BT;
-- INSERT INTO Sale VALUES (9001, 1, 2, 10.00);
-- .session other
-- INSERT INTO Sale VALUES (9002, 1, 3, 20.00);
-- INSERT INTO Sale VALUES (9003, 4, 2, 30.00);
-- .session main
-- ET;
-- SELECT SUM(Amount) AS Takings FROM Sale WHERE Shop_No = 1;
--@vary 1 -> 2, 2 -> 5, 3 -> 1, 4 -> 3, 9002 -> 9841, 9003 -> 9421
--@vary 1 -> 4, 4 -> 1, 3 -> 5, 9002 -> 14041, 9003 -> 19081
--@goal no waits
--@goal last rows read <= 100
--@hint Each till needs a total of its own. The dashboard can add up a few.
--@hint Rows with one primary index value share a lock. Which columns tell every
-- till from every other?
--@solution
-- DROP JOIN INDEX Shop_Total;
-- CREATE JOIN INDEX Till_Total AS
-- SELECT Shop_No, Till_No, SUM(Amount) AS Takings FROM Sale
-- GROUP BY Shop_No, Till_No PRIMARY INDEX (Shop_No, Till_No);
