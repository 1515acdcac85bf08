"""Tells the `access` command where this home's server is, and which projects are online."""

from aisquare_site.server import registry, sockets
from aisquare_site.settings import deployment
from memory.accounts.management.commands import access
from memory.sync import links


class Command(access.Command):
    def own_address(self) -> str:
        """Return the address of a running server, or else of where one would start."""
        if public := deployment.public_url():
            return public
        server = next(iter(registry.running()), None)
        if server is None:
            port = sockets.wanted_port(None) or sockets.DEFAULT_PORT
            return sockets.url(sockets.LOOPBACK, port)
        return server.public_url or server.url

    def id_on_server(self, project_id: str) -> str | None:
        link = links.online(project_id)
        return link.server_project if link else None
