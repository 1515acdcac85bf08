"""REST routes for notes and events."""

from typing import Any

from django.db.models import Q, QuerySet
from django.http import HttpRequest
from ninja import Query
from ninja.pagination import paginate

from bus import backends, events, serializers
from bus.api import longpoll, schemas
from bus.api.contexts import team_context_of
from bus.models import NOTE_KINDS, Bus, Event, EventKind
from bus.tasks import selectors
from memory.access.roles import Capability
from memory.api.base import Json, Pagination
from memory.api.permissions import GuardedRouter
from memory.core import intake, text

router = GuardedRouter(writes=Capability.TASKS)


@router.post("notes", response={201: schemas.SentNote}, tags=["notes"])
def send_note(request: HttpRequest, body: schemas.NewNote) -> Json:
    """Tell the team something. A note on a task, for nobody else, goes to its holder."""
    ctx = team_context_of(request, body)
    task = selectors.get(ctx.bus, body.task) if body.task else None
    sent = backends.of(ctx.bus).send_note(
        ctx, body.text, kind=body.kind, to=body.to or "", task=task
    )
    return {**serializers.event(sent.event), "warning": sent.warning or None}


@router.get("notes", response=list[serializers.EventOut], tags=["notes"])
@paginate(Pagination)
def list_notes(request: HttpRequest, filters: Query[schemas.NoteFilters]) -> Any:
    kinds = [intake.choice(filters.kind, "note kind", NOTE_KINDS)] if filters.kind else NOTE_KINDS
    notes = _about(team_context_of(request).bus, filters.task).filter(kind__in=kinds)
    if to := text.one_line(filters.to or ""):
        notes = notes.filter(Q(to_role__iexact=to) | Q(to_session=to))
    return notes.order_by("-seq" if filters.order == "newest" else "seq")


@router.get("events", response=schemas.EventPage, tags=["events"])
def list_events(request: HttpRequest, filters: Query[schemas.EventFilters]) -> Json:
    """What the team did, oldest first. To follow a bus, pass each `cursor` back with a `wait`."""
    bus = team_context_of(request).bus
    # Bounded by the counter as it was read, so that the cursor never passes an unseen event.
    found = _about(bus, filters.task).filter(seq__gt=filters.since_seq, seq__lte=bus.last_seq)
    if filters.kind:
        found = found.filter(kind__in=[_kind(typed) for typed in filters.kind])
    page = list(found.order_by("seq")[: filters.limit])
    count = found.count() if len(page) == filters.limit else len(page)
    if not page and filters.wait and filters.since_seq <= bus.last_seq:
        longpoll.ask_again(request, bus, filters.wait)
    return {
        "items": [serializers.event(event) for event in page],
        "count": count,
        "cursor": page[-1].seq if count > len(page) else bus.last_seq,
        "latest_seq": bus.last_seq,
    }


def _about(bus: Bus, task_ref: str | None) -> QuerySet[Event]:
    return events.of(bus).filter(task=selectors.get(bus, task_ref)) if task_ref else events.of(bus)


def _kind(typed: str) -> str:
    return intake.choice(typed.removeprefix("team."), "event kind", EventKind.values)
