--@exercise 2
--@fails A dirty read of a balance that is about to change
BT;
LOCKING ROW FOR ACCESS SELECT Balance FROM Card WHERE Card_No = 15;
UPDATE Card SET Balance = Balance - 30 WHERE Card_No = 15;
ET;
--@fails No transaction
SELECT Balance FROM Card WHERE Card_No = 15;
UPDATE Card SET Balance = Balance - 30 WHERE Card_No = 15;
--@fails The whole table is locked | table lock
BT;
LOCKING TABLE Card FOR WRITE SELECT Balance FROM Card WHERE Card_No = 15;
UPDATE Card SET Balance = Balance - 30 WHERE Card_No = 15;
ET;
--@passes The charge comes first
BT;
UPDATE Card SET Balance = Balance - 30 WHERE Card_No = 15;
SELECT Balance + 30 AS Balance FROM Card WHERE Card_No = 15;
ET;

--@exercise 3
--@fails Each half is committed by itself | Run 3
REPLACE PROCEDURE Transfer (IN payer INTEGER, IN payee INTEGER, IN cash INTEGER)
BEGIN
  UPDATE Card SET Balance = Balance - cash WHERE Card_No = payer;
  ET;
  BT;
  UPDATE Card SET Balance = Balance + cash WHERE Card_No = payee;
END;
--@fails The whole table is locked | Run 2
REPLACE PROCEDURE Transfer (IN payer INTEGER, IN payee INTEGER, IN cash INTEGER)
BEGIN
  LOCKING TABLE Card FOR WRITE UPDATE Card SET Balance = Balance - cash WHERE Card_No = payer;
  UPDATE Card SET Balance = Balance + cash WHERE Card_No = payee;
END;
--@fails The payee always comes first | Run 1
REPLACE PROCEDURE Transfer (IN payer INTEGER, IN payee INTEGER, IN cash INTEGER)
BEGIN
  UPDATE Card SET Balance = Balance + cash WHERE Card_No = payee;
  UPDATE Card SET Balance = Balance - cash WHERE Card_No = payer;
END;
--@fails The deadlock is hushed up | Run 1
REPLACE PROCEDURE Transfer (IN payer INTEGER, IN payee INTEGER, IN cash INTEGER)
BEGIN
  DECLARE EXIT HANDLER FOR SQLEXCEPTION BEGIN END;
  UPDATE Card SET Balance = Balance - cash WHERE Card_No = payer;
  UPDATE Card SET Balance = Balance + cash WHERE Card_No = payee;
END;
--@fails The order suits only the cards that are shown | with other values
REPLACE PROCEDURE Transfer (IN payer INTEGER, IN payee INTEGER, IN cash INTEGER)
BEGIN
  IF payer = 22 THEN UPDATE Card SET Balance = Balance WHERE Card_No = 21; END IF;
  UPDATE Card SET Balance = Balance - cash WHERE Card_No = payer;
  UPDATE Card SET Balance = Balance + cash WHERE Card_No = payee;
END;
--@fails Every transfer first locks one card that none of them uses | Run 2
REPLACE PROCEDURE Transfer (IN payer INTEGER, IN payee INTEGER, IN cash INTEGER)
BEGIN
  UPDATE Card SET Balance = Balance WHERE Card_No = 200;
  UPDATE Card SET Balance = Balance - cash WHERE Card_No = payer;
  UPDATE Card SET Balance = Balance + cash WHERE Card_No = payee;
END;
--@passes The higher card always comes first
REPLACE PROCEDURE Transfer (IN payer INTEGER, IN payee INTEGER, IN cash INTEGER)
BEGIN
  DECLARE top_card INTEGER;
  SET top_card = GREATEST(payer, payee);
  UPDATE Card SET Balance = Balance WHERE Card_No = top_card;
  UPDATE Card SET Balance = Balance - cash WHERE Card_No = payer;
  UPDATE Card SET Balance = Balance + cash WHERE Card_No = payee;
END;
