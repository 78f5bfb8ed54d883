--@lesson Skew in joins

-- The web shop's report has run every morning for a year. Today it fails for
-- lack of spool space, and its owner wants a higher limit. Both of its tables
-- are small, and both are spread evenly over the eight AMPs.
.demo

.SET RETLIMIT 2

CREATE TABLE Visit AS (
  SELECT Order_Number AS Visit_No, Ship_Address AS Place,
         CASE WHEN Order_Number MOD 5 = 0 THEN Order_Number / 5 - 9999 ELSE 0
         END AS Customer_Number
  FROM Order_Table
) WITH DATA UNIQUE PRIMARY INDEX (Visit_No);

CREATE VIEW Visitors AS
SELECT Visit_No, Place, Customer_Name, City
FROM Visit v
LEFT JOIN Customer_Table c ON v.Customer_Number = c.Customer_Number;

MODIFY USER DBC AS SPOOL = 6000000;

--@error 2646
SELECT * FROM Visitors;

-- A **spool** is a query's work table. The limit is shared out equally, so each
-- AMP may use [[750,000]] bytes, and the query fails when *one* needs more.
--
-- ## Even tables, an uneven spool
--
-- Rows can be joined only on the same AMP. So the visits are **redistributed**:
-- each goes to the AMP that its customer number hashes to. Given a column,
-- `.skew` shows where that would put them.
--
-- **Predict:** a visitor who has not signed in is recorded as customer 0. What
-- will the picture be?
--@pause
.skew Visit (Customer_Number)

-- Equal values hash alike, and [[16,000]] visits have this **hot value**. More
-- AMPs would not help, as those rows would still go to one of them. Raise the
-- limit for a moment, to watch it happen.
MODIFY USER DBC AS SPOOL = 1000000000;

.profile SELECT * FROM Visitors;

-- Look at the bars under `by AMP`. A step ends when its busiest AMP does, so
-- seven wait while one receives [[16,512]] rows and joins them. The estimates
-- were good: the optimizer knew how many rows there were, but not how alike.
--
-- ## Split the join
--
-- Statistics on the join column list its frequent values.
COLLECT STATISTICS COLUMN (Customer_Number) ON Visit;

.compare SELECT * FROM Visitors;

-- There are now two joins. Visits with the hot value stay where they are, and
-- any customer with that value is copied to every AMP. Only the other
-- [[4,000|rows moved 20,000 4,000]] are redistributed. Teradata calls this
-- **partial redistribution and partial duplication**, or PRPD. `.why` shows
-- what else was weighed.
.why

-- To duplicate *all* the customers would avoid the skew too. That is the usual
-- choice when the other table is small.
--
-- ## Hot on both sides
--
-- The shop's chat log has only 100 rows, and it too calls a stranger 0.
CREATE TABLE Chat AS (
  SELECT Visit_No - 100000 AS Chat_No, Customer_Number FROM Visit
  WHERE Visit_No <= 100450 AND (Customer_Number > 0 OR Visit_No <= 100012)
) WITH DATA UNIQUE PRIMARY INDEX (Chat_No);

-- **Predict:** ten of the chats are with strangers. How many rows will it make
-- to list each chat with its customer's visits?
--@pause
SELECT Chat_No, Visit_No
FROM Chat h JOIN Visit v ON h.Customer_Number = v.Customer_Number;

-- [[160,090 rows found]]: each stranger's chat is paired with every stranger's
-- visit. No plan can make an answer smaller, and this one is wrong as well as
-- large. The cure is in the query: add `AND h.Customer_Number <> 0`.
--
-- ## NULL is a value too
--
-- Suppose that the shop wrote NULL for a stranger, and had no statistics.
UPDATE Visit SET Customer_Number = NULL WHERE Customer_Number = 0;

DROP STATISTICS ON Visit;

-- **Predict:** all NULLs hash to one AMP. Which of these two joins suffers?
--@pause
.compare SELECT Visit_No, Place, Customer_Name, City
FROM Visit v JOIN Customer_Table c ON v.Customer_Number = c.Customer_Number
; SELECT * FROM Visitors;

-- A NULL equals nothing, so the inner join drops those rows before they move:
-- [[4,000|rows moved 4,000 20,000]] travel. The outer join must return them,
-- and sends them all to one AMP, to find no partner there. With statistics it
-- knows to leave them in place.
COLLECT STATISTICS COLUMN (Customer_Number) ON Visit;

-- **Predict:** a tidy programmer dislikes NULLs. Does this do any harm?
--@pause
.profile SELECT Visit_No, Place, Customer_Name, City
FROM Visit v LEFT JOIN Customer_Table c
  ON COALESCE(v.Customer_Number, 0) = c.Customer_Number;

