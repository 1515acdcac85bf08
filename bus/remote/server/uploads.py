"""Takes in the tasks and events that a member's machine had before it went online."""

from contextlib import suppress

from django.db.models import F
from django.utils import timezone

from bus import context, envvars, events, questions
from bus.context import BusContext
from bus.members import MARK
from bus.models import CLOSED, HUMAN, Bus, Distillate, Event, EventKind, Session, Task, TaskStatus
from bus.models.sessions import REMOTE_PREFIXES
from bus.models.tasks import NO_SESSION
from bus.remote.server.schemas import UploadedEvent, UploadedTask, UploadRequest
from bus.remote.wire import Json
from bus.tasks import dependencies, plans, selectors, trust, updates
from bus.values import TaskPlan
from memory.access import audit
from memory.background import wake_worker
from memory.core import intake, limits, text
from memory.core.errors import AisquareError
from memory.store.transactions import writing


def adopt(ctx: BusContext, upload: UploadRequest) -> None:
    """Save an upload. What is here already is skipped, so it can be repeated."""
    assert ctx.member
    with writing():
        bus = context.save_bus(ctx)
        own = Session.objects.filter(bus=bus, owner=ctx.actor.user_id, ended_at=None)
        holders = {*own.values_list("pk", flat=True), ctx.member.inward(NO_SESSION)}
        for task in upload.tasks:
            _save_task(ctx, task, holders)
        saved = _save_events(ctx, upload.events)
        asking = [ctx.member.inward(_id(one.id)) for one in upload.sessions if one.is_asking]
        askers = own.in_bulk(asking)
        for event in saved:
            is_question = event.kind == EventKind.QUESTION and event.to_role == HUMAN
            if is_question and event.is_message and event.session_id in askers:
                questions.ask(askers[event.session_id], event)


def _save_task(ctx: BusContext, uploaded: UploadedTask, holders: set[str]) -> None:
    assert ctx.member
    task = Task._base_manager.filter(uid=uploaded.uid).first()
    if task and task.bus_id != ctx.bus.pk:
        return
    if task and not _is_replaced_by(task := updates.fresh(task), uploaded, holders):
        return
    is_new, task = task is None, task or _new_task(ctx, uploaded)
    fields = _task_fields(ctx, uploaded, holders)
    # Accept the other writers that the member names: they can only make the task less trusted.
    writers = {ctx.member.source_inward(_id(who)): _id(m) for who, m in uploaded.written_by.items()}
    if is_new:
        fields["written_by"] = {ctx.teammate: trust.new_mark()} | writers
    else:
        fields["written_by"] = writers | task.writers | {ctx.teammate: trust.new_mark()}
        fields["written_by"] |= {
            who: m for who, m in writers.items() if who.endswith(ctx.member.mark)
        }
    if fields["check_command"] != task.check_command:
        sources = (ctx.member.source_inward(_id(who)) for who in uploaded.check_by)
        fields["check_by"] = list(dict.fromkeys([ctx.teammate, *sources]))
    vars(task).update(
        fields | trust.fields_for_update(ctx.bus, task, {"check_by": task.check_by} | fields)
    )
    task.save()
    audit.record(ctx.actor, "upload task", ctx.bus.pk, task.uid)
    needs = list(selectors.by_uid(ctx.bus, uploaded.needs).values())[: limits.NEEDS]
    if is_new:
        task.needs.add(*(need for need in needs if need != task))
        return
    # If the uploaded needs would make a cycle, keep the team's.
    with suppress(AisquareError):
        dependencies.refuse_cycle(task, needs)
        task.needs.set(needs)
    events.append(ctx, EventKind.TASK_EDITED, "brought from another machine's copy", task=task)


def _is_replaced_by(task: Task, uploaded: UploadedTask, holders: set[str]) -> bool:
    """Return whether the upload replaces our task: it must have seen all of ours, and add to it."""
    seen = uploaded.server_updated_at
    if seen is None or task.updated_at > seen or task.live_holder() not in ("", *holders):
        return False
    is_claim_missing = uploaded.claimed_by in holders and not task.claimed_by
    return task.updated_at < seen or uploaded.updated_at != seen or is_claim_missing


def _new_task(ctx: BusContext, uploaded: UploadedTask) -> Task:
    assert ctx.member
    key = intake.line(uploaded.key, "key")
    taken = ctx.bus.tasks.filter(key=key, key_is_explicit=True)
    return Task(
        uid=uploaded.uid,
        bus=ctx.bus,
        key=key,
        key_is_explicit=uploaded.key_is_explicit and not taken.exists(),
        created_by=ctx.member.inward(_id(uploaded.created_by)),
        created_at=min(uploaded.created_at, timezone.now()),
    )


