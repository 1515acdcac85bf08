"""Adds the merge queue to the `team` command."""

from bus.management.commands import team


class Command(team.Command):
    pass
