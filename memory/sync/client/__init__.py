"""The end of sync that a logged-in home runs."""
