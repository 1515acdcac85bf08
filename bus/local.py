"""The backend of a bus that lives in this store. It calls the services directly."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from django.db.models import QuerySet

from bus import events, team
from bus.backends import Backend
from bus.context import BusContext
from bus.models import Bus, CheckRun, Event, EventKind, Session, Task, TaskStatus
from bus.presence import liveness, sessions
from bus.tasks import assignments, claims, endings, plans, transitions
from bus.values import AddResult, NoteResult, ProjectFile, TaskPlan
from memory.access.actors import ActorKind
from memory.models import OWNER_ID, User
from memory.store.transactions import writing


class LocalBackend(Backend):
    spans_machines = False
    unattended_actor = ActorKind.SYSTEM

    def refresh(self, *, unless_within: float = 0) -> None:
        liveness.sweep(self.bus)

    def watch(self) -> None:
        liveness.sweep(self.bus)

    def trouble(self) -> None:
        return None

    def require_writable(self) -> None:
        pass

    def undistilled_events(self) -> QuerySet[Event]:
        if self.bus.distilled_seq >= self.bus.last_seq:
            return Event.objects.none()
        later = Event.objects.filter(bus_id=self.bus.pk, seq__gt=self.bus.distilled_seq)
        return later.filter(distillate=None)

    def distilling_hint(self) -> str:
        return ""

    def turn(self, ctx: BusContext, *, on: bool) -> Bus:
        return team.turn(ctx, on=on)

    def add_task(
        self, ctx: BusContext, plan: TaskPlan, *, key: str = "", again: bool = False
    ) -> AddResult:
        return plans.add(ctx, plan, key=key, again=again)

    def edit_task(self, ctx: BusContext, task: Task, plan: TaskPlan) -> Task:
        return plans.edit(ctx, task, plan)

    def claim(
        self, ctx: BusContext, task: Task, *, force: bool = False, once: bool = False
    ) -> Task:
        return (claims.claim_once if once else claims.claim)(ctx, task, force=force)

    def claim_next(
        self,
        ctx: BusContext,
        role: str = "",
        status: str = TaskStatus.TODO,
        *,
        trusted_only: bool = False,
    ) -> Task | None:
        return claims.claim_next(ctx, role, status, trusted_only=trusted_only)

    def move_task(
        self, ctx: BusContext, task: Task, action: str, note: str = "", *, force: bool = False
    ) -> Task:
        return transitions.apply(ctx, task, action, note, force=force)

    def reassign(self, ctx: BusContext, task: Task, role: str, note: str = "") -> Task:
        return assignments.reassign(ctx, task, role, note)

    def send_note(
        self,
        ctx: BusContext,
        text: str,
        *,
        kind: str = "note",
        to: str = "",
        task: Task | None = None,
    ) -> NoteResult:
        return team.send_note(ctx, text, kind=kind, to=to, task=task)

    def together(self) -> AbstractContextManager[None]:
        return writing()

    def changing_session(self, ctx: BusContext) -> AbstractContextManager[None]:
        return nullcontext()

    def session_started(self, ctx: BusContext, former: Session | None, *, resumes: bool) -> None:
        if resumes and ctx.session:
            sessions.take_back(ctx, ctx.session)

    def announce(self, ctx: BusContext, kind: str, note: str) -> None:
        events.append(ctx, kind, note)

    def check_ran(self, ctx: BusContext, task: Task, run: CheckRun) -> None:
        if run.passed:
            events.append(ctx, EventKind.TASK_CHECKED, str(run), task=task)

    def task_approved(self, ctx: BusContext, task: Task) -> None:
        events.append(ctx, EventKind.TASK_APPROVED, task=task, to_role=task.role)

    def task_merged(self, ctx: BusContext) -> None:
        endings.announce(ctx)

    def is_heartbeat_due(self, session: Session) -> bool:
        return False

    def teammate_named(self, name: str) -> str | None:
        user = User.objects.exclude(pk=OWNER_ID).filter(username__iexact=name).first()
        return user.username if user else None

    # The whole team reads this store, so there is nobody else to tell or to ask.

    def session_ended(self, session: Session, reason: str) -> None:
        pass

    def question_answered(self, session: Session) -> None:
        pass

    def file_edited(self, session: Session, file: ProjectFile, task: Task | None) -> None:
        pass

    def before_hook(self, ctx: BusContext, save: Callable[[], None]) -> None:
        pass

    def before_tool_hook(self, save: Callable[[], None]) -> None:
        pass

    def around_silent_hook(self) -> AbstractContextManager[None]:
        return nullcontext()

    def outage_notice(self, session_id: str) -> str:
        return ""
