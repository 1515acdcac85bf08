"""The checks of the `doctor` command. Each result says how to fix what it found."""
