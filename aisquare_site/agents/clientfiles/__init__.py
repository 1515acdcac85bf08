"""The instruction files that clients load by themselves, and what these hold."""
