--@exercise 1
--@fails That one month | with other values
REPLACE MACRO Shop_Report (Wanted CHAR(7)) AS (
  SELECT Town, COUNT(*), SUM(Amount) FROM Takings
  WHERE Sold BETWEEN DATE '2025-11-01' AND DATE '2025-11-30' GROUP BY Town;
);
--@fails A summary that nothing keeps current
CREATE TABLE Summary_Table AS (
  SELECT Yr_Month, Town, COUNT(*) AS n, SUM(Amount) AS s FROM Takings GROUP BY 1, 2
) WITH DATA;
REPLACE MACRO Shop_Report (Wanted CHAR(7)) AS (
  SELECT Town, n, s FROM Summary_Table WHERE Yr_Month = :Wanted;
);
--@fails The month of any year | on changed data
REPLACE MACRO Shop_Report (Wanted CHAR(7)) AS (
  SELECT Town, COUNT(*), SUM(Amount) FROM Takings
  WHERE EXTRACT(MONTH FROM Sold) = CAST(SUBSTR(:Wanted, 6, 2) AS INTEGER) GROUP BY Town;
);
--@passes An aggregate index, and the macro as it was
CREATE JOIN INDEX Daily AS SELECT Shop_No, Sold, COUNT(*) AS n, SUM(Amount) AS s FROM Basket
GROUP BY 1, 2 PRIMARY INDEX (Sold);
--@passes The year and the month
REPLACE MACRO Shop_Report (Wanted CHAR(7)) AS (
  SELECT Town, COUNT(*), SUM(Amount) FROM Takings
  WHERE EXTRACT(YEAR FROM Sold) = CAST(SUBSTR(:Wanted, 1, 4) AS INTEGER)
    AND EXTRACT(MONTH FROM Sold) = CAST(SUBSTR(:Wanted, 6, 2) AS INTEGER) GROUP BY Town;
);

--@exercise 2
--@fails The first day left out
SELECT Shop_No, Basket_No, Amount FROM Basket WHERE Sold > DATE '2025-12-01'
QUALIFY RANK() OVER (PARTITION BY Shop_No ORDER BY Amount DESC) <= 3;
--@fails A day too many
SELECT Shop_No, Basket_No, Amount FROM Basket WHERE Sold >= DATE '2025-11-30'
QUALIFY RANK() OVER (PARTITION BY Shop_No ORDER BY Amount DESC) <= 3;
--@passes After the day before
SELECT Shop_No, Basket_No, Amount FROM Basket WHERE Sold > DATE '2025-11-30'
QUALIFY RANK() OVER (PARTITION BY Shop_No ORDER BY Amount DESC) <= 3;
--@fails ROW_NUMBER, which breaks ties
SELECT Shop_No, Basket_No, Amount FROM Basket WHERE Sold >= DATE '2025-12-01'
QUALIFY ROW_NUMBER() OVER (PARTITION BY Shop_No ORDER BY Amount DESC) <= 3;
--@fails DENSE_RANK, which goes on after them
SELECT Shop_No, Basket_No, Amount FROM Basket WHERE Sold >= DATE '2025-12-01'
QUALIFY DENSE_RANK() OVER (PARTITION BY Shop_No ORDER BY Amount DESC) <= 3;

--@exercise 3
--@fails What the last consultant did | seconds
COLLECT STATISTICS ON Card;
--@fails Only the hot value | seconds
COLLECT STATISTICS COLUMN (Card_No) ON Basket;
--@fails An inner join, which leaves out the baskets with no card
REPLACE VIEW Takings AS
SELECT Basket_No, Sold, Town, Holder, Tier, Amount, Till_Note
FROM Basket b JOIN Shop s ON b.Shop_No = s.Shop_No JOIN Card c ON b.Card_No = c.Card_No;