def _task_fields(ctx: BusContext, uploaded: UploadedTask, holders: set[str]) -> Json:
    assert ctx.member
    now, holder = timezone.now(), ctx.member.inward(uploaded.claimed_by)
    is_held = holder in holders and uploaded.status in (TaskStatus.DOING, TaskStatus.REVIEW)
    is_dropped_claim = uploaded.status == TaskStatus.DOING and not is_held
    plan = TaskPlan(
        uploaded.title,
        uploaded.detail,
        uploaded.role,
        uploaded.priority,
        None,
        uploaded.check_command,
    )
    worker = ctx.member.inward(_id(uploaded.last_worker))
    return plans.checked(plan) | {
        "status": (TaskStatus.TODO if is_dropped_claim else uploaded.status).value,
        "claimed_by": holder if is_held else "",
        "claim_expires_at": now + envvars.lease() if is_held else None,
        # A finished task goes into its worker's history, so a member may name only their own
        # sessions.
        "last_worker": worker if worker in holders else "",
        "blocked_reason": intake.prose(uploaded.blocked_reason, "reason"),
        "blocked_by_drop": uploaded.blocked_by_drop,
        "round": uploaded.round,
        "proof": uploaded.proof
        and uploaded.proof.model_dump() | {"session_id": _id(uploaded.proof.session_id)},
        "code": uploaded.code and uploaded.code.code(by=_handed_in_by(ctx, uploaded.code.by)),
        "updated_at": min(uploaded.updated_at, now),
        "closed_at": min(uploaded.closed_at or now, now) if uploaded.status in CLOSED else None,
    }


def _handed_in_by(ctx: BusContext, source: str) -> str:
    """Return the server's name for whoever handed work in. A member speaks only for their own."""
    assert ctx.member
    is_own_caller = source.startswith(REMOTE_PREFIXES) and MARK not in source
    return ctx.member.inward(_id(source)) if is_own_caller else ctx.teammate


def _save_events(ctx: BusContext, upload: list[UploadedEvent]) -> list[Event]:
    by_uid = {uploaded.uid: uploaded for uploaded in upload}
    known = set(Event._base_manager.filter(uid__in=by_uid).values_list("uid", flat=True))
    if not (new := [uploaded for uid, uploaded in by_uid.items() if uid not in known]):
        return []
    counter = Bus.objects.filter(pk=ctx.bus.pk)
    counter.update(last_seq=F("last_seq") + len(new))
    first = counter.values_list("last_seq", flat=True).get() - len(new) + 1
    tasks = selectors.by_uid(ctx.bus, (_id(uid) for e in new for uid in (e.task, e.held_task)))
    saved = Event.objects.bulk_create(
        _new_event(ctx, uploaded, seq, tasks) for seq, uploaded in enumerate(new, first)
    )
    audit.record(ctx.actor, "upload events", ctx.bus.pk)
    # Do not distil these again: their entries come by sync, or were removed on purpose.
    Distillate.objects.bulk_create(
        Distillate(event=event, bus=ctx.bus) for event in saved if by_uid[event.uid].is_distilled
    )
    wake_worker()
    return saved


def _new_event(ctx: BusContext, uploaded: UploadedEvent, seq: int, tasks: dict[str, Task]) -> Event:
    assert ctx.member
    session_id = ctx.member.inward(_id(uploaded.session_id))
    # Remote callers are trusted by name, so a member may not send messages under another's.
    is_borrowed = uploaded.actor_kind == "remote" and not session_id.endswith(ctx.member.mark)
    return Event(
        uid=uploaded.uid,
        bus=ctx.bus,
        seq=seq,
        kind=uploaded.kind if uploaded.kind in EventKind.values else EventKind.NOTE,
        actor_kind=uploaded.actor_kind,
        teammate=ctx.teammate,
        surface=text.one_line(uploaded.surface)[:16],
        session_id=session_id,
        role=_id(uploaded.role)[: limits.NAME_CHARS],
        task=tasks.get(uploaded.task),
        held_task=tasks.get(uploaded.held_task),
        to_role=_id(uploaded.to_role)[: limits.NAME_CHARS],
        to_session=ctx.member.inward(_id(uploaded.to_session)),
        is_message=uploaded.is_message and not is_borrowed,
        forced=uploaded.forced,
        created_at=min(uploaded.created_at, timezone.now()),
        title=intake.line(uploaded.title, "title", most=limits.TEXT_CHARS)[: limits.TITLE_CHARS],
        note=intake.excerpt(uploaded.note, 2 * limits.TEXT_CHARS),
    )


def _id(typed: str) -> str:
    return text.one_line(typed)
