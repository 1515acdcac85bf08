"""The users, keys and memberships of a team server, with its logins and its audit log."""
