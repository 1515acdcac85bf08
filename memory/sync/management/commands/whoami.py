"""The `whoami` command, which shows the user's role on the team server."""

from argparse import Namespace

from memory.cli.arguments import action
from memory.cli.base import AisquareCommand
from memory.core import credentials
from memory.sync import cli


class Command(AisquareCommand):
    @action("Show who you are on the team server, and what you may do there.", "whoami")
    def run(self, args: Namespace) -> None:
        self.out.caller.require_own_process()
        data, problem = cli.identity(credentials.require())
        if problem and not data["logged_in"]:
            raise problem
        cli.show_identity(self.out, data, problem)
