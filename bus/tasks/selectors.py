"""Queries for tasks, their queues and their history."""

from collections.abc import Iterable
from datetime import datetime

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from bus import locking
from bus.context import BusContext
from bus.models import NOTE_KINDS, Bus, Event, EventKind, Offer, Session, Task, TaskStatus
from bus.models.sessions import REVIEWING_ROLE
from memory.core import intake, limits, text
from memory.models.lookup import by_ref
from memory.models.prepared import Prepared, Slot

# Planning and verifying sessions are not offered work that names no role.
OWN_WORK_ONLY = ("planner", REVIEWING_ROLE)
FEEDBACK_KINDS = (
    *NOTE_KINDS,
    EventKind.TASK_REVIEW,
    EventKind.TASK_REOPENED,
    EventKind.TASK_BLOCKED,
    EventKind.TASK_RELEASED,
)
FEEDBACK_SHOWN = 20


def of(bus: Bus) -> QuerySet[Task]:
    return Task.objects.filter(bus_id=bus.pk)


def get(bus: Bus, ref: str) -> Task:
    """Return the task with this id or `--key`.

    A key wins over part of an id, which may match by chance.
    """
    by = "uid" if ref.startswith(f"{Task.ID_TYPE}_") else "key"
    named = _named.first(by, bus=bus.pk, ref=text.one_line(ref[: limits.TITLE_CHARS]))
    return named or by_ref(of(bus), ref, "aisquare task list")


@Prepared
def _named(by: str) -> QuerySet[Task]:
    tasks = Task.objects.filter(bus_id=Slot("bus"), **{by: Slot("ref")})
    return tasks.filter(key_is_explicit=True) if by == "key" else tasks


def by_uid(bus: Bus, uids: Iterable[str]) -> dict[str, Task]:
    return Task.objects.filter(bus=bus.pk).in_bulk(set(filter(None, uids)), field_name="uid")


def listing(bus: Bus, status: str | None = None, role: str | None = None) -> QuerySet[Task]:
    tasks = of(bus).order_by("pk").prefetch_related("needs")
    if status:
        tasks = tasks.filter(status=intake.choice(status, "status", TaskStatus.values))
    return tasks.filter(role__iexact=intake.line(role, "role")) if role else tasks


def next_ready(
    ctx: BusContext,
    role: str = "",
    status: str = TaskStatus.TODO,
    *,
    trusted_only: bool = False,
    to_claim: bool = False,
) -> Task | None:
    """Return a task that can be claimed now, for that role or for none.

    It is the one that the session was just offered, or one of its own that was reopened, or else
    the most urgent, then the oldest.
    `to_claim` locks it, and skips those that others are claiming at this moment.
    """
    status, role = intake.choice(status, "status", TaskStatus.values), intake.line(role, "role")
    # Separate queries, as each then reads the queue's index in order and stops at its first row.
    statuses = _statuses_to_search(status)
    bus, now = ctx.bus, timezone.now()
    if offer := _open_offer.first(session=ctx.holder, since=now - Offer.RESERVES_FOR):
        as_offered = Q(pk=offer.task_id, round=offer.round, untrusted_source="")
        for among in statuses:
            offered = queue(bus.pk, role, among, now).filter(as_offered)
            if task := (locking.unlocked(offered) if to_claim else offered).first():
                return task
    found = [
        _head_of_queue.first(role, s, trusted_only, to_claim, bus=bus.pk, now=now) for s in statuses
    ]
    head = found[0] if status == TaskStatus.TODO else None
    if head and ctx.actor.session_id and (head.round or _sent_back(by=ctx.holder)):
        todo = queue(bus.pk, role, status, now)
        todo = todo.filter(untrusted_source="") if trusted_only else todo
        todo = locking.unlocked(todo) if to_claim else todo
        if own := todo.filter(reopened(), last_worker=ctx.holder).first():
            return own
        found[0] = todo.exclude(_kept_for_author(now)).first()
    return min(filter(None, found), key=lambda task: (-task.priority, task.pk), default=None)


def reopened() -> Q:
    """Return a filter for the tasks whose last change was to be reopened."""
    latest = Event.objects.filter(task=OuterRef("pk"), created_at__gte=OuterRef("updated_at"))
    return Q(Exists(latest.filter(kind=EventKind.TASK_REOPENED)), status=TaskStatus.TODO)


