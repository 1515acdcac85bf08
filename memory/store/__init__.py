"""The database, SQLite or PostgreSQL: opening it, keeping its schema current, and writing to it."""
