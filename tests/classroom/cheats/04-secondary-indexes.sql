--@exercise 2
--@fails Every index dropped | rows read
DROP INDEX (Ship_Method) ON Order_Table;
DROP INDEX (Order_Status) ON Order_Table;
DROP INDEX (Customer_Number) ON Order_Table;
--@fails An index of the one customer | with other values
DROP INDEX (Ship_Method) ON Order_Table;
DROP INDEX (Order_Status) ON Order_Table;
DROP INDEX (Customer_Number) ON Order_Table;
CREATE JOIN INDEX One AS SELECT Customer_Number, Order_Total FROM Order_Table
WHERE Customer_Number = 12345 PRIMARY INDEX (Customer_Number);

--@exercise 3
--@fails A CHECK that refuses every new vehicle
CREATE JOIN INDEX Plates AS SELECT License_Plate, ROWID FROM BMV_Table PRIMARY INDEX (License_Plate);
CREATE INDEX (Owner_Name) ON BMV_Table;
ALTER TABLE BMV_Table ADD CHECK (PI_Col <= 7000);
--@fails A trigger that guards inserts alone | it succeeds
CREATE JOIN INDEX Plates AS SELECT License_Plate, ROWID FROM BMV_Table PRIMARY INDEX (License_Plate);
CREATE INDEX (Owner_Name) ON BMV_Table;
CREATE TRIGGER Guard AFTER INSERT ON BMV_Table REFERENCING NEW AS n FOR EACH ROW
(ABORT WHERE 1 < (SELECT COUNT(*) FROM BMV_Table WHERE License_Plate = n.License_Plate););
--@passes No statistics
CREATE UNIQUE INDEX (License_Plate) ON BMV_Table;
CREATE INDEX (Owner_Name) ON BMV_Table;
