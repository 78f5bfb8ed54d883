--@lesson Fallback and a down AMP

-- Each row of a table is on one of eight **AMPs**, and no other AMP can read
-- it. That is what lets them work side by side. It also means that when one
-- fails, it takes an eighth of *every* table with it.
.demo

.locate Customer_Table 12345

-- This customer lives on [[AMP 5]]. Break it.
.down 5

-- **Predict:** which of the next three queries can still be answered?
--@pause
--@error 9980
SELECT Customer_Name FROM Customer_Table WHERE Customer_Number = 12345;

--@pause
SELECT Customer_Name FROM Customer_Table WHERE Customer_Number = 10001;

--@pause
--@error 9980
SELECT SUM(Credit_Limit) FROM Customer_Table;

-- Only the look-up whose hash leads to a working AMP. The total is refused,
-- because seven eighths of an answer would be a wrong one.
--
-- ## A second copy
--
-- `FALLBACK` keeps a copy of each row on another AMP. It has to be there before
-- the failure, so bring the AMP back first.
.up 5

ALTER TABLE Customer_Table, FALLBACK;

SELECT SUM(Credit_Limit) FROM Customer_Table;

.down 5

SELECT Customer_Name FROM Customer_Table WHERE Customer_Number = 12345;

-- [[AMP 1 stands in]], and the query does not have to know.
--
-- **Predict:** one AMP in eight is gone. Will that total take an eighth longer?
-- `.compare` sets it beside its earlier run, and `.profile` draws each AMP's
-- share of the time.
--@pause
.compare SELECT SUM(Credit_Limit) FROM Customer_Table;

.profile SELECT SUM(Credit_Limit) FROM Customer_Table;

-- It takes [[60% more]] time. There are [[7 AMPs used, 5,000 rows read]], but
-- not in equal shares. AMP 1 reads its own rows and then AMP 5's, so it has
-- twice the work, and a step lasts as long as its busiest AMP.
--
-- AMPs that keep each other's copies form a **cluster**; here each is a pair.
-- Every cluster can lose one AMP, but a second in the same cluster would stop
-- the system.
--@error 9991
.down 1

-- ## Catching up
--
-- Changes go on while the AMP is away.
UPDATE Customer_Table SET Credit_Limit = Credit_Limit + 500 WHERE State = 'ID';

-- **Predict:** [[256 rows changed]]. About how many of them has AMP 5 missed?
--@pause
.up 5

-- About a quarter: [[41 rows of its own]], and [[28 fallback rows]] that it
-- keeps for AMP 1.
--
-- ## What it costs
.space Customer_Table

-- Twice the space: the copies add [[99%]]. Secondary indexes are copied with
-- their table. Every change is made twice, too. Here is one insert, without
-- fallback and with it.
CREATE TABLE Unprotected, NO FALLBACK AS Customer_Table WITH DATA;

.compare INSERT INTO Unprotected (Customer_Number, Customer_Name)
VALUES (15001, 'Larch Bakery')
; INSERT INTO Customer_Table (Customer_Number, Customer_Name)
VALUES (15001, 'Larch Bakery');

-- The rows written are [[2.0 times]] as many, and the copy must be moved to a
-- second AMP. Reading costs nothing extra while all the AMPs are up. Current
-- Teradata systems give every table fallback, and many refuse `NO FALLBACK`.
-- tdsim leaves it off until you ask, so that you can see the price.
--
-- ## The index that was forgotten
--
-- A **join index** is a copy of some columns, with a primary index of its own,
-- which the system keeps current. This one finds a customer by phone.
CREATE JOIN INDEX By_Phone AS
SELECT Phone_Number, Customer_Name FROM Customer_Table
PRIMARY INDEX (Phone_Number);

SELECT Customer_Name FROM Customer_Table WHERE Phone_Number = '402-555-7919';

-- [[1 AMP used, 1 row read]].
--
-- **Predict:** the table has fallback. With an AMP down, can it still be read
-- by phone? Can it be changed?
.down 5

