"""Renders past turns as labelled quotations that share a number of bytes."""

import re
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any

from memory.core import frames, text, truncation
from memory.core.budget import BriefingItem
from memory.transcripts.models import Turn, TurnKind

# A quotation cut to less than this says too little, and one with this much counts as told.
SHORTEST, TOLD = 220, 600
LABELS = {
    TurnKind.USER: "user",
    TurnKind.AGENT: "agent",
    TurnKind.PLAN: "agent's plan",
    TurnKind.COMMIT: "commit",
}

# Not markdown-it: hooks run this, and that import takes 19 ms of CPU time.
_CODE = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_EMPTY_LINE = re.compile(r"[\s|:*_=-]*")


@dataclass(frozen=True)
class Quotation:
    label: str
    words: str
    # The bytes that it gets before any quotation gets more.
    share: int
    # When room is short, those of the highest rank are left out.
    rank: int = 0
    # An agent's message ends with what is left to do, so a long one loses its middle.
    keeps_ending: bool = False

    @classmethod
    def of(cls, turn: Turn, share: int, rank: int = 0, label: str = "") -> "Quotation":
        label = label or LABELS[TurnKind(turn.voice)]
        return cls(label, turn.text, share, rank, turn.voice in (TurnKind.AGENT, TurnKind.SUMMARY))

    def line(self, room: int | None = None, rest: str = "") -> str:
        """Return the quotation in `room` bytes.

        Code blocks are cut first, since the files have them.
        """
        line = self._line(self.words)
        if room is None or text.size(line) <= room:
            return line
        line = self._line(_CODE.sub(f"[code{text.ELLIPSIS}]", self.words))
        return (truncation.cut_middle if self.keeps_ending else truncation.cut)(line, room, rest)

    def _line(self, words: str) -> str:
        lines = (line.rstrip() for line in words.split("\n") if not _EMPTY_LINE.fullmatch(line))
        return f"  {self.label}: " + frames.quote("\n".join(lines))


@dataclass(frozen=True)
class PastItem(BriefingItem):
    """A past session or commit, with the keys by which `ledger` avoids repeating it."""

    turns: tuple[str, ...] = ()
    episode: int | None = None
    file: str = ""
    # The sessions and commits that it may quote, its own first. A purge finds the message by them.
    sessions: tuple[str, ...] = ()

    def as_json(self) -> dict[str, Any]:
        more = {"turns": self.turns, "episode": self.episode, "file": self.file}
        more["sessions"] = self.sessions
        return super().as_json() | {name: value for name, value in more.items() if value}


def digest(words: str) -> str:
    """Return a hash that is too short to reveal the words, and also matches a forked session's
    copy.
    """
    return blake2b(words.encode(), digest_size=3).hexdigest()


def fitted(quotations: list[Quotation], room: int, rest: str) -> tuple[list[str], tuple[str, ...]]:
    """Return the lines that fit, in the order given, and the digests of those that are told."""
    whole = [text.size(one.line()) + 1 for one in quotations]
    rooms: dict[int, int] = {}
    for rank in sorted({one.rank for one in quotations}):
        places = [place for place, one in enumerate(quotations) if one.rank == rank]
        # Drop from the middle: the first quotation gives the subject, and the last the conclusion.
        while places and sum(min(whole[place], SHORTEST) for place in places) > room:
            del places[len(places) // 2 if len(places) > 2 else 0]
        wanted = [min(whole[place], max(quotations[place].share, SHORTEST)) for place in places]
        rooms.update(zip(places, given := truncation.shares(wanted, room), strict=True))
        room -= sum(given)
    # What is left makes the most needed ones whole.
    for place in [place for place in rooms if quotations[place].rank <= 0]:
        more = min(whole[place] - rooms[place], room)
        # More of a long paste is seldom worth its bytes, unless that is all of it.
        if more < room or quotations[place].keeps_ending:
            rooms[place], room = rooms[place] + more, room - more
    lines = [quotations[place].line(rooms[place] - 1, rest) for place in sorted(rooms)]
    told = (quotations[place] for place in rooms if rooms[place] >= min(whole[place], TOLD))
    return lines, tuple(digest(one.words) for one in told)
