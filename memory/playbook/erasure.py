"""Erases quotations of a purged text from evidence, entries and revisions."""

import re
from collections.abc import Collection

from django.db.models import TextField
from django.db.models.functions import Cast

from memory.core import text
from memory.models import Entry, Revision
from memory.playbook.models import Evidence

# Shorter words may be the same by chance.
SHORTEST_QUOTE = 12


def erase_quotes(texts: Collection[str], session_id: str | None = None, scope: str = "") -> None:
    """Blank the quotes of these texts, and keep the verdicts. Call in the purge's transaction."""
    purged = {_letters(words) for words in texts}

    def is_purged(quote: str) -> bool:
        letters = _letters(quote)
        return any(_overlap(letters, words) for words in purged)

    evidence, entries = Evidence.objects.exclude(reason=""), Entry.objects.exclude(quote="")
    # Our PostgreSQL tables keep JSON as text, which has no operator for keys.
    as_text = Revision.objects.alias(written=Cast("attributes", TextField()))
    revisions = as_text.filter(written__contains='"quote":')
    if session_id is not None:
        evidence = evidence.filter(session_id=session_id)
        entries = entries.filter(session_id=session_id)
        revisions = revisions.filter(session_id=session_id)
    if scope:
        evidence, entries = evidence.filter(entry__scope=scope), entries.filter(scope=scope)
        revisions = revisions.filter(entry__scope=scope)
    for pk, reason in list(evidence.values_list("pk", "reason")):
        if is_purged(reason):
            Evidence.objects.filter(pk=pk).update(reason="")
    for pk, quote in list(entries.values_list("pk", "quote")):
        if is_purged(quote):
            Entry.objects.filter(pk=pk).update(quote="")
    for pk, attributes in list(revisions.values_list("pk", "attributes")):
        if is_purged(attributes.pop("quote")):
            Revision.objects.filter(pk=pk).update(attributes=attributes)


def _letters(words: str) -> str:
    """Return only the words, because a lesson is its prompt with the punctuation tidied."""
    return " ".join(re.findall(r"\w+", text.folded(words))) or words


def _overlap(one: str, other: str) -> bool:
    shorter, longer = sorted((one, other), key=len)
    return shorter == longer or (len(shorter) >= SHORTEST_QUOTE and shorter in longer)
