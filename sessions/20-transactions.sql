--@lesson Transactions and session modes

-- The shop's gift cards should hold the same money tonight as this morning,
-- since all that happened were transfers from card to card. The auditor says
-- that they hold more. Here are the cards: none may be overdrawn, or hold over
-- 1,000.
.demo

CREATE TABLE Card (
  Card_No INTEGER NOT NULL,
  Balance INTEGER NOT NULL CHECK (Balance BETWEEN 0 AND 1000)
) UNIQUE PRIMARY INDEX (Card_No);

INSERT INTO Card SELECT Customer_Number - 10000, 100 FROM Customer_Table;

CREATE VIEW Audit AS SELECT SUM(Balance) AS Money FROM Card;

SELECT * FROM Audit;

-- That is [[500000]] in all. Now move 300 from card 1, which has not got it, to
-- card 2.
UPDATE Card SET Balance = Balance + 300 WHERE Card_No = 2;

--@error 5317
UPDATE Card SET Balance = Balance - 300 WHERE Card_No = 1;

SELECT * FROM Audit;

-- Now there is [[500300]]. A **transaction** is work that happens wholly or not
-- at all. In **Teradata mode**, which this session is in, each request is a
-- transaction by itself. So the first half was *committed*, for good, before
-- the second was tried.
--
-- ## BT and ET
--
-- `BT` begins a longer transaction, and `ET` ends it. Try the same between
-- cards 3 and 4.
BT;

UPDATE Card SET Balance = Balance + 300 WHERE Card_No = 4;

--@error 5317
UPDATE Card SET Balance = Balance - 300 WHERE Card_No = 3;

-- The failure undid the whole transaction, and [[restored 1 row]]: card 4's.
--
-- **Predict:** a script does not stop to read messages. It goes on to pay card
-- 4 a bonus of 5, and then to its `ET`. What becomes of the bonus?
--@pause
UPDATE Card SET Balance = Balance + 5 WHERE Card_No = 4;

--@error 3510
ET;

SELECT * FROM Audit;

-- It is paid: [[500305]]. The failure also *ended* the transaction, so the
-- bonus was a new one, and committed itself. Only `ET` complains. A script must
-- test `.IF ERRORCODE <> 0` after each request, or else send all of them as
-- one. A line that starts with `;` adds a statement to a request.
--@error 5317
UPDATE Card SET Balance = Balance + 300 WHERE Card_No = 6
; UPDATE Card SET Balance = Balance - 300 WHERE Card_No = 5
; UPDATE Card SET Balance = Balance + 5 WHERE Card_No = 6;

SELECT * FROM Audit;

-- Still [[500305]]. A macro is one request too, and as safe. A stored procedure
-- is *not*: each of its statements is a request. It needs `BT;` and `ET;`
-- round them, as a script does.
--
-- ## ANSI mode
--
-- A session can instead log on in **ANSI mode**, as many programs do. It has no
-- `BT`. Any request opens a transaction, which lasts until `COMMIT`.
.session ansi

.SET SESSION TRANSACTION ANSI

UPDATE Card SET Balance = Balance + 300 WHERE Card_No = 8;

--@error 5317
UPDATE Card SET Balance = Balance - 300 WHERE Card_No = 7;

-- **Predict:** the program commits anyway. How much money is there?
--@pause
COMMIT;

SELECT * FROM Audit;

-- There is [[500605]]. In ANSI mode an error undoes [[^only this request]], and
-- the program must say `ROLLBACK` if it wants the rest undone. Nor is that all.
.locks

-- The mere `SELECT` opened another transaction, and holds [[READ]] on all the
-- cards. No one can change one until this session commits.
COMMIT;

.session main

-- The mode changes answers, too. In ANSI mode text is compared by case, a new
-- table allows duplicate rows, and text that is too long is refused instead of
-- cut. Test a script in the mode that it will meet.
--
-- ## How a change is undone
--
-- Before an AMP changes a row, it writes the old one to its **transient
-- journal**. A commit throws those notes away, and a rollback plays them back.
-- This statement marks the old open orders as cancelled.
--
-- **Predict:** there are few such orders. How many rows will be journaled?
BT;

--@pause
.profile UPDATE Order_Table
SET Order_Status = CASE WHEN Order_Status = 'O' AND Order_Date < '2025-12-01'
                        THEN 'C' ELSE Order_Status END;

