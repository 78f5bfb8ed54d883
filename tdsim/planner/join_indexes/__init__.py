"""Reading join and hash indexes in place of their tables, and keeping them current."""
