"""The client side of sync, which a logged-in home runs."""
