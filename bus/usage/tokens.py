"""Counts tokens from transcripts, once for each answer, and sums them by session and task.

No hook counts. Whoever wants a figure first reads what the transcripts have gained.
"""

import hashlib
from bisect import bisect_right
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path

from django.db.models import F, Q, QuerySet, Sum
from django.utils import timezone

from bus import attempts
from bus.models import Bus, Event, EventKind, Session, Task, TokenUse, TranscriptCursor
from memory.store import failures
from memory.store.transactions import writing
from memory.transcripts.readers import registry, rows
from memory.transcripts.readers.base import Reader
from memory.transcripts.readers.streams import TranscriptFile, ZstdError

COUNTS = ("input", "cached", "output")
_HOLD_CHANGES = (EventKind.TASK_CLAIMED, *attempts.HAND_INS, *attempts.PAUSES, *attempts.REJECTIONS)


@dataclass(frozen=True)
class TokenCount:
    input: int = 0
    cached: int = 0
    output: int = 0

    @property
    def total(self) -> int:
        return self.input + self.cached + self.output

    def __bool__(self) -> bool:
        return self.total > 0

    def __str__(self) -> str:
        cached = f" ({_brief(self.cached)} cached)" if self.cached else ""
        return f"{_brief(self.total)} tokens{cached}"

    @property
    def in_full(self) -> str:
        parts = ", ".join(f"{count:,} {name}" for name, count in asdict(self).items())
        return f"{self.total:,} ({parts})"

    def as_json(self) -> dict[str, int]:
        return {"total": self.total, **asdict(self)}


def of_task(task: Task) -> TokenCount:
    """Count what is new, and return what sessions on this machine used while they held the task."""
    claimers = task.events.filter(kind=EventKind.TASK_CLAIMED).values_list("session_id", flat=True)
    ids = set(claimers)
    since = Session.objects.filter(Q(pk__in=ids) | Q(started_at__gte=task.created_at))
    since = since.filter(bus_id=task.bus_id)
    update(session for session in since if ids & {session.pk, *session.former_ids})
    return _sum(task.token_uses.all())


def of_session(session: Session) -> TokenCount:
    """Count what is new, and return what the session has used."""
    update([session])
    return of_sessions([session.pk])


def of_sessions(ids: Collection[str]) -> TokenCount:
    """Return the sum of what has been counted. Call `update` first."""
    return _sum(TokenUse.objects.filter(session__in=ids))


def uncounted() -> QuerySet[Session]:
    """Return a team's ended sessions that were not counted since. Clients delete old files."""
    ended = Session.objects.filter(bus__mode=Bus.Mode.ON, ended_at__isnull=False)
    own = ended.filter(is_elsewhere=False).exclude(transcript_path="")
    counted = TranscriptCursor.objects.filter(read_at__gte=F("session__ended_at"))
    return own.exclude(pk__in=counted.values("session"))


def count_ended(session_ids: Collection[str]) -> None:
    """Count these sessions, and take them out of `uncounted` even if their files are gone."""
    sessions = list(Session.objects.filter(pk__in=session_ids))
    update(sessions)
    with writing():
        for session in sessions:
            read_at = max(timezone.now(), session.ended_at or session.last_seen_at)
            session.cursors.update_or_create(
                defaults={"read_at": read_at}, path=session.transcript_path
            )


def update(sessions: Iterable[Session]) -> None:
    """Count what the sessions' transcripts and their subagents' have gained.

    The oldest session comes first, so that an answer belongs to it rather than to its fork. A file
    or store that fails leaves the counts as they were, for the next call to catch up.
    """
    for session in sorted(sessions, key=lambda session: session.started_at):
        reader = None if session.is_elsewhere else registry.of_agent(session.agent)
        names = (session.transcript_path, f"{session.transcript_path}.zst")
        if reader and (name := next(filter(rows.is_file, names), None)):
            cursors = {cursor.path: cursor for cursor in session.cursors.all()}
            paths = [Path(name)]
            with suppress(OSError):
                paths += filter(Path.is_file, reader.subagent_files(Path(name), session.pk))
            for path in map(str, paths):
                cursor = cursors.get(path) or TranscriptCursor(session=session, path=path)
                with suppress(OSError, EOFError, ZstdError, *failures.STORE_ERRORS):
                    _count(session, reader, cursor)


def _count(session: Session, reader: Reader, cursor: TranscriptCursor) -> None:
    """Read a file from its cursor on. Reading a part twice does no harm."""
    source = TranscriptFile(Path(cursor.path))
    if source.stamp == cursor.stamp:
        return
    if cursor.offset and source.checksum_before(cursor.offset) == cursor.checksum:
        source.start = cursor.offset
    state, offset = cursor.state if source.start else {}, source.resume_point()
    checksum = source.checksum_before(offset)
    found = {
        use.key: use
        for use in reader.usages(source, state)
        if use.key and (use.input or use.cached or use.output)
    }
    holdings, now = _Holdings(session), timezone.now()
    uses = [
        TokenUse(
            key=hashlib.sha256(ascii((reader.agent, key)).encode()).hexdigest()[:32],
            session=session,
            task_id=holdings.task_at(use.at or now),
            used_at=use.at or now,
            **{name: getattr(use, name) for name in COUNTS},
        )
        for key, use in found.items()
    ]
    read = {"stamp": source.stamp, "offset": offset, "checksum": checksum, "state": state}
    with writing():
        TokenUse.objects.bulk_create(
            uses, 1_000, update_conflicts=True, unique_fields=["key"], update_fields=COUNTS
        )
        session.cursors.update_or_create(defaults=read | {"read_at": now}, path=cursor.path)


class _Holdings:
    """Says which task a session held at a time. Of several, it is the one claimed last."""

    def __init__(self, session: Session) -> None:
        ids = {session.pk, *session.former_ids}
        events = Event.objects.filter(bus_id=session.bus_id, kind__in=_HOLD_CHANGES)
        claims = events.filter(kind=EventKind.TASK_CLAIMED, session_id__in=ids)
        changes = events.filter(task__in=claims.values("task")).order_by("seq")
        held: list[int] = []
        self._times: list[datetime] = []
        self._tasks: list[int | None] = [None]
        for task, kind, by, at in changes.values_list("task", "kind", "session_id", "created_at"):
            held = [other for other in held if other != task]
            if kind == EventKind.TASK_CLAIMED and by in ids:
                held.append(task)
            self._times.append(at)
            self._tasks.append(held[-1] if held else None)

    def task_at(self, moment: datetime) -> int | None:
        return self._tasks[bisect_right(self._times, moment)]


def _sum(uses: QuerySet[TokenUse]) -> TokenCount:
    sums = uses.aggregate(*(Sum(name) for name in COUNTS))
    return TokenCount(*(sums[f"{name}__sum"] or 0 for name in COUNTS))


def _brief(count: int) -> str:
    if count >= 999_500:
        return f"{count / 1e6:,.1f}M"
    return f"{count / 1e3:.0f}k" if count >= 10_000 else f"{count:,}"
