"""The wiki: linked Markdown pages. Each page is an `Entry` with a `Page` row beside it."""
