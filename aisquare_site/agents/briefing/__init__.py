"""What a session is told: one ranked text within one budget."""
