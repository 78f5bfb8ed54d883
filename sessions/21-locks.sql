--@lesson Locks

-- Every morning the tills freeze for some minutes, though the system is nearly
-- idle. They are not slow: they are *waiting*. Each till takes money from one
-- gift card at a time.
.demo

CREATE TABLE Card AS (
  SELECT Customer_Number - 10000 AS Card_No, Phone_Number,
         CAST(100 AS INTEGER) AS Balance
  FROM Customer_Table
) WITH DATA UNIQUE PRIMARY INDEX (Card_No);

-- ## Row hash locks
--
-- `.session` opens another session, or goes back to one. `BT` begins a
-- transaction, and `ET` ends it. Let two tills each begin a sale.
.session till_1

BT;

UPDATE Card SET Balance = Balance - 10 WHERE Card_No = 1;

.session till_2

BT;

UPDATE Card SET Balance = Balance - 20 WHERE Card_No = 2;

.locks

-- Neither waited. A request that gives the primary index locks only that
-- [[row hash]], on one AMP, and keeps it [[until its transaction ends]]. So
-- does one that goes by a unique secondary index. Any other must lock the whole
-- **table**, even with a NUSI: it cannot know which rows it will meet.
--
-- The lock is on the *hash*, and not the row. With a non-unique primary index,
-- it covers every row that has the same value.
--
-- A query takes a READ lock, and a change a WRITE lock. DDL takes EXCLUSIVE.
--
-- | wanted, against held | ACCESS | READ | WRITE | EXCLUSIVE |
-- | --- | --- | --- | --- | --- |
-- | ACCESS | yes | yes | yes | waits |
-- | READ | yes | yes | waits | waits |
-- | WRITE | yes | waits | waits | waits |
-- | EXCLUSIVE | waits | waits | waits | waits |
--
-- ## The queue
--
-- The second till finishes its sale. The first clerk has gone to find a bag.
ET;

-- **Predict:** a manager totals the cards. Must she wait for one row of 5,000?
.session manager

--@pause
SELECT SUM(Balance) AS Money FROM Card;

-- She must. READ on the table meets WRITE on any part of it, so she is
-- [[behind till_1]].
--
-- **Predict:** the second till serves card 3, which no one has touched.
.session till_2

--@pause
UPDATE Card SET Balance = Balance - 30 WHERE Card_No = 3;

.locks

-- It waits too, [[behind manager]], who holds nothing on that row and has not
-- even started. Requests are served in order of arrival, or a stream of tills
-- could keep the manager out for ever. This is the morning's freeze: one idle
-- transaction, one report, and everyone else in line behind the report.
--
-- There is no time-out. A DBA looks for the [[root blocker]], which waits for
-- no one, and aborts that session if it will not finish. Its work is undone,
-- and the queue runs.
.abort till_1

-- ## Reading through a lock
--
-- A query can ask for the weakest lock, ACCESS, which neither waits for writers
-- nor holds them up.
--
-- **Predict:** a clerk types too many noughts, and has not yet committed. What
-- will the manager see?
BT;

UPDATE Card SET Balance = 100000 WHERE Card_No = 4;

.session manager

--@pause
LOCKING ROW FOR ACCESS SELECT SUM(Balance) AS Money FROM Card;

.session till_2

--@error 3514
ROLLBACK;

-- She was told [[599850]], at once, and that much money never existed. This is
-- a **dirty read**. It will do for a trend, and not for the accounts. (`ROW`
-- means a row hash if the query has one, and otherwise the table.)
--
-- Most warehouses give their readers views that ask for ACCESS, so that no one
-- has to remember.
CREATE VIEW Card_Now AS LOCKING ROW FOR ACCESS SELECT * FROM Card;

-- ## A small change with a large lock
--
-- A customer has lost her card, so the clerk finds it by her telephone number.
--
-- **Predict:** one row changes. What is locked?
BT;

--@pause
UPDATE Card SET Balance = 0 WHERE Phone_Number = '559-555-6455';

.locks

