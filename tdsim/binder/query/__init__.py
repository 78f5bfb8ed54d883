"""Binds queries. selects.py takes the clauses of one SELECT in turn."""
