"""Starts due connectors, and keeps this app's rows in step with entries and projects."""

from typing import Any

from django.dispatch import receiver

from aisquare_site.agents.signals import session_started
from aisquare_site.transfer.connectors import schedule
from aisquare_site.transfer.models import Provenance
from memory import signals
from memory.models import Entry, Project
from memory.sync.signals import entry_id_changed


@receiver(session_started)
def start_due_connectors(**kwargs: Any) -> None:
    schedule.wake_if_due()


@receiver(entry_id_changed)
def follow_entry_id(old: str, new: str, **kwargs: Any) -> None:
    Provenance.objects.filter(uid=old).update(uid=new)


@receiver(signals.entry_purging)
def copies_in_exports(entry: Entry, **kwargs: Any) -> list[str]:
    from aisquare_site.transfer.markdownstore import matches  # It loads YAML, which no hook needs.

    return matches.copies_of(entry)


@receiver(signals.project_moved)
def move_connectors(project: Project, old_root: str, new_root: str, **kwargs: Any) -> None:
    for connector in project.connectors.all():
        connector.follow(old_root, new_root)
