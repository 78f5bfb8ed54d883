--@lesson Finding the worst query

-- "The system is slow in the mornings." Nobody can say which query is to blame,
-- and everybody suspects somebody else's. Do not guess. The **query log**
-- (DBQL) has a row for every request, with what it cost. On Teradata an
-- administrator starts it with `BEGIN QUERY LOGGING`; here it is always on.
.demo

.SET RETLIMIT 2

CREATE TABLE Voucher AS (
  SELECT CAST('V' || TRIM(Customer_Number) AS CHAR(8)) AS Code,
         Customer_Name AS Holder, Customer_Since AS Issued
  FROM Customer_Table
) WITH DATA UNIQUE PRIMARY INDEX (Code);

CREATE INDEX By_Date (Order_Date) ON Order_Table;

CREATE UNIQUE INDEX By_Phone (Phone_Number) ON Customer_Table;

CREATE PROCEDURE Take_Calls (IN first_one INTEGER, IN calls INTEGER)
BEGIN
  DECLARE i INTEGER DEFAULT 0;
  DECLARE latest DATE;
  WHILE i < calls DO
    SELECT MAX(Order_Date) INTO latest FROM Order_Table
    WHERE Customer_Number = first_one + i;
    SET i = i + 1;
  END WHILE;
END;

-- ## A morning's work
--
-- Applications often share one logon. So each labels its requests with a
-- **query band**, which is logged with them.
SET QUERY_BAND = 'Job=phones;' FOR SESSION;

SELECT Customer_Name FROM Customer_Table WHERE Phone_Number = '559-555-6455';

CALL Take_Calls (10100, 25);

SET QUERY_BAND = 'Job=board;' FOR SESSION;

SELECT Warehouse, Ship_Method, SUM(Line_Total) AS Sales
FROM Order_Line_Item_Table l
JOIN Order_Table o ON l.Order_Number = o.Order_Number
GROUP BY 1, 2 ORDER BY 1, 2;

SET QUERY_BAND = 'Job=promos;' FOR SESSION;

SELECT Order_Number, Ship_Address, Holder
FROM Order_Table o LEFT JOIN Voucher v ON o.Promo_Code = v.Code;

SET QUERY_BAND = 'Job=audit;' FOR SESSION;

SELECT COUNT(*) AS Suspects FROM Employee_Table e JOIN Customer_Table c
  ON e.Hire_Date - c.Customer_Since = 0
WHERE e.Dept_No = 300;

SET QUERY_BAND = NONE FOR SESSION;

.SET RETLIMIT 20

-- This view picks out those requests, and the columns that matter. `CPU` is the
-- time of all the AMPs together, and `Busiest` that of the one that did most,
-- both in milliseconds. In tdsim they are simulated, and include the disks.
CREATE VIEW Morning AS
SELECT QueryID, GetQueryBandValue(QueryBand, 0, 'Job') AS Job,
       CAST(AMPCPUTime * 1000 AS INTEGER) AS CPU,
       CAST(MaxAMPCPUTime * 1000 AS INTEGER) AS Busiest,
       CAST(TotalIOCount AS INTEGER) AS Blocks
FROM DBC.QryLogV WHERE QueryBand LIKE '%Job=%' AND AMPCPUTime > 0;

-- ## The largest is not the worst
--
-- **Predict:** which job made the dearest request? And which cost most in all?
--@pause
SELECT Job, COUNT(*) AS Requests, MAX(CPU) AS Dearest, SUM(CPU) AS In_All
FROM Morning GROUP BY 1 ORDER BY In_All DESC;

-- The board's report, at [[825|board 1 825]], is the one that people notice.
-- But the phones, at [[103|phones 26 103]] a call, cost
-- [[2,581|103 2581]] in all. Always group like requests together, by their band
-- or by their text.
--
-- ## Skew costs more than it shows
--
-- A request lasts as long as its busiest AMP, and whatever else needs that AMP
-- is held up too. So DBAs rank by **impact CPU**: the busiest AMP's time,
-- multiplied by the number of AMPs.
--
-- **Predict:** three jobs used about the same CPU. Will their impact be alike?
--@pause
SELECT Job, SUM(CPU) AS Used, SUM(Busiest) * (HASHAMP() + 1) AS Impact
FROM Morning GROUP BY 1 ORDER BY Impact DESC;

-- Now `promos` leads, with [[3,736|promos 768 3736]]. Where the two figures are
-- close, the work is even. Another view has a row for each step, numbered as in
-- `EXPLAIN`, so you can see where it went wrong without running it again.
SELECT StepLev1Num AS Step, StepName, CAST(EstRowCount AS INTEGER) AS Expected,
       CAST(RowCount AS INTEGER) AS Made,
       CAST(CPUTime * 1000 AS INTEGER) AS CPU,
       CAST(MaxAmpCPUTime * 1000 AS INTEGER) AS Busiest
FROM DBC.QryLogStepsV
WHERE QueryID IN (SELECT QueryID FROM Morning WHERE Job = 'promos')
  AND CPUTime > 0
ORDER BY 1, StepLev2Num;

-- The estimates are good. But in the join step, `JIN`, one AMP did
-- [[208|238 208]] of the [[238|238 208]] ms. It was sent all the orders that
-- have no promotion code.
--
-- ## Much thinking, little reading
--
-- **Predict:** which job spends the most CPU on each block that it touches?
--@pause
SELECT Job, SUM(CPU) / SUM(Blocks) AS CPU_Per_Block
FROM Morning GROUP BY 1 ORDER BY 2 DESC;