--@error 3514
ROLLBACK;

-- All of them: [[20,000 rows in the transient journal]]. A row that is set to
-- the value that it had is still written, and the rollback
-- [[restored 20,000 rows]]. Only a `WHERE` spares a row.
--
-- A rollback costs in proportion to the rows changed, and keeps its locks to
-- the end. So on a real system, to abort a change that has run for hours is no
-- quick way out. Change only the rows that need it, and commit a very large job
-- in parts.
--
-- ## Over to you
--
-- Here is the procedure that the auditor suspects. If a statement fails, its
-- *handler* reports that, and leaves.
CREATE PROCEDURE Transfer (
  IN payer INTEGER, IN payee INTEGER, IN amount INTEGER, OUT outcome CHAR(7))
BEGIN
  DECLARE EXIT HANDLER FOR SQLEXCEPTION SET outcome = 'refused';
  UPDATE Card SET Balance = Balance + amount WHERE Card_No = payee;
  UPDATE Card SET Balance = Balance - amount WHERE Card_No = payer;
  SET outcome = 'done';
END;

UPDATE Card SET Balance = 990 WHERE Card_No MOD 100 = 0;

--@predict What is left?
-- Card 11 holds 100, and this session is in Teradata mode.
--@run
-- UPDATE Card SET Balance = Balance + 1 WHERE Card_No = 11;
-- BT;
-- UPDATE Card SET Balance = Balance + 20 WHERE Card_No = 11;
-- UPDATE Card SET Balance = Balance - 500 WHERE Card_No = 11;
-- UPDATE Card SET Balance = Balance + 300 WHERE Card_No = 11;
-- ROLLBACK;
-- SELECT Balance FROM Card WHERE Card_No = 11;
--@ask value
--@hint One `UPDATE` breaks the CHECK. Is a transaction still open after it?
--@because The 1 was committed before `BT`. The failure undid the 20, and ended
-- the transaction. So the 300 committed itself, and `ROLLBACK` came too late
-- to undo it: [[401]].

--@rewrite A shorter journal
-- Each night, this gives every customer at least the lowest credit limit. When
-- it fails, its rollback keeps the table locked. Leave the same rows, but write
-- far fewer.
--@run UPDATE Customer_Table
-- SET Credit_Limit = CASE WHEN Credit_Limit >= 12000 THEN Credit_Limit
--                         ELSE 12000 END;
--@vary 12000 -> 14000
--@change UPDATE Customer_Table SET Credit_Limit = NULL
-- WHERE Customer_Number MOD 500 = 0;
--@goal rows written <= 50%
--@hint Which rows does the `CASE` leave as they were? Keep those out with a
-- `WHERE`.
--@hint `Credit_Limit` may be NULL. Which arm of the `CASE` does a NULL take?
--@solution UPDATE Customer_Table SET Credit_Limit = 12000
-- WHERE Credit_Limit < 12000 OR Credit_Limit IS NULL;

--@exercise All or nothing
-- Replace `Transfer`, so that a transfer that is refused changes nothing. It
-- may be refused because the payer has too little, or because the payee would
-- have too much. `SHOW PROCEDURE Transfer;` gives its text.
--@run
-- CALL Transfer (21, 22, 60, outcome);
-- CALL Transfer (23, 24, 150, outcome);
-- CALL Transfer (25, 200, 50, outcome);
-- SELECT Card_No, Balance FROM Card WHERE Balance <> 100;
--@vary 21 -> 71, 23 -> 73, 200 -> 900, 60 -> 35, 150 -> 101, 50 -> 11
--@vary 22 -> 400, 150 -> 99, 50 -> 10
--@hint To swap the two statements only moves the fault. They must be one
-- transaction.
--@hint In Teradata mode a failure rolls an open transaction back, before the
-- handler runs.
--@solution
-- REPLACE PROCEDURE Transfer (
--   IN payer INTEGER, IN payee INTEGER, IN amount INTEGER, OUT outcome CHAR(7))
-- BEGIN
--   DECLARE EXIT HANDLER FOR SQLEXCEPTION SET outcome = 'refused';
--   BT;
--   UPDATE Card SET Balance = Balance + amount WHERE Card_No = payee;
--   UPDATE Card SET Balance = Balance - amount WHERE Card_No = payer;
--   ET;
--   SET outcome = 'done';
-- END;
