"""Builds the text that is indexed for an entry, on either database."""

from memory import kinds
from memory.models import Entry
from memory.search import terms

# Automatic activity is indexed apart, or its bulk would make the words of a decision look common.
MAIN, LOG = "memory_search", "memory_log"
# The weights of the title, the body and the labels.
WEIGHTS = (2.0, 1.0, 1.5)

Row = tuple[int, str, str, str]


def of_entry(entry: Entry) -> Row:
    """Return an entry's row for the index: its key, title, body and labels."""
    return (
        entry.pk,
        _spaced(entry.heading),
        _spaced(f"{entry.text}\n{entry.why}\n{kinds.of(entry).search_words(entry)}"),
        _spaced(" ".join([*entry.tags, *entry.files, entry.action])),
    )


def is_beginning(word: str) -> bool:
    """Return whether a word must be searched as a prefix.

    Scripts without spaces are indexed in pairs of characters, so a single one is the start of a
    pair.
    """
    return len(word) == 1 and terms.is_unspaced(word)


def _spaced(text: str) -> str:
    return terms.for_stemmer(" ".join(terms.words(text)))
