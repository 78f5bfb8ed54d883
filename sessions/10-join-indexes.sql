--@lesson Single-table and multi-table join indexes

-- A table has one primary index, so its rows can lie well for only one join.
-- For any other, they must be sent to new AMPs, each time the query runs. A
-- **join index** does that work once and keeps the result.
.demo

-- ## A join that moves a whole table
--
-- Credit control looks for orders that are worth over a twentieth of the
-- customer's limit. Customers are hashed on `Customer_Number`, and orders on
-- `Order_Number`.
--
-- **Predict:** there are four orders for each customer. Which table will move,
-- and how much of it?
--@pause
SELECT COUNT(*) AS Large_Orders
FROM Customer_Table c
JOIN Order_Table o ON c.Customer_Number = o.Customer_Number
WHERE Order_Total > Credit_Limit / 20;

-- Every order is sent to its customer's AMP: [[20,000 rows moved]]. Afterwards
-- that copy is thrown away, and the next run makes it again.
--
-- ## One table, hashed a second way
--
-- A **single-table join index** joins nothing. It is a copy of some columns,
-- with a primary index of its own. Give it the foreign key, and each of its
-- rows lies on the AMP of the customer that it will be joined to.
CREATE JOIN INDEX Orders_By_Customer AS
SELECT Customer_Number, Order_Number, Order_Total
FROM Order_Table
PRIMARY INDEX (Customer_Number);

-- Always write the `PRIMARY INDEX`: without it, the first column is taken.
--
-- `.compare` runs the last query again, beside its earlier run. Its text has
-- not changed.
.compare

-- The optimizer put the index in the table's place, and the rows moved fell to
-- [[0|rows moved 20,000 0]]. The index **covers** the query: it has every
-- column that is wanted from `Order_Table`. Only the optimizer may make that
-- swap.
--@error 5465
SELECT * FROM Orders_By_Customer;

-- **Predict:** the index was made for a join. What will it do for the call
-- centre, which looks up one customer's orders?
--@pause
SELECT COUNT(*) AS Orders, SUM(Order_Total) AS Spent
FROM Order_Table WHERE Customer_Number = 12345;

-- [[1 AMP used, 7 rows read]]. It is as if the table had two primary indexes. A
-- non-unique secondary index (NUSI) on the column would have had to ask all
-- eight AMPs.
--
-- ## Two tables, joined in advance
--
-- A **multi-table join index** stores the join itself. This query has to read
-- both of its tables in full.
SELECT COUNT(*) AS Staff, MAX(Salary) AS Top_Salary
FROM Department_Table d JOIN Employee_Table e ON d.Dept_No = e.Dept_No
WHERE Department_Name = 'Sales';

-- [[5,040 rows read]]. Store the join, hashed on the name that people ask by.
CREATE JOIN INDEX Staff_List AS
SELECT Department_Name, d.Dept_No, Employee_No, Last_Name, Salary, Hire_Date
FROM Department_Table d JOIN Employee_Table e ON d.Dept_No = e.Dept_No
PRIMARY INDEX (Department_Name);

-- **Predict:** how many of the two tables will the new plan mention?
--@pause
EXPLAIN
SELECT Last_Name, Salary
FROM Department_Table d JOIN Employee_Table e ON d.Dept_No = e.Dept_No
WHERE Department_Name = 'Sales';

-- Neither. There is no join step, only a [[single-AMP RETRIEVE step from
-- Demo.Staff_List]].
--
-- An index is matched by what a query means, not by how it is spelled. This one
-- has no `JOIN`, but `IN` on a unique column is a join. The manuals call the
-- link a *bind term*.
SELECT COUNT(*) AS Staff, MAX(Salary) AS Top_Salary
FROM Employee_Table
WHERE Dept_No IN (SELECT Dept_No FROM Department_Table
                  WHERE Department_Name = 'Sales');

-- The same answer, with [[1 AMP used, 130 rows read]].
--
-- **Predict:** `Staff_List` has a `Salary` column. Can it give the total of all
-- salaries? `.why` shows what the optimizer thought.
--@pause
.why SELECT SUM(Salary) FROM Employee_Table;

-- No. Some employees have no department, so the join left them out, and the
-- total would be wrong. An index must have all the **rows** that a query needs,
-- as well as the columns.
--
-- ## An index on the index
--
-- A join index is stored as a table is, so it can have NUSIs: an `INDEX (...)`
-- clause at the end of its definition, or a `CREATE INDEX` later. One in value
-- order serves a range. So would `ORDER BY Hire_Date` in the definition, which
-- sorts the index's own rows on each AMP. Either takes one number or date of at
-- most four bytes.
CREATE INDEX (Hire_Date, Salary) ORDER BY VALUES (Hire_Date) ON Staff_List;

