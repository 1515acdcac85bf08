"""The `manage` command, which runs one of Django's own commands."""

import argparse
from argparse import Namespace

from django.core.management import ManagementUtility

from memory.cli.arguments import Arg, action
from memory.cli.base import AisquareCommand
from memory.store import schema

# These are how a developer looks at or changes the schema, so it must not move first.
LEAVE_THE_SCHEMA = ("", "help", "check", "makemigrations", "showmigrations", "sqlmigrate")


class Command(AisquareCommand):
    @action(
        "Run one of Django's own commands.",
        "manage showmigrations",
        Arg("words", nargs=argparse.REMAINDER, metavar="COMMAND", help="It, and its arguments."),
        needs_store=False,
    )
    def run(self, args: Namespace) -> None:
        if (args.words or [""])[0] not in LEAVE_THE_SCHEMA:
            schema.ensure()
        ManagementUtility(["aisquare manage", *args.words]).execute()
