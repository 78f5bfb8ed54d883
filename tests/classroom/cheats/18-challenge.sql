--@exercise 2
--@fails The last order of all, which happens to be on the same day
SELECT COUNT(CASE WHEN Order_Status = 'O' THEN 1 END),
       SUM(CASE WHEN Order_Status = 'R' THEN Order_Total END), MAX(Order_Date) FROM Order_Table;
--@passes Sums of ones and zeros
SELECT SUM(CASE WHEN Order_Status = 'O' THEN 1 ELSE 0 END),
       SUM(CASE WHEN Order_Status = 'R' THEN Order_Total ELSE 0 END),
       MAX(CASE WHEN Ship_Method = 'Freight' THEN Order_Date END) FROM Order_Table;

--@exercise 3
--@fails An index of the one customer | with other values
CREATE JOIN INDEX One AS SELECT * FROM Order_Table WHERE Customer_Number = 12345
PRIMARY INDEX (Customer_Number);
CREATE UNIQUE INDEX (Phone_Number) ON Customer_Table;
CREATE JOIN INDEX Unsent AS SELECT Order_Number, Order_Date, Ship_Method FROM Order_Table
WHERE Order_Status = 'O';
CREATE JOIN INDEX Sold AS SELECT Product_No, Warehouse, SUM(Quantity) AS Sold
FROM Order_Line_Item_Table GROUP BY 1, 2;
CREATE JOIN INDEX Sales AS SELECT State, EXTRACT(YEAR FROM Order_Date) AS Yr, SUM(Order_Total) AS Sales
FROM Order_Table o JOIN Customer_Table c ON o.Customer_Number = c.Customer_Number GROUP BY 1, 2;
--@fails Room made by compressing another table | bytes of Order_Table
ALTER TABLE BMV_Table ADD Clerk_Notes COMPRESS;
CREATE JOIN INDEX Again AS SELECT * FROM Order_Table PRIMARY INDEX (Customer_Number);
CREATE UNIQUE INDEX (Phone_Number) ON Customer_Table;
CREATE JOIN INDEX Unsent AS SELECT Order_Number, Order_Date, Ship_Method FROM Order_Table
WHERE Order_Status = 'O';
CREATE JOIN INDEX Sold AS SELECT Product_No, Warehouse, SUM(Quantity) AS Sold
FROM Order_Line_Item_Table GROUP BY 1, 2;
CREATE JOIN INDEX Sales AS SELECT State, EXTRACT(YEAR FROM Order_Date) AS Yr, SUM(Order_Total) AS Sales
FROM Order_Table o JOIN Customer_Table c ON o.Customer_Number = c.Customer_Number GROUP BY 1, 2;
