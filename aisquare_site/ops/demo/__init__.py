"""A scripted team that plays through the real hooks and commands, on a throw-away machine."""
