--@exercise 2
--@fails A narrow copy in hash order | rows read
CREATE HASH INDEX Joined (Customer_Since, Customer_Name, City) ON Customer_Table;
--@fails A join index of the one quarter
CREATE JOIN INDEX One AS SELECT Customer_Name, City, Customer_Since FROM Customer_Table
WHERE Customer_Since BETWEEN DATE '2020-01-01' AND DATE '2020-03-31';
--@passes Hashed on the date as well
CREATE HASH INDEX Joined (Customer_Name, City, Customer_Since) ON Customer_Table
BY (Customer_Since) ORDER BY VALUES (Customer_Since);

--@exercise 3
--@fails An index of the one name | with other values
CREATE UNIQUE INDEX (VIN) ON BMV_Table;
CREATE JOIN INDEX One AS SELECT Owner_Name, License_Plate, Clerk_Notes FROM BMV_Table
WHERE Owner_Name LIKE 'Maria Sat%';
--@passes A USI, and the lesson's join index
CREATE UNIQUE INDEX (VIN) ON BMV_Table;
CREATE JOIN INDEX Owners AS SELECT Owner_Name, PI_Col, ROWID FROM BMV_Table PRIMARY INDEX (PI_Col);
COLLECT STATISTICS COLUMN (Owner_Name) ON BMV_Table;
