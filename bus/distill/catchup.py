"""Brings one bus's entries and gbrain pages up to date at once, for `team distill`."""

from dataclasses import dataclass

from bus import context
from bus.distill import batches, gbrain, pages
from bus.models import Bus
from memory.core.errors import AisquareError
from memory.core.progress import Progress


@dataclass(frozen=True)
class CaughtUp:
    # Events that went into an entry, into the brain or into both.
    distilled: int
    pages: int
    brain_problem: str | None


def catch_up(bus: Bus, progress: Progress, *, everything: bool = False) -> CaughtUp:
    """Distil the waiting events, or with `everything` all events, and write their pages."""
    context.require_team()
    handled: set[int] = set()
    position = 0 if everything else bus.distilled_seq
    with progress("Distilling", bus.last_seq - position) as advance:
        for batch in batches.distil(bus.pk, from_start=everything):
            handled.update(event.pk for event in batch.events)
            advance(batch.through - position)
            position = batch.through
    written, problem = [], None
    if gbrain.program():
        if everything or not gbrain.Brain(bus.pk).exists:
            pages.make_all_due(bus.pk)
        try:
            with progress("Writing to gbrain", pages.due(bus.pk).count()) as advance:
                for key in pages.write(bus.pk):
                    written.append(key)
                    advance(1)
        except AisquareError as error:
            problem = error.message
    return CaughtUp(len(handled.union(written)), len(written), problem)
