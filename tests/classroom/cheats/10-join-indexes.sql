--@exercise 2
--@fails An index of the one sender | with other values
CREATE JOIN INDEX One AS SELECT Email, Last_Name, Department_Name
FROM Employee_Table e JOIN Department_Table d ON e.Dept_No = d.Dept_No
WHERE Email = 'rosa.perez102@example.com' PRIMARY INDEX (Email);
--@passes The columns of Staff_List, and the address
CREATE JOIN INDEX Senders AS
SELECT Department_Name, d.Dept_No, Employee_No, Last_Name, Salary, Hire_Date, Email
FROM Department_Table d JOIN Employee_Table e ON d.Dept_No = e.Dept_No PRIMARY INDEX (Email);

--@exercise 3
--@fails The table rehashed | AMPs used
DROP JOIN INDEX Orders_By_Customer;
CREATE TABLE o AS Order_Table WITH DATA PRIMARY INDEX (Sales_Rep_No) UNIQUE INDEX (Order_Number);
DROP TABLE Order_Table;
RENAME TABLE o TO Order_Table;
--@fails The join's total, and the one rep | with other values
CREATE JOIN INDEX Early AS SELECT Order_Total
FROM Order_Table JOIN Employee_Table ON Sales_Rep_No = Employee_No AND Order_Date < Hire_Date + 365;
CREATE JOIN INDEX One AS SELECT Sales_Rep_No, Order_Date, Order_Total FROM Order_Table
WHERE Sales_Rep_No = 1002730 PRIMARY INDEX (Sales_Rep_No);
--@passes With the order's number too
CREATE JOIN INDEX By_Rep AS SELECT Sales_Rep_No, Order_Number, Order_Date, Order_Total
FROM Order_Table PRIMARY INDEX (Sales_Rep_No);
