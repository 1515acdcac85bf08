"""Lists the viewer's sessions and commits in a project, and the hand-offs of its branches."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import islice
from typing import Any

from django.db.models import Exists, Max, OuterRef, Q, QuerySet

from aisquare_site.agents.briefing import handoff, past_sessions
from aisquare_site.agents.briefing.past_sessions import PastSession
from bus.context import BusContext
from bus.models import Session
from memory.access import viewers
from memory.core import text
from memory.models import Injection, Prompt
from memory.projects.scope import Scope
from memory.transcripts.models import Episode, Transcript, Turn
from memory.transcripts.retrieval import threads

HEADLINE_BYTES = 200
# A branch is active if it had work this long before the project's latest.
ACTIVE_FOR = timedelta(days=14)
# After a long break, the branches from before it still matter.
LEAST_ACTIVE = 3
HANDOFFS_SHOWN, BRANCHES_TRIED = 3, 8


@dataclass(frozen=True)
class Moment:
    """One line of the timeline: a session with its goal, or a commit with its subject."""

    past: PastSession
    headline: str

    @property
    def is_commit(self) -> bool:
        return bool(self.past.transcript and self.past.transcript.is_commit)

    @property
    def origin(self) -> str:
        stored = self.past.transcript
        return stored.origin if stored and stored.is_commit else self.past.agent


def sees_hooks() -> bool:
    """Return whether this store has what the viewer's hooks record.

    A team server has that only for its host. A member's is on their own machine.
    """
    viewer = viewers.current()
    return viewer is None or (viewer.is_host and viewer.sees_private)


def transcripts(here: Scope) -> QuerySet[Transcript]:
    own = Transcript.objects.filter(owner=here.actor.user_id, project=here.place.project.pk)
    return own.filter(purged=False)


def hooked_sessions(here: Scope) -> QuerySet[Session]:
    """Return the viewer's sessions that ran their hooks on this machine."""
    own = Session.objects.filter(owner=here.actor.user_id, project=here.place.project.pk)
    return own.filter(is_elsewhere=False) if sees_hooks() else own.none()


def _unread(here: Scope) -> QuerySet[Session]:
    """Return the sessions that only hooks know of, unless they were opened and never used."""
    same = {"session_id": OuterRef("pk")}
    is_used = Exists(Prompt.objects.filter(**same)) | Exists(Injection.objects.filter(**same))
    return hooked_sessions(here).filter(~Exists(Transcript.objects.filter(**same))).filter(is_used)


def keys(here: Scope, branch: str = "") -> QuerySet[Any]:
    """Return the id and time of each session and commit, newest first."""
    stored, unread = transcripts(here), _unread(here)
    if branch:
        visited = Episode.objects.filter(branch=branch).values("transcript_id")
        stored = stored.filter(Q(branch=branch) | Q(pk__in=visited))
        unread = unread.filter(branch=branch)
    both = stored.values_list("session_id", "ended_at").union(
        unread.values_list("pk", "last_prompt_at"), all=True
    )
    return both.order_by("-ended_at", "session_id")


def moments(here: Scope, page: Iterable[tuple[str, datetime]]) -> list[Moment]:
    """Describe one page of `keys`."""
    ids = [session_id for session_id, _ in page]
    stored = {one.session_id: one for one in transcripts(here).filter(session_id__in=ids)}
    hooked = hooked_sessions(here).in_bulk(set(ids) - set(stored))
    return _described([PastSession(key, stored.get(key), hooked.get(key)) for key in ids])


def moments_of(stored: Iterable[Transcript]) -> list[Moment]:
    return _described([PastSession(one.session_id, one) for one in stored])


def _described(found: list[PastSession]) -> list[Moment]:
    commits = [past.transcript for past in found if past.transcript and past.transcript.is_commit]
    turns = Turn.objects.filter(transcript__in=commits)
    messages = dict(turns.values_list("transcript__session_id", "text"))

    def headline(past: PastSession) -> str:
        if past.id in messages:
            return messages[past.id].partition("\n")[0]
        typed = past.typed()
        return next(filter(threads.states_a_goal, typed), typed[0] if typed else "")

    return [
        Moment(past, text.shorten(text.one_line(headline(past)[:1_000]), HEADLINE_BYTES))
        for past in found
        if past.transcript or past.session
    ]


def active_branches(here: Scope) -> list[str]:
    """Return the branches with recent sessions or commits, the latest first."""
    latest: dict[str, datetime] = {}
    # A session that was only briefed has done no work on its branch.
    prompted = _unread(here).filter(Exists(Prompt.objects.filter(session_id=OuterRef("pk"))))
    for rows, date in ((transcripts(here), "ended_at"), (prompted, "last_prompt_at")):
        for branch, at in rows.values_list("branch").annotate(at=Max(date)):
            latest[branch] = max(at, latest.get(branch, at))
    # Sessions with no branch stand for the whole project only where there is no other.
    if len(latest) > 1:
        latest.pop("", None)
    names = sorted(latest, key=latest.__getitem__, reverse=True)
    recent = [name for name in names if latest[name] >= latest[names[0]] - ACTIVE_FOR]
    return names[: max(len(recent), LEAST_ACTIVE)]


def handoffs(ctx: BusContext, branches: list[str]) -> list[handoff.Handoff]:
    """Return the hand-offs of the first few of these branches that have one."""
    found = (_handoff_of(ctx, name) for name in branches[:BRANCHES_TRIED])
    return list(islice((one for one in found if one.lead or one.commits), HANDOFFS_SHOWN))


def _handoff_of(ctx: BusContext, branch: str) -> handoff.Handoff:
    """Return the hand-off that a new session on this branch would get."""
    latest = past_sessions.latest(ctx, branch)
    if not sees_hooks():
        latest = [replace(past, session=None) for past in latest if past.transcript]
    return handoff.of_branch(ctx, branch, latest)
