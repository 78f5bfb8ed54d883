--@lesson A case: Swift Parcels

-- *From the operations manager:* "The vans cannot leave until the night's three
-- jobs are done. That used to be at two, and last week it was at seven. The man
-- who wrote them has retired. They get the right results, so whatever you do,
-- do not change those."
--
-- You have a small copy of the system, as it stands at midnight. Anything in
-- the database may be changed. Nobody will tell you what is wrong, and there
-- may be more than one thing.
--
-- ## What the client sent
CREATE DATABASE Swift AS PERM = 100000000;

DATABASE Swift;

CREATE VIEW Numbers AS SELECT day_of_calendar AS n FROM Sys_Calendar.Calendar;

CREATE MULTISET TABLE Feed (
  Depot SMALLINT, Parcel_No INTEGER, Sender INTEGER, Kg DECIMAL(5,1)
) NO PRIMARY INDEX;

INSERT INTO Feed
SELECT CASE WHEN n MOD 3 > 0 THEN 1 ELSE n MOD 20 END, n MOD 3000 + 900000,
       n MOD 60 + 1, n MOD 3000 * 7 MOD 310 / 10.0
FROM Numbers WHERE n <= 3200;

CREATE TABLE Tonight (
  Depot SMALLINT, Parcel_No INTEGER, Sender INTEGER, Kg DECIMAL(5,1)
) PRIMARY INDEX (Depot);

CREATE TABLE Sender_Table (
  Sender INTEGER NOT NULL, Free_Kg DECIMAL(5,1), Owed DECIMAL(9,2)
) UNIQUE PRIMARY INDEX (Sender);

INSERT INTO Sender_Table
SELECT n, n MOD 5 * 5 + 15, n FROM Numbers WHERE n <= 40;

CREATE MULTISET TABLE Parcel (
  Parcel_No INTEGER NOT NULL, Sent DATE NOT NULL, Depot SMALLINT,
  Sender INTEGER, Kg DECIMAL(5,1)
) PRIMARY INDEX (Parcel_No);

INSERT INTO Parcel
SELECT n + 800000, DATE '2025-12-01' + (n - 1) / 1000, n MOD 20, n MOD 60 + 1,
       n * 7 MOD 310 / 10.0
FROM Numbers WHERE n <= 20000;

CREATE JOIN INDEX Parcel_2 AS
SELECT Depot, Sent, Parcel_No, Kg FROM Parcel PRIMARY INDEX (Depot);

CREATE JOIN INDEX Parcel_3 AS
SELECT Sender, SUM(Kg) AS Total, MAX(Kg) AS Heaviest FROM Parcel
GROUP BY Sender PRIMARY INDEX (Sender);

COLLECT STATISTICS COLUMN (Parcel_No), COLUMN (Sent), COLUMN (Sender) ON Parcel;

CREATE MACRO Job_1 AS (
  DELETE FROM Tonight;
  INSERT INTO Tonight SELECT * FROM Feed;
);

CREATE PROCEDURE Job_2 (IN per_kg DECIMAL(4,2))
BEGIN
  DECLARE extra DECIMAL(9,1);
  FOR s AS SELECT Sender AS id, Free_Kg FROM Sender_Table DO
    SELECT SUM(Kg - s.Free_Kg) INTO extra FROM Parcel
    WHERE Sender = s.id AND Kg > s.Free_Kg AND Sent = DATE '2025-12-20';
    IF extra > 0 THEN
      UPDATE Sender_Table SET Owed = Owed + extra * per_kg WHERE Sender = s.id;
    END IF;
  END FOR;
END;

CREATE MACRO Job_3 (Oldest DATE) AS (
  DELETE FROM Parcel WHERE Sent < :Oldest;
);

-- ## By day
--
-- Customers track a parcel, and the sales staff look up a sender. The query log
-- shows nothing else all year, and nobody complains of these.
SELECT Sent, Depot FROM Parcel WHERE Parcel_No = 812345;

SELECT SUM(Kg) AS Total FROM Parcel WHERE Sender = 17;

