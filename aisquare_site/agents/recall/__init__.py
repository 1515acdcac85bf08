"""`recall`: one answer from entries, recent events, gbrain and past sessions."""
