--@lesson A case: Greenway Grocers

-- *From the finance director:* "Monday's reports used to be on my desk at nine.
-- Since the summer they come after lunch. We had a consultant in, who changed
-- one thing, made it worse, and changed it back. I hope that you will do
-- better."
--
-- You have a small copy of the system, made by replaying its history. Anything
-- in the database may be changed. Nobody will tell you what is wrong, and there
-- may be more than one thing.
--
-- ## What the client sent
CREATE DATABASE Greenway AS PERM = 100000000;

DATABASE Greenway;

CREATE VIEW Numbers AS SELECT day_of_calendar AS n FROM Sys_Calendar.Calendar;

CREATE TABLE Shop (Shop_No INTEGER NOT NULL, Town VARCHAR(20))
UNIQUE PRIMARY INDEX (Shop_No);

CREATE TABLE Card (
  Card_No INTEGER NOT NULL, Holder CHAR(40), Tier CHAR(6), Issued DATE
) UNIQUE PRIMARY INDEX (Card_No);

CREATE MULTISET TABLE Basket (
  Basket_No INTEGER NOT NULL, Sold DATE NOT NULL, Shop_No INTEGER,
  Card_No INTEGER, Amount DECIMAL(7,2) NOT NULL, Till_Note CHAR(60)
) PRIMARY INDEX (Basket_No)
PARTITION BY RANGE_N(Sold BETWEEN DATE '2025-01-01' AND DATE '2026-12-31'
                     EACH INTERVAL '1' MONTH);

INSERT INTO Shop SELECT n, 'Town ' || TRIM(n) FROM Numbers WHERE n <= 12;

INSERT INTO Card
SELECT n, 'Holder ' || TRIM(n), 'gold', DATE '2025-01-01'
FROM Numbers WHERE n <= 20;

INSERT INTO Basket
SELECT n, DATE '2025-01-01' + n MOD 365, n MOD 12 + 1,
       CASE WHEN n MOD 7 = 0 THEN n * 11 MOD 12000 + 1 ELSE -1 END,
       n * 31 MOD 9000 / 100.0 + 1, 'Till ' || TRIM(n MOD 9)
FROM Numbers WHERE n <= 24000;

COLLECT STATISTICS COLUMN (Shop_No) ON Shop;

COLLECT STATISTICS COLUMN (Card_No), COLUMN (Tier) ON Card;

COLLECT STATISTICS COLUMN (Basket_No), COLUMN (Sold), COLUMN (Shop_No)
ON Basket;

INSERT INTO Card
SELECT n, 'Holder ' || TRIM(n),
       CASE WHEN n MOD 4 = 0 THEN 'silver' ELSE 'green' END,
       DATE '2025-01-01' + n MOD 300
FROM Numbers WHERE n BETWEEN 21 AND 12000;

CREATE VIEW Takings AS
SELECT Basket_No, Sold, TO_CHAR(Sold, 'YYYY-MM') AS Yr_Month, Town, Holder,
       Tier, Amount, Till_Note
FROM Basket b JOIN Shop s ON b.Shop_No = s.Shop_No
LEFT JOIN Card c ON b.Card_No = c.Card_No;

CREATE MACRO Shop_Report (Wanted CHAR(7)) AS (
  SELECT Town, COUNT(*) AS Baskets, SUM(Amount) AS Sales FROM Takings
  WHERE Yr_Month = :Wanted GROUP BY Town;
);

CREATE MACRO Audit_File (Since DATE) AS (
  SELECT Basket_No, Town, Holder, Tier, Amount, Till_Note FROM Takings
  WHERE Sold >= :Since;
);

-- ## A way of working
--
-- Write down what a report costs before you touch anything, and predict what
-- each change will do before you make it. `.profile` takes an `EXEC`, and
-- `.compare` sets the last run beside a new one. A change that makes things
-- worse may still be right: read the new plan before you undo it.
--
-- The reports are long, so show only their first rows.
.SET RETLIMIT 3

--@exercise The month, shop by shop
-- The reporting tool sends this, and cannot be changed. It has twelve rows. Cut
-- its work to a fifth, with no more than a trifle of disk.
--@run EXEC Shop_Report ('2025-11');
--@vary '2025-11' -> '2025-02'
--@vary '2025-11' -> '2025-12'
--@goal rows read <= 20%
--@change INSERT INTO Basket
-- VALUES (90001, DATE '2026-11-30', 3, -1, 12.50, 'Till 1');
--@goal bytes added <= 250000
--@hint How many baskets does the answer depend on, and how many are read? Look
-- at how the table is stored: what did its designer expect?
--@hint Write the query yourself, straight on the tables, until it is cheap.
-- Then make the macro say the same, with `REPLACE MACRO`.
--@solution REPLACE MACRO Shop_Report (Wanted CHAR(7)) AS (
--   SELECT Town, COUNT(*) AS Baskets, SUM(Amount) AS Sales FROM Takings
--   WHERE Sold >= CAST(:Wanted || '-01' AS DATE)
--     AND Sold < ADD_MONTHS(CAST(:Wanted || '-01' AS DATE), 1)
--   GROUP BY Town;
-- );

--@rewrite The prize draw
-- Marketing wrote this one, and will take whatever gives the same rows.
--@run SELECT Shop_No, Basket_No, Amount FROM Basket b
-- WHERE Sold >= DATE '2025-12-01' AND 3 > (
--   SELECT COUNT(*) FROM Basket x WHERE x.Sold >= DATE '2025-12-01'
--   AND x.Shop_No = b.Shop_No AND x.Amount > b.Amount);
--@vary '2025-12-01' -> '2025-12-15', '2025-11-30' -> '2025-12-14'
--@change UPDATE Basket SET Amount = 500 WHERE Shop_No = 4 AND Basket_No < 2000;
-- INSERT INTO Basket VALUES (90001, DATE '2025-11-30', 5, -1, 700, 'Till 1');
-- INSERT INTO Basket VALUES (90002, DATE '2025-12-01', 5, -1, 600, 'Till 1');
--@goal seconds <= 30%
--@hint In `.profile`, find the largest spool. Is anything so large needed for
-- an answer so small?
--@hint Say in plain words which baskets are listed, and write *that* in SQL.
-- Then try both versions on the awkward cases, such as equal amounts.
--@solution SELECT Shop_No, Basket_No, Amount FROM Basket
-- WHERE Sold >= DATE '2025-12-01'
-- QUALIFY RANK() OVER (PARTITION BY Shop_No ORDER BY Amount DESC) <= 3;

--@exercise The auditors' file
-- This is the one that the last consultant tried. The auditors want every row,
-- so it will never be instant. Take a third off its time. Again there is no
-- disk to spare.
--@run EXEC Audit_File (DATE '2025-02-01');
--@vary '2025-02-01' -> '2025-04-15'
--@goal seconds <= 0.21
--@goal bytes added <= 100000
--@hint Read a profile across as well as down: what was expected beside what
-- happened, and then the bars. Start with the first step that looks wrong.
--@hint If it got slower, is it slow in the same step, and for the same reason?
-- Treat the new profile as a new case.
--@solution COLLECT STATISTICS ON Card;
-- COLLECT STATISTICS COLUMN (Card_No) ON Basket;
