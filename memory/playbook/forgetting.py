"""Evidence may quote a prompt or an entry, and must not outlive its purge."""

import re
from collections.abc import Collection

from memory.core import text
from memory.models import Evidence

# Shorter words may be the same by chance.
SHORTEST_QUOTE = 12


def erase_quotes(texts: Collection[str], session_id: str | None = None, scope: str = "") -> None:
    """Call inside the erasing transaction. The verdicts stay."""
    purged = {_letters(words) for words in texts}
    quoting = Evidence.objects.exclude(reason="")
    if session_id is not None:
        quoting = quoting.filter(session_id=session_id)
    if scope:
        quoting = quoting.filter(entry__scope=scope)
    for pk, reason in list(quoting.values_list("pk", "reason")):
        quote = _letters(reason)
        if any(_overlap(quote, words) for words in purged):
            Evidence.objects.filter(pk=pk).update(reason="")


def _letters(words: str) -> str:
    """A lesson is its prompt with the punctuation tidied."""
    return " ".join(re.findall(r"\w+", text.folded(words))) or words


def _overlap(one: str, other: str) -> bool:
    shorter, longer = sorted((one, other), key=len)
    return shorter == longer or (len(shorter) >= SHORTEST_QUOTE and shorter in longer)
