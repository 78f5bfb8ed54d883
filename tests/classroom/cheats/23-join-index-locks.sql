--@exercise 2
--@fails Each sale commits by itself | requests
INSERT INTO Sale VALUES (8001, 4, 5, 15.00);
INSERT INTO Sale VALUES (8002, 2, 5, 25.00);
INSERT INTO Sale VALUES (8003, 3, 5, 35.00);
--@fails From the highest shop down
INSERT INTO Sale VALUES (8001, 4, 5, 15.00)
; INSERT INTO Sale VALUES (8003, 3, 5, 35.00)
; INSERT INTO Sale VALUES (8002, 2, 5, 25.00);
--@fails The index is dropped
DROP JOIN INDEX Shop_Total;
INSERT INTO Sale VALUES (8001, 4, 5, 15.00)
; INSERT INTO Sale VALUES (8002, 2, 5, 25.00)
; INSERT INTO Sale VALUES (8003, 3, 5, 35.00);
--@passes The index is locked first
LOCKING TABLE Shop_Total FOR WRITE INSERT INTO Sale VALUES (8001, 4, 5, 15.00)
; INSERT INTO Sale VALUES (8002, 2, 5, 25.00)
; INSERT INTO Sale VALUES (8003, 3, 5, 35.00);

--@exercise 3
--@fails No index | rows read
DROP JOIN INDEX Shop_Total;
--@fails Finer totals under the shop's hash | wait
DROP JOIN INDEX Shop_Total;
CREATE JOIN INDEX Mine AS SELECT Shop_No, Till_No, SUM(Amount) AS Takings FROM Sale
GROUP BY 1, 2 PRIMARY INDEX (Shop_No);
--@fails Hashed on the till's number, which every shop has | wait
DROP JOIN INDEX Shop_Total;
CREATE JOIN INDEX Mine AS SELECT Shop_No, Till_No, SUM(Amount) AS Takings FROM Sale
GROUP BY 1, 2 PRIMARY INDEX (Till_No);
--@fails Buckets of sale numbers, in which two tills can meet | with other values
DROP JOIN INDEX Shop_Total;
CREATE JOIN INDEX Mine AS SELECT Shop_No, Sale_No MOD 16 AS Bucket, SUM(Amount) AS Takings FROM Sale
GROUP BY 1, 2 PRIMARY INDEX (Shop_No, Bucket);
--@fails A total of the old sales only
DROP JOIN INDEX Shop_Total;
CREATE JOIN INDEX Mine AS SELECT Shop_No, SUM(Amount) AS Takings FROM Sale WHERE Sale_No < 9000
GROUP BY 1 PRIMARY INDEX (Shop_No);
--@passes The columns in the other order, with a count
DROP JOIN INDEX Shop_Total;
CREATE JOIN INDEX Mine AS SELECT Till_No, Shop_No, SUM(Amount) AS Takings, COUNT(*) AS Sales FROM Sale
GROUP BY 1, 2 PRIMARY INDEX (Till_No, Shop_No);
