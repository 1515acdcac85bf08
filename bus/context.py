"""A seat is an actor at a bus. Every service of the bus takes one."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from bus import envvars, locking
from bus.members import RemoteMember
from bus.models import Bus, Session, Task
from bus.models.tasks import NO_SESSION
from memory.access import actors, rights, signatures, viewers
from memory.access.actors import Actor, ActorKind
from memory.access.roles import Capability
from memory.core import caller, git, intake, limits, text
from memory.core.errors import AisquareError
from memory.core.system import processes
from memory.models import Checkout
from memory.models.prepared import Prepared, Slot
from memory.models.projects import LEFT, storable
from memory.projects import places, scope
from memory.store.transactions import writing

LAST_CHARACTER = "\U0010ffff"


@dataclass
class BusContext(scope.Scope):
    bus: Bus
    bus_place: places.Place
    session: Session | None = None
    # On a team server: the machine from which a member acts.
    guest: RemoteMember | None = None

    @property
    def holder(self) -> str:
        """The name under which this seat holds claims."""
        if self.actor.session_id:
            return self.actor.session_id
        return self.guest.inward(NO_SESSION) if self.guest else actors.own_session(NO_SESSION)

    @property
    def teammate(self) -> str:
        """The name of the actor's user, unless that is this store's own."""
        return self.guest.teammate if self.guest else signatures.teammate_of(self.actor)

    def require_session(self) -> None:
        if not self.actor.session_id:
            message = "This needs a session. Pass --as with an id from `aisquare board`."
            raise AisquareError("missing_session", message)


def for_command(acting_as: str | None = None) -> BusContext:
    actor = actors.from_environment()
    if acting_as is not None:
        session: Session | None = find_session(acting_as)
    else:
        session = _gemini_session() or known_session(actor.session_id)
    if session is None:
        role = envvars.role() if actor.session_id else ""
        return at(replace(actor, role=role), scope.place_for(actor))
    if session.teammate:
        message = f"Session {session.short_id} is {session.teammate}'s. Act as one of your own."
        raise AisquareError("not_allowed", message, session.pk)
    ctx = current(session, actor.surface)
    if _may_have_left(session):
        scope.watch_for_parting(ctx.place.top)
    if actor.label and not session.label:
        ctx.actor = replace(ctx.actor, label=actor.label)
    if named := scope.named_place():
        return replace(at(ctx.actor, named), session=ctx.session)
    return ctx


def _gemini_session() -> Session | None:
    """Gemini CLI tells its shell no session id, and passes on that of a client that started it."""
    env = caller.current().env
    if not env.get("GEMINI_CLI") or env.get("AISQUARE_SESSION"):
        return None
    nearest = next(iter(sessions_above()), None)
    return nearest if nearest and nearest.agent == "gemini" else None


def sessions_above() -> list[Session]:
    """The open sessions of the clients that the caller descends from, the nearest first."""
    pids = [process.pid for process in caller.current().ancestors()]
    found = Session.objects.filter(ended_at=None, client_pid__in=pids).order_by("-last_seen_at")
    sessions = list(found.select_related("project", "bus__project"))
    return [
        session
        for pid in pids
        for session in sessions
        if session.client_pid == pid and processes.is_alive(pid, session.client_stamp)
    ]


def at(actor: Actor, place: places.Place) -> BusContext:
    hub = envvars.hub()
    bus_place = _hub_place(hub, place) if hub else place
    return BusContext(actor, place, bus_of(bus_place), bus_place)


def _hub_place(hub: Path, own: places.Place) -> places.Place:
    """On a team server, whoever is not in the hub's project keeps to their own project's bus."""
    with viewers.every_row():
        found = places.locate(hub)
    viewer = viewers.current()
    return found if viewer is None or viewer.is_in(found.project.pk) else own


def at_bus(actor: Actor, bus: Bus) -> BusContext:
    place = places.place_of(bus.project)
    return BusContext(actor, place, bus, place)


def of_session(session: Session, surface: str) -> BusContext:
    actor = session.actor(surface)
    place = places.Place(session.project, Path(session.folder or session.project.root))
    return BusContext(actor, place, session.bus, places.place_of(session.bus.project), session)


def current(session: Session, surface: str) -> BusContext:
    """The session's seat; or, if its folder has gone to another project, a new seat there."""
    ctx = of_session(session, surface)
    if not _may_have_left(session) or not places.has_left(session.project_id, ctx.place.top):
        return ctx
    return at(ctx.actor, places.locate(ctx.place.top))


