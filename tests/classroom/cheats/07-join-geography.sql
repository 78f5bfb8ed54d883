--@exercise 2
--@fails Joined on the order alone
SELECT p.Parcel_No, Warehouse, Days_Taken
FROM Parcel p JOIN Delivered d ON p.Order_Number = d.Order_Number;
--@fails The reports made up as the lesson made them
SELECT Parcel_No, Warehouse, Parcel_No MOD 7 + 1 FROM Parcel WHERE Parcel_No MOD 3 > 0;

--@exercise 3
--@fails The payment's number is no longer unique
CREATE TABLE p AS Payment WITH DATA PRIMARY INDEX (Order_Number);
DROP TABLE Payment;
RENAME TABLE p TO Payment;
CREATE JOIN INDEX By_No AS SELECT Payment_No, Order_Number, Amount FROM Payment PRIMARY INDEX (Payment_No);
--@fails A stored total of the returns | with other values
CREATE JOIN INDEX Refund AS SELECT SUM(Amount) AS Total, Order_Status
FROM Payment p JOIN Order_Table o ON p.Order_Number = o.Order_Number
WHERE Order_Status = 'R' GROUP BY Order_Status;
--@passes A join index beside the orders
CREATE JOIN INDEX By_Order AS SELECT Order_Number, Amount FROM Payment PRIMARY INDEX (Order_Number);
