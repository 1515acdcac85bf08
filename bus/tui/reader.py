"""Reads the store for the live board. Everything here runs in worker threads."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import QuerySet

from bus import backends, context, events
from bus.boards import labels
from bus.models import CLOSED, Bus, Event, State, Task
from bus.tasks import selectors
from memory.core import caller
from memory.core.errors import AisquareError
from memory.projects.places import Place

TASKS_PER_STATUS = 100
FEED_AT_START = 200
FEED_KEPT = 1_000
# Quitting waits for a read in progress.
LOCK_WAIT_S = 1


@dataclass(frozen=True)
class BoardData:
    board: labels.LabelledBoard
    # Why each session that needs a person does, by its id.
    calls: dict[str, str]
    finished: list[Task]
    news: list[Event]
    # False if the news does not continue the feed, and so replaces it.
    continues: bool
    # Why this copy of a team server's bus may be stale.
    trouble: AisquareError | None = None


class BoardReader:
    def __init__(self, place: Place) -> None:
        self.place = place
        self.caller = caller.current()

    @contextmanager
    def opened(self) -> Iterator[Bus]:
        """Yield the bus in a worker thread, after giving the thread the caller and a connection."""
        database = connections[DEFAULT_DB_ALIAS]
        options = database.settings_dict["OPTIONS"] | {"timeout": LOCK_WAIT_S}
        database.settings_dict = database.settings_dict | {"OPTIONS": options}
        try:
            with caller.serving(self.caller):
                yield context.bus_of(self.place)
        finally:
            database.close()

    def read(self, cursor: int | None, *, with_finished: bool) -> BoardData:
        """Return the board, and the events after `cursor`."""
        with self.opened() as bus:
            backends.current(bus).watch()
            view = labels.glance(bus, TASKS_PER_STATUS, events_shown=0)
            calling = [session.pk for session in view.sessions if session.state == State.ATTENTION]
            calls = {session_id: view.calls.get(session_id, "") for session_id in calling}
            finished = _finished(bus) if with_finished else []
            view.checks |= labels.of_checks(finished)
            trouble = backends.of(bus).trouble()
            # A bus that is behind the cursor was restored from a backup.
            if cursor is not None and 0 <= bus.last_seq - cursor <= FEED_KEPT:
                news = events.after(bus, cursor, FEED_KEPT)
                return BoardData(view, calls, finished, news, True, trouble)
            news = events.latest(bus, FEED_AT_START if cursor is None else FEED_KEPT)
            return BoardData(view, calls, finished, news, False, trouble)


def events_by(bus: Bus, session_id: str) -> QuerySet[Event]:
    """Return a session's recent events, newest first."""
    recent = events.of(bus).filter(seq__gt=bus.last_seq - labels.EVENTS_SEARCHED)
    return recent.filter(session_id=session_id).order_by("-seq")


def _finished(bus: Bus) -> list[Task]:
    closed = selectors.of(bus).filter(status__in=CLOSED)
    return list(closed.order_by("-closed_at", "-pk")[:TASKS_PER_STATUS])
