"""The `reindex` command: rebuild the search index."""

from argparse import Namespace

from memory.cli.arguments import action
from memory.cli.base import AisquareCommand
from memory.core import text
from memory.search import indexes


class Command(AisquareCommand):
    @action("Build the search index again from the entries.", "manage reindex")
    def run(self, args: Namespace) -> None:
        indexed = indexes.rebuild()
        self.out.confirm(
            {"indexed": indexed}, f"Indexed {text.count(indexed, 'entry', 'entries')}."
        )
