"""Claims tasks on a local bus. Of several claims on one task, exactly one wins."""

from django.utils import timezone

from bus import context, envvars, events, signals
from bus.code import checkouts
from bus.context import BusContext
from bus.models import CLOSED, OPEN, Bus, EventKind, Task, TaskStatus
from bus.models.sessions import short_session
from bus.models.tasks import NO_SESSION
from bus.tasks import overrides, selectors, updates
from memory.core import intake, text
from memory.core.errors import AisquareError
from memory.signals import ask


def claim(ctx: BusContext, task: Task, *, force: bool = False) -> Task:
    """Claim a task, or renew one's own claim. Raise AisquareError if another session holds it."""
    with updates.acting_on(ctx, task, context.beside_others(ctx)) as task:
        if task.status in CLOSED:
            message = f"Task {task.short_id} is {task.status}. Reopen it before claiming it."
            raise AisquareError("invalid_state", message, task.uid)
        if task.claimed_by == ctx.holder:
            return _hold(ctx, task)
        holder = task.live_holder()
        # Even a person must say --force here: otherwise a race of two claims has two winners.
        if holder and not force:
            assert task.claim_expires_at
            left = text.span((task.claim_expires_at - timezone.now()).total_seconds())
            message = (
                f"{short_session(holder)} holds task {task.short_id} for another {left}. "
                "Take another with `aisquare task next --claim`."
            )
            raise AisquareError("claim_lost", message, task.uid)
        overrides.require_over_holder(ctx, task)
        unmet = task.waits_for() if task.status != TaskStatus.REVIEW else []
        if unmet and not (force or ctx.actor.is_person):
            names = ", ".join(f"{need.short_id} ({need.status})" for need in unmet[:5])
            message = f"Task {task.short_id} needs {names} done first. Take another, or --force."
            raise AisquareError("invalid_state", message, task.uid)
        return _take(ctx, task, forced=bool(holder or unmet))


def claim_once(ctx: BusContext, task: Task, *, force: bool = False) -> Task:
    """Claim a task for a session that callers share. A repeat fails: it may be another's."""
    with updates.acting_on(ctx, task, context.beside_others(ctx)) as task:
        if task.live_holder() == ctx.holder and not force:
            message = (
                f"A caller with this key and no session name holds task {task.short_id}. "
                "Name your session, and a repeat of your own claim succeeds."
            )
            raise AisquareError("claim_lost", message, task.uid)
        return claim(ctx, task, force=force)


def require_claimable(status: str) -> None:
    """Raise AisquareError if tasks of this status cannot be claimed."""
    if intake.choice(status, "status", TaskStatus.values) in CLOSED:
        raise AisquareError("invalid_value", f"A {status} task cannot be claimed. Drop --claim.")


def require_no_hold(ctx: BusContext, status: str) -> None:
    """Raise AisquareError if the session may start no new task. Reviews always go on."""
    is_new_work = ctx.session and status != TaskStatus.REVIEW
    if reasons := is_new_work and ask(signals.hold_requested, session=ctx.session):
        raise AisquareError("invalid_state", f"{reasons[0]} Start no new task: say so, and stop.")


def claim_next(
    ctx: BusContext, role: str = "", status: str = TaskStatus.TODO, *, trusted_only: bool = False
) -> Task | None:
    """Claim the next ready task, or return None if there is none."""
    require_claimable(status)
    if ctx.bus.mode == Bus.Mode.UNUSED and not selectors.of(ctx.bus).exists():
        # Asking for work on a bus that never had any must not turn it on.
        context.require_team()
        return None
    with context.beside_others(ctx), context.acting(ctx):
        task = selectors.next_ready(ctx, role, status, trusted_only=trusted_only, to_claim=True)
        return task and _take(ctx, task)


def claim_chosen(
    ctx: BusContext, task: Task | None, role: str, status: str, *, or_next: bool
) -> Task | None:
    """Claim the task that a member's machine chose from its mirror, if that is still ready."""
    if task and intake.choice(status, "status", OPEN):
        with updates.acting_on(ctx, task, context.beside_others(ctx)) as task:
            if selectors.is_ready(task, intake.line(role, "role"), status):
                return _take(ctx, task)
    return claim_next(ctx, role, status) if or_next else None


def _take(ctx: BusContext, task: Task, *, forced: bool = False) -> Task:
    require_no_hold(ctx, task.status)
    displaced = task.claimed_by
    _hold(ctx, task)
    events.append(
        ctx,
        EventKind.TASK_CLAIMED,
        f"taken over from {short_session(displaced)}" if displaced else "",
        task=task,
        to_session="" if displaced == NO_SESSION else displaced,
        forced=forced,
    )
    return task


def _hold(ctx: BusContext, task: Task) -> Task:
    lease = {"claimed_by": ctx.holder, "claim_expires_at": timezone.now() + envvars.lease()}
    if task.status == TaskStatus.REVIEW:
        return updates.move(task, TaskStatus.REVIEW, **lease)
    begun = {"last_worker": ctx.actor.session_id, "start": checkouts.start(ctx, task)}
    return updates.move(task, TaskStatus.DOING, **begun, **lease)
