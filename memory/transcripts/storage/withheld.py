"""Keeps out of transcripts what was said with capture off, and what was purged.

Only digests of those texts are stored.
"""

import hashlib
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from functools import cached_property

from django.utils import timezone

from memory.core import text
from memory.models import Pause
from memory.projects.capture import TIME_ROUNDING
from memory.store.transactions import writing
from memory.transcripts.models import Turn, TurnKind, Withheld
from memory.transcripts.storage import turntext

# Copies of one text are cut at different lengths, so only its start is compared.
COMPARED_CHARS = 200
OPENING_CHARS = 8

# Where a text may start. Some scripts have no spaces, so any letter beyond ASCII counts.
_START = re.compile(r"(?<![a-z0-9_])\S|[^\x00-\x7f]")


def prompt(session_id: str, typed: str) -> None:
    """Withhold a prompt that was typed with capture off, and its answer.

    The pause's times are not enough, because some transcripts have no times.
    """
    if session_id and (said := turntext.kept(TurnKind.USER, typed)):
        with writing():
            Withheld.objects.create(
                session_id=session_id, digest=_digest(start_of(said)), with_answer=True
            )


def whole(session_id: str, said: str) -> None:
    """Withhold the turns of one session that are this text."""
    Withheld.objects.create(session_id=session_id, digest=_digest(start_of(said)))


def anywhere(session_id: str, said: str) -> None:
    """Withhold the turns of one session that contain this text."""
    start = start_of(said)
    Withheld.objects.create(session_id=session_id, digest=_digest(start), length=len(start))


def everywhere(texts: Iterable[str]) -> None:
    """Keep purged texts out of the sessions, commits and clients' notes that are read later."""
    Withheld.objects.bulk_create(
        Withheld(
            digest=_digest(start),
            length=len(start),
            opening=_opening(start, 0),
            purged_at=timezone.now(),
        )
        for start in set(map(start_of, texts))
        if len(start) >= OPENING_CHARS
    )


def start_of(said: str) -> str:
    return text.folded(said[: COMPARED_CHARS * 4])[:COMPARED_CHARS].rstrip(". ")


class PurgedTexts:
    """Finds the texts that `everywhere` withheld. A cheap checksum rules out most positions."""

    @cached_property
    def _by_opening(self) -> dict[int, list[Withheld]]:
        """Read the marks at first use, which may be under a lock that was taken meanwhile."""
        marks = defaultdict(list)
        for mark in Withheld.objects.filter(session_id="").exclude(purged_at=None):
            marks[mark.opening].append(mark)
        return marks

    def are_in(self, said: str, at: datetime | None = None) -> bool:
        """Return whether `said` holds a purged text. Saying it again after the purge is allowed."""
        said = text.folded(said) if self._by_opening else ""
        return any(
            _digest(said[start : start + mark.length]) == mark.digest
            for start in map(re.Match.start, _START.finditer(said))
            for mark in self._by_opening.get(_opening(said, start), ())
            if not (at and mark.purged_at and at > mark.purged_at)
        )


class TurnFilter:
    """Decides which turns of one session may be stored. Pass each to `admits`, in order."""

    def __init__(
        self,
        project_id: str,
        session_ids: Iterable[str],
        ended_by: datetime | None = None,
        stored: int = 0,
    ) -> None:
        """Load what is withheld. Turns past the first `stored` may be as late as `ended_by`."""
        self._ended_by, self._stored = ended_by, stored
        names = [name for name in session_ids if name]
        self._pauses = list(Pause.objects.filter(target__in=["", project_id, *names]))
        marks = list(Withheld.objects.filter(session_id__in=names))
        self._prompts = {mark.digest for mark in marks if mark.with_answer}
        self._wholes = {m.digest for m in marks if not (m.with_answer or m.length)}
        self._parts = {(mark.length, mark.digest) for mark in marks if mark.length}
        self._purged = PurgedTexts()
        self._in_withheld_exchange = self._has_withheld = False

    def admits(self, turn: Turn) -> bool:
        """Return whether to store a turn. The answer to a withheld prompt is withheld too."""
        digest = _digest(start_of(turn.text)) if self._prompts or self._wholes else ""
        is_paused = self._is_paused(turn)
        if turn.voice == TurnKind.USER:
            self._in_withheld_exchange = is_paused or digest in self._prompts
        # A summary retells the whole session, with what was left out of it.
        is_retold = turn.voice == TurnKind.SUMMARY and self._has_withheld
        is_withheld = self._in_withheld_exchange or is_paused or is_retold or digest in self._wholes
        is_withheld = (
            is_withheld or self._holds_part(turn) or self._purged.are_in(turn.words, turn.at)
        )
        self._has_withheld |= is_withheld
        return not is_withheld

    def _is_paused(self, turn: Turn) -> bool:
        if not (self._pauses and (at := turn.at)):
            return False
        latest = at + TIME_ROUNDING if turn.voice == TurnKind.COMMIT else at
        if self._ended_by and turn.number >= self._stored:
            latest = max(self._ended_by + TIME_ROUNDING, at)
        return any(
            pause.began_at <= latest and (pause.ends_at is None or at < pause.ends_at)
            for pause in self._pauses
        )

    def _holds_part(self, turn: Turn) -> bool:
        said = text.folded(turn.words) if self._parts else ""
        return any(
            _digest(said[start.start() : start.start() + length]) == digest
            for start in _START.finditer(said)
            for length, digest in self._parts
        )


def _opening(said: str, start: int) -> int:
    """Return a checksum of the first letters, too short to reveal anything of the text."""
    return zlib.crc32(said[start : start + OPENING_CHARS].encode()) & 0xFFF


def _digest(said: str) -> str:
    return hashlib.sha256(said.encode()).hexdigest()[:16]
