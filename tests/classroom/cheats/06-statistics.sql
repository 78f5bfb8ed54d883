--@exercise 2
--@fails An index in place of statistics
CREATE JOIN INDEX Priced AS SELECT Product_No, Unit_Price, Order_Number, Quantity
FROM Order_Line_Item_Table WHERE Product_No = 611 PRIMARY INDEX (Product_No, Unit_Price);
--@fails All statistics dropped, for a lucky guess | estimate error
DROP STATISTICS ON Order_Line_Item_Table;
--@passes The columns in the other order
COLLECT STATISTICS COLUMN (Unit_Price, Product_No) ON Order_Line_Item_Table;

--@exercise 3
--@fails The orders rehashed
CREATE TABLE o AS Order_Table WITH DATA PRIMARY INDEX (Customer_Number) UNIQUE INDEX (Order_Number);
DROP TABLE Order_Table;
RENAME TABLE o TO Order_Table;
--@fails The campaign put back as it was counted
UPDATE Campaign SET Wave = 1;
COLLECT STATISTICS COLUMN (Promo_Code) ON Order_Table;
--@passes Everything renewed
COLLECT STATISTICS ON Campaign;
COLLECT STATISTICS COLUMN (Promo_Code), COLUMN (Order_Date) ON Order_Table;
