--@exercise 2
--@fails A NULL loses the whole weekend
SELECT Warehouse, SUM(Fri + Sat + Sun) FROM Weekly GROUP BY 1;
--@passes NULLs made zero
SELECT Warehouse, SUM(COALESCE(Fri, 0) + COALESCE(Sat, 0) + COALESCE(Sun, 0)) FROM Weekly GROUP BY 1;

--@exercise 3
--@fails A trigger for the order that is shown | with other values
ALTER TABLE Customer_Table ADD Orders_Placed INTEGER DEFAULT 0;
UPDATE c FROM Customer_Table c, (SELECT Customer_Number, COUNT(*) AS n FROM Order_Table GROUP BY 1) x
SET Orders_Placed = x.n WHERE c.Customer_Number = x.Customer_Number;
CREATE TRIGGER Count_In AFTER INSERT ON Order_Table REFERENCING NEW AS n FOR EACH ROW
(UPDATE Customer_Table SET Orders_Placed = Orders_Placed + 1
 WHERE Customer_Number = n.Customer_Number AND n.Order_Number = 130001;);
CREATE TRIGGER Count_Out AFTER DELETE ON Order_Table REFERENCING OLD AS o FOR EACH ROW
(UPDATE Customer_Table SET Orders_Placed = Orders_Placed - 1 WHERE Customer_Number = o.Customer_Number;);
--@fails One is added, however many orders arrive
ALTER TABLE Customer_Table ADD Orders_Placed INTEGER DEFAULT 0;
UPDATE c FROM Customer_Table c, (SELECT Customer_Number, COUNT(*) AS n FROM Order_Table GROUP BY 1) x
SET Orders_Placed = x.n WHERE c.Customer_Number = x.Customer_Number;
CREATE TRIGGER Count_In AFTER INSERT ON Order_Table REFERENCING NEW TABLE AS Added FOR EACH STATEMENT
(UPDATE Customer_Table SET Orders_Placed = Orders_Placed + 1
 WHERE Customer_Number IN (SELECT Customer_Number FROM Added););
CREATE TRIGGER Count_Out AFTER DELETE ON Order_Table REFERENCING OLD AS o FOR EACH ROW
(UPDATE Customer_Table SET Orders_Placed = Orders_Placed - 1 WHERE Customer_Number = o.Customer_Number;);
--@passes Row triggers
ALTER TABLE Customer_Table ADD Orders_Placed INTEGER DEFAULT 0;
UPDATE c FROM Customer_Table c, (SELECT Customer_Number, COUNT(*) AS n FROM Order_Table GROUP BY 1) x
SET Orders_Placed = x.n WHERE c.Customer_Number = x.Customer_Number;
CREATE TRIGGER Count_In AFTER INSERT ON Order_Table REFERENCING NEW AS n FOR EACH ROW
(UPDATE Customer_Table SET Orders_Placed = Orders_Placed + 1 WHERE Customer_Number = n.Customer_Number;);
CREATE TRIGGER Count_Out AFTER DELETE ON Order_Table REFERENCING OLD AS o FOR EACH ROW
(UPDATE Customer_Table SET Orders_Placed = Orders_Placed - 1 WHERE Customer_Number = o.Customer_Number;);