-- The audit, with [[17|audit 17]]. DBAs call this ratio the **product join
-- indicator**, because a join that tries every pair of rows is the usual cause.
--
-- | in the log | suspect |
-- | --- | --- |
-- | many requests, all AMPs, few rows returned | a missing index, or a loop |
-- | impact far above CPU | a hot value in a join or a primary index |
-- | much CPU for each block | a product join, or duplicate row checks |
-- | a step with `EstRowCount` far from `RowCount` | statistics |
--
-- ## What nobody uses
--
-- The log also lists the tables, columns and indexes that each plan used. An
-- index that is never there costs space and upkeep, for nothing.
SELECT IndexName, COUNT(o.QueryID) AS Uses
FROM DBC.IndicesV i LEFT JOIN DBC.QryLogObjectsV o
  ON o.ObjectType = 'Idx' AND o.ObjectTableName = i.TableName
  AND o.ObjectNum = i.IndexNumber
WHERE i.DatabaseName = 'Demo' AND IndexType = 'S' GROUP BY 1 ORDER BY 1;

-- Nothing has used [[By_Date|By_Date 0]]. Before you drop an index, look at a
-- whole cycle of the business: it may be there for the year's end. A unique one
-- is also a constraint, read or not.
--
-- When you have a cure, prove it on the whole morning and not on one query. Put
-- the statements in a file: `.profile FILE` totals them, with what each index
-- saves and costs, and `.compare FILE` shows what your change did.
--
-- ## Over to you
CREATE INDEX By_Status (Order_Status) ON Order_Table;

CREATE PROCEDURE Afternoon (IN k INTEGER, OUT total DECIMAL(15,2))
BEGIN
  DECLARE i INTEGER DEFAULT 0;
  DECLARE t, x DECIMAL(15,2) DEFAULT 0;
  WHILE i < 24 DO
    SELECT Credit_Limit INTO x FROM Customer_Table
    WHERE Customer_Number = 10001 + k + i;
    SET t = t + x;
    IF i MOD 12 = 0 THEN
      SELECT SUM(Line_Total) INTO x FROM Order_Line_Item_Table
      WHERE Product_No = 501 + (k + i) MOD 200;
    ELSEIF i MOD 12 < 9 THEN
      SELECT COUNT(*) INTO x FROM Order_Table
      WHERE Sales_Rep_No = 1000001 + k + i;
    ELSE
      SELECT COUNT(*) INTO x FROM Employee_Table
      WHERE Hire_Date = DATE '2010-01-01' + k + i;
    END IF;
    SET t = t + x;
    SET i = i + 1;
  END WHILE;
  SET total = t;
END;

--@predict Two ways to be worst
-- The first request below sorts 50,000 rows, evenly. The second takes only
-- 20,000, and sends nearly all of them to one AMP. Which job will the last
-- query put first, `even` or `lumpy`?
--@run SET QUERY_BAND = 'Try=even;' FOR SESSION;
-- SELECT Order_Number FROM Order_Line_Item_Table
-- QUALIFY RANK() OVER (ORDER BY Line_Total DESC, Order_Number) = 1;
-- SET QUERY_BAND = 'Try=lumpy;' FOR SESSION;
-- SELECT MAX(Ship_Address), MAX(Holder)
-- FROM Order_Table LEFT JOIN Voucher ON Promo_Code = Code;
-- SELECT GetQueryBandValue(QueryBand, 0, 'Try') AS Job,
--        CAST(AMPCPUTime AS DECIMAL(5,2)) AS CPU,
--        CAST(MaxAMPCPUTime * 8 AS DECIMAL(5,2)) AS Impact
-- FROM DBC.QryLogV WHERE Job <> '' AND CPU > 0 ORDER BY Impact DESC;
--@ask value
--@hint How many rows does the busiest AMP handle in each?
--@because An eighth of 50,000 is far less than most of 20,000. By CPU alone you
-- would have tuned the other one.

--@rewrite The audit
-- The log has pointed at this query. Get its answer in a third of the time.
--@run SELECT COUNT(*) AS Suspects FROM Employee_Table e JOIN Customer_Table c
--   ON e.Hire_Date - c.Customer_Since = 0
-- WHERE e.Dept_No = 300;
--@vary 300 -> 2500
--@goal seconds <= 35%
--@hint `.profile` names the join. Rows can be matched by hash only if each side
-- of an `=` comes from one table.
--@solution SELECT COUNT(*) AS Suspects FROM Employee_Table e
-- JOIN Customer_Table c ON e.Hire_Date = c.Customer_Since
-- WHERE e.Dept_No = 300;

--@exercise One index for the afternoon
-- The procedure stands for an afternoon's users. You may add one index, to
-- halve the rows that they read. The night's load must not write more than it
-- does now, so find something to drop as well.
--@run CALL Afternoon (3600, total);
--@vary 3600 -> 1200
--@goal rows read <= 50%
--@run INSERT INTO Order_Table
-- VALUES (130001, 12345, DATE '2025-12-31', 129.00, 'O',
--         NULL, 1002730, 'Ground', NULL);
--@vary 1002730 -> 1003602, 'O' -> 'S'
--@goal rows written <= 100%
--@goal index and statistics only
--@goal new index <= 1
--@hint Set a query band, make the call, and total `AMPCPUTime` in `DBC.QryLogV`
-- for each `QueryText`. The dearest request and the commonest are both decoys.
--@hint Run the lesson's last query on the log again. `DROP INDEX name ON
-- table;` drops an index that has a name.
--@solution CREATE INDEX (Sales_Rep_No) ON Order_Table;
-- COLLECT STATISTICS COLUMN (Sales_Rep_No) ON Order_Table;
-- DROP INDEX By_Status ON Order_Table;
