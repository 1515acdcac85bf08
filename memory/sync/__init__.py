"""Memory between machines: what both ends share, the `server` and the `client`."""
