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


def adopt(ctx: BusContext, carried: UploadRequest) -> None:
    """Save an upload. What is here already is skipped, so it can be repeated."""
    assert ctx.member
    with writing():
        bus = context.save_bus(ctx)
        own = Session.objects.filter(bus=bus, owner=ctx.actor.user_id, ended_at=None)
        holders = {*own.values_list("pk", flat=True), ctx.member.inward(NO_SESSION)}
        for task in carried.tasks:
            _task(ctx, task, holders)
        saved = _events(ctx, carried.events)
        asking = [ctx.member.inward(_id(one.id)) for one in carried.sessions if one.is_asking]
        askers = own.in_bulk(asking)
        for event in saved:
            is_open = (event.kind, event.to_role) == (
                EventKind.QUESTION,
                HUMAN,
            ) and event.is_message
            if is_open and event.session_id in askers:
                questions.ask(askers[event.session_id], event)


def _task(ctx: BusContext, told: UploadedTask, holders: set[str]) -> None:
    assert ctx.member
    task = Task._base_manager.filter(uid=told.uid).first()
    if task and task.bus_id != ctx.bus.pk:
        return
    if task and not _gives_way(task := updates.fresh(task), told, holders):
        return
    is_new, task = task is None, task or _new_task(ctx, told)
    fields = _fields(ctx, told, holders)
    # Accept the other writers that the member names: they can only make the task less trusted.
    writers = {ctx.member.source_inward(_id(who)): _id(m) for who, m in told.written_by.items()}
    if is_new:
        fields["written_by"] = {ctx.teammate: trust.new_mark()} | writers
    else:
        fields["written_by"] = writers | task.writers | {ctx.teammate: trust.new_mark()}
        fields["written_by"] |= {
            who: m for who, m in writers.items() if who.endswith(ctx.member.mark)
        }
    if fields["check_command"] != task.check_command:
        sources = (ctx.member.source_inward(_id(who)) for who in told.check_by)
        fields["check_by"] = list(dict.fromkeys([ctx.teammate, *sources]))
    vars(task).update(fields | trust.judge(ctx.bus, task, {"check_by": task.check_by} | fields))
    task.save()
    audit.record(ctx.actor, "upload task", ctx.bus.pk, task.uid)
    needs = list(selectors.by_uid(ctx.bus, told.needs).values())[: limits.NEEDS]
    if is_new:
        task.needs.add(*(need for need in needs if need != task))
        return
    # If the uploaded needs would make a cycle, keep the team's.
    with suppress(AisquareError):
        dependencies.refuse_cycle(task, needs)
        task.needs.set(needs)
    events.append(ctx, EventKind.TASK_EDITED, "brought from another machine's copy", task=task)


def _gives_way(task: Task, told: UploadedTask, holders: set[str]) -> bool:
    """Say whether the upload replaces our task: it must have seen all of ours, and add to it."""
    seen = told.server_updated_at
    if seen is None or task.updated_at > seen or task.live_holder() not in ("", *holders):
        return False
    is_claim_missing = told.claimed_by in holders and not task.claimed_by
    return task.updated_at < seen or told.updated_at != seen or is_claim_missing


def _new_task(ctx: BusContext, told: UploadedTask) -> Task:
    assert ctx.member
    key = intake.line(told.key, "key")
    taken = ctx.bus.tasks.filter(key=key, key_is_explicit=True)
    return Task(
        uid=told.uid,
        bus=ctx.bus,
        key=key,
        key_is_explicit=told.key_is_explicit and not taken.exists(),
        created_by=ctx.member.inward(_id(told.created_by)),
        created_at=min(told.created_at, timezone.now()),
    )


