"""Session services for REST and MCP callers, which have no hooks to report for them."""

from bus import backends, context, team
from bus.context import BusContext
from bus.models import Session, State
from bus.presence import sessions
from bus.tasks import selectors
from memory.core import intake
from memory.core.system import processes
from memory.store.transactions import writing


def report(
    ctx: BusContext, *, role: str | None = None, focus: str | None = None, state: str | None = None
) -> Session:
    """Mark the session as seen, and save the given changes.

    A new or ended session joins the bus.
    """
    state = None if state is None else intake.choice(state, "state", State.values)
    has_ended = bool(ctx.session and ctx.session.ended_at)
    with backends.of(ctx.bus).changing_session(ctx), context.acting(ctx):
        if has_ended:
            sessions.start(ctx, "startup", "", None)
        if role is not None:
            team.set_role(ctx, role)
        if focus is not None:
            team.set_focus(ctx, focus)
        if state is not None:
            sessions.set_state(ctx, state)
    assert ctx.session
    return ctx.session


def attend(ctx: BusContext, pid: int | None) -> None:
    """Mark the session as seen, and tie it to the process `pid`, so that it ends with that process.

    Callers of one name share a session. If it holds claims made through another process, or through
    none, it is not tied, and only their leases end them.
    """
    with context.acting(ctx):
        session = context.known_session(ctx.holder)
        assert session and ctx.session
        if session.client_pid != pid and selectors.held_by(session.pk):
            pid = None
        stamp = processes.stamp(pid) if pid else ""
        context.update_session(ctx.session, client_pid=pid, client_stamp=stamp, end_reason="")


def leave(pid: int) -> None:
    """End the sessions, in any project, that `attend` tied to this process."""
    tied = Session.objects.filter(ended_at=None, client_pid=pid, client_stamp=processes.stamp(pid))
    if not (buses := {session.bus for session in tied.select_related("bus")}):
        return
    with writing():
        for session in tied.select_related("project", "bus__project"):
            sessions.end(context.of_session(session, "mcp"), "other")
            context.update_session(session, client_pid=None, client_stamp="")
    for bus in buses:
        backends.current(bus).refresh()
