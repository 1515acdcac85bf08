"""The `skills` command, for the guides that ship with aisquare."""

from argparse import Namespace

from memory.cli.arguments import action, flag
from memory.cli.base import AisquareCommand
from memory.cli.several import Several
from memory.skills import shipped


class Command(AisquareCommand):
    help = "Read aisquare's own guides for agents, which match this version."
    default_action = "list_"

    @action("List the guides.", "skills", needs_store=False)
    def list_(self, args: Namespace) -> None:
        guides = shipped.guides().values()
        self.out.show(
            [{"name": guide.name, "description": guide.description} for guide in guides],
            (f"{guide.name:<15}{guide.description}" for guide in guides),
        )
        self.out.hint("Read one with `aisquare skills get NAME`; `skill init NAME` installs it.")

    @action(
        "Print a guide.",
        "skills get aisquare --full",
        Several(
            "name",
            lambda _, name: shipped.guide(name).name,
            metavar="NAME",
            help="One that `aisquare skills` lists.",
            headed=True,
        ),
        flag("--full", help="With its references."),
        needs_store=False,
    )
    def get(self, args: Namespace) -> None:
        guide = shipped.guide(args.name)
        said = guide.text(full=args.full)
        data = {"name": guide.name, "description": guide.description, "text": said}
        self.out.show(data, said.rstrip(), verbatim=True)
