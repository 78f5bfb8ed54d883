"""Turns bound statements into steps, choosing by estimated cost. docs/internals/ explains how.

queries.py      plans a query block, with the help of all that follows
rewrite/        other forms of a block that have the same answer
join_indexes/   the forms in which an index stands for some tables; the upkeep of those indexes
estimation/     how many rows each step will give
access.py       the ways to read one table; partitions/ says which parts of it
joins/          join order, geography and method
candidates.py   the partial plans that these pass to each other, and their costs
dml/            the steps that write; definitions.py has those of DDL
locks.py        the locks of a whole request
"""
