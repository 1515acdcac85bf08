"""Orders and labels conflicting entries for display, with the one that prevails first.

The entry that prevails in a conflict is called its leader.
"""

from collections.abc import Callable, Iterable
from typing import TypeVar

from memory.models import Entry, Status
from memory.rules.models import Conflict
from memory.rules.models.conflicts import open_conflicts
from memory.search.hybrid import RankedEntry

MAX_MARKS = 3
LONGEST_CHAIN = 20

Served = TypeVar("Served")
Bringer = Callable[[Entry, Served], Served | None]


def marks(entry: Entry, label: str = "conflict: ") -> list[str]:
    """Return a label for each of the entry's conflicts, except those with a mere proposal."""
    said = []
    for conflict in _served(entry)[:MAX_MARKS]:
        other = conflict.other(entry)
        where = " in one project" if other.project_id and not entry.project_id else ""
        if conflict.kind == Conflict.Clash.OVERLAPS:
            said.append(f"{label}overlaps {other.short_id}{where}")
        elif conflict.leader == entry:
            said.append(f"{label}overrides {other.short_id}{where}")
        else:
            said.append(f"{label}OVERRIDDEN by {other.short_id}{where}")
    return said


def leaders_first(
    served: Iterable[Served],
    entry_of: Callable[[Served], Entry],
    bring: Bringer[Served] | None = None,
) -> list[Served]:
    """Return the rows in order, but with each leader moved before the entry that it overrides.

    If a leader is not among the rows, `bring` may make one for it from the overridden row.
    """
    rows = {entry_of(row).uid: row for row in served}
    ordered: list[Served] = []
    seen: set[str] = set()

    def place(row: Served, depth: int) -> None:
        entry = entry_of(row)
        seen.add(entry.uid)
        for leader in (conflict.leader for conflict in _served(entry) if depth):
            ahead = rows.get(leader.uid) or (bring(leader, row) if bring else None)
            if ahead and leader.uid not in seen:
                place(ahead, depth - 1)
        ordered.append(row)

    for uid, row in rows.items():
        if uid not in seen:
            place(row, LONGEST_CHAIN)
    return ordered


def found_with_leaders(
    found: list[RankedEntry], is_allowed: Callable[[Entry], bool]
) -> list[RankedEntry]:
    """Return search results with the leader of each overridden entry added before it."""

    def bring(leader: Entry, led: RankedEntry) -> RankedEntry | None:
        remark = f"leads {led.entry.short_id}"
        return RankedEntry(leader, led.score, remarks=(remark,)) if is_allowed(leader) else None

    ordered = leaders_first(found, lambda one: one.entry, bring)
    for at in reversed(range(len(ordered) - 1)):
        leader, led = ordered[at : at + 2]
        # Callers sort by score, and must not undo the order.
        if leader.score < led.score and leader.entry.disputed and led.entry.disputed:
            ordered[at] = leader.with_remark(f"leads {led.entry.short_id}", led.score)
    return ordered


def _served(entry: Entry) -> list[Conflict]:
    return [c for c in open_conflicts(entry) if c.other(entry).status == Status.ACTIVE]
