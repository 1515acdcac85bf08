"""Shares a project's bus when its memory is synced with a team server.

Every hook loads this module, so the remote client is imported only when a signal needs it.
"""

from typing import Any

from django.dispatch import receiver

from bus import backends
from bus.models import Bus
from memory.access.actors import Actor
from memory.core import ids
from memory.sync import signals
from memory.sync.models import ServerLink

FRESH_S = 2


@receiver(signals.project_connected)
def share_bus(actor: Actor, link: ServerLink, **_: Any) -> None:
    from bus.remote.client import lifecycle

    lifecycle.when_online(actor, link)


@receiver(signals.project_disconnecting)
def make_bus_local(actor: Actor, link: ServerLink, **_: Any) -> None:
    from bus.remote.client import lifecycle

    lifecycle.when_offline(actor, link)


@receiver(signals.project_synced)
def refresh_bus(link: ServerLink, retry: bool, **_: Any) -> list[int]:
    """Send the waiting notes and refresh the local copy. Return the keys of the notes sent."""
    from bus.remote.client import notes, outbox

    if not (bus := Bus.objects.filter(pk=link.project_id).first()):
        return []
    if retry:
        notes.retry(bus.pk)
    before = {row.pk for row in outbox.notes(bus.pk)}
    backends.current(bus).refresh(unless_within=0 if backends.of(bus).trouble() else FRESH_S)
    return list(before - {row.pk for row in outbox.notes(bus.pk)})


@receiver(signals.uploads_requested)
def count_uploads(project_id: str, **_: Any) -> list[tuple[str, int]]:
    from bus.remote.client import lifecycle

    return list(lifecycle.waiting(project_id).items())


@receiver(signals.unsent_requested)
def list_unsent_notes(link: ServerLink, **_: Any) -> list[tuple[str, str, str]]:
    from bus.remote.client import outbox

    calls = (row.call for row in outbox.notes(link.project_id))
    return [(call["id"], call["deed"]["text"], call.get(outbox.REFUSED, "")) for call in calls]


@receiver(signals.discard_requested)
def keep_refused_note(actor: Actor, link: ServerLink, ref: str, **_: Any) -> list[str]:
    """Turn the refused note that `ref` names into a local entry, and return the entry's id."""
    from bus.remote.client import outbox
    from memory.entries import creation
    from memory.projects import places

    for row in outbox.notes(link.project_id):
        if outbox.REFUSED in row.call and ref in (row.call["id"], ids.short(row.call["id"])):
            row.delete()
            draft = creation.EntryDraft(row.call["deed"]["text"], pool="project", local=True)
            return [creation.remember(actor, places.place_of(link.project), draft).entry.uid]
    return []
