"""`backup`: everything in one file, and back again, while agents are running."""
