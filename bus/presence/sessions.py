"""Starts, updates and ends sessions, as their clients' hooks report them."""

from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.utils import timezone

from bus import backends, context, envvars, locking, questions, signals
from bus.context import BusContext
from bus.models import OPEN, Bus, EventKind, Session, State, Task, TaskStatus
from bus.tasks import claims, transitions
from memory.access import actors
from memory.core import caller, intake, limits
from memory.core.system import processes
from memory.projects import capture
from memory.signals import ask
from memory.store.transactions import writing
from memory.transcripts import clientpaths, ended_sessions
from memory.transcripts.models import EndedSession

CLEAR = "clear"
DIED = "died"
# How long claims wait for the session that follows a /clear.
HANDOVER = timedelta(minutes=1)
# How many of the latest sessions have their turns stored before a purge.
READ_BEFORE_PURGE = 25


def start(ctx: BusContext, source: str, transcript_path: str, client_pid: int | None) -> Session:
    """Register or revive the context's session. A role in the environment turns the bus on."""
    fields: dict[str, Any] = {"state": State.WORKING, "end_reason": "", **_client(client_pid)}
    fields["is_idle"] = source in ("startup", "resume", CLEAR, "fork")
    if source == "compact" and ctx.session:
        del fields["state"], fields["is_idle"]
    if ctx.session and ctx.session.asking_since:
        fields["state"] = State.ATTENTION
    if transcript_path:
        fields["transcript_path"] = intake.excerpt(transcript_path, limits.PATH_CHARS)
    if source != "resume":
        fields["context_since"] = timezone.now()
    with writing():
        session = ctx.session
        # A role chosen with `team role` outlasts a compaction; a new launch may name another.
        role = (
            ctx.actor.role if source == "compact" and session else envvars.role() or ctx.actor.role
        )
        name = actors.given_name() or ctx.actor.label
        fields["label"] = intake.line(name, "name", most=limits.NAME_CHARS)
        ctx.actor = replace(ctx.actor, role=role, label=fields["label"])
        is_new = session is None
        if session is None or (session.is_elsewhere and not session.teammate):
            session = context.join(ctx, **fields)
        else:
            context.touch(
                session, role=role, branch=context.branch_at(ctx, ctx.place.top), **fields
            )
        # A session that was running at `team off` does not undo it when it compacts.
        may_opt_in = is_new or ctx.bus.mode == Bus.Mode.UNUSED
        if may_opt_in and envvars.role() and envvars.team_allowed() and not ctx.bus.is_on:
            context.set_mode(ctx.bus, Bus.Mode.ON)
        # A session first seen at a prompt may have begun with a /clear while the store was locked.
        may_succeed = is_new and (source == CLEAR or (client_pid and not source))
        former = next(iter(ask(signals.session_starting, session=session)), None)
        if former := former or (_cleared_for(ctx, session) if may_succeed else None):
            succeed(ctx, session, former)
        resumes = source == "resume" or bool(former and former.parked)
        backends.of(ctx.bus).session_started(ctx, former, resumes=resumes)
    return session


def start_busy(
    ctx: BusContext, source: str, transcript_path: str, client_pid: int | None
) -> Session:
    """Start a session whose first turn does not wait for this, and may even be over."""
    with writing():
        before = context.known_session(ctx.actor.session_id)
        session = start(ctx, source, transcript_path, client_pid)
        if before and not before.ended_at:
            context.update_session(session, state=before.state, is_idle=before.is_idle)
        else:
            context.update_session(session, is_idle=False, knows_team=False)
    return session


def set_state(ctx: BusContext, state: str, reason: str = "", *, idle: bool | None = None) -> None:
    """Set the session's state, and mark it as seen.

    One with an open question stays in ATTENTION.
    """
    session = ctx.session
    assert session
    changes: dict[str, Any] = {"state": State.ATTENTION if session.asking_since else state}
    if idle is not None or state == State.WORKING:
        changes["is_idle"] = bool(idle)
    with writing():
        raised = (
            state == State.ATTENTION
            and Session.objects.filter(pk=session.pk).exclude(state=state).exists()
        )
        context.touch(session, branch=context.branch_at(ctx, Path(session.folder)), **changes)
        if state == State.WAITING and ctx.bus.is_on:
            session.offers.filter(reserves=True).update(reserves=False)
        if raised and ctx.bus.is_on and envvars.team_allowed():
            note = intake.excerpt(reason, limits.TITLE_CHARS)
            backends.of(ctx.bus).announce(ctx, EventKind.ATTENTION, note)


def prompted(ctx: BusContext) -> None:
    """Record that a person typed into the session, which answers its oldest question."""
    assert ctx.session
    with writing():
        if ctx.session.asking_since:
            backends.of(ctx.bus).question_answered(ctx.session)
        context.touch(
            ctx.session,
            **questions.after_prompt(ctx.session),
            is_idle=False,
            last_prompt_at=timezone.now(),
            branch=context.branch_at(ctx, Path(ctx.session.folder)),
        )