def _may_have_left(session: Session) -> bool:
    """Asked at every hook, so it costs no query."""
    if session.is_elsewhere or not session.folder or viewers.is_guest():
        return False
    repository = git.find(Path(session.folder), jj=True)
    is_changed = (
        repository is not None and repository.configured_at() > session.started_at.timestamp()
    )
    return is_changed or getattr(session, "has_lost_checkout", True)


def in_worktree(ctx: BusContext, folder: Path) -> BusContext:
    """The seat in the checkout that holds `folder`, if that is another worktree of its own."""
    top = ctx.place.top
    repository = None if folder == top else git.find(Path(os.path.realpath(folder)))
    if repository is None or repository.top == top:
        return ctx
    is_own = git.are_worktrees(repository.top, top) or (
        # The worktree that it was in has been removed.
        not top.is_dir() and places.locate(repository.top).project == ctx.place.project
    )
    return replace(ctx, place=places.Place(ctx.place.project, repository.top)) if is_own else ctx


def bus_of(place: places.Place) -> Bus:
    bus = _bus.first(pk=place.project.pk) or Bus()
    bus.project = place.project
    return bus


@Prepared
def _bus() -> QuerySet[Bus]:
    return Bus.objects.filter(pk=Slot("pk"))


def known_session(session_id: str) -> Session | None:
    return _sessions_between.first(low=session_id, high=session_id) if session_id else None


def find_session(ref: str) -> Session:
    """By the start of its id. Among several, the one that is live wins."""
    ref = text.one_line(ref)[:255]
    found = _sessions_between(low=ref, high=ref + LAST_CHARACTER) if ref else []
    if not found:
        message = f"No session's id starts with {ref!r}. See `aisquare board`."
        raise AisquareError("not_found", message, ref)
    if len(found) > 1 and found[0].pk != ref:
        found = list(Session.objects.live().filter(pk__range=(ref, ref + LAST_CHARACTER))[:2])
        if len(found) != 1:
            message = f"{ref!r} fits more than one session. Type more of the id."
            raise AisquareError("ambiguous_id", message, ref)
    return found[0]


@Prepared
def _sessions_between() -> QuerySet[Session]:
    sessions = Session.objects.select_related("project", "bus__project").order_by("pk")
    left = Checkout.objects.filter(project=OuterRef("project"), path__startswith=LEFT)
    sessions = sessions.annotate(has_lost_checkout=Exists(left))
    return sessions.filter(pk__gte=Slot("low"), pk__lte=Slot("high"))[:2]


def require_team() -> None:
    if not envvars.team_allowed():
        message = "The team bus is off because of AISQUARE_TEAM. Unset that to use it."
        raise AisquareError("team_disabled", message)


@contextmanager
def acting(ctx: BusContext) -> Iterator[None]:
    """The transaction around a write to the bus. Using a bus opts in, and is a sign of life."""
    require_team()
    rights.require(ctx.actor, Capability.TASKS, ctx.bus.pk, "work on the bus")
    with writing():
        locking.take_bus(ctx.bus.pk)
        if not ctx.bus.is_on:
            if save_bus(ctx).mode == Bus.Mode.OFF:
                message = "The team bus was turned off here. Turn it on with `aisquare team on`."
                raise AisquareError("team_disabled", message)
            set_mode(ctx.bus, Bus.Mode.ON)
        show_up(ctx)
        yield


