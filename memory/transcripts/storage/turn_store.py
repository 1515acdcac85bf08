"""Updates the stored turns of one session to match its file."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice

from django.db.models import QuerySet

from memory.core.text import one_line
from memory.playbook import evidence
from memory.playbook.markers import MarkerComment
from memory.store.transactions import writing
from memory.transcripts.index import fulltext
from memory.transcripts.models import Transcript, Turn, TurnKind
from memory.transcripts.readers.base import RawSession, RawTurn
from memory.transcripts.storage import turntext
from memory.transcripts.storage.tenures import Tenure
from memory.transcripts.storage.withheld import TurnFilter

# One transaction's worth. Hooks wait for no longer than it takes to index these.
BATCH = 100
MAX_MARKERS = 200
COMPARED = ("number", "voice", "at", "branch", "failed", "text", "error")


class TranscriptPurged(Exception):
    """The transcript was purged while it was being read."""


@dataclass
class SessionTurns:
    """Yields the turns of a session that may be kept, and notes its marker comments on the way."""

    session: RawSession
    turn_filter: TurnFilter
    # The top of its checkout, from which its files are named.
    top: str
    tenure: Tenure
    # For turns that have no time of their own.
    written_at: datetime
    # The feedback comments that the model wrote: by id, each with its file, if any, and time.
    markers: dict[str, tuple[MarkerComment, str, datetime | None]] = field(default_factory=dict)
    withheld: int = 0

    def batches(self) -> Iterator[list[Turn]]:
        turns = self.turns()
        while batch := list(islice(turns, BATCH)):
            yield batch

    def turns(self) -> Iterator[Turn]:
        for number, raw in enumerate(_without_outdated_lists(self.session.turns)):
            if not self.tenure.covers(raw.at or self.written_at):
                continue
            if not (text := turntext.kept(raw.voice, self._relative(raw))):
                continue
            error = turntext.error_of(raw.output) if raw.failed else ""
            failed = raw.failed if raw.voice == TurnKind.COMMAND else None
            turn = Turn(
                number=number, voice=raw.voice, at=raw.at, failed=failed, text=text, error=error
            )
            turn.branch = one_line((raw.branch or self.session.branch)[:255])
            if self.turn_filter.admits(turn):
                self._note_markers(raw)
                yield turn
            else:
                self.withheld += 1

    def _relative(self, raw: RawTurn) -> str:
        for folder in (self.top, self.session.folder) if raw.voice == TurnKind.EDIT else ():
            for separator in "/\\" if folder else "":
                if raw.text.startswith(f"{folder}{separator}"):
                    return raw.text[len(folder) + 1 :].replace(separator, "/")
        return raw.text

    def _note_markers(self, raw: RawTurn) -> None:
        written = raw.text if raw.voice == TurnKind.AGENT else raw.written
        for ref, helpful in evidence.markers(turntext.without_ours(written)):
            known = self.markers.get(ref)
            if known and raw.is_whole and known[0].helpful == helpful:
                continue
            if known or len(self.markers) < MAX_MARKERS:
                path = self._relative(raw) if raw.voice == TurnKind.EDIT else ""
                self.markers[ref] = MarkerComment(ref, helpful, not raw.is_whole), path, raw.at


def _without_outdated_lists(turns: Iterable[RawTurn]) -> Iterator[RawTurn]:
    """Yield the turns, keeping only the last of consecutive to-do lists."""
    held = None
    for raw in turns:
        if raw.voice == TurnKind.TODO:
            held = raw
        elif raw.text:
            yield from filter(None, (held, raw))
            held = None
    yield from filter(None, [held])


def store(transcript: Transcript, batches: Iterator[list[Turn]]) -> tuple[int, int]:
    """Write only the turns that differ. Return how many were written, and how many removed."""
    written = removed = start = 0
    for batch in batches:
        end = batch[-1].number + 1
        with writing():
            refuse_if_purged(transcript)
            stored = transcript.turns.filter(number__gte=start, number__lt=end)
            stale = {row[1:]: row[0] for row in stored.values_list("pk", *COMPARED)}
            new = [turn for turn in batch if stale.pop(_identity(turn), None) is None]
            if stale:
                removed += erase(Turn.objects.filter(pk__in=stale.values()))
            for turn in new:
                turn.transcript = transcript
            fulltext.backend().index(Turn.objects.bulk_create(new))
        written, start = written + len(new), end
    return written, removed + erase(transcript.turns.filter(number__gte=start))


def erase(turns: QuerySet[Turn]) -> int:
    erased = 0
    while turns.exists():
        with writing():
            batch = list(turns[:BATCH])
            fulltext.backend().remove(batch)
            Turn.objects.filter(pk__in=[turn.pk for turn in batch]).delete()
        erased += len(batch)
    return erased


def refuse_if_purged(transcript: Transcript) -> None:
    if not Transcript.objects.filter(pk=transcript.pk, purged=False).exists():
        raise TranscriptPurged


def _identity(turn: Turn) -> tuple[object, ...]:
    return tuple(getattr(turn, name) for name in COMPARED)
