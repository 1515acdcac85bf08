"""An app that reads a project's code: it packs and maps it, and marks entries that it outdates."""
