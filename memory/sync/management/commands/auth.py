"""The `auth` command, which checks, replaces or prints this machine's key."""

from argparse import Namespace

from memory.cli.arguments import action
from memory.cli.base import AisquareCommand
from memory.core import config, credentials
from memory.projects import scope
from memory.sync import cli
from memory.sync.client import connections, runner


class Command(AisquareCommand):
    help = "Check, replace or print the key with which this machine is logged in."

    @action("Say whether you are logged in, and whether the server accepts the key.", "auth status")
    def status(self, args: Namespace) -> int:
        self.out.caller.require_own_process()
        if (login := credentials.load()) is None:
            data = {"logged_in": False, "profile": config.profile()}
            self.out.show(data, "Not logged in. Nothing leaves this machine.")
            return 0
        data, problem = cli.identity(login)
        cli.show_identity(self.out, data, problem)
        return int(not data["logged_in"])

    @action("Replace the key. The old one stops working.", "auth rotate")
    def rotate(self, args: Namespace) -> None:
        self.out.caller.require_own_process()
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
