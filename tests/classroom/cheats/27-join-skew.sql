--@exercise 2
--@fails Only the hot caller | skew
COLLECT STATISTICS COLUMN (Caller) ON Ticket;
--@fails Only the NULLs | skew
COLLECT STATISTICS COLUMN (Agent_No) ON Ticket;
--@fails Every join column, without looking
COLLECT STATISTICS COLUMN (Caller), COLUMN (Agent_No), COLUMN (Billed_To) ON Ticket;
--@fails Give the hot rows other values | Ticket differs
UPDATE Ticket SET Caller = Billed_To, Agent_No = Ticket_No + 900000;

--@exercise 3
--@fails Just drop the COALESCE
SELECT Ticket_No, Site, Last_Name, Email
FROM Ticket t LEFT JOIN Employee_Table e ON t.Agent_No = e.Employee_No;
--@fails Inner joins, which lose the tickets of an agent who has left
SELECT Ticket_No, Site, Last_Name, Email
FROM Ticket t JOIN Employee_Table e ON t.Agent_No = e.Employee_No
UNION ALL
SELECT Ticket_No, Site, Last_Name, Email
FROM Ticket t JOIN Employee_Table e ON e.Employee_No = 1000007 WHERE t.Agent_No IS NULL;
--@passes The supervisor in a join of her own
SELECT Ticket_No, Site,
       CASE WHEN Agent_No IS NULL THEN s.Last_Name ELSE e.Last_Name END,
       CASE WHEN Agent_No IS NULL THEN s.Email ELSE e.Email END
FROM Ticket t
LEFT JOIN Employee_Table e ON COALESCE(t.Agent_No, -Ticket_No) = e.Employee_No
LEFT JOIN Employee_Table s ON s.Employee_No = 1000007;
--@passes Statistics on the expression
COLLECT STATISTICS COLUMN (COALESCE(Agent_No, 1000007)) AS Listed_Under ON Ticket;
SELECT Ticket_No, Site, Last_Name, Email
FROM Ticket t LEFT JOIN Employee_Table e ON COALESCE(t.Agent_No, 1000007) = e.Employee_No;
