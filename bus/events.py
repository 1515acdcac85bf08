"""Appends events to a bus's log, and reads them back."""

from django.db.models import QuerySet

from bus import locking
from bus.context import BusContext
from bus.distill.recipes import is_durable
from bus.models import NOTE_KINDS, Bus, Event, EventKind, Task, TaskStatus
from memory.access import audit, rights
from memory.access.roles import Capability
from memory.background import wake_worker
from memory.models.lookup import by_ref
from memory.store import bulk


def append(
    ctx: BusContext,
    kind: str,
    note: str = "",
    *,
    task: Task | None = None,
    to_role: str = "",
    to_session: str = "",
    forced: bool = False,
    answers: Event | None = None,
) -> Event:
    """Add an event to a local bus.

    Call inside the transaction of the change, so that the two commit together.
    """
    assert not ctx.bus.is_mirror, "Write to a team server's bus through its backend."
    rights.require(ctx.actor, Capability.TASKS, ctx.bus.pk, "work on the bus")
    locking.lock_bus(ctx.bus.pk)
    actor, is_note = ctx.actor, kind in NOTE_KINDS
    if not is_note and to_session == actor.session_id:
        to_session = ""
    event = Event(
        bus=ctx.bus,
        kind=kind,
        actor_kind=actor.kind,
        teammate=ctx.teammate,
        surface=actor.surface,
        session_id=actor.session_id,
        role=actor.role,
        task=task,
        held_task=_work_in_hand(ctx) if is_note and not task else None,
        title=task.title if task and not is_note else "",
        note=note,
        to_role=to_role,
        to_session=to_session,
        is_message=bool(to_session or (to_role and (is_note or kind == EventKind.PLAN_FINISHED))),
        forced=forced,
        answers=answers.uid if answers else "",
    )
    event.with_new_id()
    audit.record(actor, kind.replace("_", " "), ctx.bus.pk, task.uid if task else event.uid)
    # Number it last: the counter stays locked until the commit, so events commit in order.
    event.seq = ctx.bus.last_seq = bulk.count_up(Bus, ctx.bus.pk, "last_seq")
    event.save()
    if is_durable(event):
        wake_worker()
    return event


def _work_in_hand(ctx: BusContext) -> Task | None:
    """Return the one task that the session is doing, or None if it has none or several.

    Agents seldom say which task a note is about.
    """
    if not ctx.actor.session_id:
        return None
    held = Task.objects.filter(claimed_by=ctx.actor.session_id)
    doing = [t for t in held if t.status == TaskStatus.DOING and t.bus_id == ctx.bus.pk]
    return doing[0] if len(doing) == 1 else None


def of(bus: Bus) -> QuerySet[Event]:
    return Event.objects.filter(bus_id=bus.pk).select_related("task")


def get(bus: Bus, ref: str) -> Event:
    return by_ref(of(bus), ref, "aisquare team log")


def latest(bus: Bus, limit: int, *, notes_only: bool = False) -> list[Event]:
    """Return the newest events, oldest of them first."""
    among = of(bus).filter(kind__in=NOTE_KINDS) if notes_only else of(bus)
    return list(among.order_by("-seq")[:limit])[::-1]


def after(bus: Bus, seq: int, limit: int) -> list[Event]:
    return list(of(bus).filter(seq__gt=seq).order_by("seq")[:limit])
