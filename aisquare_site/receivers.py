"""Answers the signals that only the site can. Every hook loads this, so imports are deferred."""

from pathlib import Path
from typing import Any

from django.dispatch import receiver

from bus.signals import connections_requested
from memory import signals
from memory.background import work_due
from memory.models import Entry
from memory.sync.signals import server_ports_requested
from snapshots.signals import denied_files_requested, held_tasks_requested


@receiver(server_ports_requested)
def list_server_ports(**_: Any) -> list[int]:
    from aisquare_site.server import registry

    return [server.port for server in registry.running()]


@receiver(work_due)
def start_worker(**_: Any) -> None:
    from aisquare_site import spawn

    spawn.on_demand()


@receiver(signals.entry_purging)
def correct_sessions(entry: Entry, **kwargs: Any) -> None:
    from aisquare_site.agents.briefing import corrections

    corrections.before_purge(entry)


@receiver(signals.entry_purging)
def copies_in_client_files(entry: Entry, **kwargs: Any) -> list[str]:
    from aisquare_site.agents.clientfiles import loaded

    return loaded.copies_of(entry)


@receiver(denied_files_requested)
def list_denied_files(top: Path, **_: Any) -> list[list[str]]:
    from aisquare_site.agents.adapters import denials

    return list(denials.denied_in(top))


@receiver(held_tasks_requested)
def list_held_tasks(session_id: str, **_: Any) -> list[tuple[str, str]]:
    from bus.tasks import selectors

    return [(task.title, task.detail) for task in selectors.held_by(session_id)]


@receiver(connections_requested)
def list_connections(**_: Any) -> list[str]:
    from aisquare_site.agents.adapters import connections

    return [name for name, *_ in connections.all_recorded()]
