"""BTEQ's dot commands. shell/commands/ has tdsim's own."""
