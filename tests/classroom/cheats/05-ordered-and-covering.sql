--@exercise 2
--@fails The first day left out
SELECT SUM(Amount) FROM Invoice WHERE Billed BETWEEN DATE '2025-05-13' AND DATE '2025-05-21';
--@fails A day too many
SELECT SUM(Amount) FROM Invoice WHERE Billed BETWEEN DATE '2025-05-12' AND DATE '2025-05-22';
--@fails The 30 days left out
SELECT SUM(Amount) FROM Invoice WHERE Billed BETWEEN DATE '2025-06-11' AND DATE '2025-06-20';
--@passes The dates worked out by hand
SELECT SUM(Amount) FROM Invoice WHERE Billed > DATE '2025-05-11' AND Billed < DATE '2025-05-22';

--@exercise 3
--@fails An index of the one quarter | with other values
CREATE JOIN INDEX One AS SELECT License_Plate, Expires_On FROM BMV_Table
WHERE Expires_On BETWEEN DATE '2027-01-01' AND DATE '2027-03-31';
--@passes A join index in date order
CREATE JOIN INDEX Due AS SELECT License_Plate, Expires_On FROM BMV_Table
ORDER BY Expires_On PRIMARY INDEX (License_Plate);
