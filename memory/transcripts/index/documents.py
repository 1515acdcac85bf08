"""Builds the text that is indexed for a turn, on either database."""

from memory.search import terms
from memory.transcripts.models import Turn


def of_turn(turn: Turn) -> str:
    """Return each word but stop words, once. The index only finds candidates to score later."""
    said = f"{turn.text} {turn.error}"
    found = dict.fromkeys(terms.words(" ".join(dict.fromkeys(said.split()))))
    return terms.for_stemmer(" ".join([word for word in found if word not in terms.STOP_WORDS]))
