"""The `resident` command, which shows or stops the resident process."""

from argparse import Namespace

from aisquare_site.cli.resident import control
from memory.cli.arguments import action
from memory.cli.base import AisquareCommand
from memory.core import text
from memory.core.errors import AisquareError


class Command(AisquareCommand):
    help = "See or stop the warm process that makes hooks fast."

    @action("Say whether it is running.", "resident status", needs_store=False)
    def status(self, args: Namespace) -> None:
        residents = control.running()
        data = {"running": bool(residents), "processes": residents}
        self.out.show(data, control.describe(residents))

    @action(
        "Stop it. The next hook starts it again, unless AISQUARE_RESIDENT=0.",
        "resident stop",
        needs_store=False,
    )
    def stop(self, args: Namespace) -> None:
        residents = control.running()
        for resident in [resident for resident in residents if not control.stop(resident)]:
            message = f"The process that holds {resident.lock} did not stop. End it by hand."
            raise AisquareError("invalid_state", message)
        stopped = text.count(len(residents), "process", "processes")
        self.out.confirm({"stopped": len(residents)}, f"Stopped {stopped}.")
