--@lesson Cursors against sets

-- A month-end procedure was moved here from a one-server database, where it ran
-- well. The new system has eight AMPs, the procedure is slower than before, and
-- the monitor shows the machine almost idle.
.demo

.SET RETLIMIT 5

CREATE TABLE Account_Table AS (
  SELECT Customer_Number AS Id, Credit_Limit - 20000 AS Balance
  FROM Customer_Table WHERE Customer_Number BETWEEN 10101 AND 10200
) WITH DATA UNIQUE PRIMARY INDEX (Id);

CREATE PROCEDURE Month_End ()
BEGIN
  FOR a AS SELECT Id, Balance FROM Account_Table DO
    IF a.Balance < 0 THEN
      UPDATE Account_Table SET Balance = Balance - 25 WHERE Id = a.Id;
    ELSE
      UPDATE Account_Table SET Balance = Balance * 1.01 WHERE Id = a.Id;
    END IF;
  END FOR;
END;

-- ## One row at a time
--
-- `FOR` opens a **cursor**: it runs the query, and hands over the rows one by
-- one. Each `UPDATE` goes straight to its row, by the primary index.
--
-- **Predict:** there are 100 accounts. How many AMPs are working at any moment?
--@pause
.profile CALL Month_End ();

-- One. The loop runs on the **parsing engine**, which sends each statement as a
-- request of its own and waits for the reply. Each reads a block, writes it
-- back and commits, for the sake of one row. It takes [[657 ms]], and would
-- take as long on a thousand AMPs.
--
-- ## Say it once
--
-- The cursor's query becomes the `WHERE`, if it has one, and the `IF` becomes a
-- `CASE`.
.profile UPDATE Account_Table
SET Balance = CASE WHEN Balance < 0 THEN Balance - 25 ELSE Balance * 1.01 END;

-- [[9.1 ms]]. All the AMPs work at once, and each block is written once. It is
-- safer, too: if the loop fails at the sixtieth account, fifty-nine are already
-- committed, and to run it again would charge them twice. One statement is done
-- wholly or not at all.
--
-- Beware of writing one `UPDATE` for each branch. The first may change a row so
-- that it also meets the condition of the second.
--
-- ## A query in the loop
CREATE TABLE Spending (Id INTEGER NOT NULL, Spent DECIMAL(12,2))
UNIQUE PRIMARY INDEX (Id);

CREATE PROCEDURE Add_Up ()
BEGIN
  DECLARE total DECIMAL(12,2);
  FOR a AS SELECT Id FROM Account_Table WHERE Id <= 10130 DO
    SELECT SUM(Order_Total) INTO total FROM Order_Table
    WHERE Customer_Number = a.Id;
    INSERT INTO Spending VALUES (a.Id, total);
  END FOR;
END;

-- **Predict:** this takes 30 accounts, and there are 20,000 orders, with no
-- index on their customer. How many rows will be read?
--@pause
.profile CALL Add_Up ();

-- The orders are scanned once for each account: [[600,000]] rows. The loop is a
-- join, written out by hand in the worst way, and the optimizer cannot mend
-- what it sees only a piece at a time. Give it the whole question.
DELETE FROM Spending;

INSERT INTO Spending
SELECT a.Id, SUM(o.Order_Total)
FROM Account_Table a LEFT JOIN Order_Table o ON o.Customer_Number = a.Id
WHERE a.Id <= 10130 GROUP BY a.Id;

-- One scan, and [[20,100 rows read]]. The join is outer because the loop made a
-- row even for an account with no orders. When you replace a loop, ask what it
-- did with no match, with a NULL, and with a tie.
--
-- ## "But each row depends on the one before"
--
-- That is the usual defence of a cursor: a variable carries a total from row to
-- row. A **window function** does the same, on all the AMPs. `PARTITION BY`
-- says when the variable starts again, `ORDER BY` is the cursor's order, and
-- `ROWS UNBOUNDED PRECEDING` means "all the rows so far".
SELECT Customer_Number, Order_Number, Order_Total,
       SUM(Order_Total) OVER (PARTITION BY Customer_Number ORDER BY Order_Number
                              ROWS UNBOUNDED PRECEDING) AS So_Far
FROM Order_Table WHERE Customer_Number IN (10101, 10102) ORDER BY 1, 2;

-- | in a loop | in a set |
-- | --- | --- |
-- | `IF` | `CASE`, or `WHERE` |
-- | `SELECT ... INTO` for each row | a join |
-- | update it if it is there, or else insert it | `MERGE` |
-- | a counter, a total so far | `ROW_NUMBER`, `SUM ... OVER` |
-- | act only when such a total passes a test | `QUALIFY` |
--
-- Procedures are not the trouble, and nor are loops. One that goes round once
-- for each month or each table, and does a large set each time, is good design.
-- Count the requests: they should not grow with the rows.
--
-- ## Over to you
CREATE TABLE Stock AS (
  SELECT Product_No, List_Price AS Price,
         CAST(Product_No MOD 7 * 20 AS INTEGER) AS On_Hand
  FROM Product_Table WHERE Product_No <= 540
) WITH DATA UNIQUE PRIMARY INDEX (Product_No);

