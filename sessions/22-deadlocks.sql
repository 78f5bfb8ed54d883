--@lesson Deadlocks

-- A few times a day, a transfer between two gift cards fails with error 2631.
-- The same transfer works when it is tried again, and no one can make it fail
-- on a test system. It takes two sessions, and bad luck. Here you can have the
-- bad luck at will.
.demo

CREATE TABLE Card AS (
  SELECT Customer_Number - 10000 AS Card_No, CAST(100 AS INTEGER) AS Balance
  FROM Customer_Table WHERE Customer_Number <= 10200
) WITH DATA UNIQUE PRIMARY INDEX (Card_No);

-- ## Two rows, in opposite orders
--
-- Ann moves 10 from card 1 to card 2, just as Bob moves 20 the other way. Each
-- begins a transaction with `BT`, and takes the money out. That puts a WRITE
-- lock on the card's row hash, which is kept until `ET`.
.session ann

BT;

UPDATE Card SET Balance = Balance - 10 WHERE Card_No = 1;

.session bob

BT;

UPDATE Card SET Balance = Balance - 20 WHERE Card_No = 2;

.session ann

UPDATE Card SET Balance = Balance + 10 WHERE Card_No = 2;

.locks

-- Ann is [[behind bob]]. So far she is only *blocked*, and will go on when he
-- ends his transaction.
--
-- **Predict:** but first he needs card 1. What can the system do?
.session bob

--@pause
--@error 2631
UPDATE Card SET Balance = Balance + 20 WHERE Card_No = 1;

-- Each would wait for the other for ever: a **deadlock**. The system finds the
-- circle, and rolls back the younger transaction, the one that [[began last]].
-- All of Bob's work is undone, his locks go, and Ann's request runs.
--
-- tdsim sees the circle at once. Teradata searches for one that spans AMPs only
-- every four minutes, unless that is changed. Until then both sessions hang,
-- with everyone who is queued behind them.
.session ann

ET;

-- No data is harmed, so a program that gets 2631 should run its *whole*
-- transaction again. But it is better not to get it. If everyone takes locks in
-- **one order**, no circle can form. Let both begin with the lower card,
-- whichever way the money goes.
BT;

UPDATE Card SET Balance = Balance - 10 WHERE Card_No = 1;

.session bob

BT;

UPDATE Card SET Balance = Balance + 20 WHERE Card_No = 1;

.session ann

UPDATE Card SET Balance = Balance + 10 WHERE Card_No = 2
; ET;

.session bob

UPDATE Card SET Balance = Balance - 20 WHERE Card_No = 2
; ET;

-- Bob waited [[behind ann]] with empty hands, so he was in no one's way.
--
-- ## One row is enough
--
-- Two tills each look at the balance of card 3, and then charge it.
--
-- **Predict:** there is only one row, so there is no order to get wrong. Is it
-- safe?
BT;

SELECT Balance FROM Card WHERE Card_No = 3;

.session ann

BT;

SELECT Balance FROM Card WHERE Card_No = 3;

.session bob

UPDATE Card SET Balance = Balance - 80 WHERE Card_No = 3;

.locks

.session ann

--@pause
--@error 2631
UPDATE Card SET Balance = Balance - 70 WHERE Card_No = 3;

.session bob

ET;

-- No. Both were given READ, which can be shared. Each must then *upgrade* it to
-- WRITE, and waits for the other's READ to go: [[Deadlock]].
--
-- To read with an ACCESS lock would end the deadlock, and do worse harm. Both
-- tills would see 100, and both would spend it. Instead, take the strongest
-- lock that you will need, at the start.
BT;

LOCKING ROW FOR WRITE SELECT Balance FROM Card WHERE Card_No = 4;

.session ann

LOCKING ROW FOR WRITE SELECT Balance FROM Card WHERE Card_No = 4;

.session bob

UPDATE Card SET Balance = Balance - 80 WHERE Card_No = 4
; ET;

-- Ann waited her turn, and saw the [[20]] that was really left. Other cards
-- stayed free. `LOCKING TABLE Card FOR WRITE` would be as safe, but then the
-- shop could serve only one customer at a time.
--
-- ## The deadlock that Teradata prevents
--
-- Each AMP locks its own rows. If two requests asked all the AMPs for one table
-- at the same moment, each might win some AMPs, and wait for the rest.
.session main

EXPLAIN UPDATE Card SET Balance = Balance + 1
; UPDATE Product_Table SET List_Price = List_Price + 1;

