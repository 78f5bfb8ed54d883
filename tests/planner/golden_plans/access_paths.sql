CREATE UNIQUE INDEX (card) ON customer;
CREATE INDEX (buyer) ON sale;
CREATE INDEX (day_sold) ORDER BY VALUES (day_sold) ON sale;

-- The primary index names one AMP.
EXPLAIN SELECT town FROM customer WHERE id = 7;
--|  1) First, we do a single-AMP RETRIEVE step from DBC.customer by way
--|     of the unique primary index "DBC.customer.id = 7" with no residual
--|     conditions.  The estimated time for this step is 0.00 seconds.
--|  -> The row is sent directly back to the user as the result of
--|     statement 1.  The total estimated time is 0.00 seconds.

-- A USI's entry is on one AMP, and the row on another.
EXPLAIN SELECT town FROM customer WHERE card = 9007;
--|  1) First, we do a two-AMP RETRIEVE step from DBC.customer by way of
--|     unique index # 4 "DBC.customer.card = 9007" with no residual
--|     conditions.  The estimated time for this step is 0.01 seconds.
--|  -> The row is sent directly back to the user as the result of
--|     statement 1.  The total estimated time is 0.01 seconds.

-- Every AMP searches its own part of a NUSI.
EXPLAIN SELECT cents FROM sale WHERE buyer = 7;
--|  1) First, we lock DBC.sale in TD_MAP1 for read on a reserved RowHash
--|     to prevent global deadlock.
--|  2) Next, we lock DBC.sale in TD_MAP1 for read.
--|  3) We do an all-AMPs RETRIEVE step in TD_MAP1 from DBC.sale by way of
--|     index # 4 "DBC.sale.buyer = 7" with no residual conditions into
--|     Spool 1 (group_amps), which is built locally on the AMPs.  The
--|     size of Spool 1 is estimated with high confidence to be 20 rows (
--|     360 bytes).  The estimated time for this step is 0.02 seconds.
--|  4) Finally, we send out an END TRANSACTION step to all AMPs involved
--|     in processing the request.
--|  -> The contents of Spool 1 are sent back to the user as the result of
--|     statement 1.  The total estimated time is 0.02 seconds.

-- A value-ordered NUSI serves a range, and here has every column that is wanted.
EXPLAIN SELECT day_sold FROM sale WHERE day_sold > DATE '2024-12-20';
--|  1) First, we lock DBC.sale in TD_MAP1 for read on a reserved RowHash
--|     to prevent global deadlock.
--|  2) Next, we lock DBC.sale in TD_MAP1 for read.
--|  3) We do an all-AMPs RETRIEVE step in TD_MAP1 from DBC.sale by way of
--|     a traversal of index # 8 with a range constraint of (
--|     "DBC.sale.day_sold > DATE '2024-12-20'") without accessing the
--|     base table with no residual conditions into Spool 1 (group_amps),
--|     which is built locally on the AMPs.  The size of Spool 1 is
--|     estimated with high confidence to be 555 rows (9,990 bytes).  The
--|     estimated time for this step is 0.01 seconds.
--|  4) Finally, we send out an END TRANSACTION step to all AMPs involved
--|     in processing the request.
--|  -> The contents of Spool 1 are sent back to the user as the result of
--|     statement 1.  The total estimated time is 0.01 seconds.

-- No index helps.
EXPLAIN SELECT nr FROM sale WHERE cents = 7;
--|  1) First, we lock DBC.sale in TD_MAP1 for read on a reserved RowHash
--|     to prevent global deadlock.
--|  2) Next, we lock DBC.sale in TD_MAP1 for read.
--|  3) We do an all-AMPs RETRIEVE step in TD_MAP1 from DBC.sale by way of
--|     an all-rows scan with a condition of ("DBC.sale.cents = 7") into
--|     Spool 1 (group_amps), which is built locally on the AMPs.  The
--|     size of Spool 1 is estimated with high confidence to be 58 rows (
--|     1,044 bytes).  The estimated time for this step is 0.05 seconds.
--|  4) Finally, we send out an END TRANSACTION step to all AMPs involved
--|     in processing the request.
--|  -> The contents of Spool 1 are sent back to the user as the result of
--|     statement 1.  The total estimated time is 0.05 seconds.

-- No row can qualify.
EXPLAIN SELECT nr FROM sale WHERE cents = 7 AND cents = 8;
--|  1) First, we do a single-AMP RETRIEVE step from DBC.sale without
--|     reading a row, since ("(DBC.sale.cents = 7) AND (DBC.sale.cents =
--|     8)") cannot be true.  The estimated time for this step is 0.00
--|     seconds.
--|  -> The row is sent directly back to the user as the result of
--|     statement 1.  The total estimated time is 0.00 seconds.