-- The [[16,512]] rows are back on one AMP. The statistics describe the column,
-- and the rows are hashed on an expression. Join on the bare column if you can,
-- or collect on the expression itself. Failing both, make the split by hand:
-- one query for the hot rows, and one for the rest.
.profile SELECT Visit_No, Place, Customer_Name, City
FROM Visit v LEFT JOIN Customer_Table c ON v.Customer_Number = c.Customer_Number
WHERE v.Customer_Number IS NOT NULL
UNION ALL
SELECT Visit_No, Place, Customer_Name, City
FROM Visit v LEFT JOIN Customer_Table c ON c.Customer_Number = 0
WHERE v.Customer_Number IS NULL;

-- The second branch asks for a fixed customer, so it has nothing to hash the
-- visits on. The table is read twice, and yet the query takes [[69.0 ms]] in
-- place of [[^413 ms]].
--
-- ## Over to you
--
-- The help desk keeps its tickets in this table. Three in four have no agent
-- yet, and nothing has been collected.
CREATE TABLE Ticket AS (
  SELECT Order_Number AS Ticket_No, Ship_Address AS Site, Order_Date AS Opened,
         CASE WHEN Order_Number MOD 4 = 0 THEN Sales_Rep_No END AS Agent_No,
         CASE WHEN Order_Number MOD 3 = 0 THEN Customer_Number ELSE 10001 END
           AS Caller,
         Order_Number - 90000 AS Billed_To
  FROM Order_Table WHERE Order_Number <= 112000
) WITH DATA UNIQUE PRIMARY INDEX (Ticket_No);

.SET RETLIMIT 20

--@predict Tickets and their agents
-- `Ticket` has 12,000 rows. The 5,000 employees are hashed on `Employee_No`.
--@run SELECT Ticket_No, Last_Name, Email
-- FROM Ticket t JOIN Employee_Table e ON t.Agent_No = e.Employee_No;
--@ask geography of Ticket
--@ask rows moved within 10%
--@hint Is this an inner join or an outer one? What can a ticket with no agent
-- add to its answer?
--@because An inner join drops NULL keys as it reads the table. So only the
-- tickets that have an agent are sent, with [[3,000 rows moved]].

--@exercise The desk's wall chart
-- This query keeps one AMP busy while the others wait. Even out the work with
-- statistics alone, on no more than two columns. The goal's `skew` is 0 if all
-- AMPs work equally long, and 87.5 if one does everything.
--@run SELECT Ticket_No, Site, e.Email, c.Customer_Name, b.Street
-- FROM Ticket t
-- LEFT JOIN Customer_Table b ON t.Billed_To = b.Customer_Number
-- LEFT JOIN Customer_Table c ON t.Caller = c.Customer_Number
-- LEFT JOIN Employee_Table e ON t.Agent_No = e.Employee_No;
--@goal skew <= 20
--@goal statistics only
--@goal new statistics <= 2
--@hint Give the query to `.profile`, and look for steps with uneven bars. By
-- which columns do they redistribute?
--@hint `.skew Ticket (Caller)` tests one join column. Try all three.
--@solution COLLECT STATISTICS COLUMN (Caller), COLUMN (Agent_No) ON Ticket;

--@rewrite The supervisor takes the rest
-- A ticket with no agent is listed under the supervisor, employee 1000007. Get
-- the same rows without a hot AMP. Every ticket must still be listed, even if
-- its agent has left the company.
--@run SELECT Ticket_No, Site, Last_Name, Email
-- FROM Ticket t LEFT JOIN Employee_Table e
--   ON COALESCE(t.Agent_No, 1000007) = e.Employee_No;
--@vary 1000007 -> 1004321
--@change UPDATE Ticket SET Agent_No = 999 WHERE Ticket_No <= 100010;
--@change DELETE FROM Employee_Table WHERE Employee_No = 1000007;
--@goal skew <= 25
--@goal seconds <= 50%
--@hint Without the `COALESCE` the supervisor would be lost. But the tickets
-- that are the supervisor's all have the same partner, and need not move.
--@hint Write one query for `Agent_No IS NOT NULL` and one for `IS NULL`, with
-- `UNION ALL` between them. Keep both joins outer.
--@solution SELECT Ticket_No, Site, Last_Name, Email
-- FROM Ticket t LEFT JOIN Employee_Table e ON t.Agent_No = e.Employee_No
-- WHERE t.Agent_No IS NOT NULL
-- UNION ALL
-- SELECT Ticket_No, Site, Last_Name, Email
-- FROM Ticket t LEFT JOIN Employee_Table e ON e.Employee_No = 1000007
-- WHERE t.Agent_No IS NULL;
