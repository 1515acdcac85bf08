"""Opens the database (the store) on SQLite or PostgreSQL, migrates it, and runs its writes."""
