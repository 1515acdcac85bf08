"""Stores, on a team server, the sessions that run on members' machines.

The server cannot see those machines' processes or trust their clocks, so it judges whether a
session is alive by its reports alone.
"""

import hashlib
from contextlib import suppress
from datetime import timedelta

from django.utils import timezone

from bus import context, locking
from bus.context import BusContext
from bus.members import MARK, RemoteMember
from bus.models import Bus, Session, State, Task
from bus.models.sessions import kind_of
from bus.remote.server.schemas import CallActor, Presence
from memory.access import rights
from memory.access.actors import Actor, ActorKind
from memory.core import intake, limits, text
from memory.core.errors import AisquareError


def context_of(member: RemoteMember, bus: Bus, who: CallActor) -> BusContext:
    """Return the context of a member's call. Call inside a write, since a new session is saved."""
    session_id = member.inward(text.one_line(who.session_id))
    # Only a person with no session gets a person's rights. Every other caller gets an agent's.
    kind = kind_of(session_id) if session_id or who.kind != "person" else ActorKind.PERSON
    agent, role, label = (_name(getattr(who, part), part) for part in ("agent", "role", "label"))
    ctx = context.at_bus(
        Actor(kind, who.surface, agent, session_id, role, member.user_id, label), bus
    )
    ctx.member = member
    if session_id:
        ctx.session = _session(member, bus, session_id, agent=agent, role=role, label=label)
    return ctx


def save_reports(member: RemoteMember, bus: Bus, reports: list[Presence]) -> None:
    """Save the reported state of a member's sessions. A report with nothing new costs no write."""
    by_id = {member.inward(text.one_line(report.id)): report for report in reports}
    saved_digests = dict(bus.sessions.filter(pk__in=by_id).values_list("pk", "report_digest"))
    for session_id, report in by_id.items():
        payload = report.model_dump_json(exclude={"silent_s", "edited_s"})
        digest = hashlib.sha256(payload.encode()).hexdigest()[:32]
        if session_id and saved_digests.get(session_id) != digest:
            # Skip a session whose id is another user's, and still save the others.
            with suppress(AisquareError), locking.sharing(bus.pk):
                _update(_session(member, bus, session_id), bus, report, digest)


def _update(session: Session, bus: Bus, report: Presence, digest: str) -> None:
    now = timezone.now()
    seen, state = now - timedelta(seconds=report.silent_s), report.state
    if session.asking_since:
        state = State.ATTENTION
    elif report.is_asking:
        state = State.WAITING if report.is_idle else State.WORKING
    context.update_session(
        session,
        **{part: _name(getattr(report, part), part) for part in ("agent", "role", "label")},
        focus=text.one_line(intake.excerpt(report.focus, limits.TITLE_CHARS - 1)),
        branch=intake.line(report.branch, "branch", most=255),
        state=state,
        is_idle=report.is_idle,
        inbox_cursor=min(report.inbox_cursor, bus.last_seq),
        last_edit_at=None if report.edited_s is None else now - timedelta(seconds=report.edited_s),
        last_seen_at=max(seen, session.last_seen_at),
        ended_at=session.ended_at if session.ended_at and session.ended_at > seen else None,
        report_digest=digest,
    )
    if not session.ended_at:
        expiry = seen + timedelta(seconds=report.lease_s)
        held = Task.objects.filter(claimed_by=session.pk, claim_expires_at__lt=expiry)
        locking.to_update(held).update(claim_expires_at=expiry)


def _session(member: RemoteMember, bus: Bus, session_id: str, **fields: str) -> Session:
    """Return the member's session, creating or moving it. Refuse an id that is another user's."""
    # Ids are unique across projects, also those that this member cannot see.
    session = Session._base_manager.filter(pk=session_id).first()
    is_own_name = MARK not in session_id or session_id.endswith(member.mark)
    if not (session.owner_id == member.user_id if session else is_own_name):
        actor, why = Actor(user_id=member.user_id), "It is another user's. Act as one of your own."
        rights.refuse(actor, "act as that session", why, bus.pk, session_id)
    if session is None:
        session = Session.objects.get_or_create(
            pk=session_id,
            owner_id=member.user_id,
            defaults={
                "teammate": member.teammate,
                "is_elsewhere": True,
                "project_id": bus.pk,
                "bus": bus,
                **fields,
            },
        )[0]
    elif session.bus_id != bus.pk:
        moved = {"bus_id": bus.pk, "project_id": bus.pk, "asking_since": None, "inbox_cursor": 0}
        Session._base_manager.filter(pk=session_id).update(**moved)
        vars(session).update(moved)
    session.bus = bus
    return session


def _name(typed: str, what: str) -> str:
    return intake.line(typed[: limits.NAME_CHARS], what, most=limits.NAME_CHARS)
