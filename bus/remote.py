"""Services for callers that have no hooks to speak for them."""

from bus import freshness, locking, seats, sessions, team
from bus.models import Session, State, Task
from bus.relay.calls import relayed, reported
from bus.seats import Seat
from bus.tasks import claims, moving, reading
from memory import intake
from memory.core import processes
from memory.core.errors import AisquareError
from memory.store.transactions import writing


@reported
def report(
    seat: Seat, *, role: str | None = None, focus: str | None = None, state: str | None = None
) -> Session:
    """A sign of life, with whatever has changed. It joins the bus, or revives an ended session."""
    state = None if state is None else intake.choice(state, "state", State.values)
    has_ended = bool(seat.session and seat.session.ended_at)
    with seats.acting(seat):
        if has_ended:
            sessions.start(seat, "startup", "", None)
        if role is not None:
            team.set_role(seat, role)
        if focus is not None:
            team.set_focus(seat, focus)
        if state is not None:
            sessions.set_state(seat, state)
    assert seat.session
    return seat.session


def attend(seat: Seat, pid: int | None) -> None:
    """A sign of life through the process `pid`, with which the session then ends.

    Callers of one name share a session. Claims made through another process, or through none, are
    not this one's to give back, so while there are any only the lease decides.
    """
    with seats.acting(seat):
        session = seats.known_session(seat.holder)
        assert session and seat.session
        if session.client_pid != pid and reading.held_by(session.pk):
            pid = None
        stamp = processes.stamp(pid) if pid else ""
        seats.update_session(seat.session, client_pid=pid, client_stamp=stamp, end_reason="")


def leave(pid: int) -> None:
    """End the sessions, in any project, that `attend` tied to this process."""
    tied = Session.objects.filter(ended_at=None, client_pid=pid, client_stamp=processes.stamp(pid))
    if not (buses := {session.bus for session in tied.select_related("bus")}):
        return
    with writing():
        for session in tied.select_related("project", "bus__project"):
            sessions.end(seats.of_session(session, "mcp"), "other")
            seats.update_session(session, client_pid=None, client_stamp="")
    for bus in buses:
        freshness.look(bus)


@relayed()
def claim_once(seat: Seat, task: Task, *, force: bool = False) -> Task:
    """For a session that several callers may share: its repeat could be a rival, and loses."""
    with moving.acting_on(seat, task, locking.beside_others(seat)) as task:
        if task.live_holder() == seat.holder and not force:
            message = (
                f"A caller with this key and no session name holds task {task.short_id}. "
                "Name your session, and a repeat of your own claim succeeds."
            )
            raise AisquareError("claim_lost", message, task.uid)
        return claims.claim(seat, task, force=force)
