"""Configures the bus app, and picks the backend of each bus."""

from typing import TYPE_CHECKING

from django.apps import AppConfig

if TYPE_CHECKING:
    from bus.backends import Backend
    from bus.models import Bus


class BusConfig(AppConfig):
    name = "bus"
    verbose_name = "Team bus"

    def ready(self) -> None:
        from bus import receivers  # noqa: F401
        from bus.remote import receivers as remote_receivers  # noqa: F401

    def backend_for(self, bus: "Bus", *, check_login: bool) -> "Backend":
        """Pick the local or the remote backend. Callers use `backends.of` or `backends.current`.

        The imports are here because models cannot be loaded with this module, and so that a
        machine that is not logged in never loads the remote client.
        """
        if check_login:
            from memory.sync import links

            # A login's file may come or go without a command, as when a home is restored.
            if (links.online(bus.pk) is not None) != bus.is_mirror:
                from bus.remote.client import lifecycle

                lifecycle.switch(bus)
        if bus.is_mirror:
            from bus.remote.client.backend import RemoteBackend

            return RemoteBackend(bus)
        from bus.local import LocalBackend

        return LocalBackend(bus)
