--@exercise 1
--@fails The right count and total, with the other columns made up | Tonight differs
REPLACE MACRO Job_1 AS (
  DELETE FROM Tonight;
  INSERT INTO Tonight SELECT DISTINCT Parcel_No MOD 999, Parcel_No, NULL, Kg FROM Feed;
);
--@fails MULTISET, which keeps the feed's duplicates
DROP TABLE Tonight;
CREATE MULTISET TABLE Tonight (Depot SMALLINT, Parcel_No INTEGER, Sender INTEGER, Kg DECIMAL(5,1))
PRIMARY INDEX (Parcel_No);
--@fails One row for each parcel, which is true only of tonight's feed
DROP TABLE Tonight;
CREATE MULTISET TABLE Tonight (Depot SMALLINT, Parcel_No INTEGER, Sender INTEGER, Kg DECIMAL(5,1))
PRIMARY INDEX (Parcel_No);
REPLACE MACRO Job_1 AS (
  DELETE FROM Tonight;
  INSERT INTO Tonight SELECT MIN(Depot), Parcel_No, MIN(Sender), MIN(Kg) FROM Feed GROUP BY 2;
);
--@passes MULTISET, with DISTINCT in the job
DROP TABLE Tonight;
CREATE MULTISET TABLE Tonight (Depot SMALLINT, Parcel_No INTEGER, Sender INTEGER, Kg DECIMAL(5,1))
PRIMARY INDEX (Depot);
REPLACE MACRO Job_1 AS (DELETE FROM Tonight; INSERT INTO Tonight SELECT DISTINCT * FROM Feed;);

--@exercise 2
--@fails That day and all that follow | on changed data
UPDATE Sender_Table FROM (
  SELECT s.Sender, SUM(Kg - Free_Kg) AS Extra FROM Parcel p JOIN Sender_Table s
  ON p.Sender = s.Sender WHERE Kg > Free_Kg AND Sent >= DATE '2025-12-20' GROUP BY 1
) x SET Owed = Owed + x.Extra * 0.40 WHERE Sender_Table.Sender = x.Sender;
--@fails A subquery, which sets to NULL what the loop left alone | Sender_Table differs
UPDATE Sender_Table SET Owed = Owed + 0.40 * (
  SELECT SUM(Kg - Sender_Table.Free_Kg) FROM Parcel p WHERE p.Sender = Sender_Table.Sender
  AND Kg > Sender_Table.Free_Kg AND Sent = DATE '2025-12-20');
--@passes A work table and a MERGE
CREATE VOLATILE TABLE Extra AS (
  SELECT s.Sender, SUM(Kg - Free_Kg) AS Kg_Over FROM Parcel p JOIN Sender_Table s
  ON p.Sender = s.Sender WHERE Kg > Free_Kg AND Sent = DATE '2025-12-20' GROUP BY 1
) WITH DATA PRIMARY INDEX (Sender) ON COMMIT PRESERVE ROWS;
MERGE INTO Sender_Table t USING Extra x ON t.Sender = x.Sender
WHEN MATCHED THEN UPDATE SET Owed = t.Owed + x.Kg_Over * 0.40;

--@exercise 3
--@fails No index at all | rows read
DROP JOIN INDEX Parcel_2;
DROP JOIN INDEX Parcel_3;
--@fails Partitions, and the old totals with their maximum | rows read
DROP JOIN INDEX Parcel_2;
DROP JOIN INDEX Parcel_3;
CREATE MULTISET TABLE New_Parcel AS Parcel WITH DATA PRIMARY INDEX (Parcel_No) PARTITION BY
RANGE_N(Sent BETWEEN DATE '2025-12-01' AND DATE '2026-12-31' EACH INTERVAL '1' DAY);
DROP TABLE Parcel;
RENAME TABLE New_Parcel TO Parcel;
CREATE JOIN INDEX Parcel_3 AS SELECT Sender, SUM(Kg) AS Total, MAX(Kg) AS Heaviest FROM Parcel
GROUP BY Sender PRIMARY INDEX (Sender);
--@fails Delete as many rows from another table
DROP JOIN INDEX Parcel_2;
CREATE MULTISET TABLE Decoy AS (SELECT Sent FROM Parcel) WITH DATA PRIMARY INDEX (Sent) PARTITION BY
RANGE_N(Sent BETWEEN DATE '2025-12-01' AND DATE '2025-12-31' EACH INTERVAL '1' DAY);
REPLACE MACRO Job_3 (Oldest DATE) AS (DELETE FROM Decoy WHERE Sent < :Oldest;);
--@fails A partition for just those two nights | with other values
DROP JOIN INDEX Parcel_2;
DROP JOIN INDEX Parcel_3;
CREATE MULTISET TABLE New_Parcel AS Parcel WITH DATA PRIMARY INDEX (Parcel_No)
PARTITION BY CASE_N(Sent < DATE '2025-12-04', NO CASE);
DROP TABLE Parcel;
RENAME TABLE New_Parcel TO Parcel;
CREATE JOIN INDEX Totals AS SELECT Sender, SUM(Kg) AS Total FROM Parcel
GROUP BY Sender PRIMARY INDEX (Sender);
--@passes A value-ordered index in place of partitions
DROP JOIN INDEX Parcel_2;
DROP JOIN INDEX Parcel_3;
CREATE INDEX (Sent) ORDER BY VALUES (Sent) ON Parcel;
CREATE JOIN INDEX Totals AS SELECT Sender, SUM(Kg) AS Total FROM Parcel
GROUP BY Sender PRIMARY INDEX (Sender);
