"""The transcripts app: reads agents' past sessions and git commits, and learns from them.

`readers` parse each client's files, `ingest` runs them, `storage` saves the turns, `analysis` draws
diaries and rules from those, and `retrieval` finds them again.
"""
