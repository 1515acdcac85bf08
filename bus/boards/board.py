"""Reads the sessions, tasks and latest events of a bus, for a board."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Count, QuerySet, prefetch_related_objects
from django.utils import timezone

from bus import events, serializers
from bus.boards import activity
from bus.models import OPEN, Bus, Event, Session, Task, TaskStatus
from bus.models.sessions import short_session
from bus.tasks import selectors
from memory.core import text, truncation
from memory.models.prepared import Prepared, Slot

EVENTS_SHOWN = 30
SESSIONS_SHOWN = 200
REASON_BYTES = 500


@dataclass
class Board:
    bus: Bus
    sessions: list[Session]
    tasks: list[Task]
    counts: dict[str, int]
    events: list[Event]


def glance(bus: Bus, tasks_per_status: int, events_shown: int = EVENTS_SHOWN) -> Board:
    """Return the live sessions and the first tasks of each status.

    Its cost does not grow with history.
    """
    if bus.mode == Bus.Mode.UNUSED:
        return Board(bus, [], [], {}, [])
    counts = status_counts(bus)
    tasks = queue_heads(bus, counts, tasks_per_status)
    sessions = list(live_sessions(bus)[:SESSIONS_SHOWN])
    return Board(bus, sessions, tasks, counts, events.latest(bus, events_shown))


def queue_heads(bus: Bus, counts: dict[str, int], each: int) -> list[Task]:
    """Return the first `each` tasks of every open status."""
    order = (TaskStatus.DOING, TaskStatus.REVIEW, TaskStatus.TODO, TaskStatus.BLOCKED)
    statuses = [status for status in order if counts.get(status)]
    tasks = [task for status in statuses for task in _queue(each, bus=bus.pk, status=status)]
    prefetch_related_objects([task for task in tasks if task.status == TaskStatus.TODO], "needs")
    return tasks


@Prepared
def _queue(length: int) -> QuerySet[Task]:
    tasks = Task.objects.filter(bus_id=Slot("bus"), status=Slot("status"))
    return tasks.order_by("-priority", "pk")[:length]


def whole(bus: Bus) -> dict[str, Any]:
    """Return the board for `--json`, with ended sessions and finished tasks."""
    recent = Session.objects.filter(bus_id=bus.pk).order_by("-last_seen_at")[:SESSIONS_SHOWN]
    sessions = [] if bus.mode == Bus.Mode.UNUSED else list(recent)
    doing = activity.of_sessions(sessions)
    return {
        "project": bus.project,
        "sessions": [
            {**serializers.session(session), **doing[session.pk].as_json()} for session in sessions
        ],
        "tasks": list(selectors.listing(bus)),
        "events": events.latest(bus, EVENTS_SHOWN),
    }


def live_sessions(bus: Bus) -> QuerySet[Session]:
    return Session.objects.filter(bus_id=bus.pk).live().order_by("started_at")


def status_counts(bus: Bus) -> dict[str, int]:
    return dict(_counts.tuples(bus=bus.pk))


@Prepared
def _counts() -> QuerySet[Task, Any]:
    tasks = Task.objects.filter(bus_id=Slot("bus"))
    return tasks.values_list("status").annotate(Count("pk")).order_by()


def tally(counts: dict[str, int]) -> str:
    """Return the counts as text, such as "2 todo, 1 done"."""
    shown = (*OPEN, TaskStatus.DONE)
    return ", ".join(f"{counts[status]:,} {status}" for status in shown if counts.get(status))


def status_note(task: Task, *, whole: bool = False) -> str:
    """Say in a few words who holds a task or why it waits. `whole` keeps a block's reason uncut."""
    if holder := task.live_holder():
        assert task.claim_expires_at
        left = text.span((task.claim_expires_at - timezone.now()).total_seconds())
        return f"held by {short_session(holder)}, {left} left"
    if task.claimed_by:
        return f"lease of {short_session(task.claimed_by)} ran out"
    if task.status == TaskStatus.BLOCKED:
        reason = text.one_line(task.blocked_reason)
        return (
            reason
            if whole
            else truncation.cut(reason, REASON_BYTES, truncation.command_for(task.uid))
        )
    if source := task.status in OPEN and (task.untrusted_source or task.check_source):
        return f"from {source}, not approved"
    if task.status == TaskStatus.TODO and (unmet := task.waits_for()):
        return "needs " + ", ".join(need.short_id for need in unmet[:5])
    return ""
