"""The `sync` command, which syncs now, shows the status or discards a refused change."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator

from memory.cli.arguments import action
from memory.cli.base import AisquareCommand
from memory.cli.several import Several
from memory.core import credentials, ids
from memory.projects import scope
from memory.sync import cli
from memory.sync.client import refusals, reports, runner

SHOWN = 10
HEADINGS = {
    "waiting": "Waiting to be sent:",
    "refused": "Refused, and kept here (`sync discard ID` takes the server's version):",
    "conflicts": "Changed on two machines (`context history ID` has both; then `context approve`):",
}


class Command(AisquareCommand):
    help = "Send and receive what changed in your online projects and your user pool."
    default_action = "now"

    @action("Send and receive now. Plain `sync` does the same.", "sync")
    def now(self, args: Namespace) -> None:
        self.out.caller.require_own_process()
        with runner.sync_lock():
            data, said, failure = cli.sync(self.out, credentials.require())
        if failure:
            raise failure
        self.out.confirm(data, said)
        if not any(status.client.link for status in data["pools"]):
            self.out.hint("No project is online. Run `aisquare project connect` in one.")

    @action("Show what is waiting, refused or in conflict. It asks no server.", "sync status")
    def status(self, args: Namespace) -> None:
        self.out.caller.require_own_process()
        login = credentials.load()
        statuses = reports.statuses(login) if login else []
        data = {
            "logged_in": login is not None,
            "url": login and login.url,
            "user": login and login.user,
            **reports.totals(statuses),
            "pools": statuses,
        }
        head = f"{login.user} at {login.url}" if login else "Not logged in, so nothing is synced."
        self.out.show(data, [head, *(line for one in statuses for line in _lines(one))])

    @action(
        "Give up a change that was refused, and take the server's version.\n\n"
        "Yours stays in the entry's history. An entry that the server never had becomes local.",
        "sync discard 1bcfc0",
        Several("ref", None, metavar="ID", help="As `sync status` shows it."),
    )
    def discard(self, args: Namespace) -> None:
        self.out.caller.require_own_process()
        actor = scope.resolve().actor
        with runner.sync_lock():
            login = credentials.require()
            uid, is_local = refusals.discard(actor, login, args.ref)
            if not is_local and (failure := cli.sync(self.out, login, retry=False)[2]):
                self.out.warn(f"{failure.message} The next sync brings it.")
        said = "is a local entry now" if is_local else "follows the server again"
        self.out.confirm({"discarded": uid, "local": is_local}, f"{ids.short(uid)} {said}.")


def _lines(status: reports.PoolStatus) -> Iterator[str]:
    yield f"\n{status.client.name}: {status}"
    if problem := status.replica.problem:
        yield f"  The last try failed. {problem['message']}"
    for state, items in status.items().items():
        if items:
            yield f"  {HEADINGS[state]}"
        reason = ""
        for item in items[:SHOWN]:
            yield f"    {item}"
            if item.reason != reason:
                yield f"              {(reason := item.reason)}"
        if (more := status.counts[state] - SHOWN) > 0:
            yield f"    and {more:,} more"
