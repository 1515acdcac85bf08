"""Finds the events and messages that a session has not been given yet."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from django.db.models import Q, QuerySet

from bus import attempts, context
from bus.models import Event, EventKind, Session
from memory.models.prepared import Prepared, Slot

MESSAGES_READ = 30
EVENTS_READ = 40
# Left out of the team's news: they are for the person at the board, and would cost tokens. The
# planner still gets PLAN_FINISHED as a message. It holds an order that no other session should see.
BOARD_ONLY = (
    *(EventKind.ATTENTION, EventKind.ACTIVATE, EventKind.DEACTIVATE),
    *(EventKind.TASK_CHECKED, EventKind.PLAN_FINISHED),
)


@dataclass
class News:
    """The events for one session, up to the event number `through`."""

    through: int
    # Addressed to the session, oldest first. One that does not fit now waits for the next time.
    messages: list[Event] = field(default_factory=list)
    # Those for the session's role first, then the newest.
    others: list[Event] = field(default_factory=list)
    unread: int = 0
    only_messages: bool = False


def collect(session: Session, since: int | None = None) -> News:
    """Return the session's news. A briefing passes `since` to reach back before its cursor."""
    is_delta = since is None
    since = session.cursor if since is None else max(since, 0)
    news = News(through=session.bus.last_seq)
    if news.through <= min(since, session.inbox_cursor):
        return news
    newest = _newest(bus=session.bus_id, after=since, through=news.through)
    news.unread = news.through - since - len(newest)
    own_ids = [session.pk, *session.former_ids]
    if news.unread or session.inbox_cursor < since:
        news.messages = collect_messages(session).messages
        news.unread -= sum(since < event.seq and event not in newest for event in news.messages)
    else:
        unseen = (event for event in reversed(newest) if event.seq > session.inbox_cursor)
        news.messages = [e for e in unseen if _is_message_for(e, session)][:MESSAGES_READ]
    shown = [e for e in newest if e.session_id not in own_ids and e.kind not in BOARD_ONLY]
    # Leave messages out of a delta's other news: they are delivered once, perhaps in mid-turn.
    shown = [e for e in shown if not (is_delta and _is_message_for(e, session))]
    failed = attempts.failed_among(newest, news.through)
    news.others = [e for e in shown if e not in news.messages and e.pk not in failed]
    news.others.sort(key=lambda event: not _is_for_role(event, session))
    return news


def collect_messages(session: Session) -> News:
    """Return only the messages that are waiting for the session."""
    news = News(through=session.bus.last_seq, only_messages=True)
    ids = {f"id{n}": own_id for n, own_id in enumerate([session.pk, *session.former_ids])}
    window = {"bus": session.bus_id, "after": session.inbox_cursor, "through": news.through}
    news.messages = _waiting(session.role, len(ids), **window, **ids)
    return news


def inbox(session: Session) -> QuerySet[Event]:
    """Return the messages for a session that it has not been given."""
    later = Event.objects.filter(bus_id=session.bus_id, seq__gt=session.inbox_cursor)
    return later.filter(_addressed(session.role, [session.pk, *session.former_ids]))


def mark_delivered(
    session: Session, news: News, delivered: Collection[str], **changes: object
) -> None:
    """Move the session's cursors. `delivered` holds the ids of the events that it was sent."""
    pending = [event.seq for event in news.messages if event.uid not in delivered]
    if pending:
        through = pending[0] - 1
    else:
        through = news.messages[-1].seq if len(news.messages) == MESSAGES_READ else news.through
    cursor = session.cursor if news.only_messages else news.through
    if changes or (session.cursor, session.inbox_cursor) != (cursor, through):
        context.update_session(session, cursor=cursor, inbox_cursor=through, **changes)


def _addressed(role: str, own_ids: Sequence[str | Slot]) -> Q:
    addressed = Q(to_session__in=own_ids)
    if role:
        addressed |= Q(to_session="", to_role__iexact=role) & ~Q(session_id=own_ids[0])
    return addressed & Q(is_message=True)


def _window() -> QuerySet[Event]:
    events = Event.objects.select_related("task").filter(bus_id=Slot("bus"))
    return events.filter(seq__gt=Slot("after"), seq__lte=Slot("through"))


@Prepared
def _newest() -> QuerySet[Event]:
    return _window().order_by("-seq")[:EVENTS_READ]


@Prepared
def _waiting(role: str, id_count: int) -> QuerySet[Event]:
    addressed = _addressed(role, [Slot(f"id{number}") for number in range(id_count)])
    return _window().filter(addressed).order_by("seq")[:MESSAGES_READ]


def _is_for_role(event: Event, session: Session) -> bool:
    return bool(session.role) and event.to_role.lower() == session.role.lower()


def _is_message_for(event: Event, session: Session) -> bool:
    if event.to_session:
        return event.to_session in (session.pk, *session.former_ids)
    return event.is_message and _is_for_role(event, session) and event.session_id != session.pk
