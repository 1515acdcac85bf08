"""Turning a bus on and off, and what a member says on it."""

from dataclasses import dataclass, replace

from django.db.models import Q

from bus import events, seats
from bus.models import HUMAN, NOTE_KINDS, Bus, Event, EventKind, Session, State, Task
from bus.models.tasks import NO_SESSION
from bus.relay.calls import relayed, reported
from bus.seats import Seat
from memory import intake
from memory.accounts import rights
from memory.accounts.roles import Capability
from memory.core import limits
from memory.core.errors import AisquareError
from memory.store.transactions import writing

# A shorter `--to` is a role, such as "qa", even if some session's id starts with it.
SHORTEST_SESSION_REF = 4


@dataclass(frozen=True)
class Sent:
    event: Event
    warning: str = ""
    # For the team server, which is away. The event has no number yet.
    is_waiting: bool = False

    @property
    def verb(self) -> str:
        return "Queued" if self.is_waiting else "Sent"


@relayed(lambda outcome: outcome.seat.bus)
def turn(seat: Seat, *, on: bool) -> Bus:
    seats.require_team()
    if not on or seat.bus.mode == Bus.Mode.OFF:
        rights.require(seat.actor, Capability.POLICY, seat.bus.pk, "turn the bus off, or back on")
    mode = Bus.Mode.ON if on else Bus.Mode.OFF
    with writing():
        bus = seats.save_bus(seat)
        if bus.mode != mode:
            seats.set_mode(bus, mode)
            bus.sessions.update(knows_team=False)
            events.append(seat, EventKind.ACTIVATE if on else EventKind.DEACTIVATE)
    return bus


@reported
def set_focus(seat: Seat, focus: str) -> Session:
    seat.require_session()
    focus = intake.line(focus, "focus")
    with seats.acting(seat):
        assert seat.session
        if focus != seat.session.focus:
            seats.update_session(seat.session, focus=focus)
            events.announce(seat, EventKind.FOCUS, focus)
    return seat.session


@reported
def set_role(seat: Seat, role: str) -> Session:
    seat.require_session()
    role = intake.line(role, "role", most=limits.NAME_CHARS)
    with seats.acting(seat):
        session = seat.session
        assert session
        if role != session.role:
            waiting_since = min(session.inbox_cursor, seats.delivered_to_role(seat.bus, role))
            seats.update_session(session, role=role, knows_team=False, inbox_cursor=waiting_since)
            seat.actor = replace(seat.actor, role=role)
    return session


def send_note(
    seat: Seat, text: str, *, kind: str = "note", to: str = "", task: Task | None = None
) -> Sent:
    """`to` is a role or a session. A note on a task, for nobody else, goes to its holder."""
    kind = intake.choice(kind, "note kind", NOTE_KINDS)
    text = intake.prose(text, "note", required=True)
    to = intake.line(to, "recipient", most=limits.NAME_CHARS)
    if seat.bus.is_mirror:
        from bus.relay import notes

        seats.require_team()
        return notes.send(seat, text=text, kind=kind, to=to, task=task)
    with seats.acting(seat):
        to_role, to_session = recipient(seat.bus, to)
        if task and not to and task.claimed_by not in (NO_SESSION, seat.holder):
            to_session = task.claimed_by
        event = events.append(seat, kind, text, task=task, to_role=to_role, to_session=to_session)
        if to_role == HUMAN:
            _ask(seat, event)
            return Sent(event)
        if seat.actor.is_person and event.is_message:
            _answer(seat.bus, event)
        return Sent(event, _absence(seat, to_role, to_session) if to else "")


def _ask(seat: Seat, event: Event) -> None:
    if event.kind == EventKind.QUESTION and seat.session:
        since = seat.session.asking_since or event.seq
        seats.update_session(seat.session, asking_since=since, state=State.ATTENTION)


def _answer(bus: Bus, event: Event) -> None:
    """A person's note to a session, or to its role, answers what it had asked."""
    whom = Q(pk=event.to_session) if event.to_session else Q(role__iexact=event.to_role)
    for asker in bus.sessions.filter(whom, asking_since__isnull=False):
        state = State.WAITING if asker.is_idle else State.WORKING
        seats.update_session(asker, asking_since=None, state=state)


def recipient(bus: Bus, to: str) -> tuple[str, str]:
    """A role or a session's id; the other is empty."""
    if to.lower() in (HUMAN, "user", "person"):
        return HUMAN, ""
    if not to or bus.sessions.filter(role__iexact=to).exists():
        return to, ""
    starts_so = bus.sessions.filter(pk__startswith=to)
    found = list(starts_so.filter(pk=to))
    if not found and len(to) >= SHORTEST_SESSION_REF:
        found = list(starts_so.live()[:2]) or list(starts_so[:2])
    if len(found) > 1:
        message = f"{to!r} fits more than one session. Type more of the id."
        raise AisquareError("ambiguous_id", message, to)
    return ("", found[0].pk) if found else (to, "")


def _absence(seat: Seat, to_role: str, to_session: str) -> str:
    live = seat.bus.sessions.live()
    ids = live.values_list("pk", "former_ids")
    if to_session and not any(to_session in (pk, *former) for pk, former in ids):
        return f"Session {to_session[:8]} is not live. It gets the note only if it is resumed."
    if to_role and not live.filter(role__iexact=to_role).exclude(pk=seat.holder).exists():
        return f"No live session has the role {to_role}. The next one to start gets the note."
    return ""