CREATE TABLE Wanted AS (
  SELECT Order_Number * 10 + Line_Number AS Request_No, Product_No, Quantity
  FROM Order_Line_Item_Table WHERE Order_Number <= 100080 AND Product_No <= 540
) WITH DATA UNIQUE PRIMARY INDEX (Request_No);

CREATE TABLE Late (Request_No INTEGER NOT NULL, Short_By INTEGER)
UNIQUE PRIMARY INDEX (Request_No);

CREATE PROCEDURE Count_Lines ()
BEGIN
  DECLARE n INTEGER;
  FOR s AS SELECT Product_No FROM Stock WHERE Product_No <= 510 DO
    SELECT COUNT(*) INTO n FROM Order_Line_Item_Table
    WHERE Product_No = s.Product_No;
  END FOR;
END;

CREATE PROCEDURE Reprice ()
BEGIN
  FOR s AS SELECT Product_No AS p, Price, On_Hand FROM Stock DO
    IF s.On_Hand < 30 THEN
      UPDATE Stock SET Price = Price + 5 WHERE Product_No = s.p;
    ELSEIF s.Price > 15 THEN
      UPDATE Stock SET Price = Price - 2 WHERE Product_No = s.p;
    END IF;
  END FOR;
END;

CREATE PROCEDURE Find_Late ()
BEGIN
  DECLARE product, remaining INTEGER DEFAULT 0;
  FOR w AS SELECT * FROM Wanted ORDER BY Product_No, Request_No DO
    IF w.Product_No <> product THEN
      SET product = w.Product_No;
      SET remaining = 0;
      SELECT On_Hand INTO remaining FROM Stock WHERE Product_No = product;
    END IF;
    SET remaining = remaining - w.Quantity;
    IF remaining < 0 THEN
      INSERT INTO Late VALUES (w.Request_No, -remaining);
    END IF;
  END FOR;
END;

.SET RETLIMIT 20

--@predict Ten times round
-- The cursor of `Count_Lines` finds ten products. `Order_Line_Item_Table` has
-- about 50,000 rows, and is hashed on the order's number.
--@run CALL Count_Lines ();
--@ask rows read within 10%
--@hint How is one product's count found? And how often?
--@because Each turn of the loop scans all the lines. One `GROUP BY` would read
-- them once.

--@rewrite New prices
-- Do the work of `Reprice` without a loop. `SHOW PROCEDURE Reprice;` prints it.
--@run CALL Reprice ();
--@change UPDATE Stock SET On_Hand = NULL WHERE Product_No <= 520;
-- UPDATE Stock SET On_Hand = 29 + Product_No MOD 2,
--   Price = 15 + Product_No MOD 3 * 0.01 WHERE Product_No > 530;
--@goal requests <= 3
--@hint A `CASE` with no `ELSE` gives NULL. What does the loop do with a product
-- that meets neither condition?
--@solution UPDATE Stock SET Price = CASE WHEN On_Hand < 30 THEN Price + 5
--   WHEN Price > 15 THEN Price - 2 ELSE Price END;

--@rewrite First come, first served
-- `Find_Late` gives out each product's stock in the order of the requests. Each
-- request that leaves it below zero goes in `Late`, with the shortage so far.
-- Fill `Late` without a loop. A product that `Stock` lacks has none on hand.
--@run CALL Find_Late ();
--@change DELETE FROM Stock WHERE Product_No <= 515;
-- UPDATE Stock
-- FROM (SELECT Product_No AS p, SUM(Quantity) AS q FROM Wanted GROUP BY 1) w
-- SET On_Hand = q - p MOD 2 WHERE Product_No = p AND p > 530;
--@goal requests <= 5
--@hint `remaining` is the stock, less the total so far of that product's
-- requests. Write a query that shows both beside each request.
--@hint Join `Wanted` to `Stock` with `LEFT JOIN`, and use `COALESCE`. Give the
-- shortage a name, and test it with `QUALIFY`.
--@solution INSERT INTO Late
-- SELECT Request_No,
--        SUM(Quantity) OVER (PARTITION BY w.Product_No ORDER BY Request_No
--                            ROWS UNBOUNDED PRECEDING)
--        - COALESCE(On_Hand, 0) AS Short_By
-- FROM Wanted w LEFT JOIN Stock s ON w.Product_No = s.Product_No
-- QUALIFY Short_By > 0;