def _fields(ctx: BusContext, told: UploadedTask, holders: set[str]) -> Json:
    assert ctx.member
    now, holder = timezone.now(), ctx.member.inward(told.claimed_by)
    is_held = holder in holders and told.status in (TaskStatus.DOING, TaskStatus.REVIEW)
    is_dropped_claim = told.status == TaskStatus.DOING and not is_held
    plan = TaskPlan(told.title, told.detail, told.role, told.priority, None, told.check_command)
    worker = ctx.member.inward(_id(told.last_worker))
    return plans.checked(plan) | {
        "status": (TaskStatus.TODO if is_dropped_claim else told.status).value,
        "claimed_by": holder if is_held else "",
        "claim_expires_at": now + envvars.lease() if is_held else None,
        # A finished task goes into its worker's history, so a member may name only their own
        # sessions.
        "last_worker": worker if worker in holders else "",
        "blocked_reason": intake.prose(told.blocked_reason, "reason"),
        "blocked_by_drop": told.blocked_by_drop,
        "round": told.round,
        "proof": told.proof
        and told.proof.model_dump() | {"session_id": _id(told.proof.session_id)},
        "code": told.code and told.code.code(by=_handed_in_by(ctx, told.code.by)),
        "updated_at": min(told.updated_at, now),
        "closed_at": min(told.closed_at or now, now) if told.status in CLOSED else None,
    }


def _handed_in_by(ctx: BusContext, source: str) -> str:
    """Return the server's name for whoever handed work in. A member speaks only for their own."""
    assert ctx.member
    is_own_caller = source.startswith(REMOTE_PREFIXES) and MARK not in source
    return ctx.member.inward(_id(source)) if is_own_caller else ctx.teammate


def _events(ctx: BusContext, carried: list[UploadedEvent]) -> list[Event]:
    by_uid = {told.uid: told for told in carried}
    known = set(Event._base_manager.filter(uid__in=by_uid).values_list("uid", flat=True))
    if not (new := [told for uid, told in by_uid.items() if uid not in known]):
        return []
    counter = Bus.objects.filter(pk=ctx.bus.pk)
    counter.update(last_seq=F("last_seq") + len(new))
    first = counter.values_list("last_seq", flat=True).get() - len(new) + 1
    tasks = selectors.by_uid(ctx.bus, (_id(uid) for e in new for uid in (e.task, e.held_task)))
    saved = Event.objects.bulk_create(
        _event(ctx, told, seq, tasks) for seq, told in enumerate(new, first)
    )
    audit.record(ctx.actor, "upload events", ctx.bus.pk)
    # Do not distil these again: their entries come by sync, or were removed on purpose.
    Distillate.objects.bulk_create(
        Distillate(event=event, bus=ctx.bus) for event in saved if by_uid[event.uid].is_distilled
    )
    wake_worker()
    return saved


def _event(ctx: BusContext, told: UploadedEvent, seq: int, tasks: dict[str, Task]) -> Event:
    assert ctx.member
    session_id = ctx.member.inward(_id(told.session_id))
    # Remote callers are trusted by name, so a member may not send messages under another's.
    is_borrowed = told.actor_kind == "remote" and not session_id.endswith(ctx.member.mark)
    return Event(
        uid=told.uid,
        bus=ctx.bus,
        seq=seq,
        kind=told.kind if told.kind in EventKind.values else EventKind.NOTE,
        actor_kind=told.actor_kind,
        teammate=ctx.teammate,
        surface=text.one_line(told.surface)[:16],
        session_id=session_id,
        role=_id(told.role)[: limits.NAME_CHARS],
        task=tasks.get(told.task),
        held_task=tasks.get(told.held_task),
        to_role=_id(told.to_role)[: limits.NAME_CHARS],
        to_session=ctx.member.inward(_id(told.to_session)),
        is_message=told.is_message and not is_borrowed,
        forced=told.forced,
        created_at=min(told.created_at, timezone.now()),
        title=intake.line(told.title, "title", most=limits.TEXT_CHARS)[: limits.TITLE_CHARS],
        note=intake.excerpt(told.note, 2 * limits.TEXT_CHARS),
    )


def _id(typed: str) -> str:
    return text.one_line(typed)
