"""Small parsers for text from outside: command lines, prompts, patches, dates and TOML."""
