"""What tdsim has of BTEQ, Teradata's tool for scripts: its commands, status values and reports."""
