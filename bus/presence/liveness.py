"""Ends the sessions whose client process has died, and renews the claims of those that live.

Where the process is not known, a claim lasts until its lease runs out.
"""

import os
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from bus import backends, context, envvars, locking
from bus.models import Bus, Session, Task
from bus.models.sessions import REMOTE_PREFIXES, kind_of
from bus.presence import sessions
from memory.access import viewers
from memory.access.actors import Actor, ActorKind
from memory.core.system import processes
from memory.models.prepared import Prepared, Slot
from memory.store.busy import writing_if_free
from memory.store.transactions import writing

# A live client is marked as seen this often, so that it stays on the board.
SEEN_EVERY = timedelta(hours=1)
SWEEPER = Actor(ActorKind.SYSTEM, "hook")


def sweep(bus: Bus) -> None:
    """Check the client process of each open session on a bus. It seldom has to write.

    Whatever hands out tasks calls this first, so that a live client's claim is never seen as
    expired.
    """
    if bus.mode == Bus.Mode.UNUSED:
        return
    now = timezone.now()
    since, soon = now - envvars.DEFAULT_LEASE, now + timedelta(seconds=1)
    watched = _watched(bus=bus.pk, since=since, soon=soon)
    _follow_branches(watched)
    for session in watched:
        if not session.client_stamp:
            continue
        assert session.client_pid
        alive = processes.is_alive(session.client_pid, session.client_stamp)
        is_due = session.is_lapsing or session.last_seen_at < now - SEEN_EVERY  # type: ignore[attr-defined]
        is_due |= backends.of(bus).is_heartbeat_due(session)
        # Do not renew for MCP or REST: a desktop app stays open for weeks after a chat was
        # abandoned.
        may_renew = not session.pk.startswith(REMOTE_PREFIXES)
        if alive is False or (alive and is_due and may_renew):
            with viewers.housekeeping():
                _settle(session, alive)


def sweep_every_bus() -> None:
    watched = Session.objects.filter(ended_at=None, is_elsewhere=False)
    watched = watched.filter(Q(client_stamp__gt="") | Q(pk__in=Session.objects.live()))
    for bus in Bus.objects.filter(pk__in=watched.values("bus_id")):
        sweep(bus)


def _follow_branches(watched: list[Session]) -> None:
    """Update the sessions' branches.

    An idle session fires no hook when its checkout switches branch.
    """
    local = [s for s in watched if kind_of(s.pk) != ActorKind.REMOTE and not s.is_elsewhere]
    folders = filter(os.path.isdir, {session.folder for session in local})
    branches = {folder: context.branch_in(Path(folder)) for folder in folders}
    for session in local:
        if (branch := branches.get(session.folder, session.branch)) != session.branch:
            with viewers.housekeeping(), writing_if_free() as is_free:
                if is_free:
                    context.update_session(session, branch=branch)


def _settle(seen: Session, alive: bool) -> None:
    """Renew or end a session, unless it has changed since it was read."""
    with writing():
        locking.lock_bus(seen.bus_id)
        session = context.known_session(seen.pk)
        if session is None or session.ended_at or session.client_stamp != seen.client_stamp:
            return
        if alive:
            context.touch(session, lease=max(envvars.lease(), timedelta(minutes=1)))
        else:
            sessions.end(replace(context.of_session(session, "hook"), actor=SWEEPER), sessions.DIED)


@Prepared
def _watched() -> QuerySet[Session]:
    lapsing = Task.objects.filter(claimed_by=OuterRef("pk"), claim_expires_at__lte=Slot("soon"))
    may_live = Q(client_stamp__gt="") | Q(last_seen_at__gt=Slot("since"), folder__gt="")
    open_ones = Session.objects.filter(may_live, bus_id=Slot("bus"), ended_at=None)
    needed = ["bus_id", "client_pid", "client_stamp", "last_seen_at", "lease_s"]
    needed += ["folder", "branch", "is_elsewhere"]
    return open_ones.only(*needed).annotate(is_lapsing=Exists(lapsing))