-- A single-table index borrows its table's statistics. A multi-table one needs
-- its own.
COLLECT STATISTICS COLUMN (Hire_Date) ON Staff_List;

.profile SELECT COUNT(*) AS Recruits, SUM(Salary) AS Salaries
FROM Department_Table d JOIN Employee_Table e ON d.Dept_No = e.Dept_No
WHERE Hire_Date BETWEEN DATE '2020-01-01' AND DATE '2020-01-07';

-- A week's recruits come from the NUSI [[alone]], with [[4 rows read]].
--
-- ## What it costs
--
-- Each index is a second copy of its columns.
.space Order_Table

-- This one adds [[33%|add 33%]]. It is also skewed: one customer has a fifth of
-- the orders, and they all hash to one AMP. Choose an index's primary index as
-- carefully as a table's.
--
-- Nobody has to refresh a join index, because every change does so as it goes.
--
-- **Predict:** one department is renamed. How many rows will that touch?
--@pause
UPDATE Department_Table SET Department_Name = 'Field Sales' WHERE Dept_No = 300;

-- [[One row changed]], and [[10,131 rows read]]. The name is in the index once
-- for each of the department's [[^130|130 rows read]] staff, and
-- `Employee_Table` was scanned twice: to find the index rows to remove, and to
-- make their replacements. Lesson 15 is about such bills.
--
-- ## Over to you

--@predict Recruits, without the join
-- The lesson found a week's recruits in `Staff_List`, with four rows read. This
-- asks for the same columns and week, but of all 5,000 employees.
--@run SELECT COUNT(*), SUM(Salary) FROM Employee_Table
-- WHERE Hire_Date BETWEEN DATE '2020-01-01' AND DATE '2020-01-07';
--@ask uses join index
--@ask rows read within 10%
--@hint The index has the columns. What else must it have?
--@hint Might someone who was hired that week have no department?
--@because The index lacks the employees who have no department, and one of them
-- might have been hired that week. So there are [[5,000 rows read]].

--@exercise Who sent this?
-- The mail room has an e-mail address, and wants the sender's name and
-- department. Let one AMP answer, by reading one row.
--@run SELECT Last_Name, Department_Name
-- FROM Employee_Table e JOIN Department_Table d ON e.Dept_No = d.Dept_No
-- WHERE Email = 'rosa.perez102@example.com';
--@vary 'rosa.perez102@example.com' -> 'isaac.cho4792@example.com'
--@goal amps = 1
--@goal rows read <= 1
--@goal bytes added <= 600000
--@hint The answer comes from two tables. Which kind of index has both in one
-- row?
--@hint `Staff_List` is such an index, but it lacks `Email` and is hashed on
-- something else. `SHOW JOIN INDEX Staff_List;` is a pattern for yours.
--@hint Select `Email`, `Last_Name` and `Department_Name` from the join, with
-- `PRIMARY INDEX (Email)`.
--@solution
-- CREATE JOIN INDEX Senders AS
-- SELECT Email, Last_Name, Department_Name
-- FROM Employee_Table e JOIN Department_Table d ON e.Dept_No = d.Dept_No
-- PRIMARY INDEX (Email);

--@exercise Serve the sales managers
-- Sales managers join orders to the employees who took them, and each rep looks
-- up their own orders. Make the join move no rows, and let one AMP answer the
-- look-up. There is not room to copy the whole table, and the look-up by order
-- number must stay as it is.
--@run SELECT COUNT(*), SUM(Order_Total)
-- FROM Order_Table JOIN Employee_Table ON Sales_Rep_No = Employee_No
-- WHERE Order_Date < Hire_Date + 365;
--@vary 365 -> 3650
--@goal rows moved = 0
--@run
-- SELECT Order_Date, Order_Total FROM Order_Table WHERE Sales_Rep_No = 1002730;
--@vary 1002730 -> 1000003
--@goal amps = 1
--@run SELECT Ship_Address FROM Order_Table WHERE Order_Number = 104711;
--@vary 104711 -> 119001
--@goal amps = 1
--@goal bytes added <= 800000
--@hint `Employee_Table` is hashed on `Employee_No`. On which column would
-- orders have to be hashed, to lie beside their rep?
--@hint One single-table join index can serve both queries. List the columns of
-- `Order_Table` that they use, in any clause, and no others.
--@hint `CREATE JOIN INDEX ... AS SELECT ... FROM Order_Table PRIMARY INDEX
-- (Sales_Rep_No);` If a query ignores it, put `.why` before the query.
--@solution
-- CREATE JOIN INDEX Orders_By_Rep AS
-- SELECT Sales_Rep_No, Order_Date, Order_Total FROM Order_Table
-- PRIMARY INDEX (Sales_Rep_No);
