"""Claims follow their client's process, where that is known. Elsewhere the lease decides."""

from dataclasses import replace
from datetime import timedelta

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from bus import envvars, locking, seats, sessions
from bus.models import Bus, Session, Task
from bus.models.sessions import REMOTE_PREFIXES
from memory.accounts import viewers
from memory.accounts.actors import Actor, ActorKind
from memory.core import processes
from memory.store.prepared import Prepared, Slot
from memory.store.transactions import writing

# A live client is marked as seen this often, so that it stays on the board.
SEEN_EVERY = timedelta(hours=1)
SWEEPER = Actor(ActorKind.SYSTEM, "hook")


def sweep(bus: Bus) -> None:
    """End sessions whose client has died, and renew for those that live. It seldom has to write.

    Whatever hands out tasks calls this first, so no live client's claim is taken for lapsed.
    """
    if bus.mode == Bus.Mode.UNUSED:
        return
    now = timezone.now()
    for session in _with_known_client(bus=bus.pk, soon=now + timedelta(seconds=1)):
        assert session.client_pid
        alive = processes.is_alive(session.client_pid, session.client_stamp)
        is_due = session.is_lapsing or session.last_seen_at < now - SEEN_EVERY  # type: ignore[attr-defined]
        # Other machines cannot see the process, so the server must hear well before a lapse.
        silent_s = (now - session.last_seen_at).total_seconds()
        is_due |= bus.is_mirror and silent_s > session.lease_s / 2
        # A desktop app stays open for weeks, long after the chat that made a claim was left.
        may_renew = not session.pk.startswith(REMOTE_PREFIXES)
        if alive is False or (alive and is_due and may_renew):
            with viewers.housekeeping():
                _settle(session, alive)


def sweep_every_bus() -> None:
    watched = Session.objects.filter(ended_at=None, client_stamp__gt="")
    for bus in Bus.objects.filter(pk__in=watched.values("bus_id")):
        sweep(bus)


def _settle(seen: Session, alive: bool) -> None:
    with writing():
        locking.take_bus(seen.bus_id)
        session = seats.known_session(seen.pk)
        if session is None or session.ended_at or session.client_stamp != seen.client_stamp:
            return
        if alive:
            seats.touch(session, lease=max(envvars.lease(), timedelta(minutes=1)))
        else:
            sessions.end(replace(seats.of_session(session, "hook"), actor=SWEEPER), sessions.DIED)


@Prepared
def _with_known_client() -> QuerySet[Session]:
    lapsing = Task.objects.filter(claimed_by=OuterRef("pk"), claim_expires_at__lte=Slot("soon"))
    open_ones = Session.objects.filter(bus_id=Slot("bus"), ended_at=None, client_stamp__gt="")
    needed = ("bus_id", "client_pid", "client_stamp", "last_seen_at", "lease_s")
    return open_ones.only(*needed).annotate(is_lapsing=Exists(lapsing))
