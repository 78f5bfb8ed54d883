-- Every golden file starts from these tables, on 8 AMPs.
-- Sale n is by customer n MOD 2000 + 1, of item n MOD 50, on one of the 360 days from 2024-01-01.
CREATE TABLE customer (id INTEGER NOT NULL, town INTEGER NOT NULL, card INTEGER NOT NULL, notes CHAR(200))
UNIQUE PRIMARY INDEX (id);
CREATE TABLE item (id INTEGER NOT NULL, kind INTEGER, label CHAR(20)) UNIQUE PRIMARY INDEX (id);
CREATE TABLE sale (nr INTEGER NOT NULL, buyer INTEGER, item INTEGER, day_sold DATE, cents INTEGER, memo CHAR(200))
UNIQUE PRIMARY INDEX (nr);

INSERT INTO customer SELECT day_of_calendar AS n, n MOD 100, n + 9000, 'x'
FROM Sys_Calendar.Calendar WHERE n <= 2000;
INSERT INTO item SELECT day_of_calendar - 1 AS n, n MOD 5, 'x' FROM Sys_Calendar.Calendar WHERE n < 50;
INSERT INTO sale SELECT day_of_calendar AS n, n MOD 2000 + 1, n MOD 50, DATE '2024-01-01' + n MOD 360, n MOD 700, 'x'
FROM Sys_Calendar.Calendar WHERE n <= 40000;

COLLECT STATISTICS COLUMN (id), COLUMN (town), COLUMN (card) ON customer;
COLLECT STATISTICS COLUMN (id), COLUMN (kind) ON item;
COLLECT STATISTICS COLUMN (nr), COLUMN (buyer), COLUMN (item), COLUMN (day_sold), COLUMN (cents) ON sale;
