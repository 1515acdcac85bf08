"""Builds the `BusContext` that every service of the bus takes, and keeps its session up to date."""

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
    """Who acts, in which project, on which bus, and as which session.

    `bus_place` differs from `place` when AISQUARE_TEAM_HUB puts several projects on one bus.
    """

    bus: Bus
    bus_place: places.Place
    session: Session | None = None
    # Set on a team server, when the call comes from a member's machine.
    member: RemoteMember | None = None

    @property
    def holder(self) -> str:
        """Return the name under which this caller holds claims."""
        if self.actor.session_id:
            return self.actor.session_id
        return self.member.inward(NO_SESSION) if self.member else actors.own_session(NO_SESSION)

    @property
    def teammate(self) -> str:
        """Return the name of the actor's user, or "" for this store's own user."""
        return self.member.teammate if self.member else signatures.teammate_of(self.actor)

    def require_session(self) -> None:
        if not self.actor.session_id:
            message = "This needs a session. Pass --as with an id from `aisquare board`."
            raise AisquareError("missing_session", message)


def for_command(acting_as: str | None = None) -> BusContext:
    """Return the context of a command: the session that `--as` names, or else the caller's own."""
    actor = actors.from_environment()
    if acting_as is not None:
        session: Session | None = find_session(acting_as)
    else:
        session = _gemini_session() or known_session(actor.session_id) or _vscode_session(actor)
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
    """Find the session of a Gemini CLI that runs this command, by its process.

    Gemini CLI gives its shell no session id, and passes on the id of any client that started it.
    """
    env = caller.current().env
    if not env.get("GEMINI_CLI") or env.get("AISQUARE_SESSION"):
        return None
    nearest = next(iter(sessions_above()), None)
    return nearest if nearest and nearest.agent == "gemini" else None


def _vscode_session(actor: Actor) -> Session | None:
    """Find the session of a command from VS Code's agent: the only one at work in this project.

    Its terminal gets no session id, and is no child of the process that runs the hooks.
    """
    if actor.agent != "vscode":
        return None
    own = Session.objects.live().filter(agent=actor.agent, is_idle=False, is_elsewhere=False)
    found = list(own.filter(project=scope.place_for(actor).project.pk)[:2])
    return found[0] if len(found) == 1 else None


def sessions_above() -> list[Session]:
    """Return the open sessions whose client is an ancestor process of the caller, nearest first."""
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
    """Return a context with no session, on the bus of `place` or of the hub."""
    hub = envvars.hub()
    bus_place = _hub_place(hub, place) if hub else place
    return BusContext(actor, place, bus_of(bus_place), bus_place)


def _hub_place(hub: Path, own: places.Place) -> places.Place:
    """Return the hub's place, or `own` for a viewer who is not in the hub's project."""
    with viewers.every_row():
        found = places.locate(hub)
    viewer = viewers.current()
    return found if viewer is None or viewer.is_in(found.project.pk) else own


def at_bus(actor: Actor, bus: Bus) -> BusContext:
    """Return a context with no session, on the given bus."""
    place = places.place_of(bus.project)
    return BusContext(actor, place, bus, place)


def of_session(session: Session, surface: str) -> BusContext:
    """Return the context in which a stored session acts."""
    actor = session.actor(surface)
    place = places.Place(session.project, Path(session.folder or session.project.root))
    return BusContext(actor, place, session.bus, places.place_of(session.bus.project), session)


def current(session: Session, surface: str) -> BusContext:
    """Return the session's context, or a new one if its folder now belongs to another project."""
    ctx = of_session(session, surface)
    if not _may_have_left(session) or not places.has_left(session.project_id, ctx.place.top):
        return ctx
    return at(ctx.actor, places.locate(ctx.place.top))


def _may_have_left(session: Session) -> bool:
    """Say whether the session's folder may have changed project.

    Every hook asks, so it runs no query.
    """
    if session.is_elsewhere or not session.folder or viewers.is_guest():
        return False
    repository = git.find(Path(session.folder), jj=True)
    is_changed = (
        repository is not None and repository.configured_at() > session.started_at.timestamp()
    )
    return is_changed or getattr(session, "has_lost_checkout", True)


def in_worktree(ctx: BusContext, folder: Path) -> BusContext:
    """Move the context to the checkout of `folder`, if that is a worktree of its repository."""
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
    """Return the project's bus, which is unsaved if it was never used."""
    bus = _bus.first(pk=place.project.pk) or Bus()
    bus.project = place.project
    return bus


@Prepared
def _bus() -> QuerySet[Bus]:
    return Bus.objects.filter(pk=Slot("pk"))


def known_session(session_id: str) -> Session | None:
    """Return the session with exactly this id, or None."""
    return _sessions_between.first(low=session_id, high=session_id) if session_id else None


def find_session(ref: str) -> Session:
    """Return the session whose id starts with `ref`. Among several, the live one wins."""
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
    # With `startswith`, SQLite would plan the whole query again at each call.
    has_left = (LEFT, LEFT + LAST_CHARACTER)
    left = Checkout.objects.filter(project=OuterRef("project"), path__range=has_left)
    sessions = sessions.annotate(has_lost_checkout=Exists(left))
    return sessions.filter(pk__gte=Slot("low"), pk__lte=Slot("high"))[:2]


