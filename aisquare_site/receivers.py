"""Answers the signals that only the site can. Every hook loads this, so imports are deferred."""

from typing import Any

from django.dispatch import receiver

from memory.sync.signals import server_ports_requested


@receiver(server_ports_requested)
def list_server_ports(**_: Any) -> list[int]:
    from aisquare_site.server import registry

    return [server.port for server in registry.running()]
