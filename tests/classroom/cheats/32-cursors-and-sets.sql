--@exercise 2
--@fails The bound on the stock is taken in | Stock differs
UPDATE Stock SET Price = CASE WHEN On_Hand <= 30 THEN Price + 5 WHEN Price > 15 THEN Price - 2 ELSE Price END;
--@fails The bound on the price is taken in | Stock differs
UPDATE Stock SET Price = CASE WHEN On_Hand < 30 THEN Price + 5 WHEN Price >= 15 THEN Price - 2 ELSE Price END;
--@fails One UPDATE for each branch, which gets a NULL wrong | Stock differs
UPDATE Stock SET Price = Price + 5 WHERE On_Hand < 30;
UPDATE Stock SET Price = Price - 2 WHERE On_Hand >= 30 AND Price > 15;
--@fails The loop under another name | requests
CREATE PROCEDURE Mine () CALL Reprice ();
CALL Mine ();
--@passes One UPDATE for each branch, with care
UPDATE Stock SET Price = Price - 2 WHERE (On_Hand >= 30 OR On_Hand IS NULL) AND Price > 15;
UPDATE Stock SET Price = Price + 5 WHERE On_Hand < 30;

--@exercise 3
--@fails A request that takes the last one is called late | Late differs
INSERT INTO Late
SELECT Request_No, SUM(Quantity) OVER (PARTITION BY w.Product_No ORDER BY Request_No
                                       ROWS UNBOUNDED PRECEDING) - COALESCE(On_Hand, 0) AS Short_By
FROM Wanted w LEFT JOIN Stock s ON w.Product_No = s.Product_No QUALIFY Short_By >= 0;
--@fails An inner join, which forgets a product with no stock | Late differs
INSERT INTO Late
SELECT Request_No, SUM(Quantity) OVER (PARTITION BY w.Product_No ORDER BY Request_No
                                       ROWS UNBOUNDED PRECEDING) - On_Hand AS Short_By
FROM Wanted w JOIN Stock s ON w.Product_No = s.Product_No QUALIFY Short_By > 0;
--@passes A join to the earlier requests
INSERT INTO Late
SELECT w.Request_No, SUM(x.Quantity) - COALESCE(MAX(On_Hand), 0) AS Short_By
FROM Wanted w JOIN Wanted x ON x.Product_No = w.Product_No AND x.Request_No <= w.Request_No
LEFT JOIN Stock s ON w.Product_No = s.Product_No GROUP BY 1 HAVING Short_By > 0;
