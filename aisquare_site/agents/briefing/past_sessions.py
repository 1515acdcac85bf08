"""Finds a project's latest sessions, as candidates for a hand-off.

The worker may not have read a session yet, because it was killed, is still open or has just ended.
Its transcript is then read here. Failing that, the prompts that its hooks recorded are used.
"""

import os
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from bus.context import BusContext
from bus.models import Session
from bus.models.sessions import short_session
from memory.core import text
from memory.core.errors import AisquareError
from memory.models import Prompt
from memory.models.prepared import Prepared, Slot, slots
from memory.projects import capture
from memory.transcripts import clientpaths
from memory.transcripts.models import GIT, TRUNKS, Episode, Transcript, Turn, TurnKind
from memory.transcripts.retrieval import threads
from memory.transcripts.storage.withheld import PurgedTexts

LATEST = 12
# How many of a long session's first and last turns are read.
FIRST_TURNS, LAST_TURNS = 30, 600
FIRST_PROMPTS = 6
# A session that ended longer ago than this has been read, if it had anything in it.
UNREAD_FOR = timedelta(hours=1)


@dataclass
class PastSession:
    """One earlier session, known from its stored transcript, its bus session, or both."""

    id: str
    transcript: Transcript | None = None
    session: Session | None = None
    # The branch that it is a candidate for, if it later left that.
    worked_on: str = ""

    @property
    def agent(self) -> str:
        return (
            self.transcript.agent if self.transcript else self.session.agent if self.session else ""
        )

    @property
    def ref(self) -> str:
        """Return the short id by which commands refer to it."""
        return self.transcript.short_id if self.transcript else short_session(self.id)

    @property
    def branch(self) -> str:
        seen = self.session.branch if self.session else ""
        read = self.transcript.branch if self.transcript else ""
        is_read_later = self.transcript and not (self.session and self.session.ended_at is None)
        return self.worked_on or (read or seen if is_read_later else seen or read)

    @cached_property
    def at(self) -> datetime:
        """Return when it last worked. Closing a long idle session does not count."""
        if self.transcript and not self.is_behind:
            return self.transcript.ended_at
        assert self.session
        changed_s = self._status.st_mtime if self._status else 0
        return max(self.session.last_prompt_at, datetime.fromtimestamp(changed_s, UTC))

    @cached_property
    def file(self) -> Path | None:
        if self.session is None:
            return None
        path = self.session.transcript_path or clientpaths.of_session(self.agent, self.id)
        # Opening a pipe or a device may block.
        return Path(path) if path and os.path.isfile(path) else None

    @cached_property
    def _status(self) -> os.stat_result | None:
        """Return the file's stat, or None for a database, which holds many sessions."""
        with suppress(OSError):
            return self.file.stat() if self.file and self.file.suffix != ".db" else None
        return None

    @cached_property
    def is_behind(self) -> bool:
        """Return whether it has turns that are not stored."""
        if not (self.transcript and self.session and self.file):
            return self.transcript is None
        if status := self._status:
            return f":{status.st_size}:{status.st_mtime_ns}:" not in self.transcript.stamp
        return not self.session.ended_at or self.session.last_prompt_at > self.transcript.ended_at

    @property
    def may_have_worked(self) -> bool:
        """Return False only for a stored session that changed no file and made no plan."""
        return self.is_behind or getattr(self.transcript, "did_work", True)

    @property
    def has_begun(self) -> bool:
        """Return whether it got an answer. Many sessions are opened and never used."""
        if self.transcript or not self.session:
            return True
        if self.session.turn_files or getattr(self.session, "has_answers", False):
            return True
        is_fresh = self.session.last_seen_at > timezone.now() - UNREAD_FOR
        return bool(self.file and (is_fresh or not self.session.ended_at) and self.turns)

    @cached_property
    def turns(self) -> list[Turn]:
        if self.is_behind and (turns := self._unread_turns() or self._recorded_turns()):
            return turns
        if self.transcript is None:
            return []
        latest = _latest_turns(transcript=self.transcript.pk)[::-1]
        if len(latest) < LAST_TURNS:
            return latest
        first = self.transcript.turns.filter(number__lt=latest[0].number).order_by("number")
        return [*first[:FIRST_TURNS], *latest]

    def typed(self) -> list[str]:
        """Return its first prompts, which costs less than loading all its turns."""
        if self.transcript:
            return [turn.text for turn in _first_prompts(transcript=self.transcript.pk)]
        recorded = [prompt.text for prompt in self._prompts[:FIRST_PROMPTS]]
        return recorded or [turn.text for turn in self.turns if turn.voice == TurnKind.USER]

    def thread(self, branch: str = "") -> threads.Thread:
        return threads.Thread.on_branch(self.turns, "" if branch in TRUNKS else branch)

    def _unread_turns(self) -> list[Turn]:
        if not (self.session and self.file and capture.is_on(self.session.project_id, self.id)):
            return []
        # Most starts find every session stored, and need no transcript reader.
        from memory.transcripts.ingest import session_files

        return session_files.peek(self.file, self.session.project_id, self.id, self.session.folder)

    @cached_property
    def _prompts(self) -> list[Prompt]:
        # A session that followed its folder to another project has left its prompts behind.
        record = self.session or self.transcript
        project_id = record and record.project_id
        return [one for one in _prompts(session=self.id)[::-1] if one.project_id == project_id]

    def _recorded_turns(self) -> list[Turn]:
        purged = PurgedTexts()
        said = [
            (voice, words)
            for prompt in self._prompts
            for voice, words in ((TurnKind.USER, prompt.text), (TurnKind.AGENT, prompt.answer))
            if not purged.are_in(words, prompt.created_at)
        ]
        if self.session and said:
            said += [(TurnKind.EDIT, file) for file in self.session.turn_files.splitlines()]
        return [Turn(number=n, voice=v, text=words) for n, (v, words) in enumerate(said) if words]


