"""Template tags of the Memory page."""
