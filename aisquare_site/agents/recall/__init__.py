"""The `recall` search, over entries, recent bus events, gbrain and past sessions."""
