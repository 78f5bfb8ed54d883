"""Binds the functions that have syntax of their own: aggregates, windows, RANGE_N and CASE_N."""
