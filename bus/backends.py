"""The interface that hides whether a bus is in this store or on a team server.

Tasks, events and sessions are always read from this store, which holds a copy of a server's bus.
Everything else that differs goes through a `Backend`:

    backends.of(ctx.bus).claim(ctx, task)

`bus.local` and `bus.remote.client.backend` implement it, and `BusConfig.backend_for` picks one.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from django.apps import apps
from django.db.models import QuerySet

from bus.context import BusContext
from bus.models import Bus, CheckRun, Event, Session, Task, TaskStatus
from bus.values import AddResult, NoteResult, ProjectFile, TaskPlan
from memory.access.actors import ActorKind
from memory.core.errors import AisquareError


def of(bus: Bus, *, check_login: bool = False) -> "Backend":
    """Return the bus's backend."""
    config: Any = apps.get_app_config("bus")
    backend: Backend = config.backend_for(bus, check_login=check_login)
    return backend


def current(bus: Bus) -> "Backend":
    """Return the bus's backend, after switching it if the project's login has come or gone."""
    return of(bus, check_login=True)


class Backend(ABC):
    # Whether the team works on other machines too, which see only the code that is pushed.
    spans_machines: bool
    # Who acts when no person or session does, as in the merge queue.
    unattended_actor: ActorKind

    def __init__(self, bus: Bus) -> None:
        self.bus = bus

    # Keeping the rows in this store up to date.

    @abstractmethod
    def refresh(self, *, unless_within: float = 0) -> None:
        """Bring the bus up to date before a command uses it. Sessions whose client died leave.

        A server is not asked again within `unless_within` seconds of the last try.
        """

    @abstractmethod
    def watch(self) -> None:
        """Do as `refresh` does, for a caller that polls. It never waits for a server."""

    @abstractmethod
    def trouble(self) -> AisquareError | None:
        """Return the reason why the rows may be stale, if there is one."""

    @abstractmethod
    def require_writable(self) -> None:
        """Raise AisquareError if tasks cannot be changed at the moment."""

    @abstractmethod
    def undistilled_events(self) -> QuerySet[Event]:
        """Return the events that this store has no entries for yet."""

    @abstractmethod
    def distilling_hint(self) -> str:
        """Return what a person who runs `team distill` should know first, if anything."""

    # Writes that need one winner, so they are carried out wherever the bus is.

    @abstractmethod
    def turn(self, ctx: BusContext, *, on: bool) -> Bus:
        """See `team.turn`."""

    @abstractmethod
    def add_task(
        self, ctx: BusContext, plan: TaskPlan, *, key: str = "", again: bool = False
    ) -> AddResult:
        """See `plans.add`."""

    @abstractmethod
    def edit_task(self, ctx: BusContext, task: Task, plan: TaskPlan) -> Task:
        """See `plans.edit`."""

    @abstractmethod
    def claim(
        self, ctx: BusContext, task: Task, *, force: bool = False, once: bool = False
    ) -> Task:
        """See `claims.claim`, or with `once`, `claims.claim_once`."""

    @abstractmethod
    def claim_next(
        self,
        ctx: BusContext,
        role: str = "",
        status: str = TaskStatus.TODO,
        *,
        trusted_only: bool = False,
    ) -> Task | None:
        """See `claims.claim_next`."""

    @abstractmethod
    def move_task(
        self, ctx: BusContext, task: Task, action: str, note: str = "", *, force: bool = False
    ) -> Task:
        """See `transitions.apply`."""

    @abstractmethod
    def reassign(self, ctx: BusContext, task: Task, role: str, note: str = "") -> Task:
        """See `assignments.reassign`."""

    @abstractmethod
    def send_note(
        self,
        ctx: BusContext,
        text: str,
        *,
        kind: str = "note",
        to: str = "",
        task: Task | None = None,
    ) -> NoteResult:
        """See `team.send_note`."""

    @abstractmethod
    def together(self) -> AbstractContextManager[None]:
        """Make the writes in the block commit together, if this backend can."""

    # Changes to a session are always saved in this store. The service that saves one calls one of
    # these inside its transaction, and the backend tells the team.

    @abstractmethod
    def changing_session(self, ctx: BusContext) -> AbstractContextManager[None]:
        """Wrap a command's change to its own session. Enter it outside the transaction."""

    @abstractmethod
    def session_started(self, ctx: BusContext, former: Session | None, *, resumes: bool) -> None:
        """Publish a start. `former` is the session that it replaces after /clear."""

    @abstractmethod
    def session_ended(self, session: Session, reason: str) -> None:
        """Publish the end of a session."""

    @abstractmethod
    def question_answered(self, session: Session) -> None:
        """Publish that a person typed into a session that had asked a question."""

    @abstractmethod
    def announce(self, ctx: BusContext, kind: str, note: str) -> None:
        """Publish a session's focus, or its call for a person."""

    @abstractmethod
    def file_edited(self, session: Session, file: ProjectFile, task: Task | None) -> None:
        """Publish an edit. Call it before the edit is saved."""

    @abstractmethod
    def check_ran(self, ctx: BusContext, task: Task, run: CheckRun) -> None:
        """Publish that the holder of a task ran its check."""

    @abstractmethod
    def task_approved(self, ctx: BusContext, task: Task) -> None:
        """Record that the user approved a task."""

    @abstractmethod
    def task_merged(self, ctx: BusContext) -> None:
        """Tell the planner if a merge has finished the plan. Call it inside the write."""

    @abstractmethod
    def is_heartbeat_due(self, session: Session) -> bool:
        """Return whether a live session must renew its leases well before they run out."""

    @abstractmethod
    def teammate_named(self, name: str) -> str | None:
        """Return the teammate's name as the bus spells it, or None if there can be no such user."""

    # Hooks. A handler runs under the write lock, so a server is asked before or after it. `save`
    # stores what the server must hear first, and is called only if a server is asked.

    @abstractmethod
    def before_hook(self, ctx: BusContext, save: Callable[[], None]) -> None:
        """Bring the bus up to date, within a hook's deadline."""

    @abstractmethod
    def before_tool_hook(self, save: Callable[[], None]) -> None:
        """Do as `before_hook` does, but less often, since tool calls are many."""

    @abstractmethod
    def around_silent_hook(self) -> AbstractContextManager[None]:
        """Wrap a handler that says nothing to the model, and publish what it saved."""

    @abstractmethod
    def outage_notice(self, session_id: str) -> str:
        """Return what a session has yet to be told about an outage of the server."""
