"""Extends the `project` command with `connect` and `disconnect`, which need a team server."""

from argparse import Namespace

from memory import serializers
from memory.cli.arguments import Arg, action
from memory.projects import scope
from memory.sync import cli, links
from memory.sync.arguments import YES
from memory.sync.client import connections, runner
from snapshots.management.commands import project


class Command(project.Command):
    @action(
        "Put this project online, on the server that you are logged in to.",
        "project connect",
        Arg("--to", default="", metavar="NAME", help="Join this project of the server."),
        YES,
    )
    def connect(self, args: Namespace) -> None:
        self.out.caller.require_own_process()
        self.out.confirm(*cli.connect(self.out, scope.resolve(), args.to, yes=args.yes))

    @action("Take this project offline. Its memory stays, here and there.", "project disconnect")
    def disconnect(self, args: Namespace) -> None:
        self.out.caller.require_own_process()
        here = scope.resolve()
        here.actor.require_person("take a project offline")
        name = here.place.project.name
        with runner.sync_lock():
            if link := links.online(here.place.project.pk):
                connections.disconnect(here.actor, link)
        said = "is offline, and keeps its memory. To go back: aisquare project connect"
        data = {**serializers.project(here.place.project), "disconnected": link is not None}
        self.out.confirm(data, f"{name} {said if link else 'was not online.'}")
