"""Makes the first copy of a server's bus: uploads what the server lacks, then downloads all."""

import json
import time
from collections.abc import Iterator
from dataclasses import dataclass

from django.utils import timezone

from bus import context, questions, serializers
from bus.models import (
    HUMAN,
    Bus,
    Distillate,
    Event,
    EventKind,
    Mirror,
    Offer,
    Session,
)
from bus.remote import wire
from bus.remote.client import endpoint, replica
from bus.remote.wire import Json
from memory.cli.output import Output
from memory.core import limits, paths, textfiles
from memory.core.errors import AisquareError
from memory.store.transactions import writing

BATCH_BYTES = 1 << 20


def join(bus: Bus, mirror: Mirror, timeout: float) -> None:
    """Upload what the server lacks, then replace our log with the server's in one transaction.

    This also repairs a mirror that is ahead of a server which was restored from a backup.
    """
    timeout = max(timeout, 10)
    refusal = _upload(bus, mirror, timeout)
    pages = list(_download(bus, mirror, timeout))
    with writing():
        mirror = endpoint.mirror_of(bus)
        if mirror.joined_at or not mirror.bus.is_mirror:
            return
        if refusal:
            _save_refused_log(bus, pages, refusal)
        _replace_log(bus, mirror, pages)


def _upload(bus: Bus, mirror: Mirror, timeout: float) -> AisquareError | None:
    """Upload tasks and events. Return a refusal that a retry would not cure, as for a reader."""
    if not (bus.is_on or bus.last_seq or bus.tasks.exists()):
        return None
    sessions = endpoint.presence(bus)
    try:
        for kind, rows in (("tasks", _tasks(bus)), ("events", _events(bus))):
            for batch in _batches(rows):
                body = {kind: batch, "sessions": sessions, "is_on": bus.is_on}
                endpoint.post(bus, mirror, "carry", body, timeout)
    except AisquareError as problem:
        if problem.code not in ("not_allowed", "invalid_value"):
            raise
        return problem
    return None


def _tasks(bus: Bus) -> Iterator[Json]:
    """Yield the tasks, oldest first, but each after those that it needs."""
    left = {task.pk: task for task in bus.tasks.order_by("pk").prefetch_related("needs")}
    for first in list(left):
        path = [left.pop(first)] if first in left else []
        while path:
            task = path[-1]
            if need := next((need for need in task.needs.all() if need.pk in left), None):
                path.append(left.pop(need.pk))
                continue
            fields = wire.write(path.pop(), (*wire.TASK, "server_updated_at"))
            yield fields | {"written_by": task.writers, "needs": [n.uid for n in task.needs.all()]}


def _events(bus: Bus) -> Iterator[Json]:
    """Yield this user's own events. A message that was already delivered goes as plain history."""
    cursors = dict(bus.sessions.values_list("pk", "inbox_cursor"))
    roles = bus.events.filter(is_message=True, to_session="").values_list("to_role", flat=True)
    of_role = {role: context.delivered_to_role(bus, role) for role in set(roles)}
    distilled = Bus.objects.get(pk=bus.pk).distilled_seq
    own = bus.events.filter(teammate="").select_related("task", "held_task").order_by("seq")
    asked = questions.open_of(list(bus.sessions.filter(is_elsewhere=False)))
    unanswered = {question.uid for of_one in asked.values() for question in of_one}
    for event in own:
        heard = cursors.get(event.to_session) if event.to_session else of_role.get(event.to_role)
        is_pending = event.is_message and heard is not None and event.seq > heard
        if event.kind == EventKind.QUESTION and event.to_role == HUMAN:
            is_pending = event.uid in unanswered
        yield wire.write(event, wire.EVENT) | {
            "note": _with_values(event) if event.kind == EventKind.TASK_EDITED else event.note,
            "task": event.task.uid if event.task else "",
            "held_task": event.held_task.uid if event.held_task else "",
            "is_message": is_pending,
            "is_distilled": event.seq <= distilled,
        }