-- ## A way of working
--
-- A job changes data, so you can run it only once. `.profile` shows where its
-- time goes, and `.restart` then puts everything back. Note what the job leaves
-- behind as well as what it costs. `.check` runs it on a copy, so check a
-- design *before* you have run the job yourself.

--@exercise The first job
-- It handles a few thousand rows. Make it take a twentieth of the time. On some
-- nights a parcel comes twice, with other values, and both rows must be kept.
--@run EXEC Job_1;
-- SELECT COUNT(*), SUM(Kg) FROM Tonight;
--@change INSERT INTO Feed SELECT Depot, Parcel_No, Sender, Kg + 1 FROM Feed
-- WHERE Parcel_No < 900010;
--@goal seconds <= 5%
--@hint Set the rows read beside the rows that there are. In which step is the
-- difference, and how is that step spread over the AMPs?
--@hint If `.check` says that the answer has changed, count the rows that go
-- into the job and those that come out. Was the slow part doing something
-- useful?
--@solution DROP TABLE Tonight;
-- CREATE SET TABLE Tonight (
--   Depot SMALLINT, Parcel_No INTEGER, Sender INTEGER, Kg DECIMAL(5,1)
-- ) PRIMARY INDEX (Parcel_No);

--@rewrite The second job
-- Write what the scheduler should send in place of this.
--@run CALL Job_2 (0.40);
--@vary 0.40 -> 1.50
--@change UPDATE Sender_Table SET Free_Kg = NULL WHERE Sender <= 5;
--@change INSERT INTO Parcel VALUES (830001, DATE '2025-12-21', 1, 7, 99);
--@goal seconds <= 15%
--@hint `.profile` of a `CALL` has a line for each statement. Look at every
-- column of the dearest.
--@hint Say in one sentence what the job does, without saying how. Then see
-- which rows it leaves alone.
--@solution UPDATE Sender_Table FROM (
--   SELECT s.Sender, SUM(Kg - Free_Kg) AS Extra
--   FROM Parcel p JOIN Sender_Table s ON p.Sender = s.Sender
--   WHERE Kg > Free_Kg AND Sent = DATE '2025-12-20' GROUP BY 1
-- ) x SET Owed = Owed + x.Extra * 0.40 WHERE Sender_Table.Sender = x.Sender;

--@exercise The third job
-- The scheduler sends it each night with the next date. Two nights are shown,
-- and the second is measured. Keep the day's two queries quick.
--@run EXEC Job_3 (DATE '2025-12-03');
-- EXEC Job_3 (DATE '2025-12-04');
--@vary '2025-12-03' -> '2025-12-11', '2025-12-04' -> '2025-12-12'
--@goal last rows read <= 7500
--@run SELECT Sent, Depot FROM Parcel WHERE Parcel_No = 812345;
--@vary 812345 -> 800017
--@goal amps <= 2
--@run SELECT SUM(Kg) AS Total FROM Parcel WHERE Sender = 17;
--@vary 17 -> 58
--@goal rows read <= 10
--@goal bytes added <= 0
--@hint List the steps of the job's profile. For each, ask who gains by it, and
-- whether it reads more rows than it changes.
--@hint `.why` shows what each of the day's queries really uses. Does it need
-- *all* of that?
--@hint Measure again after each change. The last cause is in the one step that
-- you cannot do without.
--@solution DROP JOIN INDEX Parcel_2;
-- DROP JOIN INDEX Parcel_3;
-- CREATE MULTISET TABLE New_Parcel AS Parcel WITH DATA
-- PRIMARY INDEX (Parcel_No)
-- PARTITION BY RANGE_N(Sent BETWEEN DATE '2025-12-01' AND DATE '2026-12-31'
--                      EACH INTERVAL '1' DAY);
-- DROP TABLE Parcel;
-- RENAME TABLE New_Parcel TO Parcel;
-- CREATE JOIN INDEX Sender_Total AS
-- SELECT Sender, SUM(Kg) AS Total FROM Parcel
-- GROUP BY Sender PRIMARY INDEX (Sender);
