--@exercise 2
--@fails The row as a constant
SELECT 14204, 683.27;
--@fails The same order, whatever is asked | with other values
SELECT Customer_Number, Order_Total FROM Order_Table WHERE Order_Number = 104710 + 1;
--@passes The sum worked out by hand
SELECT Customer_Number, Order_Total FROM Order_Table WHERE Order_Number = 104711;

--@exercise 3
--@fails An index of the one card | with other values
CREATE JOIN INDEX One AS SELECT * FROM Card WHERE Card_No = 586415 PRIMARY INDEX (Card_No);
--@fails Only the card that is asked for is kept
CREATE TABLE c AS (SELECT * FROM Card WHERE Card_No = 586415) WITH DATA PRIMARY INDEX (Card_No);
DROP TABLE Card;
RENAME TABLE c TO Card;
--@passes The customer stays unique
CREATE TABLE c AS Card WITH DATA PRIMARY INDEX (Card_No) UNIQUE INDEX (Customer_Number);
DROP TABLE Card;
RENAME TABLE c TO Card;
