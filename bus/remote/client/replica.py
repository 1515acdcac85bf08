"""Saves what the server sent into the mirror. Call inside one transaction."""

from datetime import datetime, timedelta
from typing import Any, TypeVar

from django.db.models import Model
from django.utils import timezone

from bus.models import (
    Bus,
    CheckRun,
    Edit,
    Event,
    EventKind,
    Mirror,
    Session,
    State,
    Task,
)
from bus.presence import sessions
from bus.remote import wire
from bus.remote.client import outbox
from bus.remote.wire import Json
from bus.tasks import selectors, trust
from memory.models import OWNER_ID

Row = TypeVar("Row", bound=Model)

# The clocks' skew is rounded to this, so that a reply's travel time changes no row.
SKEW_STEP_S = 10
# A reply that is older than the copy by more than this comes from a clock that was set back.
OVERTAKEN_WITHIN = timedelta(seconds=30)


def apply(bus: Bus, mirror: Mirror, changes: Json) -> None:
    """Save one reply. If two replies cross, the older changes nothing."""
    bus.refresh_from_db(fields=["mode", "last_seq", "trusted_sources", "distilled_seq"])
    now, then = timezone.now(), datetime.fromisoformat(changes["now"])
    mirror.tried_at, mirror.away_since, mirror.hangs = now, None, False
    is_overtaken = mirror.as_of and timedelta(0) < mirror.as_of - then < OVERTAKEN_WITHIN
    if changes["seq"] > bus.last_seq or (changes["seq"] == bus.last_seq and not is_overtaken):
        waited = changes.get("held_s", 0)
        skew = timedelta(
            seconds=round(((now - then).total_seconds() - waited) / SKEW_STEP_S) * SKEW_STEP_S
        )
        _save_tasks(bus, changes["tasks"], skew)
        _save_events(bus, mirror, changes["events"])
        mirror.last_task = max(mirror.last_task, changes["last_task"])
        if not changes["more"]:
            _save_claims(bus, changes["claims"], skew)
            _save_edits_and_runs(bus, changes, _save_sessions(bus, changes["sessions"], skew), skew)
            mirror.as_of = then
        _save_counters(bus, changes)
    mirror.save()


def _save_counters(bus: Bus, changes: Json) -> None:
    if bus.mode != changes["mode"]:
        bus.sessions.update(knows_team=False)
    last_seq, distilled_seq = changes["seq"], min(changes["distilled_seq"], changes["seq"])
    _update_changed(
        bus, {"mode": changes["mode"], "last_seq": last_seq, "distilled_seq": distilled_seq}
    )


def _save_tasks(bus: Bus, received: list[Json], skew: timedelta) -> None:
    known = selectors.by_uid(bus, (data["uid"] for data in received))
    new: list[Task] = []
    for data in received:
        fields = wire.read(data, (*wire.TASK, "written_by"), skew)
        fields["server_updated_at"] = fields["updated_at"]
        task = known.get(data["uid"]) or Task(bus=bus)
        fields |= trust.fields_for_update(bus, task, fields)
        if task.pk is None:
            vars(task).update(fields)
            new.append(task)
            continue
        if task.check_command != fields["check_command"]:
            task.check_runs.all().delete()
        # What was handed in or begun on another machine is not in a checkout of this one.
        if task.code != fields["code"]:
            fields["checkout"] = ""
        if task.last_worker != fields["last_worker"] and _is_elsewhere(fields["last_worker"]):
            fields["start"] = None
        _update_changed(task, fields)
    Task.objects.bulk_create(new)
    _save_needs(bus, received, had=[task.pk for task in known.values()])


def _is_elsewhere(session_id: str) -> bool:
    return not Session.objects.filter(pk=session_id, is_elsewhere=False).exists()


def _save_needs(bus: Bus, received: list[Json], had: list[int]) -> None:
    edges = Task.needs.through.objects
    pairs = [(data["uid"], need) for data in received for need in data["needs"]]
    tasks = selectors.by_uid(bus, (uid for pair in pairs for uid in pair))
    wanted = {(tasks[uid].pk, tasks[need].pk) for uid, need in pairs if need in tasks}
    present = {(e.from_task_id, e.to_task_id): e.pk for e in edges.filter(from_task__in=had)}
    if gone := [key for pair, key in present.items() if pair not in wanted]:
        edges.filter(pk__in=gone).delete()
    edges.bulk_create(
        Task.needs.through(from_task_id=task, to_task_id=need)
        for task, need in wanted - present.keys()
    )


