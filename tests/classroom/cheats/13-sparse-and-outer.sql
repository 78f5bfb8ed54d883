--@exercise 2
--@fails Today's codes listed | on changed data
SELECT COUNT(*), SUM(CASE WHEN Promo_Code = 'WELCOME' THEN Order_Total END) FROM Order_Table
WHERE Promo_Code IN ('WELCOME', 'BULK15', 'FREESHIP', 'LOYAL10', 'REFERRAL');
--@passes A subquery for each figure
SELECT (SELECT COUNT(*) FROM Order_Table WHERE Promo_Code IS NOT NULL),
       (SELECT SUM(Order_Total) FROM Order_Table WHERE Promo_Code = 'WELCOME');

--@exercise 3
--@fails An index of the one method | with other values
CREATE JOIN INDEX One AS SELECT Order_Number, Ship_Method, Ship_Address FROM Order_Table
WHERE Order_Status = 'O' AND Ship_Method = 'Overnight';
CREATE JOIN INDEX Counts AS SELECT Order_Status, COUNT(*) AS Orders FROM Order_Table GROUP BY 1;
--@passes The open orders, and a count of each status
CREATE JOIN INDEX Unsent AS SELECT Order_Number, Ship_Method, Ship_Address FROM Order_Table
WHERE Order_Status = 'O';
CREATE JOIN INDEX Counts AS SELECT Order_Status, COUNT(*) AS Orders FROM Order_Table GROUP BY 1;
--@fails An index of every order, paid for by compressing another table | bytes of Order_Table
ALTER TABLE BMV_Table ADD Clerk_Notes COMPRESS;
CREATE JOIN INDEX Every AS SELECT Order_Status, Order_Number, Ship_Method, Ship_Address
FROM Order_Table PRIMARY INDEX (Order_Status);
