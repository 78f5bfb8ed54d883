--@lesson Requests and the request cache

-- A web shop asks for the status of one order, thousands of times a minute.
-- Each look-up goes by primary index to one AMP, so no design could be better.
-- Yet the system is short of CPU, and the AMPs are half idle. Who is busy?
.demo

SELECT Order_Status FROM Order_Table WHERE Order_Number = 104711;

SELECT Order_Status FROM Order_Table WHERE Order_Number = 108150;

-- What a client sends in one go is a **request**. Before any AMP sees it, a
-- **parsing engine** reads its text, looks up its names, checks rights and
-- makes a plan. The query log has the price of that beside the AMPs' work. This
-- macro shows the last few requests that named the orders.
CREATE MACRO Recent (n INTEGER) AS (
  SELECT RIGHT(QueryText, 35) AS Text_Ends, CacheFlag AS Flag,
         CAST(1000 * ParserCPUTime AS DECIMAL(5,1)) AS Parser_ms,
         CAST(1000 * AMPCPUTime AS DECIMAL(5,1)) AS AMP_ms
  FROM DBC.QryLogV
  WHERE QueryText LIKE ANY ('SELECT%Order_Table%', 'EXEC Status%')
  QUALIFY ROW_NUMBER() OVER (ORDER BY QueryID DESC) <= :n ORDER BY QueryID;
);

EXEC Recent (2);

-- Planning took [[3.4|NULL 3.4]] ms, and finding the row [[4.5|NULL 3.4 4.5]].
-- For a report that runs a minute, parsing is nothing. For a short *tactical*
-- query it is nearly half of the bill. And a system has many AMPs to share
-- their part, but few parsing engines.
--
-- ## The same text, to the letter
--
-- So each parsing engine keeps recent plans in its **request cache**.
--
-- **Predict:** the first look-up is sent twice more, and then once in lower
-- case. Which of the three will find a plan waiting?
--@pause
SELECT Order_Status FROM Order_Table WHERE Order_Number = 104711;

SELECT Order_Status FROM Order_Table WHERE Order_Number = 104711;

select Order_Status from Order_Table where Order_Number = 104711;

EXEC Recent (3);

-- Only the one with the flag [[T|T 0.1]], which was parsed in [[0.1|T 0.1]] ms.
-- Most texts never come again, so a plan is kept only when its text is seen
-- for the *second* time, and the third run is the first to gain. The cache is
-- searched by the text itself: another number, or another letter, is another
-- request. And it holds plans, never answers. The AMP did its work each time.
--
-- **Predict:** a macro has a parameter. Will three calls share one plan?
CREATE MACRO Status (n INTEGER) AS (
  SELECT Order_Status FROM Order_Table WHERE Order_Number = :n;
);

--@pause
EXEC Status (100001);

EXEC Status (100002);

EXEC Status (100003);

EXEC Recent (3);

-- No: the flag is [[NULL|(100003); NULL]] each time. The number is still part
-- of the text that was sent.
--
-- ## Send the values apart from the text
--
-- A program writes `?` where a value belongs, and BTEQ has `USING`. The values
-- then travel beside the text, which never changes.
EXPLAIN USING (n INTEGER)
SELECT Order_Status FROM Order_Table WHERE Order_Number = :n;

-- This is a **generic** plan: it says [[Order_Number = :n]], and serves any
-- order. The variables of a stored procedure travel in the same way.
CREATE PROCEDURE Status_Of (IN n INTEGER, OUT state CHAR(1))
  SELECT Order_Status INTO state FROM Order_Table WHERE Order_Number = :n;

CALL Status_Of (100004, state);

CALL Status_Of (100005, state);

CALL Status_Of (100006, state);

EXEC Recent (3);

-- The first made a generic plan, flagged [[G]], which was kept at once. The
-- others used it. A procedure that pastes its values into a string, and runs
-- that with `EXECUTE IMMEDIATE`, throws this away, and invites SQL injection
-- too.
--
-- ## When one plan does not fit all
--
-- Customer 10001 has a fifth of the orders, and customer 12345 has a handful.
-- An index suits one of them, and a scan the other.
CREATE INDEX (Customer_Number) ON Order_Table;

CREATE PROCEDURE Spent (IN c INTEGER, OUT total DECIMAL(12,2))
  SELECT SUM(Order_Total) INTO total
  FROM Order_Table WHERE Customer_Number = :c;

CALL Spent (12345, total);

CALL Spent (10001, total);

CALL Status_Of (100007, state);

EXEC Recent (3);

