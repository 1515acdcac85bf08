from argparse import Namespace
from typing import Any

from memory.cli.arguments import action
from memory.cli.base import AisquareCommand
from memory.cli.output import Output, facts
from memory.core import config, credentials, transport
from memory.core.errors import AisquareError
from memory.projects import scope
from memory.sync import links

TIMEOUT_S = 10


class Command(AisquareCommand):
    help = "Check, replace or print the key with which this machine is logged in."

    @action("Say whether you are logged in, and whether the server accepts the key.", "auth status")
    def status(self, args: Namespace) -> int:
        self.out.caller.require_own_process()
        if (login := credentials.load()) is None:
            data = {"logged_in": False, "profile": config.profile()}
            self.out.show(data, "Not logged in. Nothing leaves this machine.")
            return 0
        data, problem = identity(login)
        show(self.out, data, problem)
        return int(not data["logged_in"])

    @action("Replace the key. The old one stops working.", "auth rotate")
    def rotate(self, args: Namespace) -> None:
        self.out.caller.require_own_process()
        from memory.sync.client import connections, runner

        scope.resolve().actor.require_person("replace the key")
        with runner.sync_lock():
            login = connections.rotate()
        data = {"rotated": True, "url": login.url, "user": login.user}
        self.out.confirm(data, f"The key is replaced, in {credentials.file()}.")

    @action("Print the key, for a script that calls the server as you.", "auth token")
    def token(self, args: Namespace) -> None:
        self.out.caller.require_own_process()
        scope.resolve().actor.require_person("print the key")
        login = credentials.require()
        self.out.show({"token": login.token, "url": login.url}, login.token)


def identity(login: credentials.Login) -> tuple[dict[str, Any], AisquareError | None]:
    """With the server away, it is what this machine knows."""
    said: dict[str, Any] = {}
    problem = None
    try:
        said = transport.call(login, "GET", "auth/me", timeout=TIMEOUT_S)
    except AisquareError as failure:
        problem = failure
    user = said.get("user", {})
    return {
        "logged_in": not (problem and problem.code == transport.NOT_LOGGED_IN),
        "verified": problem is None,
        "url": login.url,
        "user": login.user,
        "role": user.get("role"),
        "capabilities": user.get("capabilities", []),
        "projects": said.get("projects", []),
        "online": [link.project.name for link in links.of_login(login)],
        "key": said.get("key"),
        "profile": login.profile,
        "file": str(credentials.file(login.profile)),
    }, problem


def show(out: Output, data: dict[str, Any], problem: AisquareError | None) -> None:
    key = data["key"]
    lines = [
        ("user", data["user"]),
        ("role", data["role"]),
        ("server", data["url"]),
        ("may", ", ".join(data["capabilities"])),
        ("projects", ", ".join(project["name"] for project in data["projects"])),
        ("online here", ", ".join(data["online"])),
        ("key", f"{key['name']} ({key['id']}), in {data['file']}" if key else "not verified"),
    ]
    out.show(data, facts(lines))
    if problem:
        out.warn(problem.message)
