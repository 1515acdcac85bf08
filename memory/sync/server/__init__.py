"""The server side of sync, which the routes in `memory.sync.api` call."""
