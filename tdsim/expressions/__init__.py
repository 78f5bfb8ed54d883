"""Typed expressions, the registry of SQL functions, and their kernels.

They sit below the catalog, which stores them in index definitions, and below the binder and the
planner, which fold constants with the same kernels that the AMPs run.

`build.call("+", [a, b])` looks + up in `registry`, asks its rule in `signatures` for the types,
converts the arguments, and folds constants. `evaluate` later runs its kernel over a batch of rows.
"""
