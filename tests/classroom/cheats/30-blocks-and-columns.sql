--@exercise 2
--@fails The first day left out
SELECT Warehouse, SUM(Quantity) FROM Sale_Columns WHERE Order_Date > DATE '2024-01-01' GROUP BY 1;
--@passes After the year before
SELECT Warehouse, SUM(Quantity) FROM Sale_Columns WHERE Order_Date > DATE '2023-12-31' GROUP BY 1;
--@fails The year, fixed by its order numbers | with other values
SELECT Warehouse, SUM(Quantity) FROM Sale_Columns WHERE Order_Number > 106643 GROUP BY 1;
--@fails The copy of the data in another table | after a DELETE
SELECT Warehouse, SUM(Quantity) FROM Sale WHERE EXTRACT(YEAR FROM Order_Date) >= 2024 GROUP BY 1;
--@passes A narrow work table
CREATE MULTISET VOLATILE TABLE Mine AS (
  SELECT Order_Number, Warehouse, Quantity FROM Sale_Columns
  WHERE EXTRACT(YEAR FROM Order_Date) >= 2024
) WITH DATA PRIMARY INDEX (Order_Number) ON COMMIT PRESERVE ROWS;
SELECT Warehouse, SUM(Quantity) FROM Mine GROUP BY 1;

--@exercise 3
--@fails Zipped rows | blocks
ALTER TABLE History, BLOCKCOMPRESSION = ALWAYS;
--@fails Every column apart | seconds
CREATE MULTISET TABLE New_History AS (SELECT * FROM History) WITH DATA
PRIMARY INDEX (Order_Number) PARTITION BY COLUMN;
DROP TABLE History;
RENAME TABLE New_History TO History;
--@fails The total kept in an index
ALTER TABLE History, BLOCKCOMPRESSION = ALWAYS;
CREATE JOIN INDEX Totals AS SELECT Warehouse, SUM(Line_Total) AS t, SUM(Quantity) AS q
FROM History GROUP BY 1;
--@passes Three column partitions
CREATE MULTISET TABLE New_History AS (SELECT * FROM History) WITH DATA
PRIMARY INDEX (Order_Number) PARTITION BY COLUMN (Line_Total, Quantity);
DROP TABLE History;
RENAME TABLE New_History TO History;
--@passes Large blocks, zipped
ALTER TABLE History, DATABLOCKSIZE = 1048064 BYTES, BLOCKCOMPRESSION = ALWAYS;
