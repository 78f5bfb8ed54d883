--@exercise 2
--@fails Only one of the days
SELECT Order_Number, Order_Total FROM Dispatch_2
WHERE Customer_Number = 10001 AND Order_Date = DATE '2025-06-07';
--@passes A query for each day
SELECT Order_Number, Order_Total FROM Dispatch_2
WHERE Customer_Number = 10001 AND Order_Date = DATE '2025-06-07'
UNION ALL SELECT Order_Number, Order_Total FROM Dispatch_2
WHERE Customer_Number = 10001 AND Order_Date = DATE '2025-06-08';

--@exercise 3
--@fails A second copy, paid for by compressing another table | bytes of Pick
ALTER TABLE BMV_Table ADD Clerk_Notes COMPRESS;
CREATE JOIN INDEX Again AS SELECT * FROM Pick PRIMARY INDEX (Order_Number);
--@fails An even spread that serves one query | AMPs used
CREATE TABLE p AS Pick WITH DATA PRIMARY INDEX (Order_Number, Line_Number);
DROP TABLE Pick;
RENAME TABLE p TO Pick;
--@fails A view of the table that it came from
DROP TABLE Pick;
CREATE VIEW Pick AS SELECT Warehouse, Order_Number, Line_Number, Product_No, Quantity
FROM Order_Line_Item_Table WHERE Order_Number > 116000;
