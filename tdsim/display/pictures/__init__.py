"""Turns what tdsim/insight finds into figures. Colour only repeats what shapes and words say."""
