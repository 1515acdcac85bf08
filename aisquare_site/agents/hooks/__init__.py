"""The hook handlers. Each takes a client-neutral `HookEvent` and returns text for the model."""
