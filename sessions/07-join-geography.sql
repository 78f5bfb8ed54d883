--@lesson Join geography

-- Each of the eight **AMPs** sees only its own rows, which are those that the
-- hash of a table's **primary index** gave it. So two rows can be joined only
-- if they are on the same AMP. If they are not, copies must first be sent over
-- the network, the **BYNET**, into a work table called a **spool**. Who travels
-- is the *geography* of a join.
.demo

.tables

-- Note the sizes and the primary indexes of the orders, their lines, the
-- customers and the products.
--
-- ## Nobody moves
--
-- How many lines are worth more than half of their order?
--
-- **Predict:** how many rows must move to join the two largest tables?
-- `.profile` runs a query, and shows what each step did.
--@pause
.profile SELECT COUNT(*) AS Big_Lines
FROM Order_Table o
JOIN Order_Line_Item_Table l ON o.Order_Number = l.Order_Number
WHERE l.Line_Total > o.Order_Total / 2;

-- [[0 rows moved]]. Both tables are hashed on the join column, so an order and
-- its lines were put on one AMP when they were stored. Both are also kept in
-- hash order, so a [[merge join]] walks through them side by side. No join of
-- whole tables is cheaper.
--
-- ## One side is redistributed
--
-- How many orders use more than a tenth of their customer's credit?
--
-- **Predict:** customers are hashed on the join column, and orders are not.
-- Which move?
--@pause
.profile SELECT COUNT(*) AS Big_Orders
FROM Order_Table o
JOIN Customer_Table c ON o.Customer_Number = c.Customer_Number
WHERE o.Order_Total > c.Credit_Limit / 10;

-- The orders do, though there are more of them: on eight AMPs, there are
-- [[20,000 rows moved]]. Each is hashed again, on its customer, and sent to
-- that customer's AMP. To hash the customers again would get them nowhere,
-- because one customer's orders are on many AMPs.
--
-- Two even tables can make a skewed spool. `.skew` shows where the orders land
-- if every one of them is sent.
.skew Order_Table (Customer_Number)

-- One customer places [[20.0%]] of the orders, and they all go to one AMP. On
-- eight AMPs the optimizer puts up with that. But more AMPs shrink every share
-- except that one. `.scale` plans for sixteen, and `.why` lists the choices.
.scale 1 16

.why SELECT COUNT(*) AS Big_Orders
FROM Order_Table o
JOIN Customer_Table c ON o.Customer_Number = c.Customer_Number
WHERE o.Order_Total > c.Credit_Limit / 10;

.scale off

-- There, the orders are [[redistributed but for]] the big customer's. Those
-- stay where they are, and that one customer's row is copied to every AMP.
--
-- ## One side is duplicated
--
-- **Predict:** the next join has the same shape. Will all the lines be
-- redistributed by product?
--@pause
.profile SELECT SUM(l.Quantity * p.List_Price) AS At_List_Price
FROM Order_Line_Item_Table l
JOIN Product_Table p ON l.Product_No = p.Product_No;

-- No. Every AMP gets a copy of all [[200]] products, which makes
-- [[1,600 rows moved]], and the lines stay put. Each AMP holds its copy in
-- memory for a [[hash join]], so nothing is sorted. See what lost.
.why

-- To redistribute costs a table's rows once. To duplicate costs them once *for
-- each AMP*, so what is small enough on eight AMPs may not be on eight hundred.
--
-- ## Both sides move
--
-- Who was hired on the day that a customer joined? Neither table is hashed on
-- its date.
SELECT COUNT(*) AS Pairs
FROM Employee_Table e JOIN Customer_Table c ON e.Hire_Date = c.Customer_Since;

.why

-- Both are [[redistributed|e redistributed, c redistributed]], with
-- [[10,000 rows moved]]. A hash can bring only *equal* values together. Without
-- an `=`, one side must be duplicated and every pair tried, which is called a
-- **product join**.
--
-- At the other extreme, a join that starts from one row need not scan anything.
.profile SELECT c.Customer_Name
FROM Order_Table o
JOIN Customer_Table c ON o.Customer_Number = c.Customer_Number
WHERE o.Order_Number = 104711;

-- This [[nested join]] reads the order, and takes its customer number to the
-- one AMP that can have it: [[2 AMPs used, 2 rows read]].
--
-- ## Moving the rows once and for all
--
-- If orders are joined to customers all day, store them where the join needs
-- them.
CREATE MULTISET TABLE Orders_By_Customer AS Order_Table WITH DATA
PRIMARY INDEX (Customer_Number);

.compare SELECT COUNT(*)
FROM Order_Table o
JOIN Customer_Table c ON o.Customer_Number = c.Customer_Number
WHERE o.Order_Total > c.Credit_Limit / 10
; SELECT COUNT(*)
FROM Orders_By_Customer o
JOIN Customer_Table c ON o.Customer_Number = c.Customer_Number
WHERE o.Order_Total > c.Credit_Limit / 10;

