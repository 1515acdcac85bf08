"""Builds the reply that brings a member's mirror up to date."""

from datetime import datetime, timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from bus.members import RemoteMember
from bus.models import OPEN, Bus, CheckRun, Edit, Event, Session, Task
from bus.remote import wire
from bus.remote.server.schemas import MirrorCursor
from bus.remote.wire import Json
from bus.traces import edits
from memory.core import limits

# A write may commit, and a report may arrive, this long after the time that it bears.
OVERLAP = timedelta(minutes=1)
MAX_RECENT_ROWS = 1_000
SESSION_IDS = ("id", "session_id", "to_session", "claimed_by", "last_worker", "created_by")


def has_diverged(bus: Bus, cursor: MirrorCursor) -> bool:
    """Say whether the mirror's log differs from ours, as it does after this server is restored."""
    if not cursor.last_event:
        return cursor.seq > bus.last_seq
    return not Event.objects.filter(bus=bus.pk, seq=cursor.seq, uid=cursor.last_event).exists()


def after(member: RemoteMember, bus: Bus, cursor: MirrorCursor) -> Json:
    """Return what follows the cursor. New tasks come first, as events may name them."""
    now = timezone.now()
    bus = Bus.objects.filter(pk=bus.pk).first() or bus
    tasks = Task.objects.filter(bus=bus.pk).order_by("pk").prefetch_related("needs")
    new = list(tasks.filter(pk__gt=cursor.last_task)[: limits.RELAY_ROWS])
    events: list[Event] = []
    through = cursor.seq
    if len(new) < limits.RELAY_ROWS and bus.last_seq > cursor.seq:
        window = Event.objects.filter(bus=bus.pk, seq__gt=cursor.seq, seq__lte=bus.last_seq)
        events = list(window.order_by("seq")[: limits.RELAY_ROWS])
        through = events[-1].seq if len(events) == limits.RELAY_ROWS else bus.last_seq
    named = {key for event in events for key in (event.task_id, event.held_task_id) if key}
    # Read after the events, so that each task is at least as new as what is said of it.
    to_send = {task.pk: task for task in (*new, *tasks.filter(pk__in=named))}
    more = len(new) == limits.RELAY_ROWS or through < bus.last_seq
    return {
        "diverged": False,
        "more": more,
        "now": now.isoformat(),
        "mode": bus.mode,
        "seq": through,
        "distilled_seq": bus.distilled_seq,
        "last_task": new[-1].pk if new else cursor.last_task,
        "tasks": [_task(member, to_send[key]) for key in sorted(to_send)],
        "events": [_event(member, event, to_send) for event in events],
        **(
            {}
            if more
            else _current_state(member, bus, cursor.as_of and cursor.as_of - OVERLAP, named)
        ),
    }


def _current_state(member: RemoteMember, bus: Bus, since: datetime | None, named: set[int]) -> Json:
    """Return what changes without an event: leases, sessions, edits and runs of checks."""
    held = Task.objects.filter(bus=bus.pk, claimed_by__gt="")
    lease = ("claimed_by", "claim_expires_at")
    edited = Edit.objects.filter(project=bus.pk, session__bus=bus.pk)
    ran = CheckRun.objects.filter(task__bus=bus.pk, task__status__in=OPEN)
    if since:
        edited = edited.filter(Q(edited_at__gt=since) | Q(task__in=named))
        ran = ran.filter(ran_at__gt=since)
    else:
        recent = Q(edited_at__gt=timezone.now() - edits.RECENT)
        edited = edited.filter(recent | Q(task__status__in=OPEN))
    traces = {
        "edits": _recent_rows(edited, "edited_at", "path"),
        "runs": _recent_rows(ran, "ran_at", "passed", "commit"),
    }
    wanted = Q(ended_at=None, last_seen_at__gt=timezone.now() - timedelta(days=1))
    wanted |= Q(pk__in={row["session_id"] for rows in traces.values() for row in rows})
    sessions = Session.objects.filter(bus=bus.pk).order_by("-last_seen_at")
    if since:
        sessions = sessions.filter(wanted | Q(ended_at__gt=since))
    return {
        "claims": {
            t.uid: _with_member_ids(member, wire.write(t, lease)) for t in held.only("uid", *lease)
        },
        "sessions": [_session(member, session) for session in sessions[: limits.RELAY_SESSIONS]],
        **{kind: [_with_member_ids(member, row) for row in rows] for kind, rows in traces.items()},
    }


def _recent_rows(rows: QuerySet[Edit] | QuerySet[CheckRun], when: str, *fields: str) -> list[Json]:
    newest = rows.order_by(f"-{when}").values("session_id", "task__uid", when, *fields)[
        :MAX_RECENT_ROWS
    ]
    return [
        {name: row[name] for name in ("session_id", *fields)}
        | {"task": row["task__uid"] or "", when: row[when].isoformat()}
        for row in newest
    ]


def _task(member: RemoteMember, task: Task) -> Json:
    return _with_member_ids(member, wire.write(task, wire.TASK)) | {
        "code": task.code and task.code | {"by": member.source_outward(task.code["by"])},
        "needs": [need.uid for need in task.needs.all()],
        "written_by": {member.source_outward(who): mark for who, mark in task.writers.items()},
        "check_by": list(map(member.source_outward, task.check_writers)),
    }


def _event(member: RemoteMember, event: Event, tasks: dict[int, Task]) -> Json:
    return _with_member_ids(member, wire.write(event, (*wire.EVENT, "seq", "answers"))) | {
        "teammate": member.source_outward(event.teammate),
        "task": tasks[event.task_id].uid if event.task_id else "",
        "held_task": tasks[event.held_task_id].uid if event.held_task_id else "",
    }


def _session(member: RemoteMember, session: Session) -> Json:
    data = _with_member_ids(member, wire.write(session, wire.SESSION))
    return data | {"teammate": member.source_outward(session.teammate)}


def _with_member_ids(member: RemoteMember, data: Json) -> Json:
    """Translate the session ids in `data` for the member's machine."""
    return data | {name: member.outward(data[name]) for name in SESSION_IDS if name in data}