-- For the first two, the optimizer *peeked* at the value, and made a
-- **specific** plan, flagged [[S]], which is not kept. Teradata tries both
-- kinds, and stays with specific plans if they save more than they cost.
--
-- The third is [[G]] again. `CREATE INDEX` **spoiled** every kept plan for
-- that table, as all DDL does: a better plan might now be possible.
--
-- ## Fewer requests
--
-- A line that *starts* with `;` adds a statement to the same request. In a
-- procedure, write `BEGIN REQUEST ...; ...; END REQUEST;`.
EXPLAIN UPDATE Order_Table SET Order_Status = 'C' WHERE Order_Number = 104711
; DELETE FROM Order_Line_Item_Table WHERE Order_Number = 104711;

-- A **multi-statement request** makes one trip to the parsing engine, and has
-- one plan and one [[END TRANSACTION]]. All of it happens, or none of it. A
-- macro is always one request, too.
--
-- ## Over to you
--
-- The warehouse marks each order as it leaves, by calling this procedure.
CREATE PROCEDURE Ship (IN n INTEGER, IN how VARCHAR(10))
BEGIN
  DECLARE command VARCHAR(200);
  SET command = 'UPDATE Order_Table SET Order_Status = ''S'', Ship_Method = '''
    || how || ''' WHERE Order_Number = ' || TRIM(n);
  EXECUTE IMMEDIATE command;
END;

--@predict How many plans?
-- A program polls one customer's credit, and now and then another's. None of
-- these texts has been sent before.
--@run
-- SELECT Credit_Limit FROM Customer_Table WHERE Customer_Number = 12345;
-- SELECT Credit_Limit FROM Customer_Table WHERE Customer_Number = 12345;
-- SELECT Credit_Limit FROM Customer_Table WHERE Customer_Number = 10109;
-- SELECT Credit_Limit FROM Customer_Table WHERE Customer_Number = 12345;
-- SELECT Credit_Limit FROM Customer_Table WHERE Customer_Number = 12345;
-- SELECT Credit_Limit FROM Customer_Table WHERE Customer_Number = 10109;
--@ask plans made
--@ask cached
--@hint Count each text by itself. On which run is its plan first kept, and on
-- which is it first used?
--@because Each text is planned twice, and kept the second time. So only the
-- third and fourth look-ups of 12345 are spared, and the last request is not.

--@rewrite One trip
-- To cancel an order takes six requests, and locks are held while each reply
-- crosses the network. Make the same changes, all or none, in one request.
--@run
-- BT;
-- UPDATE Order_Table SET Order_Status = 'C' WHERE Order_Number = 108150;
-- UPDATE Order_Table SET Order_Total = 0 WHERE Order_Number = 108150;
-- DELETE FROM Order_Line_Item_Table WHERE Order_Number = 108150;
-- UPDATE Department_Table SET Budget = Budget - 25 WHERE Dept_No = 300;
-- ET;
--@vary 108150 -> 119001, 25 -> 40
--@goal requests = 1
--@hint Where a line's `;` stands decides whether the request ends there.
--@hint One request is a transaction already, so it needs no `BT` or `ET`.
--@solution
-- UPDATE Order_Table SET Order_Status = 'C', Order_Total = 0
-- WHERE Order_Number = 108150
-- ; DELETE FROM Order_Line_Item_Table WHERE Order_Number = 108150
-- ; UPDATE Department_Table SET Budget = Budget - 25 WHERE Dept_No = 300;

--@exercise Plan it once
-- The log shows that every call of `Ship` has its `UPDATE` parsed and planned
-- anew. Replace the procedure with one that does the same from a cached plan.
--@run
-- CALL Ship (119990, 'Air');
-- CALL Ship (119991, 'Courier');
-- CALL Ship (119992, 'Air');
-- CALL Ship (119993, 'Freight');
-- CALL Ship (119994, 'Courier');
-- CALL Ship (119995, 'Freight');
-- SELECT Order_Number, Order_Status, Ship_Method FROM Order_Table
-- WHERE Order_Number >= 119900;
--@vary 119990 -> 119917, 119993 -> 119948, 'Air' -> 'Drone'
--@goal plans made <= 3
--@hint `SHOW PROCEDURE Ship;` shows it again. What text does it send for each
-- order?
--@hint Write the `UPDATE` itself in `REPLACE PROCEDURE Ship (...)`, with `:n`
-- and `:how` where the values go.
--@solution
-- REPLACE PROCEDURE Ship (IN n INTEGER, IN how VARCHAR(10))
--   UPDATE Order_Table SET Order_Status = 'S', Ship_Method = :how
--   WHERE Order_Number = :n;
