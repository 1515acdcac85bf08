"""Finds the rules that bear on a subject, ranked by relevance and by trust."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from django.db.models import F

from memory.access.actors import Actor
from memory.core import frames, truncation
from memory.models import Entry, Kind, Status
from memory.models.entries import EntryQuerySet, scope_of
from memory.models.prepared import Prepared, Slot
from memory.playbook import confidence, ratings
from memory.playbook.confidence import Rating
from memory.projects import freshness
from memory.projects.places import Place
from memory.rules import precedence
from memory.rules.models import Rule
from memory.rules.models.conflicts import overridden_in
from memory.search import hybrid, terms
from memory.search.bm25 import Corpus, Scorer

if TYPE_CHECKING:
    from memory.embeddings.matrix import Matrix

TEXT_BYTES = 600
# A rule this far behind the best one matched by chance.
SHARE_OF_BEST = 0.25
# The fit of a rule whose category the subject names.
BY_CATEGORY = 0.15


@dataclass(frozen=True)
class Tip:
    """One rule or warning, as advice shows it."""

    entry: Entry
    relevance: float
    rating: Rating
    # How many bytes of its words are given.
    room: int = TEXT_BYTES

    @property
    def rest(self) -> str:
        return truncation.command_for(self.entry.uid)

    @property
    def score(self) -> float:
        fit = freshness.weighed(self.entry, self.relevance)
        return round(fit * confidence.trust(self.rating), 3)

    @property
    def category(self) -> str:
        return Rule.of(self.entry).category

    @cached_property
    def line(self) -> str:
        entry = self.entry
        marks = [entry.byline, *ratings.marks(entry, self.rating)]
        marks += [
            *frames.stale_marks(entry.stale_reason, entry.moved_to),
            *precedence.marks(entry),
        ]
        said = frames.quote(entry.words, self.room, self.rest)
        return f"- [{entry.short_id}] ({', '.join(marks)}) {said}"


def on(
    actor: Actor,
    place: Place,
    subject: str,
    limit: int,
    matrix: "Matrix | None",
    *,
    candidates: bool,
) -> list[Tip]:
    """Return the rules and warnings on a subject, best first, without learned rules in doubt."""
    scopes = {"project": place.project.pk, "user": scope_of(actor.user_id, None)}
    if not _any_rule.count(candidates, **scopes):
        return []
    rules = _rules(candidates).in_scope(actor.user_id, place.project.pk)
    rules = rules.exclude(overridden_in(place.project.pk))
    ranked = hybrid.rank(subject, rules, limit, matrix, few=True)
    fits = {one.entry.pk: min(one.score, 1) for one in ranked}
    least = SHARE_OF_BEST * max(fits.values(), default=0)
    fits = {pk: fit for pk, fit in fits.items() if fit >= least}
    for pk in _in_named_categories(subject, rules, limit):
        fits[pk] = max(fits.get(pk, 0), BY_CATEGORY)
    entries = Entry.objects.select_related("score", "rule").in_bulk(fits)
    freshness.look(entries.values(), place, hurried=True)
    found = [Tip(entry, fits[pk], ratings.of(entry)) for pk, entry in entries.items()]
    kept = [tip for tip in found if not ratings.is_in_doubt(tip.entry)]
    kept.sort(key=lambda tip: (tip.score, tip.entry.updated_at), reverse=True)

    def bring(leader: Entry, led: Tip) -> Tip | None:
        is_here = leader.scope in scopes.values()
        return Tip(leader, led.relevance, ratings.of(leader)) if is_here else None

    return precedence.leaders_first(kept, lambda tip: tip.entry, bring)


def _rules(candidates: bool) -> EntryQuerySet:
    statuses = [Status.ACTIVE, Status.PROPOSED] if candidates else [Status.ACTIVE]
    return Entry.objects.filter(kind=Kind.RULE, status__in=statuses)


@Prepared
def _any_rule(candidates: bool) -> EntryQuerySet:
    return _rules(candidates).filter(scope__in=[Slot("project"), Slot("user")]).only("pk")[:1]


def _in_named_categories(subject: str, rules: EntryQuerySet, limit: int) -> list[int]:
    words = terms.query_terms(subject)
    asked = Scorer(words, Corpus(1, 1, dict.fromkeys(words, 1)))
    known = rules.filter(rule__category__gt="").values_list("rule__category", flat=True).distinct()
    named = [category for category in known if asked.match(terms.words(category)).words]
    best = rules.filter(rule__category__in=named).order_by(
        F("score__rank").desc(nulls_last=True), "-updated_at"
    )
    return list(best.values_list("pk", flat=True)[: limit + hybrid.CANDIDATES])
