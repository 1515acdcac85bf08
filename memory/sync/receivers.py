"""Starts a sync after a write, and tells the services for entries what the server has or allows.

Every hook loads this module, so it must import little.
"""

from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from django.dispatch import receiver

from memory import signals
from memory.access import viewers
from memory.access.roles import Capability
from memory.kinds import EntryWrite
from memory.models import Entry, Project, Status
from memory.models.entries import LOGS
from memory.sync import links
from memory.sync.models import Replica, ServerLink, Synced


@receiver(signals.entries_saved)
def send_saved(writes: Sequence[EntryWrite], **kwargs: Any) -> None:
    if not all(w.synced_from or w.entry.local or w.entry.is_automatic for w in writes):
        links.after_write()


@receiver(signals.entries_touched)
def send_touched(**kwargs: Any) -> None:
    links.after_write()


@receiver(signals.entries_saving)
def warn_if_unshareable(writes: Sequence[EntryWrite], **kwargs: Any) -> None:
    """Tell the author of a new entry if the team's server will not take it."""
    new = [w for w in writes if not (w.entry.pk or w.synced_from or w.entry.chatter)]
    shared = [write for write in new if write.entry.is_shared]
    lacking = {key: _lacking(key) for key in {write.entry.scope for write in shared}}
    for write in shared:
        if missing := _missing(lacking[write.entry.scope], write.entry, write.entry):
            write.warnings.append(
                f"Only this machine has it: sharing it needs the capability `{missing}`. "
                "It is sent once an admin gives you that."
            )


@receiver(signals.refusals_requested)
def servers_refusal(old: Entry, new: Entry, **kwargs: Any) -> list[str]:
    if not (old.project_id and old.is_shared and new.is_shared) or old.kind in LOGS:
        return []
    missing = _missing(_lacking(old.project_id), old, new)
    if not (missing and Synced.objects.filter(entry=old, base__gt="").exists()):
        return []
    return [
        f"You may not change {new.short_id}, which the team shares. That needs the capability "
        f"`{missing}`. Ask an admin, then run `aisquare sync`."
    ]


@receiver(signals.missing_capabilities_requested)
def missing_capabilities(project_id: str, **kwargs: Any) -> set[str]:
    return links.lacking(project_id)


@receiver(signals.servers_requested)
def servers_with_entry(entry: Entry, **kwargs: Any) -> list[str]:
    return list(Synced.objects.filter(entry=entry).values_list("replica__url", flat=True))


@receiver(signals.team_rows_requested)
def links_and_replicas(project: Project, **kwargs: Any) -> list[QuerySet[Any]]:
    return [ServerLink.objects.filter(project=project), Replica.objects.filter(scope=project.pk)]


@receiver(signals.entries_expiring)
def forget_synced(entries: Sequence[Entry], **kwargs: Any) -> None:
    """Drop the entries' sync state, or the next sync would purge them for the whole team."""
    Synced.objects.filter(entry__in=entries).delete()


def _missing(lacking: set[str], old: Entry, new: Entry) -> str:
    """Return a capability that this change needs and the user lacks, or ""."""
    is_removal = new.status == Status.DELETED != old.status
    needed = [Capability.DELETE if is_removal else Capability.WRITE]
    if old.is_standing or new.is_standing:
        needed.append(Capability.PIN)
    return next((need.value for need in needed if need in lacking), "")


def _lacking(project_id: str) -> set[str]:
    return set() if viewers.current() else links.lacking(project_id)
