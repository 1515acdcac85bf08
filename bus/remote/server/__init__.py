"""The team server's end of a bus that members' machines share."""
