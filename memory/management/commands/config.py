"""The `config` command: read and change settings."""

from argparse import Namespace

from memory.background import wake_worker
from memory.cli.arguments import Arg, action
from memory.cli.base import AisquareCommand
from memory.core import config
from memory.store import location

KEY = Arg("key", metavar="KEY", help=f"One of {', '.join(config.SETTINGS)}.")


class Command(AisquareCommand):
    help = "Read and change settings."

    @action("Show every setting.", "config list", needs_store=False)
    def list_(self, args: Namespace) -> None:
        lines = (f"{key} = {config.as_text(value)}" for key, value in config.load().items())
        self.out.show(config.nested(), lines)

    @action("Show one setting.", "config get default_pool", KEY, needs_store=False)
    def get(self, args: Namespace) -> None:
        value = config.as_text(config.get(args.key))
        self.out.show({args.key: value}, value)

    @action(
        "Change one setting.",
        "config set briefing.budget 4000",
        KEY,
        Arg("value", metavar="VALUE", help="The new value."),
        needs_store=False,
    )
    def set_(self, args: Namespace) -> None:
        self.save(args.key, args.value)

    @action(
        "Choose how much is removed from text before it is stored.",
        "config redaction strict",
        Arg("level", type=str.lower, choices=config.REDACTION_LEVELS, help="The level."),
        needs_store=False,
    )
    def redaction(self, args: Namespace) -> None:
        self.save("redaction.level", args.level)

    def save(self, key: str, typed: str) -> None:
        value = config.as_text(config.save(key, typed))
        if key == "redaction.level" and location.exists():
            # Snapshots are then written again at the new level.
            wake_worker()
        self.out.confirm({key: value}, f"{key} = {value}")
