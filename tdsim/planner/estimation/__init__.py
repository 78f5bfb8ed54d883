"""How many rows each step will give, judged from statistics and samples."""
