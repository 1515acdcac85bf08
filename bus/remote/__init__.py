"""A bus that several machines share through a team server: the `client` and `server` ends."""
