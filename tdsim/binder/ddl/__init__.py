"""Binds the statements that change the catalog. definitions.py chooses the file for each."""
