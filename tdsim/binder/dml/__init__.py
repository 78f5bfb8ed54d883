"""Binds the statements that change rows."""
