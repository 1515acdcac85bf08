"""Answers what the bus asks of the fleet."""

from typing import Any

from django.dispatch import receiver

from bus import signals
from bus.models import Bus


@receiver(signals.unmerged_requested)
def queued_tasks(bus: Bus, **kwargs: Any) -> list[int]:
    # Every hook loads this module, and few need git.
    from bus.fleet.merging import selectors

    return selectors.queued(bus)
