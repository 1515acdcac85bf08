"""The base that every management command builds on, and the output of the entry commands."""
