"""The server's side of a bus that members' machines share."""