-- The join now reads both tables where they lie. The redistribution has gone,
-- and its [[20,000|rows moved 20,000 0]] moved rows with it.
--
-- ## What it costs
--
-- **Predict:** what has become of the first join, of orders to their lines?
--@pause
SELECT COUNT(*) AS Big_Lines
FROM Orders_By_Customer o
JOIN Order_Line_Item_Table l ON o.Order_Number = l.Order_Number
WHERE l.Line_Total > o.Order_Total / 2;

-- It was free, and now has [[20,000 rows moved]]. The big customer's skew has
-- become permanent, too. A table has one primary index, so give it to the join
-- that would move the most rows in a day. A *join index* can keep a second
-- arrangement, for the price of a second copy.
--
-- A table stays put only if the join equates *all* of its primary index. One
-- that is hashed on `(Order_Number, Line_Number)` is no nearer to the orders
-- than any other. Further conditions do no harm: once partners are on one AMP,
-- they are tested there.
--
-- ## Over to you

--@predict Forty managers
-- Departments are hashed on `Dept_No`, and employees on `Employee_No`. This
-- joins each of the 40 departments to its manager.
--@run SELECT d.Department_Name, e.Last_Name
-- FROM Department_Table d JOIN Employee_Table e ON d.Mgr_No = e.Employee_No;
--@ask geography of Employee_Table
--@ask geography of Department_Table
--@ask rows moved within 10%
--@hint Is either table already hashed on its join column? It can stay *local*.
--@hint A small table need not be duplicated. Does a department have to visit
-- every AMP, or does `Mgr_No` tell which one has its partner?
--@because The hash of `Mgr_No` names the manager's AMP, so each department that
-- has a manager is sent just there: [[39 rows moved]]. To duplicate them would
-- move eight times as many.

-- Each line of a recent order goes out as a parcel, and the carrier reports
-- those that it has delivered. Both tables are hashed on the order.
CREATE TABLE Parcel AS (
  SELECT Order_Number * 10 + Line_Number AS Parcel_No, Order_Number, Warehouse
  FROM Order_Line_Item_Table WHERE Order_Number > 119000
) WITH DATA PRIMARY INDEX (Order_Number);

CREATE TABLE Delivered AS (
  SELECT Parcel_No, Order_Number, Parcel_No MOD 7 + 1 AS Days_Taken
  FROM Parcel WHERE Parcel_No MOD 3 > 0
) WITH DATA PRIMARY INDEX (Order_Number);

--@rewrite Together, and sent anyway
-- A parcel and its report have the same `Order_Number`, so they are on one AMP.
-- Yet this join moves both tables. Get the same rows, and move none.
--@run SELECT p.Parcel_No, p.Warehouse, d.Days_Taken
-- FROM Parcel p JOIN Delivered d ON p.Parcel_No = d.Parcel_No;
--@goal rows moved = 0
--@hint You know that partners are together. Can the optimizer tell that from
-- the `ON` clause?
--@hint Tables stay put if the join equates their primary indexes. Add a
-- condition that is true anyway, and keep the one that is there.
--@solution SELECT p.Parcel_No, p.Warehouse, d.Days_Taken
-- FROM Parcel p JOIN Delivered d
--   ON p.Parcel_No = d.Parcel_No AND p.Order_Number = d.Order_Number;

-- Recent orders are paid for a line at a time.
CREATE TABLE Payment AS (
  SELECT Order_Number * 10 + Line_Number AS Payment_No, Order_Number,
         Line_Total AS Amount
  FROM Order_Line_Item_Table WHERE Order_Number > 116000
) WITH DATA UNIQUE PRIMARY INDEX (Payment_No);

--@exercise Payments beside their orders
-- Accounts joins `Payment` to the orders all day. Make that join move no rows.
-- The bank still asks for one payment by its number, which must not become a
-- scan.
--@run
-- SELECT SUM(p.Amount) AS To_Refund
-- FROM Payment p JOIN Order_Table o ON p.Order_Number = o.Order_Number
-- WHERE o.Order_Status = 'R';
--@vary 'R' -> 'S'
--@goal rows moved = 0
--@run SELECT Order_Number, Amount FROM Payment WHERE Payment_No = 1180021;
--@vary 1180021 -> 1160051
--@vary 1180021 -> 1199901
--@goal amps <= 2
--@goal bytes added <= 400000
--@hint Give the join to `.profile`. On which column must the two sides meet,
-- and which table is not hashed on it?
--@hint Copy the table with `CREATE TABLE New_Payment AS Payment WITH DATA
-- PRIMARY INDEX (...);` then drop the old one and rename the new.
--@hint Once `Payment_No` is not the primary index, it needs another way in.
-- `CREATE UNIQUE INDEX (...) ON Payment;` finds a row with two AMPs.
--@solution
-- CREATE TABLE New_Payment AS Payment WITH DATA PRIMARY INDEX (Order_Number);
-- DROP TABLE Payment;
-- RENAME TABLE New_Payment TO Payment;
-- CREATE UNIQUE INDEX (Payment_No) ON Payment;
