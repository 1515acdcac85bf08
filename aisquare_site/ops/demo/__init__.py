"""The `demo` command: a scripted team that runs the real hooks and commands in a temporary home."""
