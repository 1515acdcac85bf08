"""Tells a purge how to find, search and erase transcripts."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

from django.db.models import QuerySet

from memory.entries import copies
from memory.entries.copies import Copy, Erasable, Wording
from memory.models import Entry, Kind, Prompt
from memory.models.entries import AUTOMATIC
from memory.transcripts import erasure
from memory.transcripts.models import Transcript, Turn


class TranscriptEraser:
    """A `copies.Eraser` for transcripts."""

    model = Transcript

    def rows(self) -> QuerySet[Transcript]:
        return Transcript.objects.filter(purged=False)

    def texts(self, row: Transcript) -> set[str]:
        """Return its first prompts, which stand for the rest."""
        typed = row.turns.filter(voice="user").order_by("number").values_list("text", flat=True)
        return {said for said in typed[:3] if len(said) > 20}

    def stored_since(self, row: Transcript) -> datetime:
        return row.started_at

    def originals(self, row: Transcript) -> list[str]:
        prompts = Prompt.objects.filter(session_id=row.session_id).values_list("uid", flat=True)
        return [*(f"prompt {uid}" for uid in prompts[:20]), f"{row.path}, the agent's own file"]

    def copies(self, rows: Collection[Erasable], wordings: Mapping[str, Wording]) -> list[Copy]:
        """Return the prompts and activity of purged sessions, and the turns that say the same."""
        sessions = [r.session_id for r in rows if isinstance(r, Transcript) and r.session_id]
        records: list[Erasable] = [
            *Prompt.objects.filter(session_id__in=sessions),
            *Entry.objects.filter(AUTOMATIC, kind=Kind.ACTIVITY, session_id__in=sessions),
        ]
        keys = set(copies.holders(Turn, wordings))
        keys |= copies.retellings(rows, Turn, "transcript__session_id")
        turns = defaultdict(list)
        for _, turn in sorted(Turn.objects.select_related("transcript").in_bulk(keys).items()):
            turns[turn.transcript].append(turn)
        return [*map(Copy, records), *(Copy(*pair) for pair in turns.items())]

    def derived_entries(self) -> set[int]:
        """Return the diaries, each of which is written again from the turns that stay."""
        return set(Transcript.objects.exclude(diary=None).values_list("diary", flat=True))

    def erase(self, rows: list[Transcript]) -> None:
        erasure.erase(rows)

    def erase_parts(self, parts: Sequence[Turn]) -> list[str]:
        return erasure.erase_turns(list(parts))
