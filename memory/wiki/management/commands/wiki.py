"""The `wiki` command."""

from memory.wiki.cli.query import QueryCommands
from memory.wiki.cli.read import ReadCommands
from memory.wiki.cli.vault import VaultCommands
from memory.wiki.cli.write import WriteCommands


class Command(VaultCommands, WriteCommands, QueryCommands, ReadCommands):
    help = "Keep linked pages, for knowledge that is too large for an entry."
