--@exercise 2
--@fails The index dropped first | Directory
DROP JOIN INDEX Directory;
UPDATE Department_Table SET Budget = Budget + 1000 WHERE Dept_No = 100;
UPDATE Department_Table SET Budget = Budget + 2500 WHERE Dept_No = 300;
UPDATE Department_Table SET Budget = Budget - 4000 WHERE Dept_No = 700;
--@fails One of the three changes
UPDATE Department_Table SET Budget = Budget - 4000 WHERE Dept_No = 700;
--@passes Every row, most of them by nothing
UPDATE Department_Table
SET Budget = Budget + CASE Dept_No WHEN 100 THEN 1000 WHEN 300 THEN 2500 WHEN 700 THEN -4000 ELSE 0 END;

--@exercise 3
--@fails The index dropped | AMPs used
DROP JOIN INDEX Directory;
--@fails An index of the one name | with other values
DROP JOIN INDEX Directory;
CREATE JOIN INDEX Directory AS SELECT Last_Name, First_Name, Email, Department_Name
FROM Employee_Table e JOIN Department_Table d ON e.Dept_No = d.Dept_No
WHERE Last_Name = 'Cho' PRIMARY INDEX (Last_Name);
