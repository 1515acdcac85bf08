"""Records sessions' feedback on rules, and promotes, flags or queues a rule as a result."""

from dataclasses import dataclass
from datetime import UTC, datetime

from django.utils import timezone

from memory.access import rights
from memory.access.actors import Actor, ActorKind
from memory.access.roles import Capability
from memory.core import intake, limits
from memory.core.errors import AisquareError
from memory.core.text import one_line
from memory.entries import creation, permissions, storage
from memory.models import Entry, Kind, Pool, Status
from memory.models.entries import CURRENT
from memory.playbook import confidence, ratings, similarity
from memory.playbook.markers import every
from memory.playbook.models import Evidence, EvidenceVerdict, Score
from memory.projects import places
from memory.rules.services import add
from memory.search.keywords import search
from memory.store.transactions import writing

SYSTEM_ACTOR = Actor(ActorKind.SYSTEM, "playbook")
SOURCE = "learned"
REASON_CHARS = 500
COMPARED = 20


@dataclass(frozen=True)
class FeedbackResult:
    """A rule that was given feedback, and whether that feedback counted."""

    entry: Entry
    # False if the session had given the same feedback already.
    counted: bool

    @property
    def line(self) -> str:
        entry, rating = self.entry, ratings.of(self.entry)
        marks = [*ratings.marks(entry, rating), f"confidence {rating.confidence:.1f}"]
        if rating.does_harm and not rating.learned:
            marks.append("waits for review")
        if entry.status != Status.ACTIVE:
            marks.append(entry.status)
        why_not = "it is a warning" if entry.is_warning else "this session has been heard"
        verb = "Counted" if self.counted else f"Not counted, as {why_not}"
        return f"{verb}: {entry.short_id} ({', '.join(marks)})"


def observe(
    actor: Actor,
    place: places.Place,
    text: str,
    *,
    session_id: str,
    when: datetime | None,
    quote: str = "",
    category: str = "",
    local: bool = False,
) -> Entry:
    """Record that a session supports this rule, and propose the rule if it is new.

    A rule that was removed or replaced stays as it is.
    """
    # The wording is ours, so the user must not be credited with it, whoever the actor is.
    author = Actor(ActorKind.SYSTEM, actor.surface, user_id=actor.user_id)
    candidate = creation.build(author, place, creation.EntryDraft(text, Pool.PROJECT, Kind.RULE))
    with writing():
        entry = storage.twin_of(candidate) or _similar_rule(candidate, place)
        if entry is None:
            entry = add(
                author, place, text, category=category, pool="project", source=SOURCE, local=local
            ).entry
        if entry.kind == Kind.RULE and entry.status in CURRENT:
            _record(
                entry, _evidence(actor, EvidenceVerdict.OBSERVED, session_id, when, quote, "diary")
            )
    return entry


def feedback(
    actor: Actor,
    entry: Entry,
    *,
    helpful: bool,
    session_id: str,
    when: datetime | None = None,
    reason: str = "",
    source: str = "",
) -> FeedbackResult:
    """Record that a rule helped or did harm. A session counts once, with its latest feedback."""
    verdict = EvidenceVerdict.HELPFUL if helpful else EvidenceVerdict.HARMFUL
    evidence = _evidence(actor, verdict, session_id, when, reason, source or actor.surface)
    with writing():
        rule = Entry.objects.select_for_update().filter(pk=entry.pk).first()
        if rule is None:
            raise AisquareError("not_found", f"Entry {entry.short_id} was purged.", entry.uid)
        rights.require(actor, Capability.WRITE, rule.project_id, "judge a rule")
        if rule.kind != Kind.RULE:
            message = f"Entry {rule.short_id} is a {rule.kind}. Name one from `aisquare rule list`."
            raise AisquareError("invalid_value", message, rule.uid)
        permissions.note(actor, [rule], "judged")
        return FeedbackResult(rule, _record(rule, evidence))


