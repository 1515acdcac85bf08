"""The admin's pages for memory. They parse, call a service and render; none saves a model."""

from memory.admin import (
    accounts,
    entries,
    evidence,
    provenance,
    records,
    rules,
    skills,
    sync,
    transcripts,
    wiki,
)

__all__ = [
    "accounts",
    "entries",
    "evidence",
    "provenance",
    "records",
    "rules",
    "skills",
    "sync",
    "transcripts",
    "wiki",
]
