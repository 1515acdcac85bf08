"""Builds the text that is indexed for an entry, on either database."""

from memory.models import Entry, Kind
from memory.search import terms
from memory.transcripts.models import Turn

# Automatic activity is indexed apart, or its bulk would make the words of a decision look common.
MAIN, LOG = "memory_search", "memory_log"
TURNS = "memory_turn_search"
# The weights of the title, the body and the labels.
WEIGHTS = (2.0, 1.0, 1.5)

Row = tuple[int, str, str, str]


def of_entry(entry: Entry) -> Row:
    """Return an entry's row for the index: its key, title, body and labels."""
    return (
        entry.pk,
        _spaced(entry.title),
        _spaced(f"{entry.text}\n{entry.why}\n{_other_words(entry)}"),
        _spaced(" ".join([*entry.tags, *entry.files, entry.action])),
    )


def of_turn(turn: Turn) -> str:
    """Each telling word once. The index only finds candidates, which are scored on their text."""
    said = f"{turn.text} {turn.error}"
    found = dict.fromkeys(terms.words(" ".join(dict.fromkeys(said.split()))))
    return terms.for_stemmer(" ".join([word for word in found if word not in terms.STOP_WORDS]))


def is_beginning(word: str) -> bool:
    """Return whether a word must be searched as a prefix.

    Scripts without spaces are indexed in pairs of characters, so a single one is the start of a
    pair.
    """
    return len(word) == 1 and terms.is_unspaced(word)


def _other_words(entry: Entry) -> str:
    side = getattr(entry, entry.kind, None) if entry.kind in (Kind.PAGE, Kind.SKILL) else None
    return side.other_words() if side else ""


def _spaced(text: str) -> str:
    return terms.for_stemmer(" ".join(terms.words(text)))
