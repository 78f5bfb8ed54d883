"""What Teradata hides: where rows live, what a plan did, why it won, and what would be better.

Everything here returns plain data, which tdsim/display shows. Nothing changes the database.
"""
