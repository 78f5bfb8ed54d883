"""The front end for a terminal: the prompt, single keys and the pager."""
