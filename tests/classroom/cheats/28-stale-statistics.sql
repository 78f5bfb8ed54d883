--@exercise 2
--@fails Collect everything
COLLECT STATISTICS ON Sale;
--@fails The oldest two | estimate error
COLLECT STATISTICS COLUMN (Sold), COLUMN (Status) ON Sale;
--@fails The summary | estimate error
COLLECT SUMMARY STATISTICS ON Sale;
--@fails Drop them, and hope for a lucky guess | estimate error
DROP STATISTICS COLUMN (Status), COLUMN (Batch) ON Sale;

--@exercise 3
--@fails The first day left out
SELECT Status, SUM(Amount) FROM Sale, Control WHERE Job = 'bonus' AND Sold > Since GROUP BY 1;
--@fails Today's date, written in
SELECT Status, SUM(Amount) FROM Sale WHERE Sold >= DATE '2025-11-01' GROUP BY 1;
--@fails A date that happens to be early enough today
SELECT Status, SUM(Amount) FROM Sale WHERE Sold >= DATE '2025-11-01'
AND Sold >= (SELECT Since FROM Control WHERE Job = 'bonus') GROUP BY 1;
--@passes A join to the one row
SELECT Status, SUM(Amount) FROM Sale, Control WHERE Job = 'bonus' AND Sold >= Since GROUP BY 1;
