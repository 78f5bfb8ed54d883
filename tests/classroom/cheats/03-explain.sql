--@exercise 2
--@fails Without DISTINCT
SELECT p.Product_Name FROM Order_Line_Item_Table l JOIN Product_Table p ON l.Product_No = p.Product_No
WHERE l.Order_Number = 104711 AND l.Quantity > 0;
--@passes A subquery, and no aliases
SELECT DISTINCT Product_Name FROM Product_Table WHERE Product_No IN
  (SELECT Product_No FROM Order_Line_Item_Table WHERE Order_Number = 104711 AND Quantity > 0);

--@exercise 3
--@fails A macro that ignores its argument
REPLACE MACRO Track (Wanted INTEGER) AS (
  SELECT Customer_Name, Order_Date, Order_Status FROM Order_Table o
  JOIN Customer_Table c ON o.Customer_Number = c.Customer_Number WHERE Order_Number = 104711;);
--@fails Stored answers
CREATE TABLE Answers AS (
  SELECT Order_Number, Customer_Name, Order_Date, Order_Status FROM Order_Table o
  JOIN Customer_Table c ON o.Customer_Number = c.Customer_Number
) WITH DATA UNIQUE PRIMARY INDEX (Order_Number);
REPLACE MACRO Track (Wanted INTEGER) AS (
  SELECT Customer_Name, Order_Date, Order_Status FROM Answers WHERE Order_Number = :Wanted;);
