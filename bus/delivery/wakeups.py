"""Decides when a session that is stopping, or has stopped, is given more to do.

Each offer costs the user tokens, so four limits apply. The same offer is made twice at most. A
session gets only so many in an hour. Agents may not keep messaging without progress. A task that
keeps being sent back is no longer offered.
"""

from dataclasses import dataclass

from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from bus import backends, envvars, locking, signals
from bus.context import BusContext
from bus.delivery import news, routing
from bus.models import Event, EventKind, Offer, Session, State, Task, TaskStatus
from bus.models.sessions import REVIEWING_ROLE
from bus.presence import sessions
from bus.tasks import selectors, trust
from memory.access.actors import ActorKind
from memory.core import config
from memory.signals import ask
from memory.store.transactions import writing

MAX_SAME_OFFERS = 2
MAX_WAKES_WITHOUT_PROGRESS = 3
# A task's round goes up each time that it is sent to review or reopened.
MAX_ROUNDS = 10
# How far down a queue to look, past tasks that are offered to other sessions first.
QUEUE_LOOKAHEAD = 5


@dataclass(frozen=True)
class WakeReason:
    """Why to wake a session: for a task, or else for messages.

    `withheld` names a limit that forbids it.
    """

    task: Task | None
    withheld: str = ""


def is_possible(ctx: BusContext) -> bool:
    return ctx.bus.is_on and envvars.team_allowed() and envvars.waking_wanted()


def find(ctx: BusContext) -> WakeReason | None:
    """Return the reason to wake the session, if any. It only reads, so it can be polled."""
    session = ctx.session
    if session is None or session.ended_at or not is_possible(ctx):
        return None
    messages = _waking_messages(session)
    task = _work_for(session)
    if not (messages or task):
        return None
    from_person = any(event.actor_kind == ActorKind.PERSON for event in messages)
    if not from_person and recent_wakeups(session) >= config.get("wake.per_hour"):
        return WakeReason(task, "it has used this hour's wake-ups")
    if task and task.round > MAX_ROUNDS and not messages:
        return WakeReason(task, f"task {task.short_id} keeps coming back")
    task = task if task and task.round <= MAX_ROUNDS else None
    if not (task or from_person) and _is_only_talking(session):
        return WakeReason(None, "agents keep messaging it without progress")
    return WakeReason(task)


def offer(ctx: BusContext) -> WakeReason | None:
    """Record an offer under the write lock, so that one task wakes only one session."""
    session = ctx.session
    assert session
    with writing():
        locking.lock_bus(ctx.bus.pk)
        reason = find(ctx)
        if reason is None:
            return None
        if reason.withheld:
            sessions.set_state(ctx, State.ATTENTION, f"Not woken: {reason.withheld}.", idle=True)
            return None
        Offer.objects.create(
            session=session,
            task=reason.task,
            round=reason.task.round if reason.task else 0,
            seq=ctx.bus.last_seq,
            reserves=reason.task is not None,
        )
        sessions.set_state(ctx, State.WORKING)
    return reason


def recent_wakeups(session: Session) -> int:
    """Return how many wake-ups the session has had in the last hour."""
    return session.offers.filter(created_at__gt=timezone.now() - Offer.BUDGET_PERIOD).count()


def _waking_messages(session: Session) -> list[Event]:
    """Return the messages that may wake the session. With no role, only a person's do."""
    if session.inbox_cursor >= session.bus.last_seq:
        return []
    senders = trust.trusted_events(session.bus)
    if not session.role:
        senders &= Q(actor_kind=ActorKind.PERSON)
    waiting = news.inbox(session).filter(senders).exclude(kind=EventKind.TASK_REOPENED)
    return list(waiting.order_by("-seq")[: news.MESSAGES_READ])


def _work_for(session: Session) -> Task | None:
    """Return the task to offer, unless the session holds one already."""
    role = session.role.lower()
    if not role or session.asking_since or selectors.held_by(session.pk):
        return None
    if backends.of(session.bus).trouble():
        # The team server cannot be reached, so the session could not claim the task.
        return None
    now = timezone.now()
    offers = Offer.objects.filter(task=OuterRef("pk"), round=OuterRef("round"))
    reserved = offers.filter(reserves=True, created_at__gt=now - Offer.RESERVES_FOR)
    reserved = reserved.filter(session__ended_at=None).exclude(session=session)
    reserved = reserved.filter(~Exists(Task.objects.filter(claimed_by=OuterRef("session_id"))))
    declined = offers.filter(session=session).values("task").annotate(times=Count("pk"))
    declined = declined.filter(times__gte=MAX_SAME_OFFERS)
    wanted = Q(~Exists(reserved), ~Exists(declined), untrusted_source="")
    only_own = Q(role__iexact=role) if role in selectors.OWN_WORK_ONLY else Q()
    queues = [(TaskStatus.TODO, only_own), (TaskStatus.DOING, only_own)]
    if ask(signals.hold_requested, session=session):
        queues.clear()
    if role == REVIEWING_ROLE:
        queues.insert(0, (TaskStatus.REVIEW, Q()))
    found = (
        _first_for(
            session, selectors.queue(session.bus_id, role, status, now).filter(wanted, narrower)
        )
        for status, narrower in queues
    )
    tasks = [task for task in found if task]
    return min(tasks, key=lambda task: (task.round > MAX_ROUNDS, -task.priority), default=None)


def _first_for(session: Session, queue: QuerySet[Task]) -> Task | None:
    if own := queue.filter(selectors.reopened(), last_worker=session.pk).first():
        return own
    head = queue[:QUEUE_LOOKAHEAD]
    return next((task for task in head if not routing.is_for_another_first(session, task)), None)


def _is_only_talking(session: Session) -> bool:
    """Return whether the session's last wake-ups were all for messages, with no progress since."""
    talks = session.offers.filter(task=None, created_at__gt=session.last_prompt_at)
    earlier = talks.order_by("-pk")[MAX_WAKES_WITHOUT_PROGRESS - 1 :].first()
    progress = Q(kind__in=(EventKind.TASK_REVIEW, EventKind.TASK_DONE))
    progress |= Q(actor_kind=ActorKind.PERSON)
    return bool(earlier and not session.bus.events.filter(progress, seq__gt=earlier.seq).exists())
