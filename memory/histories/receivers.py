"""Keeps the words of a purged entry out of its history's summary."""

from typing import Any

from django.dispatch import receiver

from memory import signals
from memory.models import Entry


@receiver(signals.entry_purging)
def summarise_again(entry: Entry, **kwargs: Any) -> None:
    from memory.histories import summaries  # It loads the save path, which few hooks need.

    summaries.before_purge(entry)