-- [[The table|WRITE the table Demo.Card]], and every till would stop until
-- `ET`. (The other lock is the table's place to queue.) A program that would
-- sooner fail than wait can say so, and the view still answers.
.session manager

--@error 7423
LOCKING TABLE Card FOR READ NOWAIT SELECT COUNT(*) FROM Card;

SELECT COUNT(*) AS Cards FROM Card_Now;

.session till_2

ET;

.session main

-- The cure is a way in that names one hash.
CREATE UNIQUE INDEX (Phone_Number) ON Card;

BT;

UPDATE Card SET Balance = 0 WHERE Phone_Number = '559-555-6455';

.locks

ET;

-- Now there is one [[row hash]] in the index, and one in the table. So the
-- choice of indexes decides who waits, as well as what is read.
--
-- ## Over to you
--
-- Members of the shops' club collect points. Each belongs to one shop.
CREATE TABLE Club AS (
  SELECT Card_No AS Member_No, Card_No MOD 50 AS Shop_No, Balance AS Points
  FROM Card WHERE Card_No <= 1000
) WITH DATA PRIMARY INDEX (Shop_No);

CREATE VIEW Club_Size AS SELECT Shop_No, COUNT(*) AS Members FROM Club
GROUP BY Shop_No;

--@predict Who waits?
-- `Card` has its primary index on `Card_No`, and no index on `Balance`. An
-- auditor leaves a transaction open, and three others arrive in turn.
--@run
-- .session auditor
-- BT;
-- SELECT COUNT(*) FROM Card WHERE Balance < 50;
-- .session clerk
-- SELECT Balance FROM Card WHERE Card_No = 7;
-- .session till
-- UPDATE Card SET Balance = Balance - 5 WHERE Card_No = 8;
-- .session manager
-- SELECT SUM(Balance) FROM Card;
-- .session auditor
-- ET;
--@ask waits of clerk
--@ask waits of till
--@ask waits of manager
--@hint What does the auditor hold, and on how much? Then mind the queue.
--@because The auditor holds READ on the table. The clerk shares it, and the
-- till cannot. The manager could share it too, but the till asked first.

--@rewrite Three cards, three locks
-- Three cards in a row are to get a bonus. This waits for a till that is busy
-- with quite another card. Make the same change without waiting.
--@before
-- .session till
-- BT;
-- UPDATE Card SET Balance = Balance - 1 WHERE Card_No = 4000;
-- .session main
--@run UPDATE Card SET Balance = Balance + 5 WHERE Card_No BETWEEN 31 AND 33;
--@after
-- .session till
-- ET;
--@vary 31 -> 771, 32 -> 772, 33 -> 773, 5 -> 9
--@goal no waits
--@hint A range cannot be hashed. Put `EXPLAIN` before it, and see what is
-- locked. `LOCKING` cannot lower a writer's lock.
--@hint Give each card's number with `=`.
--@solution UPDATE Card SET Balance = Balance + 5 WHERE Card_No = 31
-- ; UPDATE Card SET Balance = Balance + 5 WHERE Card_No = 32
-- ; UPDATE Card SET Balance = Balance + 5 WHERE Card_No = 33;

--@exercise No one waits
-- While one till is giving a member points, no other till can, and head office
-- cannot read `Club_Size`. Its counts need not be exact. Let them all go on at
-- once. Two members may well be of the same shop.
--@run
-- BT;
-- UPDATE Club SET Points = Points + 10 WHERE Member_No = 107;
-- .session till
-- UPDATE Club SET Points = Points + 20 WHERE Member_No = 157;
-- .session office
-- SELECT * FROM Club_Size;
-- .session main
-- ET;
-- SELECT Member_No, Points FROM Club WHERE Points > 100;
--@vary 107 -> 642, 157 -> 992
--@vary 107 -> 13, 157 -> 500
--@goal no waits
--@hint Try the first `UPDATE` after `BT;`, and then `.locks` and `ET;`.
--@hint A USI would lead to one row hash of the table. Whose rows share it?
--@hint `CREATE TABLE New_Club AS Club WITH DATA UNIQUE PRIMARY INDEX (...);`
-- then drop the old table and rename the new. `REPLACE VIEW` changes a view.
--@solution
-- CREATE TABLE New_Club AS Club WITH DATA UNIQUE PRIMARY INDEX (Member_No);
-- DROP TABLE Club;
-- RENAME TABLE New_Club TO Club;
-- REPLACE VIEW Club_Size AS LOCKING ROW FOR ACCESS
-- SELECT Shop_No, COUNT(*) AS Members FROM Club GROUP BY Shop_No;
