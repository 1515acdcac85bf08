"""The page on which a person reads a task's diff, comments on it, and approves it."""
