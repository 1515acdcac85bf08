"""Answers what the boards ask about merges."""

from typing import Any

from django.dispatch import receiver

from bus.boards import signals
from bus.models import Bus, Task


@receiver(signals.merge_labels_requested)
def merge_labels(bus: Bus, **kwargs: Any) -> list[tuple[int, object]]:
    # Every hook loads this module, and none draws a board.
    from bus.fleet.review import selectors

    return list(selectors.merge_labels(bus).items())


@receiver(signals.merge_outcome_requested)
def merge_outcome(task: Task, **kwargs: Any) -> list[str]:
    from bus.fleet.review import selectors

    return [selectors.merge_outcome(task)]
