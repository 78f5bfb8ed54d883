--@exercise 2
--@fails The first day left out
SELECT Ship_Method, SUM(Order_Total) FROM Sale
WHERE Order_Date BETWEEN DATE '2024-12-02' AND DATE '2025-01-31' GROUP BY 1;
--@fails A day too many
SELECT Ship_Method, SUM(Order_Total) FROM Sale
WHERE Order_Date BETWEEN DATE '2024-12-01' AND DATE '2025-02-01' GROUP BY 1;
--@fails The last day left out
SELECT Ship_Method, SUM(Order_Total) FROM Sale
WHERE Order_Date >= DATE '2024-12-01' AND Order_Date < DATE '2025-01-31' GROUP BY 1;
--@passes Up to the first of February
SELECT Ship_Method, SUM(Order_Total) FROM Sale
WHERE Order_Date > DATE '2024-11-30' AND Order_Date < DATE '2025-02-01' GROUP BY 1;

--@exercise 3
--@fails A partition for the one day | with other values
CREATE TABLE d AS Delivery WITH DATA PRIMARY INDEX (Order_Number)
PARTITION BY CASE_N(Due = DATE '2025-09-15', NO CASE OR UNKNOWN);
DROP TABLE Delivery;
RENAME TABLE d TO Delivery;
--@fails Ranges that end with the date that is shown | with other values
CREATE TABLE d AS Delivery WITH DATA PRIMARY INDEX (Order_Number)
PARTITION BY RANGE_N(Due BETWEEN DATE '2025-01-01' AND DATE '2040-12-31' EACH INTERVAL '7' DAY);
DROP TABLE Delivery;
RENAME TABLE d TO Delivery;
--@passes A partition for each day
CREATE TABLE d AS Delivery WITH DATA PRIMARY INDEX (Order_Number)
PARTITION BY RANGE_N(Due BETWEEN DATE '2025-01-01' AND DATE '2025-12-31' EACH INTERVAL '1' DAY,
                     NO RANGE, UNKNOWN);
DROP TABLE Delivery;
RENAME TABLE d TO Delivery;
--@fails An index, paid for by compressing another table | bytes of Delivery
ALTER TABLE BMV_Table ADD Clerk_Notes COMPRESS;
CREATE JOIN INDEX By_Day AS SELECT Due, Order_Number, Ship_Address FROM Delivery PRIMARY INDEX (Due);
