"""Services that turn a bus on or off, set a session's focus or role, and send notes."""

from dataclasses import replace

from bus import backends, context, events, questions
from bus.context import BusContext
from bus.models import HUMAN, NOTE_KINDS, Bus, Event, EventKind, Session, Task
from bus.models.tasks import NO_SESSION
from bus.values import NoteResult
from memory.access import rights
from memory.access.roles import Capability
from memory.core import intake, limits
from memory.core.errors import AisquareError
from memory.store.transactions import writing

# A shorter `--to` is taken as a role, such as "qa", even if a session's id starts with it.
SHORTEST_SESSION_REF = 4


def turn(ctx: BusContext, *, on: bool) -> Bus:
    """Turn a local bus on or off. Its tasks and log are kept."""
    context.require_team()
    if not on or ctx.bus.mode == Bus.Mode.OFF:
        rights.require(ctx.actor, Capability.POLICY, ctx.bus.pk, "turn the bus off, or back on")
    mode = Bus.Mode.ON if on else Bus.Mode.OFF
    with writing():
        bus = context.save_bus(ctx)
        if bus.mode != mode:
            context.set_mode(bus, mode)
            bus.sessions.update(knows_team=False)
            events.append(ctx, EventKind.ACTIVATE if on else EventKind.DEACTIVATE)
    return bus


def set_focus(ctx: BusContext, focus: str) -> Session:
    ctx.require_session()
    focus = intake.line(focus, "focus")
    backend = backends.of(ctx.bus)
    with backend.changing_session(ctx), context.acting(ctx):
        assert ctx.session
        if focus != ctx.session.focus:
            context.update_session(ctx.session, focus=focus)
            backend.announce(ctx, EventKind.FOCUS, focus)
    return ctx.session


def set_role(ctx: BusContext, role: str) -> Session:
    """Change the session's role. It then gets the notes that are waiting for that role."""
    ctx.require_session()
    role = intake.line(role, "role", most=limits.NAME_CHARS)
    with backends.of(ctx.bus).changing_session(ctx), context.acting(ctx):
        session = ctx.session
        assert session
        if role != session.role:
            waiting_since = min(session.inbox_cursor, context.delivered_to_role(ctx.bus, role))
            context.update_session(session, role=role, knows_team=False, inbox_cursor=waiting_since)
            ctx.actor = replace(ctx.actor, role=role)
    return session


def clean_note(text: str, kind: str, to: str) -> tuple[str, str, str]:
    """Check a note's text, kind and recipient, and return them cleaned."""
    kind = intake.choice(kind, "note kind", NOTE_KINDS)
    text = intake.prose(text, "note", required=True)
    return text, kind, intake.line(to, "recipient", most=limits.NAME_CHARS)


def send_note(
    ctx: BusContext, text: str, *, kind: str = "note", to: str = "", task: Task | None = None
) -> NoteResult:
    """Send a note on a local bus, to a role, a session or a question.

    Without `to`, a note on a task goes to the task's holder. A note answers a question only if a
    person sends it to that question or to its session.
    """
    text, kind, to = clean_note(text, kind, to)
    with context.acting(ctx):
        to_role, to_session = recipient(ctx.bus, to)
        if task and not to and task.claimed_by not in (NO_SESSION, ctx.holder):
            to_session = task.claimed_by
        may_answer = ctx.actor.is_person and to and to_session and kind != EventKind.QUESTION
        asker = questions.asker_known_as(ctx.bus, to_session) if may_answer else None
        question = questions.answered_by(asker, to, task) if asker else None
        event = events.append(
            ctx, kind, text, task=task, to_role=to_role, to_session=to_session, answers=question
        )
        if to_role == HUMAN:
            if kind == EventKind.QUESTION and ctx.session:
                questions.ask(ctx.session, event)
            return NoteResult(event)
        left = questions.settle(asker) if asker else []
        absence = _absence(ctx, to_role, to_session) if to else ""
        return NoteResult(event, absence or _still_open(question, left))


def _still_open(answered: Event | None, left: list[Event]) -> str:
    if not left:
        return ""
    said = f"This answers “{answered.gist}”. " if answered else ""
    more = f", and {len(left) - 1} more" if len(left) > 1 else ""
    return f"{said}Still open: [{left[0].short_id}] “{left[0].gist}”{more}."


def recipient(bus: Bus, to: str) -> tuple[str, str]:
    """Resolve `to` into (role, session id), of which one is empty."""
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


def _absence(ctx: BusContext, to_role: str, to_session: str) -> str:
    """Return a warning if no live session can hear the note."""
    live = ctx.bus.sessions.live()
    ids = live.values_list("pk", "former_ids")
    if to_session and not any(to_session in (pk, *former) for pk, former in ids):
        return f"Session {to_session[:8]} is not live. It gets the note only if it is resumed."
    if to_role and not live.filter(role__iexact=to_role).exclude(pk=ctx.holder).exists():
        return f"No live session has the role {to_role}. The next one to start gets the note."
    return ""
