"""The `remember` command: save an entry."""

from argparse import Namespace

from memory.cli import entries
from memory.cli.arguments import action
from memory.cli.base import AisquareCommand


class Command(AisquareCommand):
    @action(
        "Keep a fact for later sessions.",
        'remember "Run make check before pushing" --tag ci',
        *entries.DRAFT,
    )
    def run(self, args: Namespace) -> None:
        entries.remember(self.out, args)
