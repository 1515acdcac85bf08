"""The end of sync that `serve` runs."""