def end(ctx: BusContext, reason: str, transcript_path: str = "") -> None:
    """End the session, and give its claims back.

    After /clear, or if its agent will be restarted, they wait briefly for its successor.
    """
    session, now = ctx.session, timezone.now()
    assert session
    with writing():
        locking.lock_bus(session.bus_id)
        has_successor = reason == CLEAR or ask(signals.successor_expected, session=session)
        backends.of(session.bus).session_ended(session, CLEAR if has_successor else reason[:32])
        # It may hold tasks on other buses too. A team server gives back those on its own.
        held = Task.objects.filter(claimed_by=session.pk, bus__in=Bus.objects.local())
        parked = session.parked
        why = f"held by {session} until its client died" if reason == DIED else "its session ended"
        if has_successor:
            held.update(claim_expires_at=now + min(HANDOVER, envvars.lease()))
        elif tasks := list(held.select_related("bus")):
            parked = [task.pk for task in tasks if task.status == TaskStatus.DOING]
            for task in tasks:
                transitions.give_back(replace(ctx, bus=task.bus), task, why)
        context.update_session(
            session, ended_at=now, last_seen_at=now, end_reason=reason[:32], parked=parked
        )
        path = intake.excerpt(transcript_path, limits.PATH_CHARS) or session.transcript_path
        if not session.is_elsewhere:
            ended_sessions.request(
                session.owner_id, session.project_id, session.agent, session.pk, path
            )


def _client(pid: int | None) -> dict[str, Any]:
    """Return the fields that identify the client's process.

    The pid is the caller's, so the resident hands the call back if it is in another pid namespace.
    """
    who = caller.current()
    if pid and who.pid_namespace not in (None, processes.namespace()):
        who.require_own_process()
    return {"client_pid": pid, "client_stamp": processes.stamp(pid) if pid else ""}


def _cleared_for(ctx: BusContext, session: Session) -> Session | None:
    """Return the session that /clear has just ended in the same client."""
    cleared = ctx.bus.sessions.filter(
        end_reason=CLEAR,
        ended_at__gt=timezone.now() - HANDOVER,
        client_pid=session.client_pid,
        folder=session.folder,
    )
    if session.client_pid is None and session.role:
        cleared = cleared.filter(role=session.role)
    return cleared.order_by("-ended_at").first()


def succeed(ctx: BusContext, session: Session, former: Session) -> None:
    """Hand the claims, role, questions and edits of `former` to the session that replaces it."""
    if former.asking_since:
        context.update_session(session, asking_since=former.asking_since, state=State.ATTENTION)
    context.update_session(former, end_reason="succeeded", asking_since=None)
    Task.objects.filter(claimed_by=former.pk).update(claimed_by=session.pk)
    # A merge can reopen a task that is done.
    worked_on = Task.objects.filter(last_worker=former.pk, status__in=(*OPEN, TaskStatus.DONE))
    worked_on.update(last_worker=session.pk)
    ctx.bus.tasks.filter(created_by=former.pk, status__in=OPEN).update(created_by=session.pk)
    for traces in (former.edits, former.check_runs, former.offers):
        traces.update(session=session)
    context.touch(
        session,
        last_edit_at=former.last_edit_at,
        role=former.role or session.role,
        focus=former.focus,
        parked=former.parked,
        inbox_cursor=former.inbox_cursor,
        former_ids=[*former.former_ids[-20:], former.pk],
    )
    ctx.actor = replace(ctx.actor, role=session.role)


def take_back(ctx: BusContext, session: Session) -> None:
    """Claim again what the session held when it ended, unless somebody has worked on it since."""
    may_claim = session.parked and ctx.bus.is_on and envvars.team_allowed()
    if may_claim and not ask(signals.hold_requested, session=session):
        untouched = ctx.bus.tasks.filter(
            pk__in=session.parked, status=TaskStatus.TODO, last_worker=session.pk
        )
        for task in untouched:
            if not task.waits_for():
                claims.claim(ctx, task)
        context.update_session(session, parked=[])


def read_latest(owner_id: int) -> None:
    """Store the turns of the latest sessions, also of those that are open or were killed."""
    # Imported late: it loads every client's reader, which no hook needs.
    from memory.transcripts.ingest import queued

    own = Session.objects.filter(owner=owner_id, is_elsewhere=False).order_by("-last_prompt_at")
    for session in own[:READ_BEFORE_PURGE]:
        path = session.transcript_path or clientpaths.of_session(session.agent, session.pk)
        if path and capture.is_on(session.project_id, session.pk):
            ids = {"owner_id": owner_id, "project_id": session.project_id}
            queued.read(EndedSession(**ids, session_id=session.pk, path=str(path)))
