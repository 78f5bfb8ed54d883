"""Resolves names and types: syntax trees become query blocks and catalog definitions.

Each of query/, dml/ and ddl/ binds one family of statements, and may use those before it. What they
all share is here at the top: names, scopes, expressions and subqueries.
"""
