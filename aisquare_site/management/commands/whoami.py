from argparse import Namespace

from aisquare_site.management.commands import auth
from memory.cli.arguments import action
from memory.cli.base import AisquareCommand
from memory.core import credentials


class Command(AisquareCommand):
    @action("Show who you are on the team server, and what you may do there.", "whoami")
    def run(self, args: Namespace) -> None:
        self.out.caller.require_own_process()
        data, problem = auth.identity(credentials.require())
        if problem and not data["logged_in"]:
            raise problem
        auth.show(self.out, data, problem)
