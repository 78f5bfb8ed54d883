--@exercise 1
--@fails The answer, written in | with other values
REPLACE MACRO Who_Is (Calling CHAR(10)) AS (
  SELECT Member_No, Surname, Joined FROM Member_Table WHERE Member_No = 1234;
);
--@fails The member's number, worked out from the phone's
REPLACE MACRO Who_Is (Calling DECIMAL(10)) AS (
  SELECT Member_No, Surname, Joined FROM Member_Table WHERE Member_No = :Calling - 2025550000;
);
--@passes A cast in the macro
REPLACE MACRO Who_Is (Calling DECIMAL(10)) AS (
  SELECT Member_No, Surname, Joined FROM Member_Table WHERE Phone = CAST(:Calling AS CHAR(10));
);

--@exercise 2
--@fails UNION ALL, which lists twice a member whose two numbers are the same
SELECT Call_No, Member_No, Surname FROM Missed_Call JOIN Member_Table ON Caller = Phone
WHERE Line_No = 8
UNION ALL
SELECT Call_No, Member_No, Surname FROM Missed_Call JOIN Member_Table ON Caller = Mobile
WHERE Line_No = 8;
--@passes UNION ALL of parts that do not overlap
SELECT Call_No, Member_No, Surname FROM Missed_Call JOIN Member_Table ON Caller = Phone
WHERE Line_No = 8
UNION ALL
SELECT Call_No, Member_No, Surname FROM Missed_Call JOIN Member_Table ON Caller = Mobile
WHERE Line_No = 8 AND Mobile <> Phone;

--@exercise 3
--@fails Only the view | rows read
REPLACE VIEW Current_Claim AS SELECT Member_No, Claim_No, Stage, Amount FROM Claim
QUALIFY ROW_NUMBER() OVER (PARTITION BY Member_No, Claim_No ORDER BY Revision DESC) = 1;
--@fails Only the table | rows read
CREATE MULTISET TABLE New_Claim AS Claim WITH DATA PRIMARY INDEX (Member_No);
DROP TABLE Claim;
RENAME TABLE New_Claim TO Claim;
--@fails A copy of today's answers
CREATE TABLE Latest, BLOCKCOMPRESSION = ALWAYS AS (SELECT * FROM Current_Claim) WITH DATA
PRIMARY INDEX (Member_No);
ALTER TABLE Claim, BLOCKCOMPRESSION = ALWAYS;
REPLACE VIEW Current_Claim AS SELECT * FROM Latest;
--@passes A subquery in place of the window
CREATE MULTISET TABLE New_Claim AS Claim WITH DATA PRIMARY INDEX (Member_No);
DROP TABLE Claim;
RENAME TABLE New_Claim TO Claim;
REPLACE VIEW Current_Claim AS SELECT Member_No, Claim_No, Stage, Amount FROM Claim c
WHERE NOT EXISTS (SELECT 1 FROM Claim x
  WHERE x.Member_No = c.Member_No AND x.Claim_No = c.Claim_No AND x.Revision > c.Revision);
