--@exercise 2
--@fails Drop the index, and forget it | Of_Rep
DROP JOIN INDEX Of_Rep;
UPDATE Invoice SET Amount = Amount * 1.25;
--@fails Build a smaller one of the same name | Of_Rep
DROP JOIN INDEX Of_Rep;
UPDATE Invoice SET Amount = Amount * 1.25;
CREATE JOIN INDEX Of_Rep AS SELECT Rep, Invoice_No, Amount FROM Invoice
WHERE Rep = 1 PRIMARY INDEX (Rep);
--@fails Build them all again | seconds
DROP JOIN INDEX Of_Rep;
DROP JOIN INDEX Of_Day;
DROP INDEX (Ship_Method) ON Invoice;
UPDATE Invoice SET Amount = Amount * 1.25;
CREATE INDEX (Ship_Method) ON Invoice;
CREATE JOIN INDEX Of_Rep AS SELECT Rep, Invoice_No, Amount FROM Invoice PRIMARY INDEX (Rep);
CREATE JOIN INDEX Of_Day AS SELECT Billed, Invoice_No, Ship_Method FROM Invoice
PRIMARY INDEX (Billed);

--@exercise 3
--@fails No index at all | AMPs used
DROP JOIN INDEX Of_Rep;
DROP JOIN INDEX Of_Day;
DROP INDEX (Ship_Method) ON Invoice;
--@fails An index of the one rep | with other values
DROP JOIN INDEX Of_Rep;
DROP JOIN INDEX Of_Day;
DROP INDEX (Ship_Method) ON Invoice;
CREATE JOIN INDEX One AS SELECT Rep, Invoice_No, Amount FROM Invoice
WHERE Rep = 1003602 PRIMARY INDEX (Rep);
--@fails Nothing to load | Incoming differs
DELETE FROM Incoming;
