"""The bus's part in a purge, and in finding the session that runs a command.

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


@receiver(signals.session_scope_requested)
def find_session_scope(acting_as: str | None, **kwargs: Any) -> list[Any]:
    from bus import context

    return [context.for_command(acting_as)]
