"""`import`: a source reads a path into neutral items, and one service applies them."""
