--@exercise 2
--@fails Only some of the products
SELECT SUM(Takings) AS Takings FROM Sale f JOIN Store s ON f.Store_No = s.Store_No
JOIN Product_Table p ON f.Product_No = p.Product_No
WHERE Region_No = 12 AND f.Week_No = 101 AND List_Price < 50;
--@fails The products come from the sales | rows read
SELECT SUM(Takings) AS Takings FROM Sale f JOIN Store s ON f.Store_No = s.Store_No
WHERE Region_No = 12 AND f.Week_No = 101 AND Product_No IN (SELECT Product_No FROM Sale);
--@fails The answer is copied | with other values
SELECT SUM(Takings) AS Takings FROM Sale WHERE Store_No IN (34, 35, 36) AND Week_No = 101
AND Product_No IN (SELECT Product_No FROM Product_Table);
--@passes The keys are made in a derived table
SELECT SUM(Takings) AS Takings FROM Sale f
JOIN (SELECT Product_No, Store_No FROM Product_Table CROSS JOIN Store WHERE Region_No = 12) k
ON f.Product_No = k.Product_No AND f.Store_No = k.Store_No WHERE f.Week_No = 101;
--@passes The products come from a subquery
SELECT SUM(Takings) AS Takings FROM Sale f JOIN Store s ON f.Store_No = s.Store_No
WHERE Region_No = 12 AND f.Week_No = 101 AND Product_No IN (SELECT Product_No FROM Product_Table);

--@exercise 3
--@fails The same primary index as the sales | Run 1
CREATE TABLE New_Forecast AS Forecast WITH DATA PRIMARY INDEX (Product_No, Store_No, Week_No);
DROP TABLE Forecast;
RENAME TABLE New_Forecast TO Forecast;
--@fails An index of one month and region | with other values
CREATE JOIN INDEX Mine AS SELECT f.Store_No, f.Week_No, Product_No, Expected, Region_No, Month_No
FROM Forecast f JOIN Store s ON f.Store_No = s.Store_No JOIN Week w ON f.Week_No = w.Week_No
WHERE Region_No = 4 AND Month_No = 28;
--@fails A second copy | join index
CREATE JOIN INDEX Mine AS SELECT Store_No, Week_No, Product_No, Expected FROM Forecast
PRIMARY INDEX (Store_No, Week_No);
--@fails A partition for each week, in which every store's rows are read | rows read
CREATE TABLE New_Forecast AS Forecast WITH DATA PRIMARY INDEX (Store_No)
PARTITION BY RANGE_N(Week_No BETWEEN 1 AND 160 EACH 1);
DROP TABLE Forecast;
RENAME TABLE New_Forecast TO Forecast;
--@passes A secondary index on the two keys
CREATE INDEX (Store_No, Week_No) ON Forecast;
COLLECT STATISTICS COLUMN (Store_No, Week_No) ON Forecast;
