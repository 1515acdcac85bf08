"""The backend of a bus on a team server, of which this store holds a copy (the mirror).

The names and arguments of the calls and reports are the wire format; see `server.rpc`.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import asdict, replace
from datetime import timedelta

from django.db.models import Max, Q, QuerySet
from django.utils import timezone

from bus import context, team
from bus.backends import Backend
from bus.code import steps
from bus.context import BusContext
from bus.models import Bus, CheckRun, Edit, Event, Mirror, Session, Task, TaskStatus
from bus.presence import liveness
from bus.remote.client import background, endpoint, exchange, notes, outbox, rpc
from bus.tasks import checks, claims, selectors, transitions
from bus.values import AddResult, NoteResult, ProjectFile, TaskPlan
from memory.access.actors import ActorKind
from memory.core import frames, intake, transport
from memory.core.errors import AisquareError
from memory.store import failures
from memory.store.transactions import committing_at_once, writing
from memory.sync.models import Replica

TOOLS_ASK_EVERY_S = 3
# A file that is still being edited is reported again this often, before the server forgets it.
REPORT_EDIT_EVERY = timedelta(minutes=5)
OUTAGE_ADVICE = (
    "Memory and the board are this machine's copy, and tasks cannot be claimed or changed until "
    "it is back. New memory and notes wait here. Tell the user once."
)


class RemoteBackend(Backend):
    spans_machines = True
    # A team server lets no member speak as the system.
    unattended_actor = ActorKind.AGENT

    def refresh(self, *, unless_within: float = 0) -> None:
        exchange.refresh(self.bus, unless_within=unless_within)

    def watch(self) -> None:
        background.follow(self.bus.pk)
        liveness.sweep(self.bus)

    def trouble(self) -> AisquareError | None:
        return Mirror.objects.get(pk=self.bus.pk).trouble

    def require_writable(self) -> None:
        rpc.require_server(self.bus)

    def undistilled_events(self) -> QuerySet[Event]:
        """Include events since the last sync: the server's entries for them are not here yet."""
        events = Event.objects.filter(bus_id=self.bus.pk, distillate=None)
        synced = Replica.objects.filter(scope=self.bus.pk).aggregate(at=Max("synced_at"))["at"]
        if not synced:
            return events
        return events.filter(Q(seq__gt=self.bus.distilled_seq) | Q(created_at__gt=synced))

    def distilling_hint(self) -> str:
        return "The team server distills this bus. `aisquare sync` brings its entries."

    def turn(self, ctx: BusContext, *, on: bool) -> Bus:
        rpc.call(ctx, "turn", on=on)
        return ctx.bus

    def add_task(
        self, ctx: BusContext, plan: TaskPlan, *, key: str = "", again: bool = False
    ) -> AddResult:
        result = rpc.call(ctx, "add", plan=plan, key=key, again=again)
        return AddResult(result.task, result.created)

    def edit_task(self, ctx: BusContext, task: Task, plan: TaskPlan) -> Task:
        return rpc.call(ctx, "edit", task=task, plan=plan).task

    def claim(
        self, ctx: BusContext, task: Task, *, force: bool = False, once: bool = False
    ) -> Task:
        if task.claimed_by != ctx.holder:
            claims.require_no_hold(ctx, task.status)
        task = rpc.call(ctx, "claim_once" if once else "claim", task=task, force=force).task
        steps.save_start(ctx, task)
        return task

    def claim_next(
        self,
        ctx: BusContext,
        role: str = "",
        status: str = TaskStatus.TODO,
        *,
        trusted_only: bool = False,
    ) -> Task | None:
        """Choose in the mirror first: only this machine knows its trust and its offers."""
        claims.require_claimable(status)
        claims.require_no_hold(ctx, status)
        task = selectors.next_ready(ctx, role, status, trusted_only=trusted_only)
        if trusted_only and task is None:
            return None
        if task and not (trusted_only or task.offers.filter(session=ctx.holder, reserves=True)):
            task = None
        result = rpc.call(
            ctx, "claim_chosen", task=task, role=role, status=status, or_next=not trusted_only
        )
        if not result.task_uid:
            return None
        steps.save_start(ctx, task := result.task)
        return task

    def move_task(
        self, ctx: BusContext, task: Task, action: str, note: str = "", *, force: bool = False
    ) -> Task:
        """Examine the code here, since the server has none of it."""
        name = intake.choice(action, "action", transitions.VERBS)
        handin, report = transitions.examine(ctx, task, name, force=force)
        arguments = {"task": task, "action": name, "note": note, "force": force}
        call = rpc.prepared(ctx, "apply", arguments | ({"code": handin.code} if handin else {}))
        if report:
            # The reason may name this machine's folders.
            call["check"] = asdict(replace(report, lack=report.lack and "it has not passed"))
        try:
            task = rpc.carry_out(ctx, call).task
        except AisquareError as problem:
            if problem.code == "check_required" and report:
                raise checks.refusal(task, report.lack) from None
            raise
        if handin:
            task.checkout = handin.checkout
            with writing():
                Task.objects.filter(pk=task.pk).update(checkout=task.checkout)
        return task

    def reassign(self, ctx: BusContext, task: Task, role: str, note: str = "") -> Task:
        return rpc.call(ctx, "reassign", task=task, role=role, note=note).task

    def send_note(
        self,
        ctx: BusContext,
        text: str,
        *,
        kind: str = "note",
        to: str = "",
        task: Task | None = None,
    ) -> NoteResult:
        text, kind, to = team.clean_note(text, kind, to)
        return notes.send(ctx, text=text, kind=kind, to=to, task=task)

    def together(self) -> AbstractContextManager[None]:
        """Let each write commit alone, since the server is never called under the write lock."""
        return nullcontext()

    @contextmanager
    def changing_session(self, ctx: BusContext) -> Iterator[None]:
        if ctx.session and ctx.session.is_elsewhere:
            message = f"Session {ctx.session.short_id} is on another machine. Change it there."
            raise AisquareError("not_allowed", message, ctx.session.pk)
        with committing_at_once():
            yield
            exchange.refresh(ctx.bus)

    def session_started(self, ctx: BusContext, former: Session | None, *, resumes: bool) -> None:
        if self.bus.is_on and ctx.session:
            outbox.add(ctx.session, "arrive", former=former.pk if former else "", resumes=resumes)

    def session_ended(self, session: Session, reason: str) -> None:
        if self.bus.is_on:
            outbox.add(session, "leave", reason=reason)

    def question_answered(self, session: Session) -> None:
        outbox.add(session, "answered")

    def announce(self, ctx: BusContext, kind: str, note: str) -> None:
        assert ctx.session
        outbox.add(ctx.session, "announce", kind=kind, note=note)

    def file_edited(self, session: Session, file: ProjectFile, task: Task | None) -> None:
        # Under a hub, the names of other projects' files stay on this machine.
        if file.project_id != self.bus.pk:
            return
        now = timezone.now()
        period_start = now - timedelta(seconds=now.timestamp() % REPORT_EDIT_EVERY.total_seconds())
        earlier = Edit.objects.filter(session=session, task=task, **vars(file))
        if not earlier.filter(edited_at__gt=period_start).exists():
            outbox.add(session, "edited", path=file.path, task=task.uid if task else "")

    def check_ran(self, ctx: BusContext, task: Task, run: CheckRun) -> None:
        assert ctx.session
        result = {"digest": checks.digest(task), "passed": run.passed, "commit": run.commit}
        outbox.add(ctx.session, "ran_check", task=task.uid, **result)

    def task_approved(self, ctx: BusContext, task: Task) -> None:
        """Do nothing. Trust is each user's own decision, so the server is not told."""

    def task_merged(self, ctx: BusContext) -> None:
        """Do nothing. The server has no merge queue, and told the planner when all was done."""

    def is_heartbeat_due(self, session: Session) -> bool:
        """Renew at half the lease, since the server cannot see the client's process."""
        return (timezone.now() - session.last_seen_at).total_seconds() > session.lease_s / 2

    def teammate_named(self, name: str) -> str | None:
        """Accept any valid name, since this machine has no list of the server's users."""
        if not re.fullmatch(r"\w[\w.@+-]*", name):
            return None
        heard = self.bus.events.filter(teammate__iexact=name).values_list("teammate", flat=True)
        return heard.first() or name

    def before_hook(self, ctx: BusContext, save: Callable[[], None]) -> None:
        mirror, is_new = endpoint.mirror_of(self.bus), ctx.session is None
        if not background.is_worth_trying(mirror):
            return
        save()
        background.exchange_for_hook(ctx.bus, mirror)
        if is_new and ctx.session:
            _start_from_now(ctx.session.pk)

    def before_tool_hook(self, save: Callable[[], None]) -> None:
        """Report a file's first edit at once, since others must be warned.

        All else can wait a moment.
        """
        mirror = endpoint.mirror_of(self.bus)
        if mirror.away_since or not self.bus.is_on:
            return
        save()
        is_due = not mirror.was_tried_within(TOOLS_ASK_EVERY_S)
        if is_due or outbox.due().filter(bus=self.bus.pk).exists():
            background.exchange_for_hook(self.bus, mirror)

    @contextmanager
    def around_silent_hook(self) -> Iterator[None]:
        with committing_at_once():
            yield
            background.exchange_for_hook(self.bus, endpoint.mirror_of(self.bus))

    def outage_notice(self, session_id: str) -> str:
        """Tell each session once when an outage starts, and once when it ends."""
        mirror, session = endpoint.mirror_of(self.bus), context.known_session(session_id)
        is_away = bool(mirror.away_since)
        if session is None or session.knows_of_outage == is_away:
            return ""
        with suppress(*failures.STORE_ERRORS), writing():
            context.update_session(session, knows_of_outage=is_away)
        if not is_away:
            return "aisquare: The team server is back."
        what = "is away" if mirror.away_code == transport.AWAY else "refuses this machine"
        why = frames.inline(mirror.away_message, 200)
        return f"aisquare: The team server {what}. {why} {OUTAGE_ADVICE}"


def _start_from_now(session_id: str) -> None:
    """Move a new session's cursors to the end of the copy, which was stale when it joined.

    Notes for its role may have been delivered on another machine meanwhile.
    """
    with writing():
        session = context.known_session(session_id)
        if session and not session.former_ids:
            delivered = context.delivered_to_role(session.bus, session.role)
            context.update_session(session, cursor=session.bus.last_seq, inbox_cursor=delivered)