def save_imported(entry: Entry, rows: list[Evidence]) -> None:
    """Save evidence imported from another tool. Call inside a write.

    Of several rows for one session, the first counts.
    """
    for row in rows:
        row.entry = entry
    if Evidence.objects.bulk_create(rows, ignore_conflicts=True):
        _rescore(entry, rows[0])


def markers(text: str) -> list[tuple[str, bool]]:
    """Return the ids in comments such as `[aisquare: helpful ID]`, each with whether it helped."""
    return list(dict.fromkeys(every(text)))


def _similar_rule(candidate: Entry, place: places.Place) -> Entry | None:
    rules = Entry.objects.in_scope(candidate.owner_id, place.project.pk).filter(kind=Kind.RULE)
    near = [hit.entry for hit in search(candidate.text, rules, COMPARED)]
    near += rules.filter(fingerprint=candidate.fingerprint)
    alike = [entry for entry in near if similarity.is_same(entry.text, candidate.text)]
    return min(alike, key=lambda entry: (entry.status not in CURRENT, entry.pk), default=None)


def _evidence(
    actor: Actor, verdict: str, session_id: str, when: datetime | None, reason: str, source: str
) -> Evidence:
    now = timezone.now()
    when = min(when if when.tzinfo else when.replace(tzinfo=UTC), now) if when else now
    return Evidence(
        # A caller with no session counts once a day.
        session_id=one_line(session_id[:255]) or f"{actor.name[:200]}:{when:%Y-%m-%d}",
        verdict=verdict,
        source=intake.line(source, "source", most=limits.NAME_CHARS),
        author=actor.name,
        created_at=when,
        reason=intake.excerpt(reason, REASON_CHARS),
    )


def _record(entry: Entry, evidence: Evidence) -> bool:
    """Save evidence in place of its session's earlier one, and return whether it counted."""
    if earlier := entry.evidence.filter(session_id=evidence.session_id).first():
        if earlier.is_helpful == evidence.is_helpful or earlier.created_at > evidence.created_at:
            return False
        evidence.pk = earlier.pk
    evidence.entry = entry
    evidence.save()
    _rescore(entry, evidence)
    return True


def _rescore(entry: Entry, latest: Evidence) -> None:
    """Recompute and save the rule's score, and act on the result."""
    now, reports = timezone.now(), ratings.reports(entry.evidence.all())
    rating = confidence.judge(reports, now)
    score = Score.objects.filter(entry=entry).first() or Score()
    score.entry, score.helpful, score.harmful = entry, rating.helpful, rating.harmful
    score.confidence, score.judged_at = rating.confidence, now
    score.rank = confidence.rank(rating.confidence, now)
    if entry.status in CURRENT and ratings.is_learned(entry, score):
        _apply_rating(entry, score, rating)
    elif entry.status in CURRENT and not latest.is_helpful and not entry.needs_review:
        entry.needs_review = ratings.of(entry).does_harm
        if entry.needs_review:
            storage.update(SYSTEM_ACTOR, entry, "disputed")
    score.save()


def _apply_rating(entry: Entry, score: Score, rating: confidence.Rating) -> None:
    """Promote a learned rule, or set or clear its warning, as its evidence requires."""
    is_due = rating.does_harm or rating.maturity != confidence.Maturity.CANDIDATE
    action = ""
    # Feedback must not bypass permissions. The next report from a user who has this one counts all
    # the evidence.
    may_stand = rights.allows(SYSTEM_ACTOR, Capability.PIN, entry.project_id)
    if entry.status == Status.PROPOSED and is_due and may_stand:
        entry.status, score.promoted, action = Status.ACTIVE, True, "established"
        if entry.author_kind == ActorKind.PERSON:
            # It was only suspected of being the user's instruction.
            storage.sign(entry, SYSTEM_ACTOR)
    if rating.does_harm != entry.is_warning:
        entry.is_warning = rating.does_harm
        action = "turned" if rating.does_harm else "turned back"
    if action:
        storage.update(SYSTEM_ACTOR, entry, action)
