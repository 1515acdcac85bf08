"""Fits sections of lines into a number of bytes."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from memory.core import text, truncation

# A line cut to less than this says too little to be worth sending.
SHORTEST_CUT = 160


@dataclass(frozen=True)
class BriefingItem:
    """One line for a session. Pass it whole: `cut_to` and `fit` shorten it, naming its rest."""

    line: str
    id: str = ""
    why: str = ""
    pool: str | None = None
    # The command that prints all of it. For entries, tasks and events it follows from `id`.
    rest: str = ""
    # What the line was before it was cut.
    whole: str = ""

    @property
    def shortened(self) -> bool:
        return bool(self.whole)

    @property
    def command(self) -> str:
        return self.rest or truncation.command_for(self.id)

    def cut_to(self, room: int) -> "BriefingItem":
        """Return a copy cut to `room` bytes. An item with no command for its rest is never cut."""
        whole = self.whole or self.line
        line = truncation.cut(whole, room - 1, self.command) if self.command else whole
        return replace(self, line=line, whole="" if line == whole else whole)

    @property
    def size(self) -> int:
        return text.size(self.line) + 1

    def as_json(self) -> dict[str, Any]:
        data = {"id": self.id, "why": self.why, "bytes": self.size, "shortened": self.shortened}
        return data | {name: value for name in ("pool", "rest") if (value := getattr(self, name))}


@dataclass
class BriefingSection:
    """A heading and its items, best first. `reserve` and `cap` are shares of the budget."""

    heading: str
    items: list[BriefingItem]
    reserve: float = 0.0
    cap: float = 1.0
    # What its items are called in the line about what was left out, and how many exist in all.
    noun: tuple[str, str] | None = None
    total: int = 0
    # Whether its items are made whole before later sections get more than their reserve.
    is_binding: bool = False
    chosen: list[BriefingItem] = field(default_factory=list)
    size: int = 0

    @property
    def left_out(self) -> int:
        return max(self.total, len(self.items)) - len(self.chosen)

    def lines(self) -> list[str]:
        heading = [self.heading] if self.heading and self.chosen else []
        return heading + [item.line for item in self.chosen]

    def grow(self, room: int, *, may_cut: bool) -> int:
        """Choose further items while they fit in `room`, and return the bytes used."""
        used = 0
        for item in self.items[len(self.chosen) :]:
            heading = text.size(self.heading) + 1 if self.heading and not self.chosen else 0
            left = room - used - heading
            if item.size > left:
                if not may_cut or left < SHORTEST_CUT or (self.chosen and item.id):
                    break
                if (item := item.cut_to(left)).size > left:
                    break
            self.chosen.append(item)
            used += heading + item.size
        self.size += used
        return used

    def widen(self, room: int, *, partly: bool) -> int:
        """Make cut items whole, or with `partly` longer, within `room`. Return the bytes used."""
        used = 0
        for index, item in enumerate(self.chosen):
            if item.shortened and used < room:
                wider = item.cut_to(item.size + room - used)
                if item.size < wider.size and (partly or not wider.shortened):
                    self.chosen[index] = wider
                    used += wider.size - item.size
        self.size += used
        return used


def within(budget: int, items: Iterable[BriefingItem]) -> list[BriefingItem]:
    """Return the items that fit the budget and the first that does not. Render no further ones."""
    kept = []
    for item in items:
        kept.append(item)
        if (budget := budget - item.size) < 0:
            break
    return kept


def fit(sections: list[BriefingSection], budget: int) -> None:
    """Choose each section's items so that together they fit in `budget` bytes.

    Each section gets its reserve first, so that a long one cannot starve those after it. Room that
    is left at the end goes to the items that were cut.
    """
    room = budget
    for section in sections:
        share = min(room, int(budget * section.reserve))
        room -= section.grow(share, may_cut=False)
        if not section.chosen and share < room / 2:
            room -= section.grow(share, may_cut=True)
    for section in sections:
        cap = int(budget * section.cap)
        if section.is_binding:
            room -= section.widen(min(room, cap - section.size), partly=False)
        room -= section.grow(min(room, cap - section.size), may_cut=True)
        if section.is_binding:
            room -= section.widen(min(room, cap - section.size), partly=False)
    for partly in (False, True):
        for section in sections:
            room -= section.widen(room, partly=partly)
