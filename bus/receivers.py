"""The bus's part in a purge.

Every hook loads this module, so each receiver imports the services that it needs.
"""

from typing import Any

from django.dispatch import receiver

from memory import signals
from memory.access.actors import Actor
from memory.models import Entry


@receiver(signals.copies_searching)
def read_latest_sessions(actor: Actor, **kwargs: Any) -> None:
    """Store the turns of open sessions, which the search for copies would otherwise miss."""
    from bus.presence import sessions

    sessions.read_latest(actor.user_id)


@receiver(signals.entry_purging)
def distilled_copies(entry: Entry, **kwargs: Any) -> list[str]:
    from bus.distill import purge

    return purge.before_purge(entry)
