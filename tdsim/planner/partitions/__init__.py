"""Which partitions a step must read."""
