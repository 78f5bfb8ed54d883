"""The advisor: from a workload to a set of changes that is proved to make it cheaper.

`search.py` chooses among the proposals of `table_designs.py`, `join_indexes.py` and `rewrites.py`,
by trying them on copies of the system (`trials.py`). `advice.py` measures what it chose once more,
for the report, and `applying.py` makes the changes.
"""