def _with_values(edit: Event) -> str:
    """Add the new values to an edit's note, as the server's task may replace ours."""
    task, names = edit.task, edit.note.partition("\n")[0].split(", ")
    values = {"detail": task.detail, "check": task.check_command} if task else {}
    said = [f"Its {name} there: {value}" for name, value in values.items() if name in names]
    return "\n".join([edit.note, *said])


def _batches(rows: Iterator[Json]) -> Iterator[list[Json]]:
    """Yield at least one batch, so that even an empty bus turns the server's on."""
    batch: list[Json] = []
    size = 0
    for row in rows:
        if size > BATCH_BYTES or len(batch) == limits.RELAY_ROWS:
            yield batch
            batch, size = [], 0
        batch.append(row)
        size += len(json.dumps(row, ensure_ascii=False).encode(errors="replace"))
    yield batch


@dataclass(frozen=True)
class DownloadedPage:
    changes: Json
    received: float


def _download(bus: Bus, mirror: Mirror, timeout: float) -> Iterator[DownloadedPage]:
    cursor = {"seq": 0, "last_task": 0}
    while True:
        changes = endpoint.post(bus, mirror, "exchange", {"cursor": cursor}, timeout)
        if not isinstance(changes, dict) or not {*cursor, "more"} <= changes.keys():
            raise endpoint.not_understood()
        yield DownloadedPage(changes, time.monotonic())
        if not changes["more"]:
            return
        cursor = {name: changes[name] for name in cursor}


def _replace_log(bus: Bus, mirror: Mirror, pages: list[DownloadedPage]) -> None:
    """Replace the log with the downloaded one. Events get new numbers, so cursors are moved too."""
    before = list(bus.events.order_by("-seq").values_list("seq", "uid"))
    Distillate.objects.filter(bus=bus).delete()
    Offer.objects.filter(session__bus=bus).delete()
    bus.events.all().delete()
    Bus.objects.filter(pk=bus.pk).update(last_seq=0, distilled_seq=0)
    # The server may have given a key to another task. Each task's own comes back below.
    server_tasks = {data["uid"] for page in pages for data in page.changes["tasks"]}
    if server_tasks:
        bus.tasks.update(key_is_explicit=False)
    vars(mirror).update(joined_at=timezone.now(), last_event="", last_task=0, as_of=None)
    for page in pages:
        replica.apply(bus, mirror, page.changes | {"held_s": time.monotonic() - page.received})
    numbers = dict(bus.events.values_list("uid", "seq"))
    for session in Session.objects.filter(bus=bus, is_elsewhere=False):
        passed = (numbers.get(uid) for seq, uid in before if seq <= session.inbox_cursor)
        inbox = next(filter(None, passed), 0)
        context.update_session(session, cursor=bus.last_seq, inbox_cursor=inbox, knows_team=False)
    for session in Session.objects.filter(bus=bus, is_elsewhere=False, inbox_cursor=0):
        context.update_session(session, inbox_cursor=context.delivered_to_role(bus, session.role))


def _save_refused_log(bus: Bus, pages: list[DownloadedPage], refusal: AisquareError) -> None:
    """Save our log to a file, when the server refused the upload. Our tasks stay in the store."""
    theirs = {data["uid"] for page in pages for data in page.changes["events"]}
    own = bus.events.filter(teammate="").select_related("task").order_by("seq")
    if lost := [serializers.event(event) for event in own if event.uid not in theirs]:
        folder = paths.private_folder(paths.home() / "projects" / bus.pk)
        file = folder / f"bus-log-{timezone.now():%Y%m%d-%H%M%S}.json"
        textfiles.write_atomic(file, json.dumps(lost, indent=1).encode())
        kept = f"This machine's tasks stay here, and its log is in {file}."
        Output().warn(f"{kept} {refusal.message}")
