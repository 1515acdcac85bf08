"""Extracts the words that say what a sentence is about."""

from memory.language.claims import stem
from memory.search import passages, terms

# Ways of giving or ending an order, whatever its subject.
_PHRASING = frozenset(
    """rule rules forget scratch scrap drop remove delete cancel ignore change remember longer
    anymore applies apply instead user forward""".split()  # noqa: SIM905
)


def of(sentence: str) -> frozenset[str]:
    """Return the stems of the sentence's subject, by which two sentences can be compared."""
    words = set(terms.words(sentence)) - passages.CHATTER - _PHRASING
    return frozenset(stem(word) for word in words if len(word) > 1 or not "a" <= word <= "z")
