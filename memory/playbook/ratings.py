"""Reads a rule's current rating from its stored score."""

from collections.abc import Iterable
from datetime import datetime

from django.db.models import F, Q
from django.db.models.functions import Coalesce
from django.utils import timezone

from memory.access.actors import ActorKind
from memory.models import Entry, Kind, Status
from memory.playbook import confidence
from memory.playbook.confidence import Rating, SessionFeedback
from memory.playbook.models import Evidence, Score

# Of active rules, those that no person wrote, approved or pinned.
PROMOTED = Q(score__promoted=True, pinned=False) & ~Q(author_kind=ActorKind.PERSON)
MINED = ("learned", "directive")
# Orders a person's rules by their confidence.
BALANCE = Coalesce(F("score__helpful") - confidence.HARM_WEIGHT * F("score__harmful"), 0)


def is_learned(entry: Entry, score: Score) -> bool:
    """Return whether the rule rests on evidence alone, with no person behind it."""
    is_adopted = entry.pinned or entry.author_kind == ActorKind.PERSON
    return entry.status == Status.PROPOSED or (score.promoted and not is_adopted)


def score_of(entry: Entry) -> Score:
    return getattr(entry, "score", None) or Score()


def of(entry: Entry, now: datetime | None = None) -> Rating:
    """Return the rule's rating now. For many entries, read them with `select_related("score")`."""
    score = score_of(entry)
    if is_learned(entry, score):
        decayed = score.confidence * confidence.decay((now or timezone.now()) - score.judged_at)
        return Rating(score.helpful, score.harmful, decayed, learned=True)
    return confidence.undecayed(score.helpful, score.harmful)


def is_in_doubt(entry: Entry) -> bool:
    """Return whether to withhold the rule: it is a fragment, or did more harm than good."""
    return is_fragment(entry) or (not entry.is_warning and of(entry).is_in_doubt)


def is_fragment(entry: Entry) -> bool:
    """Return whether the rule was learned from a conversation, and makes no sense alone."""
    if (entry.kind, entry.author_kind) != (Kind.RULE, ActorKind.SYSTEM) or entry.pinned:
        return False
    # Imported late: most hooks never need its patterns, which are slow to compile.
    from memory.playbook import fragments

    return entry.source in MINED and fragments.is_fragment(entry.text)


def marks(entry: Entry, rating: Rating | None = None) -> list[str]:
    """Return the labels that show a rule's rating, such as "2 for, 0 against"."""
    rating = rating or of(entry)
    tally = f"{rating.helpful} for, {rating.harmful} against"
    if not rating.learned:
        return [tally] if rating.helpful or rating.harmful else []
    return ["learned warning" if entry.is_warning else f"learned, {rating.maturity}", tally]


def evidence_of(entry: Entry) -> list[Evidence]:
    return list(entry.evidence.order_by("-created_at", "-pk"))


def reports(evidence: Iterable[Evidence]) -> list[SessionFeedback]:
    return [SessionFeedback(row.session_id, row.is_helpful, row.created_at) for row in evidence]
