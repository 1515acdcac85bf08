"""Turning a bus on and off, and what a member says on it."""

from dataclasses import dataclass, replace

from bus import events, questions, seats
from bus.models import HUMAN, NOTE_KINDS, Bus, Event, EventKind, Session, Task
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
    """`to` is a role, a session or a question. Without it, a note on a task goes to its holder.

    Only a person's note to a session or to its question is an answer.
    """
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
        may_answer = seat.actor.is_person and to and to_session and kind != EventKind.QUESTION
        asker = questions.asker_known_as(seat.bus, to_session) if may_answer else None
        question = questions.answered_by(asker, to, task) if asker else None
        event = events.append(
            seat, kind, text, task=task, to_role=to_role, to_session=to_session, answers=question
        )
        if to_role == HUMAN:
            if kind == EventKind.QUESTION and seat.session:
                questions.ask(seat.session, event)
            return Sent(event)
        left = questions.settle(asker) if asker else []
        absence = _absence(seat, to_role, to_session) if to else ""
        return Sent(event, absence or _still_open(question, left))


def _still_open(answered: Event | None, left: list[Event]) -> str:
    if not left:
        return ""
    said = f"This answers “{answered.gist}”. " if answered else ""
    more = f", and {len(left) - 1} more" * (len(left) > 1)
    return f"{said}Still open: [{left[0].short_id}] “{left[0].gist}”{more}."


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
    if found:
        return "", found[0].pk
    question = questions.named(bus, to)
    return ("", question.session_id) if question else (to, "")


def _absence(seat: Seat, to_role: str, to_session: str) -> str:
    live = seat.bus.sessions.live()
    ids = live.values_list("pk", "former_ids")
    if to_session and not any(to_session in (pk, *former) for pk, former in ids):
        return f"Session {to_session[:8]} is not live. It gets the note only if it is resumed."
    if to_role and not live.filter(role__iexact=to_role).exclude(pk=seat.holder).exists():
        return f"No live session has the role {to_role}. The next one to start gets the note."
    return ""
