"""Counts rules by category, and picks past sessions for an agent to read to fill the gaps."""

from collections import Counter
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from memory.access.actors import Actor
from memory.core.errors import AisquareError
from memory.models import Entry, Kind, Project, Status
from memory.models.lookup import by_ref
from memory.store.transactions import writing
from memory.transcripts import serializers
from memory.transcripts.analysis import topics
from memory.transcripts.index import fulltext
from memory.transcripts.models import GIT, Transcript, Turn, TurnKind

# A category with fewer rules than this is thin.
ENOUGH = 3
TURNS_WEIGHED = 2_000


@dataclass(frozen=True)
class Coverage:
    """How many rules one category has."""

    category: str
    rules: int

    @property
    def is_thin(self) -> bool:
        return self.category in topics.WORDS and self.rules < ENOUGH

    def as_json(self) -> dict[str, Any]:
        return {"category": self.category, "rules": self.rules, "thin": self.is_thin}


@dataclass(frozen=True)
class Suggestion:
    """A session worth reading, and the thin categories that it may help with."""

    transcript: Transcript
    categories: list[str]

    @property
    def goal(self) -> str:
        first = self.transcript.turns.filter(voice=TurnKind.USER).order_by("number").first()
        return first.text[:200] if first else ""

    def as_json(self) -> dict[str, Any]:
        return serializers.transcript(self.transcript) | {
            "goal": self.goal,
            "categories": self.categories,
        }


def transcripts(actor: Actor, project: Project) -> QuerySet[Transcript]:
    """Return the project's sessions, without its commits."""
    own = Transcript.objects.filter(owner=actor.user_id, project=project.pk, purged=False)
    return own.exclude(agent=GIT)


def rules(actor: Actor, project: Project) -> QuerySet[Entry]:
    own = Entry.objects.in_scope(actor.user_id, project.pk)
    return own.filter(kind=Kind.RULE, status__in=[Status.ACTIVE, Status.PROPOSED])


def find(actor: Actor, ref: str, path: str = "") -> Transcript:
    """Return a transcript by its id, its session's id or its file."""
    own = Transcript.objects.filter(owner=actor.user_id, purged=False)
    found = list(own.filter(Q(session_id=ref) | Q(path=path))[:2])
    if len(found) > 1:
        message = f"{ref} holds several sessions. Name one from `aisquare learn sample`."
        raise AisquareError("ambiguous_id", message, ref)
    return found[0] if found else by_ref(own, ref, "aisquare learn sample")


def coverage(actor: Actor, project: Project) -> list[Coverage]:
    """Count rules by category, thinnest first. A rule with none gets the one its words suggest."""
    counts = Counter(dict.fromkeys(topics.WORDS, 0))
    for category, said in rules(actor, project).values_list("rule__category", "text"):
        counts[category or topics.category_of(said) or "uncategorized"] += 1
    found = (Coverage(category, number) for category, number in counts.items())
    return sorted(found, key=lambda one: (not one.is_thin, one.rules))


def sample(actor: Actor, project: Project, limit: int, *, fill_gaps: bool) -> list[Suggestion]:
    """Return sessions not yet marked done: the most eventful first, then the newest."""
    waiting = transcripts(actor, project).filter(mined_at=None, size__gt=0)
    chosen = _by_gap(actor, project, set(waiting.values_list("pk", flat=True))) if fill_gaps else {}
    if len(chosen) < limit:
        eventful = Q(turns__failed=True) | Q(turns__lessons__isnull=False)
        ranked = waiting.annotate(events=Count("turns", filter=eventful))
        for pk in ranked.order_by("-events", "-ended_at").values_list("pk", flat=True)[:limit]:
            chosen.setdefault(pk, [])
    pks = list(chosen)[:limit]
    rows = waiting.select_related("diary").in_bulk(pks)
    return [Suggestion(rows[pk], chosen[pk]) for pk in pks if pk in rows]


def mark_done(transcript: Transcript, *, done: bool = True) -> Transcript:
    transcript.mined_at = timezone.now() if done else None
    with writing():
        transcript.save(update_fields=["mined_at"])
    return transcript


def _by_gap(actor: Actor, project: Project, waiting: set[int]) -> dict[int, list[str]]:
    """Pick the best session for each thin category in turn, so that none fills the whole list."""
    rankings = []
    for category in (one.category for one in coverage(actor, project) if one.is_thin):
        words = sorted(topics.WORDS[category])
        pks = fulltext.backend().best(words, actor.user_id, project.pk, TURNS_WEIGHED)
        holders = Counter(Turn.objects.filter(pk__in=pks).values_list("transcript", flat=True))
        rankings.append([(pk, category) for pk, _ in holders.most_common() if pk in waiting])
    chosen: dict[int, list[str]] = {}
    for round_ in zip_longest(*rankings):
        for pk, category in filter(None, round_):
            chosen.setdefault(pk, []).append(category)
    return chosen
