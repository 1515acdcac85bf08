"""Changes the status of tasks on a local bus: who may do it, and what follows.

See also `claims`.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from bus import attempts, context, events
from bus.code import handins
from bus.context import BusContext
from bus.members import CheckReport
from bus.models import CLOSED, OPEN, EventKind, Task
from bus.models import TaskStatus as S
from bus.models.sessions import REVIEWING_ROLE, short_session
from bus.models.tasks import NO_SESSION
from bus.tasks import checks, decisions, dependencies, endings, histories, overrides, trust, updates
from memory.access.actors import ActorKind
from memory.core import intake
from memory.core.errors import AisquareError
from memory.store.transactions import writing


class By(Enum):
    """Who may make a transition."""

    HOLDER = auto()
    HOLDER_IF_ANY = auto()
    ANYONE = auto()


@dataclass(frozen=True)
class Verb:
    """A transition: its new status, its event, and who may make it from each status."""

    target: str
    event: str
    allowed: dict[str, By]
    needs_reason: bool = False


_ANY_OPEN: dict[str, By] = dict.fromkeys(OPEN, By.HOLDER_IF_ANY)
_REOPENABLE: dict[str, By] = dict.fromkeys((S.REVIEW, S.BLOCKED, S.DONE, S.DROPPED), By.ANYONE)
VERBS = {
    "review": Verb(S.REVIEW, EventKind.TASK_REVIEW, {S.DOING: By.HOLDER}),
    "done": Verb(S.DONE, EventKind.TASK_DONE, {S.DOING: By.HOLDER, S.REVIEW: By.HOLDER_IF_ANY}),
    "reopen": Verb(S.TODO, EventKind.TASK_REOPENED, {S.DOING: By.HOLDER, **_REOPENABLE}, True),
    "block": Verb(S.BLOCKED, EventKind.TASK_BLOCKED, _ANY_OPEN, True),
    "drop": Verb(S.DROPPED, EventKind.TASK_DROPPED, _ANY_OPEN),
    "release": Verb(S.TODO, EventKind.TASK_RELEASED, {S.DOING: By.HOLDER, S.REVIEW: By.HOLDER}),
}
# These change only their own task, unless forced, so they can share the bus's lock.
CONCURRENT_VERBS = ("review", "done", "release")


def apply(
    ctx: BusContext,
    task: Task,
    action: str,
    note: str = "",
    *,
    force: bool = False,
    handin: handins.HandIn | None = None,
) -> Task:
    """Make the transition that `action` names.

    A person or `force` overrides a refusal, and the event says so. A member's machine passes the
    `handin`, since the code is there.
    """
    verb = VERBS[name := intake.choice(action, "action", VERBS)]
    note = intake.prose(note, "reason" if verb.needs_reason else "note", required=verb.needs_reason)
    report = ctx.member.check if ctx.member else None
    if not ctx.member:
        handin, report = examine(ctx, task, name, force=force)
    is_concurrent = name in CONCURRENT_VERBS and not (force or ctx.actor.is_person)
    write = context.beside_others(ctx, saves_entry=name == "done") if is_concurrent else writing()
    with updates.acting_on(ctx, task, write) as task:
        refusal = _refusal(ctx, task, name)
        if refusal and not (force or ctx.actor.is_person):
            raise refusal
        if refusal and task.status == verb.target and not note:
            return task
        if refusal:
            overrides.require_over_holder(ctx, task)
        forced, code = refusal is not None, _code_changes(ctx, task, name, handin)
        if name == "done":
            assert report
            return _finish(ctx, task, note, report, forced=forced, **code)
        if name != "release":
            return _change(ctx, task, verb, note, forced=forced, **code)
        if refusal and not task.claimed_by:
            raise refusal
        return give_back(ctx, task, note, forced=forced, **code)


def examine(
    ctx: BusContext, task: Task, name: str, *, force: bool
) -> tuple[handins.HandIn | None, CheckReport | None]:
    """Return the code that a transition hands in, and for `done` a report on the check.

    It runs git, so it comes before the write.
    """
    if name not in (*handins.HANDING_IN, *handins.PAUSING):
        return None, None
    context.require_team()
    task = Task.objects.get(pk=task.pk)
    handin = handins.prepare(ctx, task, name, force=force)
    return handin, checks.report_on(ctx, task, handin) if name == "done" else None


def give_back(
    ctx: BusContext, task: Task, note: str, *, forced: bool = False, **changes: object
) -> Task:
    """End a claim. Work goes back to todo; a review stays a review."""
    # The system takes a claim only from a session that has died, so there is nobody to tell.
    is_nobody = task.claimed_by == NO_SESSION or ctx.actor.kind == ActorKind.SYSTEM
    holder = "" if is_nobody else task.claimed_by
    updates.move(task, S.REVIEW if task.status == S.REVIEW else S.TODO, **changes)
    events.append(
        ctx,
        EventKind.TASK_RELEASED,
        note,
        task=task,
        to_role=REVIEWING_ROLE if task.status == S.REVIEW else task.role,
        to_session=holder,
        forced=forced,
    )
    dependencies.settle(ctx, task)
    return task


def _code_changes(
    ctx: BusContext, task: Task, name: str, handin: handins.HandIn | None
) -> dict[str, Any]:
    """Return the fields that record a hand-in. One whose code is unknown voids the last record."""
    if task.status != S.DOING or not (handin or name in handins.HANDING_IN):
        return {}
    if handin is None:
        return {"code": None, "checkout": ""}
    return {"code": {**handin.code, "by": trust.source_of(ctx)}, "checkout": handin.checkout}


def _finish(
    ctx: BusContext, task: Task, note: str, report: CheckReport, *, forced: bool, **changes: object
) -> Task:
    """Mark the task as done. Only a person may skip its check; `--force` does not."""
    proof, has_check = None, checks.is_required(ctx, task)
    if has_check and ctx.actor.is_person:
        forced = True
    elif has_check:
        run = checks.proof(ctx, task, report)
        proof, note = run.as_proof(), f"{note} ({run})" if note else str(run)
    return _change(ctx, task, VERBS["done"], note, forced=forced, proof=proof, **changes)


def _change(
    ctx: BusContext, task: Task, verb: Verb, note: str, *, forced: bool, **changes: object
) -> Task:
    """Save the new status, and tell whoever it concerns."""
    concerned = task.claimed_by
    if verb.event == EventKind.TASK_REOPENED:
        concerned = task.last_worker
        if task.claimed_by not in ("", NO_SESSION, concerned, ctx.holder):
            why = "it was reopened, so stop working on it"
            events.append(ctx, EventKind.TASK_RELEASED, why, task=task, to_session=task.claimed_by)
        task.check_runs.all().delete()
        changes["proof"] = None
    elif verb.target == S.BLOCKED and concerned in ("", ctx.holder):
        concerned = task.created_by
    if task.status == S.DONE:
        histories.retract(task)
    if attempts.counts_as(verb.event, ctx.actor.surface) in attempts.REJECTIONS:
        decisions.fail(task)
    if verb.target in (S.REVIEW, S.TODO):
        changes["round"] = task.round + 1
        changes |= trust.signed(ctx, task)
    was_done, was_dropped = task.status == S.DONE, task.status == S.DROPPED
    updates.move(
        task, verb.target, blocked_reason=note if verb.target == S.BLOCKED else "", **changes
    )
    if verb.target == S.DONE:
        histories.add(ctx, task, note)
    next_role: dict[str, str] = {S.REVIEW: REVIEWING_ROLE, S.TODO: task.role}
    events.append(
        ctx,
        verb.event,
        note,
        task=task,
        to_role=next_role.get(verb.target, ""),
        to_session="" if concerned == NO_SESSION else concerned,
        forced=forced,
    )
    dependencies.settle(ctx, task)
    if was_done and verb.target == S.TODO:
        dependencies.warn_dependants(ctx, task)
    if was_dropped or verb.target == S.DROPPED:
        for dependant in task.needed_by.all():
            dependencies.settle(ctx, dependant)
    if verb.target in CLOSED:
        endings.announce(ctx)
    return task


def _refusal(ctx: BusContext, task: Task, name: str) -> AisquareError | None:
    """Return the error that stops this actor from making the transition, if any."""
    allowed = VERBS[name].allowed
    who = allowed.get(task.status)
    if who is None:
        fix = "Claim it first" if task.status == S.TODO else "See `aisquare task show`"
        message = (
            f"Task {task.short_id} is {task.status}, and `{name}` takes one that is "
            f"{' or '.join(allowed)}. {fix}."
        )
        return AisquareError("invalid_state", message, task.uid)
    is_free = task.live_holder() in ("", NO_SESSION)
    if who is By.ANYONE or task.claimed_by == ctx.holder or (who is By.HOLDER_IF_ANY and is_free):
        return None
    if not task.claimed_by:
        return AisquareError("invalid_state", f"Nobody holds task {task.short_id}.", task.uid)
    message = (
        f"{short_session(task.claimed_by)} holds task {task.short_id}, not you. "
        "Send them a note, or pass --force if you must."
    )
    return AisquareError("claim_lost", message, task.uid)
