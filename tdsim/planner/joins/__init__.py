"""Join order, geography and method, which are chosen together."""
