from memory.cli.wiki.moving import Moving
from memory.cli.wiki.querying import Querying
from memory.cli.wiki.reading import Reading
from memory.cli.wiki.writing import Writing


class Command(Moving, Writing, Querying, Reading):
    help = "Keep linked pages, for knowledge that is too large for an entry."
