"""Plans the statements that change rows, with their constraints and triggers."""