def _kept_for_author(now: datetime) -> Q:
    """Return a filter for the reopened tasks whose author is being woken for them."""
    author = Session.objects.filter(pk=OuterRef("last_worker"), ended_at=None, role__gt="")
    waits = author.filter(is_idle=True, waiter__gt="", asking_since=None)
    offers = Offer.objects.filter(task=OuterRef("pk"), round=OuterRef("round"), reserves=True)
    is_woken = Exists(offers.filter(session_id=OuterRef("last_worker")))
    is_busy = Exists(Task.objects.filter(claimed_by=OuterRef("last_worker")))
    is_recent = Q(updated_at__gt=now - Offer.RESERVES_FOR)
    return reopened() & is_recent & Q(Exists(waits) | is_woken) & ~Q(is_busy)


@Prepared
def _sent_back() -> QuerySet[Task]:
    tasks = Task.objects.filter(last_worker=Slot("by"), status=TaskStatus.TODO, round__gt=0)
    return tasks.only("pk")[:1]


def is_ready(task: Task, role: str, status: str) -> bool:
    is_wanted = task.status in _statuses_to_search(status)
    return is_wanted and queue(task.bus_id, role, task.status, timezone.now()).contains(task)


def _statuses_to_search(status: str) -> list[str]:
    """Return the statuses to look in. A task whose lease has run out counts as todo."""
    return [status, TaskStatus.DOING] if status == TaskStatus.TODO else [status]


def queue(bus_id: str | Slot, role: str, status: str, now: datetime | Slot) -> QuerySet[Task]:
    """Return the tasks of one status that a role can claim, in order."""
    tasks = Task.objects.filter(bus_id=bus_id, status=status).order_by("-priority", "pk")
    # A task keeps its coder's role while in review, where it is the runner's work.
    if role and not (status == TaskStatus.REVIEW and role.lower() == REVIEWING_ROLE):
        tasks = tasks.filter(Q(role="") | Q(role__iexact=role))
    if status in (TaskStatus.DOING, TaskStatus.REVIEW):
        return tasks.filter(Q(claimed_by="") | Q(claim_expires_at__lte=now))
    needs = Task.needs.through.objects.filter(from_task=OuterRef("pk"))
    return tasks.filter(~Exists(needs.exclude(to_task__status=TaskStatus.DONE)))


@Prepared
def _head_of_queue(role: str, status: str, trusted_only: bool, to_claim: bool) -> QuerySet[Task]:
    tasks = queue(Slot("bus"), role, status, Slot("now"))
    tasks = locking.unlocked(tasks) if to_claim else tasks
    return (tasks.filter(untrusted_source="") if trusted_only else tasks)[:1]


@Prepared
def _open_offer() -> QuerySet[Offer]:
    recent = Offer.objects.filter(session_id=Slot("session"), created_at__gt=Slot("since"))
    return recent.filter(reserves=True).order_by("-created_at")[:1]


def held_by(session_id: str) -> list[Task]:
    # Sorted in Python: given this ORDER BY, SQLite would walk the whole queue.
    return sorted(_held(holder=session_id), key=lambda task: (-task.priority, task.pk))


@Prepared
def _held() -> QuerySet[Task]:
    return Task.objects.filter(claimed_by=Slot("holder"))


def feedback(task: Task) -> list[Event]:
    """Return what was said about a task that its next holder should know, oldest first."""
    said = _latest_feedback(task=task.pk)[::-1]
    for event in said:
        if event.task_id:
            event.task = task
    return said


@Prepared
def _latest_feedback() -> QuerySet[Event]:
    about = Q(task_id=Slot("task")) | Q(held_task_id=Slot("task"))
    said = Event.objects.filter(about, kind__in=FEEDBACK_KINDS, note__gt="")
    return said.order_by("-pk")[:FEEDBACK_SHOWN]


def history(task: Task) -> list[Event]:
    """Return the task's events, and the notes that its holders wrote meanwhile, oldest first."""
    return list(Event.objects.filter(Q(task=task) | Q(held_task=task)).order_by("seq"))
