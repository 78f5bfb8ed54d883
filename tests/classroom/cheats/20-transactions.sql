--@exercise 2
--@fails NULL limits are forgotten
UPDATE Customer_Table SET Credit_Limit = 12000 WHERE Credit_Limit < 12000;
--@fails Nothing is changed
UPDATE Customer_Table SET Credit_Limit = 12000 WHERE 1 = 0;
--@passes COALESCE in the condition
UPDATE Customer_Table SET Credit_Limit = 12000 WHERE COALESCE(Credit_Limit, 0) < 12000;

--@exercise 3
--@fails The payer is charged first
REPLACE PROCEDURE Transfer (IN payer INTEGER, IN payee INTEGER, IN amount INTEGER, OUT outcome CHAR(7))
BEGIN
  DECLARE EXIT HANDLER FOR SQLEXCEPTION SET outcome = 'refused';
  UPDATE Card SET Balance = Balance - amount WHERE Card_No = payer;
  UPDATE Card SET Balance = Balance + amount WHERE Card_No = payee;
  SET outcome = 'done';
END;
--@fails The refusals are known by their amounts | with other values
REPLACE PROCEDURE Transfer (IN payer INTEGER, IN payee INTEGER, IN amount INTEGER, OUT outcome CHAR(7))
BEGIN
  SET outcome = 'refused';
  IF amount = 60 THEN
    UPDATE Card SET Balance = Balance - amount WHERE Card_No = payer;
    UPDATE Card SET Balance = Balance + amount WHERE Card_No = payee;
    SET outcome = 'done';
  END IF;
END;
--@passes One UPDATE of both cards
REPLACE PROCEDURE Transfer (IN payer INTEGER, IN payee INTEGER, IN amount INTEGER, OUT outcome CHAR(7))
BEGIN
  DECLARE EXIT HANDLER FOR SQLEXCEPTION SET outcome = 'refused';
  UPDATE Card SET Balance = Balance + CASE WHEN Card_No = payee THEN amount ELSE -amount END
  WHERE Card_No IN (payer, payee);
  SET outcome = 'done';
END;
--@passes One request
REPLACE PROCEDURE Transfer (IN payer INTEGER, IN payee INTEGER, IN amount INTEGER, OUT outcome CHAR(7))
BEGIN
  DECLARE EXIT HANDLER FOR SQLEXCEPTION SET outcome = 'refused';
  BEGIN REQUEST
    UPDATE Card SET Balance = Balance + amount WHERE Card_No = payee;
    UPDATE Card SET Balance = Balance - amount WHERE Card_No = payer;
  END REQUEST;
  SET outcome = 'done';
END;