def require_team() -> None:
    """Raise AisquareError if AISQUARE_TEAM has switched the bus off."""
    if not envvars.team_allowed():
        message = "The team bus is off because of AISQUARE_TEAM. Unset that to use it."
        raise AisquareError("team_disabled", message)


@contextmanager
def acting(ctx: BusContext) -> Iterator[None]:
    """Open the transaction of a write to the bus.

    It checks the actor's rights, turns an unused bus on, and marks the session as seen.
    """
    require_team()
    rights.require(ctx.actor, Capability.TASKS, ctx.bus.pk, "work on the bus")
    with writing():
        locking.lock_bus(ctx.bus.pk)
        if not ctx.bus.is_on:
            if save_bus(ctx).mode == Bus.Mode.OFF:
                message = "The team bus was turned off here. Turn it on with `aisquare team on`."
                raise AisquareError("team_disabled", message)
            set_mode(ctx.bus, Bus.Mode.ON)
        show_up(ctx)
        yield


def beside_others(ctx: BusContext, *, saves_entry: bool = False) -> AbstractContextManager[None]:
    """Open a write that shares the bus's lock with other steps of tasks.

    It takes the whole lock instead if the bus must be turned on, or the session must join it.
    """
    session = ctx.session
    has_joined = session.bus_id == ctx.bus.pk if session else not ctx.actor.session_id
    if not (ctx.bus.is_on and has_joined):
        return writing()
    return locking.sharing(ctx.bus.pk, saves_entry=saves_entry)


def show_up(ctx: BusContext) -> None:
    """Mark the session as seen, or put it on the bus if it is new."""
    if ctx.session:
        touch(ctx.session)
    elif ctx.actor.session_id:
        join(ctx)


def save_bus(ctx: BusContext) -> Bus:
    """Create the bus's row if it is missing, lock it, and load it into `ctx`."""
    project = places.register(ctx.bus_place)
    locking.lock_bus(project.pk)
    ctx.bus = _bus.first(pk=project.pk) or Bus.objects.get_or_create(project=project)[0]
    ctx.bus.project = project
    return ctx.bus


def set_mode(bus: Bus, mode: str) -> None:
    bus.mode = mode
    bus.save(update_fields=["mode"])


def join(ctx: BusContext, **fields: object) -> Session:
    """Put the context's session on its bus, whether it is new or comes from another bus."""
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
    # The session may be on a bus that its user has since left, and can no longer see.
    with viewers.every_row():
        if viewers.current() and (earlier := known_session(actor.session_id)):
            require_own(actor, earlier)
        ctx.session = Session.objects.update_or_create(pk=actor.session_id, defaults=fields)[0]
    return ctx.session


def require_own(actor: Actor, session: Session) -> None:
    """Refuse unless the session belongs to the actor's user."""
    if session.owner_id != actor.user_id:
        why = "It is another user's. Choose another name."
        rights.refuse(actor, "act as that session", why, ref=session.pk)


def delivered_to_role(bus: Bus, role: str) -> int:
    """Return the last event up to which some session with this role has had its messages.

    A note to a role waits until one such session has been given it.
    """
    if not role:
        return bus.last_seq
    return max((seq for (seq,) in _furthest_inbox.tuples(role, bus=bus.pk)), default=0)


@Prepared
def _furthest_inbox(role: str) -> QuerySet[Session, Any]:
    peers = Session.objects.filter(bus_id=Slot("bus"), role__iexact=role)
    return peers.order_by("-inbox_cursor").values_list("inbox_cursor")[:1]


def touch(session: Session, lease: timedelta | None = None, **changes: object) -> None:
    """Mark the session as seen, and renew the leases of its claims."""
    now, lease = timezone.now(), lease or envvars.lease()
    changes["lease_s"] = lease.total_seconds()
    update_session(session, last_seen_at=now, ended_at=None, **changes)
    _leased.update({"claim_expires_at": now + lease}, holder=session.pk)


@Prepared
def _leased() -> QuerySet[Task]:
    return locking.to_update(Task.objects.filter(claimed_by=Slot("holder")))


def update_session(session: Session, **changes: object) -> None:
    """Save the given fields, and set them on `session` too."""
    locking.lock_bus(session.bus_id)
    if changes:
        _session.update(changes, pk=session.pk)
        vars(session).update(changes)


@Prepared
def _session() -> QuerySet[Session]:
    return Session.objects.filter(pk=Slot("pk"))


def branch_at(ctx: BusContext, folder: Path) -> str:
    """Return the folder's git branch, or "" for a remote caller: its folder is the server's."""
    return "" if ctx.actor.kind == ActorKind.REMOTE else branch_in(folder)


def branch_in(folder: Path) -> str:
    repository = git.find(folder)
    return intake.line(repository.branch()[:255], "branch") if repository else ""
