"""Tracks the questions that sessions ask a person.

A session needs attention until all are answered.
"""

from collections.abc import Sequence
from typing import Any

from django.db.models import Q

from bus import context
from bus.models import HUMAN, Bus, Event, EventKind, Session, State, Task
from memory.core import ids


def open_of(sessions: Sequence[Session]) -> dict[str, list[Event]]:
    """Return each session's open questions, oldest first, including those from before a /clear."""
    if not (askers := [session for session in sessions if session.asking_since]):
        return {}
    found: dict[str, list[Event]] = {asker.pk: [] for asker in askers}
    asker_of = {known: asker.pk for asker in askers for known in _ids_of(asker)}
    asked, later = Q(pk__in=[]), Q(pk__in=[])
    for asker in askers:
        since = Q(bus_id=asker.bus_id, seq__gte=asker.asking_since)
        asked, later = asked | (since & Q(session_id__in=_ids_of(asker))), later | since
    answered = Event.objects.filter(later, is_message=True).values("answers")
    events = Event.objects.filter(asked, kind=EventKind.QUESTION, to_role=HUMAN, is_message=True)
    for question in events.exclude(uid__in=answered).select_related("task").order_by("seq"):
        found[asker_of[question.session_id]].append(question)
    return found


def named(bus: Bus, ref: str) -> Event | None:
    """Return the question that has this full or short id, if a session asked it."""
    ref = ref.strip("[]").lower()
    if len(ref) != len(ids.short(ref)) and not ref.startswith(f"{Event.ID_TYPE}_"):
        return None
    asked = Event.objects.filter(bus_id=bus.pk, kind=EventKind.QUESTION).exclude(session_id="")
    found = [q for q in asked.filter(uid__endswith=ref)[:20] if ref in (q.uid, q.short_id)]
    return found[0] if found else None


def asker_known_as(bus: Bus, session_id: str) -> Session | None:
    """Return the session with open questions that has, or once had, this id."""
    askers = bus.sessions.filter(asking_since__isnull=False)
    return next((asker for asker in askers if session_id in _ids_of(asker)), None)


def answered_by(asker: Session, to: str, task: Task | None) -> Event | None:
    """Return the question that a note to `to` answers: the one that it names, or else the oldest.

    A note about a task answers only a question about that task.
    """
    waiting = open_of([asker])[asker.pk]
    if question := named(asker.bus, to):
        return question if question in waiting else None
    fitting = (q for q in waiting if task is None or task.pk in (q.task_id, q.held_task_id))
    return next(fitting, None)


def ask(session: Session, question: Event) -> None:
    """Mark the session as waiting for a person."""
    since = session.asking_since or question.seq
    context.update_session(session, asking_since=since, state=State.ATTENTION)


def settle(asker: Session) -> list[Event]:
    """Update a session after an answer, and return the questions that are still open."""
    if left := open_of([asker])[asker.pk]:
        context.update_session(asker, asking_since=left[0].seq)
    else:
        state = State.WAITING if asker.is_idle else State.WORKING
        context.update_session(asker, asking_since=None, state=state)
    return left


def after_prompt(session: Session) -> dict[str, Any]:
    """Return a session's new fields after a prompt, which answers its oldest question."""
    left = open_of([session])[session.pk][1:] if session.asking_since else []
    if left:
        return {"asking_since": left[0].seq, "state": State.ATTENTION}
    return {"asking_since": None, "state": State.WORKING}


def _ids_of(session: Session) -> list[str]:
    return [session.pk, *session.former_ids]