--@pause
SELECT Customer_Name FROM Customer_Table WHERE Phone_Number = '402-555-7919';

--@pause
--@error 9980
INSERT INTO Customer_Table (Customer_Number, Customer_Name, Phone_Number)
VALUES (15001, 'Larch Bakery', '208-555-0100');

-- A join index or hash index does not inherit its table's fallback. The
-- optimizer has to plan without it, so the look-up is a scan, with
-- [[5,000 rows read]]. Worse, the index cannot be kept current, so the table
-- cannot be changed at all. You could drop the index to get going again. It is
-- better to protect it beforehand.
.up 5

ALTER TABLE By_Phone, FALLBACK;

.down 5

SELECT Customer_Name FROM Customer_Table WHERE Phone_Number = '402-555-7919';

INSERT INTO Customer_Table (Customer_Number, Customer_Name, Phone_Number)
VALUES (15001, 'Larch Bakery', '208-555-0100');

-- The look-up is back to [[1 row read]], and the insert goes through, for the
-- price of writing the index twice.
.up 5

-- ## Over to you

--@predict The stand-in is down
-- Customer 12345 lives on AMP 5, and the table has fallback. This time it is
-- AMP 1, the other AMP of that cluster, that fails.
--@run
-- .down 1
-- UPDATE Customer_Table SET Credit_Limit = 9000 WHERE Customer_Number = 12345;
--@ask error
--@ask amps
--@hint Where are the row's two copies? Is one of them enough?
--@hint What did the lesson's AMP do about the changes that it had missed?
--@because The row itself is on a working AMP, so the change is made there:
-- [[1 AMP used]]. AMP 1 catches up on its copy when it comes back.

-- Each night, marketing fills a work table with the customers of one state. If
-- it were lost, they would only have to fill it again.
CREATE TABLE Mailing AS Customer_Table WITH NO DATA;

--@exercise Protection that nobody asked for
-- `Mailing` is hashed as the customers are, yet its load sends every row to a
-- second AMP. Stop that. The customers themselves must stay protected.
--@run INSERT INTO Mailing SELECT * FROM Customer_Table WHERE State = 'CA';
--@vary 'CA' -> 'NY'
--@goal rows moved = 0
--@run
-- .down 5
-- SELECT SUM(Credit_Limit) FROM Customer_Table;
--@hint `SHOW TABLE Mailing;` What did it inherit, besides its columns?
--@hint The lesson's `ALTER TABLE` also takes `NO FALLBACK`.
--@solution
-- ALTER TABLE Mailing, NO FALLBACK;

-- The personnel office has an index of its own.
CREATE JOIN INDEX Staff_By_Dept AS
SELECT Dept_No, Last_Name, Salary FROM Employee_Table PRIMARY INDEX (Dept_No);

--@exercise Keep personnel working
-- With any one AMP down, the office must still list a department without a
-- scan, and give a rise. There is not enough space to protect everything.
--@run
-- .down 2
-- SELECT d.Department_Name, e.Last_Name, e.Salary
-- FROM Department_Table d JOIN Employee_Table e ON d.Dept_No = e.Dept_No
-- WHERE d.Dept_No = 300;
--@vary 300 -> 3800, 2 -> 7
--@goal rows read <= 500
--@run
-- .down 2
-- UPDATE Employee_Table SET Salary = Salary + 100
-- WHERE Dept_No IN (SELECT Dept_No FROM Department_Table
--                   WHERE Budget > 1000000);
--@vary 2 -> 4, 100 -> 250, 1000000 -> 9000000
--@goal bytes added <= 1000000
--@hint Try it: `.down 2`, run the statements, and read the errors. Then
-- `.up 2`, because copies cannot be made while an AMP is down.
--@hint The statements name two tables. What else must change when a salary
-- does?
--@hint Three objects need `ALTER TABLE name, FALLBACK;` and one of them is an
-- index.
--@solution
-- ALTER TABLE Department_Table, FALLBACK;
-- ALTER TABLE Employee_Table, FALLBACK;
-- ALTER TABLE Staff_By_Dept, FALLBACK;
