--@exercise 2
--@fails Pairs that match twice are listed twice
SELECT Lead_No, Customer_Number FROM Lead_List JOIN Customer_Table ON Lead_Phone = Phone_Number
UNION ALL
SELECT Lead_No, Customer_Number FROM Lead_List JOIN Customer_Table ON Lead_Name = Customer_Name;
--@fails One customer for each lead
SELECT Lead_No, COALESCE(a.Customer_Number, b.Customer_Number) AS Customer_Number FROM Lead_List
LEFT JOIN Customer_Table a ON Lead_Phone = a.Phone_Number
LEFT JOIN Customer_Table b ON Lead_Name = b.Customer_Name
WHERE COALESCE(a.Customer_Number, b.Customer_Number) IS NOT NULL;
--@fails An equality that happens to hold
SELECT Lead_No, Customer_Number FROM Lead_List JOIN Customer_Table
ON (Lead_No + 1000) * 10 = Customer_Number
AND (Lead_Phone = Phone_Number OR Lead_Name = Customer_Name);
--@fails An equality that holds of every pair
SELECT Lead_No, Customer_Number FROM Lead_List JOIN Customer_Table
ON Lead_No / 100000 = Customer_Number / 100000
AND (Lead_Phone = Phone_Number OR Lead_Name = Customer_Name);
--@passes UNION ALL of arms that cannot overlap
SELECT Lead_No, Customer_Number FROM Lead_List JOIN Customer_Table ON Lead_Phone = Phone_Number
UNION ALL
SELECT Lead_No, Customer_Number FROM Lead_List JOIN Customer_Table ON Lead_Name = Customer_Name
WHERE COALESCE(Lead_Phone, 'none') <> COALESCE(Phone_Number, 'nor this');

--@exercise 3
--@fails No partitions | Run 2
CREATE TABLE New_Ledger AS (SELECT * FROM Ledger) WITH DATA PRIMARY INDEX (Order_Number);
DROP TABLE Ledger;
RENAME TABLE New_Ledger TO Ledger;
--@fails A second copy without partitions | bytes added
CREATE JOIN INDEX Flat AS SELECT Order_Number, Order_Total FROM Ledger PRIMARY INDEX (Order_Number);
--@fails A partition for the one quarter | with other values
CREATE TABLE New_Ledger AS Ledger WITH DATA PRIMARY INDEX (Order_Number)
PARTITION BY RANGE_N(Order_Date BETWEEN DATE '2025-04-01' AND DATE '2025-06-30', NO RANGE);
DROP TABLE Ledger;
RENAME TABLE New_Ledger TO Ledger;
--@passes Two months in a partition
CREATE TABLE New_Ledger AS Ledger WITH DATA PRIMARY INDEX (Order_Number)
PARTITION BY RANGE_N(Order_Date BETWEEN DATE '2023-01-01' AND DATE '2025-12-31' EACH INTERVAL '2' MONTH);
DROP TABLE Ledger;
RENAME TABLE New_Ledger TO Ledger;
--@fails More months than a window holds | rows spooled
CREATE TABLE New_Ledger AS Ledger WITH DATA PRIMARY INDEX (Order_Number)
PARTITION BY RANGE_N(Order_Date BETWEEN DATE '2023-01-01' AND DATE '2025-12-31' EACH INTERVAL '1' MONTH);
DROP TABLE Ledger;
RENAME TABLE New_Ledger TO Ledger;
