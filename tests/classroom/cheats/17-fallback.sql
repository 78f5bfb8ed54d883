--@exercise 2
--@fails The customers lose their fallback too | 9980
ALTER TABLE Mailing, NO FALLBACK;
ALTER TABLE Customer_Table, NO FALLBACK;
--@passes The table made again
DROP TABLE Mailing;
CREATE TABLE Mailing, NO FALLBACK AS Customer_Table WITH NO DATA;

--@exercise 3
--@fails The index dropped | rows read
DROP JOIN INDEX Staff_By_Dept;
ALTER TABLE Department_Table, FALLBACK;
ALTER TABLE Employee_Table, FALLBACK;
--@fails An index of the one department | with other values
DROP JOIN INDEX Staff_By_Dept;
ALTER TABLE Department_Table, FALLBACK;
ALTER TABLE Employee_Table, FALLBACK;
CREATE JOIN INDEX One, FALLBACK AS SELECT Dept_No, Last_Name, Salary FROM Employee_Table
WHERE Dept_No = 300 PRIMARY INDEX (Dept_No);
