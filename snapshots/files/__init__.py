"""Lists, reads and caches the files of a checkout."""
