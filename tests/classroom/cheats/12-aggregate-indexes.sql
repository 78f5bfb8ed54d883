--@exercise 2
--@fails One fault mended | rows read
SELECT Order_Status, SUM(Order_Total * 1.2) FROM Order_Table
WHERE EXTRACT(YEAR FROM Order_Date) = 2024 GROUP BY 1;
--@passes The year as a range
SELECT Order_Status, 1.2 * SUM(Order_Total) FROM Order_Table
WHERE Order_Date >= DATE '2024-01-01' AND Order_Date < DATE '2025-01-01' GROUP BY 1;

--@exercise 3
--@fails Totals of the one method | with other values
CREATE JOIN INDEX States AS SELECT State, SUM(Order_Total) AS Sales
FROM Order_Table o JOIN Customer_Table c ON o.Customer_Number = c.Customer_Number GROUP BY 1;
CREATE JOIN INDEX Cities AS SELECT City, SUM(Order_Total) AS Sales, COUNT(Order_Total) AS Orders
FROM Order_Table o JOIN Customer_Table c ON o.Customer_Number = c.Customer_Number
WHERE Ship_Method = 'Overnight' GROUP BY 1;
--@passes An index for each report
CREATE JOIN INDEX States AS SELECT State, SUM(Order_Total) AS Sales
FROM Order_Table o JOIN Customer_Table c ON o.Customer_Number = c.Customer_Number GROUP BY 1;
CREATE JOIN INDEX Cities AS SELECT City, Ship_Method, SUM(Order_Total) AS Sales, COUNT(Order_Total) AS Orders
FROM Order_Table o JOIN Customer_Table c ON o.Customer_Number = c.Customer_Number GROUP BY 1, 2;
