--@exercise 2
--@fails Only BT and ET are dropped | requests
UPDATE Order_Table SET Order_Status = 'C', Order_Total = 0 WHERE Order_Number = 108150;
DELETE FROM Order_Line_Item_Table WHERE Order_Number = 108150;
UPDATE Department_Table SET Budget = Budget - 25 WHERE Dept_No = 300;
--@fails A change is left out
UPDATE Order_Table SET Order_Status = 'C', Order_Total = 0 WHERE Order_Number = 108150
; UPDATE Department_Table SET Budget = Budget - 25 WHERE Dept_No = 300;
--@passes All six statements as one request
BT
; UPDATE Order_Table SET Order_Status = 'C' WHERE Order_Number = 108150
; UPDATE Order_Table SET Order_Total = 0 WHERE Order_Number = 108150
; DELETE FROM Order_Line_Item_Table WHERE Order_Number = 108150
; UPDATE Department_Table SET Budget = Budget - 25 WHERE Dept_No = 300
; ET;

--@exercise 3
--@fails A procedure that does nothing
REPLACE PROCEDURE Ship (IN n INTEGER, IN how VARCHAR(10)) BEGIN END;
--@fails The orders are shipped beforehand
REPLACE PROCEDURE Ship (IN n INTEGER, IN how VARCHAR(10)) BEGIN END;
UPDATE Order_Table SET Order_Status = 'S',
  Ship_Method = CASE WHEN Order_Number IN (119990, 119992) THEN 'Air'
                     WHEN Order_Number IN (119991, 119994) THEN 'Courier' ELSE 'Freight' END
WHERE Order_Number BETWEEN 119990 AND 119995;
--@fails Only the order's number is a parameter | plans made
REPLACE PROCEDURE Ship (IN n INTEGER, IN how VARCHAR(10))
BEGIN
  DECLARE command VARCHAR(200);
  SET command = 'UPDATE Order_Table SET Order_Status = ''S'', Ship_Method = '''
    || how || ''' WHERE Order_Number = ?';
  PREPARE s FROM command;
  EXECUTE s USING n;
END;
--@passes Dynamic SQL with marks for both values
REPLACE PROCEDURE Ship (IN n INTEGER, IN how VARCHAR(10))
BEGIN
  PREPARE s FROM 'UPDATE Order_Table SET Order_Status = ''S'', Ship_Method = ? WHERE Order_Number = ?';
  EXECUTE s USING how, n;
END;
--@passes A statement for each column
REPLACE PROCEDURE Ship (IN n INTEGER, IN how VARCHAR(10))
BEGIN
  UPDATE Order_Table SET Order_Status = 'S' WHERE Order_Number = n;
  UPDATE Order_Table SET Ship_Method = how WHERE Order_Number = n;
END;
--@fails The status is no longer set
REPLACE PROCEDURE Ship (IN n INTEGER, IN how VARCHAR(10))
  UPDATE Order_Table SET Ship_Method = :how WHERE Order_Number = :n;