def latest(ctx: BusContext, branch: str) -> list[PastSession]:
    """Return the project's latest sessions and the latest on `branch`, newest first."""
    own = {"owner": ctx.actor.user_id, "project": ctx.place.project.pk}
    found: dict[str, PastSession] = {}

    def one(session_id: str) -> PastSession:
        return found.setdefault(session_id, PastSession(session_id))

    for transcript in _transcripts(**own):
        one(transcript.session_id).transcript = transcript
    is_topic = branch and branch not in TRUNKS
    for episode in _episodes_on(branch=branch, **own) if is_topic else ():
        past = one(episode.transcript.session_id)
        past.transcript, past.worked_on = episode.transcript, branch
    for session in _sessions(**own):
        one(session.pk).session = session
    unmatched = [past.id for past in found.values() if past.transcript is None]
    for transcript in _transcripts_of.among(unmatched, owner=ctx.actor.user_id):
        one(transcript.session_id).transcript = transcript
    kept = (past for past in found.values() if _may_be_shown(past, ctx.place.project.pk))
    return sorted(kept, key=lambda past: past.at, reverse=True)


def named(ctx: BusContext, ref: str) -> PastSession:
    """Return the project's session whose transcript id ends with, or own id starts with, `ref`."""
    ref = text.one_line(ref).strip("[]")
    own = {"owner": ctx.actor.user_id, "project": ctx.place.project.pk}
    by_ref = Q(uid__endswith=ref.lower()) | Q(session_id__startswith=ref)
    ids = {*Transcript.objects.filter(by_ref, **own).values_list("session_id", flat=True)[:2]}
    ids |= {*Session.objects.filter(pk__startswith=ref, **own).values_list("pk", flat=True)[:2]}
    if len(ids) > 1:
        raise AisquareError("ambiguous_id", f"{ref!r} fits several sessions. Type more.", ref)
    for session_id in ids:
        past = PastSession(session_id)
        past.transcript = Transcript.objects.filter(session_id=session_id, **own).first()
        past.session = Session.objects.filter(pk=session_id, **own).first()
        if _may_be_shown(past, ctx.place.project.pk):
            return past
    message = f"No session of this project has the id {ref!r}. See `aisquare context handoff`."
    raise AisquareError("not_found", message, ref)


def commits_on(ctx: BusContext, branch: str) -> list[Turn]:
    """Return the latest commits that only this branch has, newest first."""
    return _commits(owner=ctx.actor.user_id, project=ctx.place.project.pk, branch=branch)


def _may_be_shown(past: PastSession, project_id: str) -> bool:
    stored = past.transcript
    return stored is None or (not stored.purged and stored.project_id == project_id)


def _own(prefix: str = "") -> Q:
    return Q(**{f"{prefix}owner_id": Slot("owner"), f"{prefix}project_id": Slot("project")})


@Prepared
def _transcripts() -> QuerySet[Transcript]:
    sessions = Transcript.objects.filter(_own(), purged=False).exclude(agent__in=[GIT, "chatgpt"])
    work = Turn.objects.filter(transcript=OuterRef("pk"), voice__in=threads.WORK)
    return sessions.annotate(did_work=Exists(work)).order_by("-ended_at")[:LATEST]


@Prepared
def _transcripts_of(count: int) -> QuerySet[Transcript]:
    return Transcript.objects.filter(session_id__in=slots(count), owner_id=Slot("owner"))


@Prepared
def _episodes_on() -> QuerySet[Episode]:
    on_branch = Episode.objects.filter(_own("transcript__"), branch=Slot("branch"))
    on_branch = on_branch.exclude(transcript__agent=GIT).select_related("transcript")
    return on_branch.defer("turns", "files").order_by("-at")[:LATEST]


@Prepared
def _sessions() -> QuerySet[Session]:
    answered = Prompt.objects.filter(session_id=OuterRef("pk")).exclude(answer="")
    local = Session.objects.filter(_own(), is_elsewhere=False).annotate(
        has_answers=Exists(answered)
    )
    return local.order_by("-last_prompt_at")[: 2 * LATEST]


@Prepared
def _latest_turns() -> QuerySet[Turn]:
    turns = Turn.objects.filter(transcript_id=Slot("transcript")).defer("at")
    return turns.order_by("-number")[:LAST_TURNS]


@Prepared
def _first_prompts() -> QuerySet[Turn]:
    typed = Turn.objects.filter(transcript_id=Slot("transcript"), voice=TurnKind.USER)
    return typed.only("text").order_by("number")[:FIRST_PROMPTS]


@Prepared
def _prompts() -> QuerySet[Prompt]:
    return Prompt.objects.filter(session_id=Slot("session")).order_by("-pk")[: LAST_TURNS // 6]


@Prepared
def _commits() -> QuerySet[Turn]:
    ours = Q(transcript__agent=GIT, transcript__branch=Slot("branch")) & _own("transcript__")
    return Turn.objects.filter(ours).select_related("transcript").order_by("-at", "-pk")[:5]