-- So a request first takes a **proxy lock**, on the table's
-- [[reserved RowHash]]. That is on one AMP, where there can be only one winner.
--
-- See also that the request locks both tables before it changes either, and
-- [[Product_Table|First, we lock Demo.Product_Table]] first, though it was
-- written second. Within one request, tables are locked in a fixed order. So
-- two jobs that each send all their work as one request, or one macro, cannot
-- deadlock over those tables. Row hashes have no such guard: each is locked
-- when its step is reached.
--
-- ## Over to you
--
-- This is the procedure whose transfers fail. Programs call it between their
-- own `BT` and `ET`.
CREATE PROCEDURE Transfer (IN payer INTEGER, IN payee INTEGER, IN cash INTEGER)
BEGIN
  UPDATE Card SET Balance = Balance - cash WHERE Card_No = payer;
  UPDATE Card SET Balance = Balance + cash WHERE Card_No = payee;
END;

--@predict Who gives way?
-- Cards 11 and 12 each hold 100. See who begins first, and who closes the
-- circle.
--@run
-- .session ann
-- BT;
-- UPDATE Card SET Balance = Balance + 1 WHERE Card_No = 11;
-- .session bob
-- BT;
-- UPDATE Card SET Balance = Balance + 20 WHERE Card_No = 12;
-- UPDATE Card SET Balance = Balance + 300 WHERE Card_No = 11;
-- .session ann
-- UPDATE Card SET Balance = Balance + 4000 WHERE Card_No = 12;
-- ET;
-- SELECT SUM(Balance) FROM Card WHERE Card_No IN (11, 12);
--@ask victim
--@ask value
--@hint The victim need not be the one whose request came last. How much of its
-- work is undone?
--@because Ann closed the circle, but Bob's transaction [[began last]]. His 20
-- went with it, so only her changes are left: [[4201]].

--@rewrite Look, then charge
-- Another till has just read card 15, and is about to charge it. Your till does
-- the same, and dies in a deadlock. It must show the balance that it really
-- charges against, and leave the other cards free.
--@before
-- .session other
-- BT;
-- SELECT Balance FROM Card WHERE Card_No = 15;
-- .session main
--@run
-- BT;
-- SELECT Balance FROM Card WHERE Card_No = 15;
-- UPDATE Card SET Balance = Balance - 30 WHERE Card_No = 15;
-- ET;
--@after
-- .session other
-- UPDATE Card SET Balance = Balance - 45 WHERE Card_No = 15;
-- ET;
--@vary 15 -> 140, 30 -> 12, 45 -> 71
--@goal no deadlock
--@goal no table lock
--@hint Your till should wait *before* it reads, with empty hands. Which lock
-- will it need in the end?
--@solution
-- BT;
-- LOCKING ROW FOR WRITE SELECT Balance FROM Card WHERE Card_No = 15;
-- UPDATE Card SET Balance = Balance - 30 WHERE Card_No = 15;
-- ET;

--@exercise Transfers that cannot deadlock
-- In the first run, two opposite transfers are held up by a clerk, and so set
-- off at the same moment. Replace `Transfer` so that they never deadlock. In
-- the second, a transfer must not wait for one between other cards. In the
-- third, no one may see one that its caller has not committed.
--@run
-- BT;
-- UPDATE Card SET Balance = Balance + 1 WHERE Card_No = 21;
-- UPDATE Card SET Balance = Balance + 1 WHERE Card_No = 22;
-- .session ann
-- BT; CALL Transfer (21, 22, 10); ET;
-- .session bob
-- BT; CALL Transfer (22, 21, 35); ET;
-- .session main
-- ET;
-- SELECT Card_No, Balance FROM Card WHERE Balance <> 100;
--@vary 21 -> 187, 22 -> 64, 10 -> 55
--@goal no deadlock
--@run
-- BT; CALL Transfer (30, 33, 5);
-- .session ann
-- BT; CALL Transfer (32, 31, 10); ET;
-- .session main
-- ET;
--@vary 30 -> 150, 33 -> 2, 31 -> 170, 32 -> 130
--@goal no waits
--@run
-- BT; CALL Transfer (41, 42, 10);
-- .session ann
-- SELECT Balance FROM Card WHERE Card_No = 41;
-- .session bob
-- SELECT Balance FROM Card WHERE Card_No = 42;
-- .session main
-- CALL Transfer (42, 41, 10); ET;
--@vary 41 -> 96, 42 -> 7, 10 -> 60
--@hint Each call locks its payer first. What could both lock first instead?
--@hint `IF payer < payee THEN ...; ELSE ...; END IF;` can choose the order of
-- the two statements. `SHOW PROCEDURE Transfer;` gives the text to change.
--@solution
-- REPLACE PROCEDURE Transfer (
--   IN payer INTEGER, IN payee INTEGER, IN cash INTEGER)
-- BEGIN
--   IF payer < payee THEN
--     UPDATE Card SET Balance = Balance - cash WHERE Card_No = payer;
--     UPDATE Card SET Balance = Balance + cash WHERE Card_No = payee;
--   ELSE
--     UPDATE Card SET Balance = Balance + cash WHERE Card_No = payee;
--     UPDATE Card SET Balance = Balance - cash WHERE Card_No = payer;
--   END IF;
-- END;