def _save_events(bus: Bus, mirror: Mirror, received: list[Json]) -> None:
    received = [data for data in received if data["seq"] > bus.last_seq]
    tasks = selectors.by_uid(
        bus, (data[name] for data in received for name in ("task", "held_task"))
    )
    events = Event.objects.bulk_create(
        Event(
            bus=bus,
            task=tasks.get(data["task"]),
            held_task=tasks.get(data["held_task"]),
            answers=data.get("answers", ""),
            **wire.read(data, (*wire.EVENT, "seq", "teammate"), timedelta(0)),
        )
        for data in received
    )
    if reopened := [event.task_id for event in events if event.kind == EventKind.TASK_REOPENED]:
        CheckRun.objects.filter(task__in=reopened).delete()
    if events:
        mirror.last_event = events[-1].uid


def _save_claims(bus: Bus, received: dict[str, Json], skew: timedelta) -> None:
    """Update holders and leases, which a renewal or a /clear changes without an event."""
    fields = ("claimed_by", "claim_expires_at")
    for task in Task.objects.filter(bus=bus.pk, claimed_by__gt="").only("uid", *fields):
        if data := received.get(task.uid):
            _update_changed(task, wire.read(data, fields, skew))


def _save_sessions(bus: Bus, received: list[Json], skew: timedelta) -> set[str]:
    """Save the sessions, and return the ids of those on other machines."""
    known = Session.objects.in_bulk([data["id"] for data in received])
    elsewhere = set()
    for data in received:
        session = known.get(data["id"])
        if session and not session.is_elsewhere:
            if session.bus_id == bus.pk and not data["teammate"]:
                _reconcile_own_session(session, data)
            continue
        elsewhere.add(data["id"])
        fields = wire.read(data, wire.SESSION, skew) | {"bus_id": bus.pk, "project_id": bus.pk}
        if session:
            _update_changed(session, fields)
        else:
            Session.objects.create(owner_id=OWNER_ID, is_elsewhere=True, **fields)
    return elsewhere


def _reconcile_own_session(session: Session, data: Json) -> None:
    """Take from the server only whether this session's question was answered."""
    has_ended_unheard = session.ended_at and not data["ended_at"]
    if not has_ended_unheard and session.asking_since == data["asking_since"]:
        return
    if outbox.due().filter(session_id=session.pk).exists():
        return
    if has_ended_unheard:
        reason = session.end_reason if session.end_reason == sessions.DIED else "other"
        outbox.add(session, "leave", reason=reason)
    else:
        usual_state = State.WAITING if session.is_idle else State.WORKING
        state = State.ATTENTION if data["asking_since"] else usual_state
        _update_changed(session, {"asking_since": data["asking_since"], "state": state})


def _save_edits_and_runs(bus: Bus, changes: Json, elsewhere: set[str], skew: timedelta) -> None:
    edits = [data for data in changes["edits"] if data["session_id"] in elsewhere]
    runs = [data for data in changes["runs"] if data["session_id"] in elsewhere]
    tasks = selectors.by_uid(bus, (data["task"] for data in (*edits, *runs)))
    for data in edits:
        which = {"session_id": data["session_id"], "path": data["path"], "project_id": bus.pk}
        when = wire.read(data, ["edited_at"], skew)
        _upsert(Edit, which | {"task": tasks.get(data["task"])}, when)
    for data in runs:
        if task := tasks.get(data["task"]):
            result = wire.read(data, ("passed", "commit", "ran_at"), skew)
            _upsert(CheckRun, {"session_id": data["session_id"], "task": task}, result)


def _upsert(model: type[Row], which: dict[str, Any], fields: Json) -> None:
    if row := model._default_manager.filter(**which).first():
        _update_changed(row, fields)
    else:
        model._default_manager.create(**which, **fields)


def _update_changed(row: Model, fields: Json) -> None:
    if changed := {name: value for name, value in fields.items() if getattr(row, name) != value}:
        type(row)._default_manager.filter(pk=row.pk).update(**changed)
        vars(row).update(changed)
