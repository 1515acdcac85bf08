"""Has the worker embed entries that are new or have changed."""

from collections.abc import Sequence
from typing import Any

from django.dispatch import receiver

from memory import signals
from memory.background import wake_worker
from memory.embeddings.models import Vector
from memory.kinds import EntryWrite


@receiver(signals.entries_saved)
def embed_saved(writes: Sequence[EntryWrite], created: bool, **kwargs: Any) -> None:
    entries = [write.entry for write in writes]
    if not created:
        Vector.objects.filter(entry__in=entries).delete()
    elif all(entry.is_automatic for entry in entries):
        return
    from memory.embeddings import active_model  # Most hooks save no such entry.

    if active_model.usable():
        wake_worker()
