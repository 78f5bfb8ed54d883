"""What the binder, the planner, the executor and EXPLAIN all speak: blocks, steps and costs."""
