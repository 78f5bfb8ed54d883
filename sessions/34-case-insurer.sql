--@lesson A case: Larkspur Insurance

-- *From the head of customer service:* "Our agents spend the day apologizing
-- for the computer. It was quick when we bought it, with a few hundred members.
-- The vendor says that we need more nodes. Before I sign, tell me if we do."
--
-- You have a small copy of the system. The application cannot be changed, but
-- anything in the database can: tables, indexes, statistics, views and macros.
-- Nobody will tell you what is wrong, and there may be more than one thing.
--
-- ## What the client sent
CREATE DATABASE Larkspur AS PERM = 100000000;

DATABASE Larkspur;

CREATE VIEW Numbers AS SELECT day_of_calendar AS n FROM Sys_Calendar.Calendar;

CREATE TABLE Member_Table (
  Member_No INTEGER NOT NULL, Surname VARCHAR(20), Phone CHAR(10) NOT NULL,
  Mobile CHAR(10), Joined DATE
) UNIQUE PRIMARY INDEX (Member_No), UNIQUE INDEX (Phone);

INSERT INTO Member_Table
SELECT n, 'Member ' || TRIM(n), TRIM(2025550000 + n),
       CASE WHEN n MOD 10 = 0 THEN TRIM(2025550000 + n)
            WHEN n MOD 3 > 0 THEN TRIM(2035550000 + n) END,
       DATE '2015-01-01' + n MOD 3650
FROM Numbers WHERE n <= 5000;

-- A claim belongs to one member for good. Each time that it is reviewed, it
-- gets a new row with the next `Revision`.
CREATE MULTISET TABLE Claim (
  Member_No INTEGER NOT NULL, Claim_No INTEGER NOT NULL,
  Revision BYTEINT NOT NULL, Stage CHAR(8), Amount DECIMAL(9,2)
) PRIMARY INDEX (Member_No, Claim_No);

INSERT INTO Claim
SELECT n MOD 8000 MOD 3000 + 1, n MOD 8000 + 70000, n / 8000 + 1,
       CASE n / 8000 WHEN 0 THEN 'filed' WHEN 1 THEN 'assessed' ELSE 'paid' END,
       n * 37 MOD 900 + 50
FROM Numbers WHERE n < 20000;

CREATE TABLE Missed_Call (
  Call_No INTEGER NOT NULL, Caller CHAR(10), Line_No INTEGER
) UNIQUE PRIMARY INDEX (Call_No);

INSERT INTO Missed_Call
SELECT n, TRIM(2025550000 + n MOD 2 * 10000000 + n * 13 MOD 6000), n MOD 2 + 7
FROM Numbers WHERE n <= 800;

COLLECT STATISTICS COLUMN (Member_No), COLUMN (Phone) ON Member_Table;

COLLECT STATISTICS COLUMN (Member_No), COLUMN (Claim_No) ON Claim;

CREATE MACRO Who_Is (Calling DECIMAL(10)) AS (
  SELECT Member_No, Surname, Joined FROM Member_Table WHERE Phone = :Calling;
);

CREATE VIEW Current_Claim AS
SELECT Member_No, Claim_No, Stage, Amount FROM Claim
QUALIFY ROW_NUMBER() OVER (PARTITION BY Claim_No ORDER BY Revision DESC) = 1;

-- ## What the agents do
--
-- The phone rings, and the screen says who is calling. The agent opens that
-- member's claims, and then the history of one of them.
EXEC Who_Is ('2025551234');

SELECT Claim_No, Stage, Amount FROM Current_Claim WHERE Member_No = 1234
ORDER BY 1;

SELECT Revision, Stage, Amount FROM Claim
WHERE Member_No = 1234 AND Claim_No = 71233 ORDER BY 1;

-- ## A way of working
--
-- 1. Say what each request *ought* to cost, from the size of its answer.
-- 2. See what it does cost, with `.profile`, and find the step with the excess.
-- 3. Ask `.why` what kept the optimizer from a better plan. `SHOW` and
--    `.describe` tell you what lies behind a name.
-- 4. Change one thing, and measure again. What you mend may uncover something
--    else.

--@exercise "Who is calling?"
-- The first screen is used thousands of times an hour. Make it as cheap as a
-- screen of one row should be. There is no money for disks.
--@run EXEC Who_Is ('2025551234');
--@vary '2025551234' -> '2025554870'
--@vary '2025551234' -> '2025559999'
--@goal amps <= 2
--@change UPDATE Member_Table SET Member_No = 9001 WHERE Member_No = 1234;
--@goal bytes added <= 20000
--@hint Run it, and then type `.why`. Read the lines for the ways that could not
-- serve.
--@hint Type the macro's query by hand, with the value in it. Is the plan the
-- same? If not, what differs between the two? `REPLACE MACRO` changes a macro.
--@solution REPLACE MACRO Who_Is (Calling CHAR(10)) AS (
--   SELECT Member_No, Surname, Joined FROM Member_Table WHERE Phone = :Calling;
-- );

--@rewrite "Whom must we ring back?"
-- A supervisor types this one herself, and will gladly take a better version.
--@run SELECT Call_No, Member_No, Surname FROM Missed_Call c
-- JOIN Member_Table m ON c.Caller = m.Phone OR c.Caller = m.Mobile
-- WHERE Line_No = 8;
--@vary 8 -> 7
--@change UPDATE Member_Table SET Mobile = '2025550026' WHERE Member_No < 4;
--@goal seconds <= 30%
--@hint In `.profile`, which step takes the time, and by what method? Ask what
-- the better methods need, that this one does without.
--@hint Try simpler queries that each give a part of the answer, and see what
-- they cost. When you put them together, count the rows.
--@solution SELECT Call_No, Member_No, Surname FROM Missed_Call c
-- JOIN Member_Table m ON c.Caller = m.Phone WHERE Line_No = 8
-- UNION
-- SELECT Call_No, Member_No, Surname FROM Missed_Call c
-- JOIN Member_Table m ON c.Caller = m.Mobile WHERE Line_No = 8;

--@exercise "Let me just open your claims"
-- The second screen is the one that the agents hate. The third is quick, and
-- must stay so. There is still no money for disks.
--@run SELECT Claim_No, Stage, Amount FROM Current_Claim WHERE Member_No = 1234;
--@vary 1234 -> 17
--@vary 1234 -> 2890
--@goal rows read <= 100
--@run SELECT Revision, Stage, Amount FROM Claim
-- WHERE Member_No = 1234 AND Claim_No = 71233;
--@vary 1234 -> 17, 71233 -> 73016
--@goal amps = 1
--@change INSERT INTO Claim VALUES (1234, 71233, 9, 'reopened', 10);
--@goal bytes added <= 50000
--@hint Follow the rows through `.profile`. At which step are other members'
-- rows thrown away? What would have to be true for that to be done sooner?
--@hint Copy out the view's query, and put the condition inside it by hand. Is
-- the answer the same? If so, by what fact about claims? The optimizer knows
-- only what the view's text tells it.
--@hint When the plan has improved and the rows read have not, start again with
-- `.why`.
--@solution REPLACE VIEW Current_Claim AS
-- SELECT Member_No, Claim_No, Stage, Amount FROM Claim
-- QUALIFY ROW_NUMBER()
--   OVER (PARTITION BY Member_No, Claim_No ORDER BY Revision DESC) = 1;
-- CREATE MULTISET TABLE New_Claim AS Claim WITH DATA PRIMARY INDEX (Member_No);
-- DROP TABLE Claim;
-- RENAME TABLE New_Claim TO Claim;
