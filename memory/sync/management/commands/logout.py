"""The `logout` command, which gives up this machine's key."""

from argparse import Namespace

from memory.cli.arguments import action
from memory.cli.base import AisquareCommand
from memory.core import config, credentials, text
from memory.core.errors import AisquareError
from memory.projects import scope
from memory.sync.client import connections, reports, runner
from memory.sync.models import ServerLink


class Command(AisquareCommand):
    @action("Give up this machine's key and take its projects offline. Memory stays.", "logout")
    def run(self, args: Namespace) -> None:
        self.out.caller.require_own_process()
        actor = scope.resolve().actor
        actor.require_person("log out")
        if not credentials.file().exists():
            self.out.confirm({"logged_out": False, "projects": []}, "You were not logged in.")
            return
        with runner.sync_lock():
            online = ServerLink.objects.filter(profile=config.profile())
            names = sorted(online.values_list("project__name", flat=True))
            waiting = _waiting()
            if warning := connections.log_out(actor):
                self.out.warn(warning)
        if waiting:
            unsent = text.count(waiting, "change was", "changes were")
            self.out.warn(f"{unsent} not sent yet, and will be when you log in again.")
        offline = f" Offline now, with all memory kept: {', '.join(names)}." if names else ""
        self.out.confirm({"logged_out": True, "projects": names}, f"Logged out.{offline}")


def _waiting() -> int:
    try:
        return reports.totals(reports.statuses(credentials.require()))["waiting"]
    except AisquareError:
        return 0
