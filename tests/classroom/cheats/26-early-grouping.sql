--@exercise 2
--@fails Statistics on the small table | rows spooled
COLLECT STATISTICS COLUMN (Warehouse), COLUMN (Region) ON Depot;
--@fails An aggregate index | statistics
CREATE JOIN INDEX Mine AS
SELECT Warehouse, SUM(Line_Total) AS Sales FROM Order_Line_Item_Table GROUP BY Warehouse;
--@passes A sample
COLLECT STATISTICS USING SAMPLE 10 PERCENT COLUMN (Warehouse) ON Order_Line_Item_Table;
--@passes Statistics on every join and grouping column
COLLECT STATISTICS COLUMN (Warehouse), COLUMN (Region) ON Depot;
COLLECT STATISTICS COLUMN (Warehouse) ON Order_Line_Item_Table;

--@exercise 3
--@fails The subtotals are counted, and not the lines
SELECT Category, SUM(Units * List_Price) AS At_List_Price, COUNT(*) AS Line_Count,
       COUNT(DISTINCT Warehouse) AS Warehouses
FROM (SELECT Product_No, Warehouse, SUM(Quantity) AS Units FROM Order_Line_Item_Table GROUP BY 1, 2) l
JOIN Product_Table p ON l.Product_No = p.Product_No GROUP BY Category;
--@fails The largest distinct count stands for all
SELECT Category, SUM(Units * List_Price) AS At_List_Price, SUM(N) AS Line_Count, MAX(W) AS Warehouses
FROM (SELECT Product_No, SUM(Quantity) AS Units, COUNT(*) AS N, COUNT(DISTINCT Warehouse) AS W
      FROM Order_Line_Item_Table GROUP BY 1) l
JOIN Product_Table p ON l.Product_No = p.Product_No GROUP BY Category;
--@fails The price paid stands for the list price
SELECT Category, SUM(Paid) AS At_List_Price, SUM(N) AS Line_Count, COUNT(DISTINCT Warehouse) AS Warehouses
FROM (SELECT Product_No, Warehouse, SUM(Line_Total) AS Paid, COUNT(*) AS N
      FROM Order_Line_Item_Table GROUP BY 1, 2) l
JOIN Product_Table p ON l.Product_No = p.Product_No GROUP BY Category;
--@passes The subtotals are kept in a volatile table
CREATE VOLATILE TABLE Part AS (
  SELECT Product_No, Warehouse, SUM(Quantity) AS Units, COUNT(*) AS N
  FROM Order_Line_Item_Table GROUP BY 1, 2) WITH DATA ON COMMIT PRESERVE ROWS;
SELECT Category, SUM(Units * List_Price), SUM(N), COUNT(DISTINCT Warehouse)
FROM Part l JOIN Product_Table p ON l.Product_No = p.Product_No GROUP BY Category;
