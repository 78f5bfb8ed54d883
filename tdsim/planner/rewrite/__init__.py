"""Changes to a query block that keep its answer. rules.py lists them in their order."""
