"""Saves distilled events as entries, and archives those from a failed attempt at a task.

Call inside a transaction.
"""

from collections.abc import Collection, Mapping, Sequence

from bus.distill.recipes import RECIPES
from bus.models import Distillate, Event
from memory.access.actors import JOB, Actor, ActorKind
from memory.core.iterables import batches
from memory.entries import storage
from memory.kinds import EntryWrite
from memory.models import Entry, Kind, Revision, Status
from memory.models.entries import Outcome
from memory.projects.places import Place

# If a text is repeated as a kind with a higher weight, such as a note as a decision, its entry
# takes that kind.
WEIGHT: dict[str, int] = {Kind.ACTIVITY: 0, Kind.RESULT: 1, Kind.DECISION: 2}
TAKEN_FROM_A_REPEAT = (
    *("author", "author_kind", "teammate", "session_id", "needs_review", "updated_at"),
    *("kind", "chatter", "task_uid", "event_uid", "outcome", "agent"),
)
# A person's revision with one of these actions keeps an entry valid, even if its task fails.
VOUCHING = ("repeated", "restored", "merged")
KEYS_PER_QUERY = 500


def keep(said: Sequence[tuple[Event, Entry]], place_of: Mapping[str, Place | None]) -> None:
    """Save the entries of these events.

    Equal texts share one entry. It keeps its first author, unless `_renews` says otherwise.
    """
    if not said:
        return
    twins = Entry.objects.filter(
        scope=said[0][1].scope, fingerprint__in={entry.fingerprint for _, entry in said}
    )
    # The one that is not removed comes last, and so wins.
    ordered = sorted(twins, key=lambda twin: (twin.deleted_at is None, twin.updated_at))
    known = {twin.fingerprint: twin for twin in ordered}
    new, targets, changed = [], [], {}
    for event, entry in said:
        twin = known.get(entry.fingerprint)
        # A removed entry stays removed, unless the text was said again after the removal.
        if twin is None or (twin.deleted_at and twin.deleted_at < event.created_at):
            twin = known[entry.fingerprint] = entry
            new.append(EntryWrite(entry, place_of.get(event.session_id)))
        elif _renews(entry, twin):
            for name in TAKEN_FROM_A_REPEAT:
                setattr(twin, name, getattr(entry, name))
            twin.status, twin.superseded_by = Status.ACTIVE, None
            if twin.pk:
                changed[twin.pk] = twin
        targets.append(twin)
    storage.insert(JOB, new)
    for twin in changed.values():
        _revise(twin, "said again")
    Distillate.objects.bulk_create(
        Distillate(
            event=event,
            bus_id=event.bus_id,
            entry=target,
            outcome=RECIPES[event.kind].outcome,
            page_due=RECIPES[event.kind].has_page,
        )
        for (event, _), target in zip(said, targets, strict=True)
    )


def _renews(repeat: Entry, twin: Entry) -> bool:
    """Return whether a repeated text replaces the existing entry's author, kind and time."""
    if twin.is_standing or twin.status == Status.DELETED:
        return False
    if twin.status == Status.ARCHIVED and (twin.outcome == Outcome.FAILED or twin.aged):
        return WEIGHT[repeat.kind] >= WEIGHT.get(twin.kind, 0)
    if twin.status == Status.ACTIVE:
        return twin.chatter and WEIGHT[repeat.kind] > WEIGHT[twin.kind]
    is_persons_decision = repeat.author_kind == ActorKind.PERSON and repeat.kind == Kind.DECISION
    return is_persons_decision and twin.kind != Kind.RULE and repeat.created_at > twin.updated_at


def mark(outcomes: Mapping[int, str]) -> None:
    """Record how attempts ended, by event, and pass that on to the entries."""
    keys = list(outcomes)
    for batch in batches(keys, KEYS_PER_QUERY):
        rows = Distillate.objects.filter(pk__in=batch)
        moved = [row for row in rows if row.outcome != outcomes[row.pk]]
        for outcome in (Outcome.SUCCESS, Outcome.FAILED):
            alike = [row.pk for row in moved if outcomes[row.pk] == outcome]
            Distillate.objects.filter(pk__in=alike).update(outcome=outcome)
        _update_outcomes({row.entry_id for row in moved if row.entry_id})


def _update_outcomes(entry_keys: Collection[int]) -> None:
    """Update the entries' outcomes. One fails only if every event behind it has failed."""
    if not entry_keys:
        return
    events_by_entry: dict[int, list[tuple[str, str]]] = {key: [] for key in entry_keys}
    rows = Distillate.objects.filter(entry__in=entry_keys)
    for key, kind, outcome in rows.values_list("entry", "event__kind", "outcome").distinct():
        events_by_entry[key].append((RECIPES[kind].kind, outcome))
    succeeded = []
    for entry in Entry.objects.filter(pk__in=entry_keys).exclude(event_uid=""):
        weight = WEIGHT.get(entry.kind, 0)
        outcomes = {
            outcome for kind, outcome in events_by_entry[entry.pk] if WEIGHT[kind] >= weight
        }
        if outcomes == {Outcome.FAILED}:
            fail(entry)
        elif Outcome.SUCCESS in outcomes and entry.outcome != Outcome.FAILED:
            if entry.outcome != Outcome.SUCCESS:
                succeeded.append(entry.pk)
        elif entry.outcome == Outcome.SUCCESS:
            Entry.objects.filter(pk=entry.pk).update(outcome="")
            storage.touch(entry.pk)
    Entry.objects.filter(pk__in=succeeded).update(outcome=Outcome.SUCCESS)
    storage.touch(*succeeded)


def fail(entry: Entry) -> None:
    """Archive an entry as failed, unless it is pinned, an active rule, removed or a person's."""
    by_person = Revision.objects.filter(entry=entry, author=Actor().name, action__in=VOUCHING)
    if entry.is_standing or not entry.project_id or by_person.exists():
        return
    # Only a person withdraws their own decision. The task may have failed because it was ignored.
    if entry.kind == Kind.DECISION and entry.author_kind == ActorKind.PERSON:
        return
    # A removed entry keeps the time of its removal, which a revision would move.
    if entry.status == Status.DELETED:
        return
    entry.outcome = Outcome.FAILED
    if entry.status == Status.ACTIVE:
        entry.status = Status.ARCHIVED
    _revise(entry, "failed")


def _revise(entry: Entry, action: str) -> None:
    """Save a revision but keep `updated_at`, which readers take as when the text was said."""
    said_at = entry.updated_at
    storage.update(JOB, entry, action)
    Entry.objects.filter(pk=entry.pk).update(updated_at=said_at)
    with_page = [kind for kind, recipe in RECIPES.items() if recipe.has_page]
    if action == "failed":
        entry.distillates.filter(event__kind__in=with_page).update(page_due=True)
