--@exercise 2
--@fails The number, written in | with other values
SELECT 83;

--@exercise 3
--@fails An index for the dearest request | rows read
CREATE JOIN INDEX Sold AS SELECT Product_No, SUM(Line_Total) AS Sales
FROM Order_Line_Item_Table GROUP BY 1 PRIMARY INDEX (Product_No);
--@fails The right index, and nothing dropped | rows written
CREATE INDEX (Sales_Rep_No) ON Order_Table;
--@fails An index of that afternoon's reps | with other values
CREATE JOIN INDEX Some_Reps AS SELECT Sales_Rep_No, Order_Number FROM Order_Table
WHERE Sales_Rep_No BETWEEN 1003601 AND 1003630 PRIMARY INDEX (Sales_Rep_No);
DROP INDEX By_Date ON Order_Table;
--@passes A join index
CREATE JOIN INDEX Of_Rep AS SELECT Sales_Rep_No, Order_Number FROM Order_Table
PRIMARY INDEX (Sales_Rep_No);
DROP INDEX By_Date ON Order_Table;
