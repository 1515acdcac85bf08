"""Removes a page's rows when its entry is purged or gets another kind.

Every hook loads this module, so it imports the rest of the wiki only for a page.
"""

from collections.abc import Sequence
from typing import Any

from django.dispatch import receiver

from memory import signals
from memory.access import viewers
from memory.kinds import EntryWrite
from memory.models import Entry, Kind


@receiver(signals.entries_saved)
def forget_former_pages(writes: Sequence[EntryWrite], action: str, **kwargs: Any) -> None:
    # Only these actions change a kind, so no other pays for the query.
    if action in ("edited", "merged"):
        for write in writes:
            if write.entry.kind != Kind.PAGE:
                forget_page(write.entry)


@receiver(signals.entry_purging)
def forget_page(entry: Entry, **kwargs: Any) -> None:
    if entry.kind == Kind.PAGE or hasattr(entry, "page"):
        from memory.wiki import sidetables

        with viewers.every_row():
            sidetables.forget(entry)
