"""Keeps a rule or fact that has ended from coming back in a quotation of its prompt."""

import copy

from django.db.models import Exists, OuterRef, QuerySet

from memory.core import text
from memory.models import Entry, Kind
from memory.models.entries import Status, scope_of
from memory.models.prepared import Prepared, Slot
from memory.transcripts.models import Turn, TurnKind
from memory.transcripts.retrieval import exchanges

MARK = "[a rule or fact that has since ended]"
ENDED = (Status.SUPERSEDED, Status.ARCHIVED, Status.DELETED)
LATEST = 50


def ended_quotes(owner_id: int, project_id: str) -> list[str]:
    """Return the user's sentences that made a rule or fact which has since ended."""
    return [entry.quote for entry in _ended(own=scope_of(owner_id, None), project=project_id)]


def without(turns: list[Turn], quotes: list[str]) -> list[Turn]:
    """Return the turns with these quotes masked.

    A prompt that said nothing else is dropped, with the agent's answers to it.
    """
    kept, is_dropped = [], False
    for turn in turns:
        if turn.voice == TurnKind.USER:
            is_dropped = False
            if quotes and (held := [one for one in quotes if one in text.one_line(turn.text)]):
                turn = copy.copy(turn)
                for quote in held:
                    turn.text = text.one_line(turn.text).replace(quote, MARK)
                is_dropped = len(exchanges.subject_of(turn.text.replace(MARK, ""))) < 2
        if not (is_dropped and turn.voice in (TurnKind.USER, TurnKind.AGENT)):
            kept.append(turn)
    return kept


@Prepared
def _ended() -> QuerySet[Entry]:
    scopes: list = [Slot("own"), Slot("project")]
    ended = Entry.objects.filter(scope__in=scopes, status__in=ENDED).exclude(quote="")
    # A note is removed if it was for one task only, and that task's hand-off still needs it.
    ended = ended.exclude(status=Status.DELETED, kind=Kind.NOTE)
    # One sentence may have ended one entry and made another.
    standing = Entry.objects.active().filter(scope=OuterRef("scope"), quote=OuterRef("quote"))
    return ended.exclude(Exists(standing)).only("quote").order_by("-updated_at")[:LATEST]
