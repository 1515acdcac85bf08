"""The two backends of the `access` command: this store, and the server that it is logged in to."""

from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import quote, urlencode

from memory.access import actors
from memory.accounts import grants, operations
from memory.core import credentials, transport
from memory.core.errors import AisquareError
from memory.projects import places, scope

HERE = "."


class LocalAccess:
    """Carries out `access` commands in this store."""

    def __init__(self, address: Callable[[], str]) -> None:
        self.actor, self.address = actors.from_environment(), address

    def require_own_machine(self, command: str) -> None:
        pass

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
    """Carries out `access` commands through a server's REST API."""

    def __init__(self, login: credentials.Login, id_on_server: Callable[[str], str | None]) -> None:
        self.login, self.id_on_server = login, id_on_server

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
        if known_as := self.id_on_server(project.pk):
            return known_as
        message = (
            f"{project.name} is not online. Run this in a project that is, "
            "or name one of the server's."
        )
        raise AisquareError("not_a_project", message, project.pk)


AccessBackend = LocalAccess | RemoteAccess


def _part(typed: str) -> str:
    return quote(typed[:200], safe="", errors="replace")
