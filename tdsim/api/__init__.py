"""tdsim's interfaces for Python programs."""
