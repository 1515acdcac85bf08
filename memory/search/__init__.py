"""Searches entries by their words, and by meaning if a model is on.

`terms` splits text into words and `indexes` stores them. `keywords` searches by words alone,
`hybrid` ranks by words (`bm25`) and meaning for `recall`, and `prompt_matches` picks the entries
for a prompt.
"""
