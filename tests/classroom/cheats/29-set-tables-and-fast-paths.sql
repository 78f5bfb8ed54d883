--@exercise 2
--@fails The same job in a procedure, whose steps are not counted | procedure
CREATE PROCEDURE Hidden () BEGIN
  DELETE FROM Work_Orders WHERE Order_Number > 0;
  INSERT INTO Work_Orders SELECT * FROM Unshipped;
  INSERT INTO Work_Orders SELECT * FROM Shipped;
END;
CALL Hidden ();
--@fails Only the DELETE mended | journaled
DELETE FROM Work_Orders;
INSERT INTO Work_Orders SELECT * FROM Unshipped;
INSERT INTO Work_Orders SELECT * FROM Shipped;
--@fails From the table that the two were made of | Work_Orders differs
DELETE FROM Work_Orders;
INSERT INTO Work_Orders SELECT * FROM Order_Table;
--@passes Two INSERTs in one request
DELETE FROM Work_Orders ALL;
INSERT INTO Work_Orders SELECT * FROM Unshipped
; INSERT INTO Work_Orders SELECT * FROM Shipped;

--@exercise 3
--@fails MULTISET, which lets a scan in twice | must not
CREATE MULTISET TABLE New_Scan AS Scan WITH DATA;
DROP TABLE Scan;
RENAME TABLE New_Scan TO Scan;
--@fails Another primary index | AMPs used
CREATE TABLE New_Scan AS Scan WITH DATA PRIMARY INDEX (Order_Number);
DROP TABLE Scan;
RENAME TABLE New_Scan TO Scan;
--@fails A CHECK against that one scan | 5317
CREATE MULTISET TABLE New_Scan AS Scan WITH DATA;
DROP TABLE Scan;
RENAME TABLE New_Scan TO Scan;
ALTER TABLE Scan ADD CHECK (Order_Number <> 130001);
--@passes A key with a column to spare
CREATE UNIQUE INDEX (Product_No, Order_Number, Line_Number) ON Scan;
