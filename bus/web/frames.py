"""Renders the messages of a board's event stream, once for all who watch it."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from django.template.loader import render_to_string

from bus import backends, events
from bus.models import Bus
from bus.web import overview
from memory.store import failures

# A board that is further behind starts again from the newest page of the feed.
CATCH_UP = 2_000


@dataclass(frozen=True)
class Position:
    """What a browser already has: the events up to `seq`, and the state with this digest."""

    seq: int
    digest: str = ""

    def __str__(self) -> str:
        return f"{self.seq}-{self.digest}" if self.digest else str(self.seq)

    @classmethod
    def parse(cls, last_event_id: str) -> "Position | None":
        seq, _, digest = last_event_id.partition("-")
        is_number = seq.isascii() and seq.isdigit() and len(seq) < 19
        return cls(int(seq), digest) if is_number else None


@dataclass(frozen=True)
class RenderedState:
    """The HTML of sessions, tasks and projects.

    It is sent whole, since not every change has an event.
    """

    position: Position
    html: str
    next_lapse: datetime | None
    # The bus's last event when it was rendered. The feed, and so the position, may be further on.
    drawn_at: int

    def with_feed_to(self, seq: int) -> "RenderedState":
        return replace(self, position=Position(seq, self.position.digest))

    @cached_property
    def message(self) -> bytes:
        return frame("state", self.position, html=self.html)


def frame(name: str, last_event_id: object, **data: object) -> bytes:
    return f"event: {name}\nid: {last_event_id}\ndata: {json.dumps(data)}\n\n".encode()


def state(bus_id: str) -> RenderedState:
    bus = Bus.objects.filter(pk=bus_id).first() or Bus(pk=bus_id)
    # A store that cannot be written can still be shown.
    with suppress(*failures.STORE_ERRORS):
        backends.current(bus).watch()
    view = overview.of(bus)
    # Noted before rendering, so that a lease which runs out meanwhile is not missed.
    next_lapse = view.next_lapse
    html = render_to_string(
        "board/state.html", {"view": view, "trouble": backends.of(bus).trouble()}
    )
    digest = hashlib.sha256(html.encode()).hexdigest()[:16]
    return RenderedState(Position(bus.last_seq, digest), html, next_lapse, bus.last_seq)


def feed(bus_id: str, after: int, up_to: int) -> list[tuple[int, bytes]]:
    found = events.of(Bus(pk=bus_id)).filter(seq__gt=after, seq__lte=up_to)
    lines = [
        (event.seq, render_to_string("board/event.html", {"event": event}))
        for event in found.defer("task__detail").order_by("seq")
    ]
    return [(seq, frame("feed", seq, html=html)) for seq, html in lines]


def feed_after(bus_id: str, after: int) -> list[tuple[int, bytes]]:
    """Return the feed's messages after an event, or none if there are too many to catch up with."""
    last = Bus.objects.filter(pk=bus_id).values_list("last_seq", flat=True).first() or 0
    return feed(bus_id, after, last) if 0 < last - after <= CATCH_UP else []


def catch_up(bus_id: str, after: int, up_to: int) -> bytes:
    """Return the missed messages, or a reset if there are too many or the store was restored."""
    if 0 <= up_to - after <= CATCH_UP:
        return b"".join(message for _, message in feed(bus_id, after, up_to))
    return frame("reset", up_to, html=feed_page(bus_id, up_to))


def feed_page(bus_id: str, up_to: int | None) -> str:
    page, earlier = overview.page_of(events.of(Bus(pk=bus_id)), up_to)
    return render_to_string("board/events.html", {"events": page, "earlier": earlier})
