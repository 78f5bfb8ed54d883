--@exercise 2
--@fails A permanent table | it succeeds
CREATE TABLE Returned AS (
  SELECT Order_Number, Sales_Rep_No, Order_Total FROM Order_Table WHERE Order_Status = 'R'
) WITH DATA PRIMARY INDEX (Sales_Rep_No);
--@fails An empty table, which has no rows to move
CREATE VOLATILE TABLE Returned AS (
  SELECT Order_Number, Sales_Rep_No, Order_Total FROM Order_Table WHERE Order_Status = 'R'
) WITH DATA PRIMARY INDEX (Sales_Rep_No);

--@exercise 3
--@fails The notes dropped
ALTER TABLE BMV_Table DROP Clerk_Notes;
--@fails The notes cut to one letter
ALTER TABLE BMV_Table DROP Clerk_Notes;
ALTER TABLE BMV_Table ADD Clerk_Notes CHAR(1) COMPRESS;
ALTER TABLE BMV_Table ADD Body_Style COMPRESS ('Sedan', 'SUV', 'Hatchback', 'Coupe', 'Pickup', 'Minivan');
ALTER TABLE BMV_Table ADD Color COMPRESS ('White', 'Black', 'Red', 'Silver', 'Blue', 'Green', 'Gray');
--@passes Notes of varying length
ALTER TABLE BMV_Table DROP Clerk_Notes;
ALTER TABLE BMV_Table ADD Clerk_Notes VARCHAR(400);
ALTER TABLE BMV_Table ADD Body_Style COMPRESS ('Sedan', 'SUV', 'Hatchback', 'Coupe', 'Pickup', 'Minivan');
ALTER TABLE BMV_Table ADD Color COMPRESS ('White', 'Black', 'Red', 'Silver', 'Blue', 'Green', 'Gray');
