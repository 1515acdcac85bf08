"""Where an `access` command is carried out: in this store, or on the server it is logged in to."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import quote, urlencode

from aisquare_site.server import registry, sockets
from aisquare_site.settings import deployment
from memory.access import actors, rights
from memory.accounts import grants, operations
from memory.cli.output import Output
from memory.core import credentials, transport
from memory.core.errors import AisquareError
from memory.projects import places, scope
from memory.sync import links

HERE = "."


class LocalAccess:
    def __init__(self) -> None:
        self.actor = actors.from_environment()

    def require_own_machine(self, command: str) -> None:
        pass

    def address(self) -> str:
        """That of a running server, or else where one would start."""
        if public := deployment.public_url():
            return public
        server = next(iter(registry.running()), None)
        if server is None:
            port = sockets.wanted_port(None) or sockets.DEFAULT_PORT
            return sockets.url(sockets.LOOPBACK, port)
        return server.public_url or server.url

    def projects(self, refs: Sequence[str]) -> list[str]:
        return [places.register(scope.resolve().place).pk if r == HERE else r for r in refs]

    def add_user(self, **fields: Any) -> Any:
        return operations.add_user(self.actor, **fields)

    def list_users(self) -> Any:
        return operations.list_users(self.actor)

    def show_user(self, name: str) -> Any:
        return operations.show_user(self.actor, name)

    def update_user(self, name: str, **fields: Any) -> Any:
        return operations.update_user(self.actor, name, **fields)

    def issue_key(self, **fields: Any) -> Any:
        return operations.issue_key(self.actor, **fields)

    def list_keys(self, user: str) -> Any:
        return operations.list_keys(self.actor, user)

    def revoke_key(self, ref: str) -> Any:
        return grants.revoke(self.actor, ref)

    def read_log(self, **filters: Any) -> Any:
        return operations.read_log(self.actor, **filters)


class RemoteAccess:
    def __init__(self, login: credentials.Login) -> None:
        self.login = login

    def require_own_machine(self, command: str) -> None:
        message = (
            f"This home is logged in to {self.login.url}, and is not a server itself. "
            f"Run `aisquare {command}` on the server's own machine."
        )
        raise AisquareError("not_allowed", message)

    def address(self) -> str:
        return self.login.url

    def projects(self, refs: Sequence[str]) -> list[str]:
        return [self._this_project() if ref == HERE else ref for ref in refs]

    def add_user(self, **fields: Any) -> Any:
        return self._call("POST", "users", fields)

    def list_users(self) -> Any:
        return self._call("GET", "users")

    def show_user(self, name: str) -> Any:
        return self._call("GET", f"users/{_part(name or operations.ME)}")

    def update_user(self, name: str, **fields: Any) -> Any:
        return self._call("PATCH", f"users/{_part(name)}", fields)

    def issue_key(self, **fields: Any) -> Any:
        return self._call("POST", "keys", fields)

    def list_keys(self, user: str) -> Any:
        return self._call("GET", f"keys?user={_part(user)}")

    def revoke_key(self, ref: str) -> Any:
        return self._call("DELETE", f"keys/{_part(ref)}")

    def read_log(self, **filters: Any) -> Any:
        return self._call("GET", f"log?{urlencode(filters, errors='replace')}")

    def _call(self, method: str, path: str, body: Any = None) -> Any:
        return transport.call(self.login, method, f"access/{path}", body)

    def _this_project(self) -> str:
        project = scope.resolve().place.project
        if link := links.online(project.pk):
            return link.server_project
        message = (
            f"{project.name} is not online. Run this in a project that is, "
            "or name one of the server's."
        )
        raise AisquareError("not_a_project", message, project.pk)


AccessBackend = LocalAccess | RemoteAccess


def backend_for(out: Output) -> AccessBackend:
    login = None if rights.is_team() else credentials.load()
    if login is None:
        return LocalAccess()
    out.caller.require_own_process()
    return RemoteAccess(login)


def _part(typed: str) -> str:
    return quote(typed[:200], safe="", errors="replace")
