"""Adds and edits tasks on a local bus."""

import hashlib
from datetime import timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.text import slugify

from bus import context, events
from bus.context import BusContext
from bus.models import CLOSED, OPEN, EventKind, Task, TaskStatus
from bus.models.sessions import REMOTE_PREFIXES
from bus.models.tasks import NO_SESSION
from bus.tasks import dependencies, selectors, trust, updates
from bus.values import AddResult, TaskPlan
from memory.core import intake, limits, text
from memory.core.errors import AisquareError
from memory.models.prepared import Prepared, Slot
from memory.store.transactions import lock

# A planner that repeats its plan should not bring back what was just finished.
RECENTLY_DONE = timedelta(days=1)
PRIORITIES = range(-1000, 1001)


def add(ctx: BusContext, plan: TaskPlan, *, key: str = "", again: bool = False) -> AddResult:
    """Add a task. The same key, or without `again` the same title, returns the existing task."""
    _refuse_secret(plan.check)
    fields = checked(plan)
    key = intake.line(key, "key")
    with context.beside_others(ctx), context.acting(ctx):
        lock(f"task {ctx.bus.pk} {key or fields.get('title_digest')}")
        needs = dependencies.resolve(ctx.bus, plan.needs or ())
        task = Task(bus=ctx.bus, created_by=ctx.actor.session_id, **fields)
        if (key or not again) and (same := _existing(task, key)):
            return AddResult(same, created=False)
        task.key = key or slugify(task.title, allow_unicode=True)[:64] or task.title_digest
        task.key_is_explicit = bool(key)
        vars(task).update(trust.signed(ctx, task))
        if task.check_command:
            trust.sign_check(ctx, task)
        task.with_new_id().save()
        events.append(ctx, EventKind.TASK_ADDED, task=task, to_role=task.role)
        if needs:
            task.needs.set(needs)
            dependencies.settle(ctx, task)
    return AddResult(task, created=True)


def edit(ctx: BusContext, task: Task, plan: TaskPlan) -> Task:
    """Change the fields that the plan gives. A change of status at the same moment is kept."""
    _refuse_secret(plan.check)
    fields = checked(plan)
    with context.acting(ctx):
        task = updates.fresh(task)
        before = _values_for_history(task)
        changed = [name for name, value in fields.items() if getattr(task, name) != value]
        if "check_command" in changed:
            _change_check(ctx, task)
        vars(task).update(fields)
        if plan.needs is not None:
            needs = dependencies.resolve(ctx.bus, plan.needs)
            if set(needs) != set(task.needs.all()):
                dependencies.refuse_cycle(task, needs)
                task.needs.set(needs)
                changed.append("needs")
        if changed:
            task.updated_at = timezone.now()
            vars(task).update(signed := trust.signed(ctx, task))
            task.save(update_fields=[*fields, *signed, "updated_at", "check_by", "check_source"])
            names = [name.removesuffix("_command") for name in changed if name != "title_digest"]
            former = (f"{name.capitalize()} was: {before[name] or 'none'}" for name in names)
            what = "\n".join([", ".join(names), *former])
            holder = "" if task.claimed_by == NO_SESSION else task.claimed_by
            events.append(
                ctx, EventKind.TASK_EDITED, what, task=task, to_role=task.role, to_session=holder
            )
            dependencies.settle(ctx, task)
    return task


def _values_for_history(task: Task) -> dict[str, str]:
    """Return the values that an edit replaces, for the task's history."""
    return {
        "title": task.title,
        "detail": task.detail,
        "role": task.role,
        "priority": str(task.priority),
        # Agents read the history, and must not be shown a check that nobody approved.
        "check": task.trusted_check or (task.check_command and "one that awaited approval"),
        "needs": ", ".join(need.short_id for need in task.needs.all()),
    }


def _change_check(ctx: BusContext, task: Task) -> None:
    """Let only the task's author or a person replace its check.

    Otherwise a session that could not pass a check could swap it for one that passes.
    """
    is_stranger = trust.untrusted_source(ctx).startswith(REMOTE_PREFIXES) and not ctx.member
    is_author = task.created_by == ctx.holder and not is_stranger
    # A member's check counts on that member's machine, whatever this store's user makes of it.
    counts = task.check_command and not task.check_source.startswith(REMOTE_PREFIXES)
    if counts and not is_author:
        ctx.actor.require_person("change the check of a task that another session added")
    trust.sign_check(ctx, task)
    task.check_runs.all().delete()


def _refuse_secret(check: str | None) -> None:
    if check:
        fix = "Put it in a variable or a file, as in SECRET_KEY=$SECRET_KEY, or use test-secret."
        intake.refuse_secret(check, "check", fix, most=limits.PATH_CHARS)


def checked(plan: TaskPlan) -> dict[str, object]:
    """Validate the plan, and return the model fields that it sets."""
    fields: dict[str, object] = {}
    if plan.title is not None:
        fields["title"] = title = intake.line(plan.title, "title", required=True)
        fields["title_digest"] = hashlib.sha256(text.folded(title).encode()).hexdigest()[:32]
    if plan.detail is not None:
        fields["detail"] = intake.prose(plan.detail, "detail")
    if plan.role is not None:
        fields["role"] = intake.line(plan.role, "role", most=limits.NAME_CHARS)
    if plan.check is not None:
        fields["check_command"] = intake.prose(plan.check, "check", most=limits.PATH_CHARS)
    if plan.priority is not None:
        if plan.priority not in PRIORITIES:
            message = f"A priority is a whole number from {PRIORITIES[0]} to {PRIORITIES[-1]}."
            raise AisquareError("invalid_value", message, str(plan.priority))
        fields["priority"] = plan.priority
    return fields


def _existing(task: Task, key: str) -> Task | None:
    if key:
        return selectors.of(task.bus).filter(key=key, key_is_explicit=True).first()
    since = timezone.now() - RECENTLY_DONE
    same = _with_title(bus=task.bus_id, digest=task.title_digest, since=since)
    return max(same, key=lambda other: (other.status in OPEN, other.pk), default=None)


@Prepared
def _with_title() -> QuerySet[Task]:
    recent = Q(status=TaskStatus.DONE, closed_at__gt=Slot("since"))
    # Written as a negation, so that no database prefers the index of the whole queue.
    counts = ~Q(status__in=CLOSED) | recent
    return Task.objects.filter(counts, bus_id=Slot("bus"), title_digest=Slot("digest"))
