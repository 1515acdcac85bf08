"""Distils a bus's events in batches. Each commits with the cursor, so a kill loses nothing."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bus import attempts
from bus.distill import recipes, writer
from bus.models import Bus, Distillate, Event, Session
from memory.access.actors import Actor
from memory.background import wake_worker
from memory.core import limits
from memory.models import OWNER_ID, User
from memory.projects import places
from memory.store.transactions import writing

EVENTS = 100
CHARS = limits.TEXT_CHARS
# The pause between batches. SQLite has no queue for its lock, so a waiting hook gets in only if the
# lock is free when it next tries.
LEAST_PAUSE_S, LONGEST_PAUSE_S = 0.025, 0.11


@dataclass(frozen=True)
class EventBatch:
    through: int
    events: list[Event]


def distil(bus_id: str, *, from_start: bool = False) -> Iterator[EventBatch]:
    """Yield what each batch distilled, until the cursor is at the bus's last event.

    `from_start` also yields the events that already have an entry, and makes any that is missing.
    """
    cursors = Bus.objects.local().filter(pk=bus_id).values_list("distilled_seq", "last_seq")
    position = 0
    while row := cursors.first():
        position, last = position if from_start else row[0], row[1]
        if position >= last:
            return
        batch = _read(bus_id, position, last)
        made, held_s = _write(bus_id, batch)
        position = batch.through
        yield batch if from_start else EventBatch(position, made)
        if position < last:
            time.sleep(min(max(held_s / 2, LEAST_PAUSE_S), LONGEST_PAUSE_S))


def _read(bus_id: str, after: int, last: int) -> EventBatch:
    window = Event.objects.filter(
        bus_id=bus_id, seq__gt=after, seq__lte=last, kind__in=recipes.RECIPES
    )
    rows = list(window.select_related("task", "held_task").order_by("seq")[:EVENTS])
    events, chars = [], 0
    for event in rows:
        if recipes.is_durable(event):
            events.append(event)
        if (chars := chars + len(event.note)) >= CHARS:
            return EventBatch(event.seq, events)
    return EventBatch(rows[-1].seq if len(rows) == EVENTS else last, events)


def _write(bus_id: str, batch: EventBatch) -> tuple[list[Event], float]:
    """Save a batch. Return the events that were new, and how long the store was locked."""
    sessions = Session.objects.in_bulk({event.session_id for event in batch.events})
    named = User.objects.filter(username__in={event.teammate for event in batch.events} - {""})
    users = dict(named.values_list("username", "pk"))
    said = [
        (e, recipes.entry_of(e, _author(e, sessions.get(e.session_id), users)))
        for e in batch.events
    ]
    place_of = {key: _place_of(session) for key, session in sessions.items()}
    judged = {e.task_id for e in batch.events if e.kind in attempts.VERDICTS and e.task_id}
    outcomes = attempts.outcomes(judged, batch.through) if judged else {}
    with writing():
        began = time.monotonic()
        # Another process may be walking the same events.
        done = set(Distillate.objects.filter(event__in=batch.events).values_list("pk", flat=True))
        said = [(event, entry) for event, entry in said if event.pk not in done]
        writer.keep(said, place_of)
        behind = Bus.objects.filter(pk=bus_id, distilled_seq__lt=batch.through)
        # Mark outcomes only for new events. Behind the cursor, later verdicts are marked already
        # and must stay.
        if behind.update(distilled_seq=batch.through):
            writer.mark(outcomes)
        if said:
            wake_worker()
    return [event for event, _ in said], time.monotonic() - began


def _place_of(session: Session | None) -> places.Place | None:
    """Return the session's checkout, since what it said is about the code there."""
    if session and session.folder and Path(session.folder).is_dir():
        return places.Place(session.project, Path(session.folder))
    return None


def _author(event: Event, session: Session | None, users: dict[str, int]) -> Actor:
    agent, user_id = session.agent if session else "", users.get(event.teammate, OWNER_ID)
    return Actor(event.actor_kind, event.surface, agent, event.session_id, event.role, user_id)
