"""One adapter for each client. List a new one in `adapters.registry`."""
