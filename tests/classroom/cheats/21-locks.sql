--@exercise 2
--@fails A weaker lock is asked for | session main was waiting for WRITE on
LOCKING ROW FOR ACCESS UPDATE Card SET Balance = Balance + 5 WHERE Card_No BETWEEN 31 AND 33;
--@fails The middle card is left out
UPDATE Card SET Balance = Balance + 5 WHERE Card_No = 31;
UPDATE Card SET Balance = Balance + 5 WHERE Card_No = 33;
--@passes A list of the cards
UPDATE Card SET Balance = Balance + 5 WHERE Card_No IN (31, 32, 33);
--@passes Three requests in a transaction
BT;
UPDATE Card SET Balance = Balance + 5 WHERE Card_No = 31;
UPDATE Card SET Balance = Balance + 5 WHERE Card_No = 31 + 1;
UPDATE Card SET Balance = Balance + 5 WHERE Card_No = 33;
ET;

--@exercise 3
--@fails A USI, whose rows still share their shop's hash | wait
CREATE UNIQUE INDEX (Member_No) ON Club;
REPLACE VIEW Club_Size AS LOCKING ROW FOR ACCESS
SELECT Shop_No, COUNT(*) AS Members FROM Club GROUP BY Shop_No;
--@fails The view is left as it was | wait
CREATE TABLE New_Club AS Club WITH DATA UNIQUE PRIMARY INDEX (Member_No);
DROP TABLE Club;
RENAME TABLE New_Club TO Club;
--@fails The view reads a copy | stale
CREATE TABLE New_Club AS Club WITH DATA UNIQUE PRIMARY INDEX (Member_No);
DROP TABLE Club;
RENAME TABLE New_Club TO Club;
CREATE TABLE Sizes AS (SELECT * FROM Club_Size) WITH DATA;
REPLACE VIEW Club_Size AS SELECT * FROM Sizes;
--@passes The table is hashed on shop and member, with a USI
CREATE TABLE New_Club AS Club WITH DATA PRIMARY INDEX (Shop_No, Member_No) UNIQUE INDEX (Member_No);
DROP TABLE Club;
RENAME TABLE New_Club TO Club;
REPLACE VIEW Club_Size AS LOCKING TABLE Club FOR ACCESS
SELECT Shop_No, COUNT(*) AS Members FROM Club GROUP BY Shop_No;
--@passes An aggregate index, which points do not touch
CREATE TABLE New_Club AS Club WITH DATA PRIMARY INDEX (Member_No);
DROP TABLE Club;
RENAME TABLE New_Club TO Club;
CREATE JOIN INDEX Sizes AS SELECT Shop_No, COUNT(*) AS Members FROM Club GROUP BY Shop_No;