def beside_others(ctx: BusContext, *, saves_entry: bool = False) -> AbstractContextManager[None]:
    """A write that shares the bus, unless the seat has yet to be saved or to join it."""
    session = ctx.session
    has_joined = session.bus_id == ctx.bus.pk if session else not ctx.actor.session_id
    if not (ctx.bus.is_on and has_joined):
        return writing()
    return locking.sharing(ctx.bus.pk, saves_entry=saves_entry)


def show_up(ctx: BusContext) -> None:
    if ctx.session:
        touch(ctx.session)
    elif ctx.actor.session_id:
        join(ctx)


def save_bus(ctx: BusContext) -> Bus:
    project = places.register(ctx.bus_place)
    locking.take_bus(project.pk)
    ctx.bus = _bus.first(pk=project.pk) or Bus.objects.get_or_create(project=project)[0]
    ctx.bus.project = project
    return ctx.bus


def set_mode(bus: Bus, mode: str) -> None:
    bus.mode = mode
    bus.save(update_fields=["mode"])


def join(ctx: BusContext, **fields: object) -> Session:
    """Put the seat's session on its bus, whether it is new or comes from another."""
    bus, actor = save_bus(ctx), ctx.actor
    fields = {
        "owner_id": actor.user_id,
        "project": places.register(ctx.place),
        "bus": bus,
        "agent": actor.agent,
        "role": actor.role,
        "label": intake.line(actor.label, "name", most=limits.NAME_CHARS),
        "folder": storable(ctx.place.top),
        "branch": branch_at(ctx, ctx.place.top),
        "cursor": bus.last_seq,
        "inbox_cursor": delivered_to_role(bus, actor.role),
        "knows_team": False,
        "teammate": ctx.teammate,
        "is_elsewhere": False,
        "lease_s": envvars.lease().total_seconds(),
        "last_seen_at": timezone.now(),
        "ended_at": None,
        **fields,
    }
    # It may be on a bus that its user has since left.
    with viewers.every_row():
        if viewers.current() and (earlier := known_session(actor.session_id)):
            require_own(actor, earlier)
        ctx.session = Session.objects.update_or_create(pk=actor.session_id, defaults=fields)[0]
    return ctx.session


def require_own(actor: Actor, session: Session) -> None:
    if session.owner_id != actor.user_id:
        why = "It is another user's. Choose another name."
        rights.refuse(actor, "act as that session", why, ref=session.pk)


def delivered_to_role(bus: Bus, role: str) -> int:
    """Notes for a role wait until some session with that role has been given them."""
    if not role:
        return bus.last_seq
    return max((seq for (seq,) in _furthest_inbox.tuples(role, bus=bus.pk)), default=0)


@Prepared
def _furthest_inbox(role: str) -> QuerySet[Session, Any]:
    peers = Session.objects.filter(bus_id=Slot("bus"), role__iexact=role)
    return peers.order_by("-inbox_cursor").values_list("inbox_cursor")[:1]


def touch(session: Session, lease: timedelta | None = None, **changes: object) -> None:
    """Record a sign of life, which renews the session's leases."""
    now, lease = timezone.now(), lease or envvars.lease()
    changes["lease_s"] = lease.total_seconds()
    update_session(session, last_seen_at=now, ended_at=None, **changes)
    _leased.update({"claim_expires_at": now + lease}, holder=session.pk)


@Prepared
def _leased() -> QuerySet[Task]:
    return locking.to_update(Task.objects.filter(claimed_by=Slot("holder")))


def update_session(session: Session, **changes: object) -> None:
    locking.take_bus(session.bus_id)
    if changes:
        _session.update(changes, pk=session.pk)
        vars(session).update(changes)


@Prepared
def _session() -> QuerySet[Session]:
    return Session.objects.filter(pk=Slot("pk"))


def branch_at(ctx: BusContext, folder: Path) -> str:
    """A remote caller's folder is the server's, and says nothing of its own branch."""
    return "" if ctx.actor.kind == ActorKind.REMOTE else branch_in(folder)


def branch_in(folder: Path) -> str:
    repository = git.find(folder)
    return intake.line(repository.branch()[:255], "branch") if repository else ""
