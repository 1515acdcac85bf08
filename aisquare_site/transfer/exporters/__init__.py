"""Memory written to files: a block in what agents already read, or a store of plain Markdown."""
