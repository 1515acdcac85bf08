"""The `board` command."""

import argparse
from argparse import Namespace

from bus.cli import display, lines
from memory.cli.arguments import Arg, action, flag
from memory.cli.base import AisquareCommand


def seconds(typed: str) -> float:
    if not 0 < float(typed) <= 3_600:
        raise argparse.ArgumentTypeError("use a number of seconds above 0, up to 3600")
    return max(float(typed), 0.1)


class Command(AisquareCommand):
    @action(
        "Show who is working on what.",
        "board -w",
        flag("-w", "--watch", help="Keep it on the screen, live; ? lists its keys."),
        Arg(
            "-i", "--interval", type=seconds, default=1.0, metavar="SECS", help="Between refreshes."
        ),
    )
    def run(self, args: Namespace) -> int:
        if args.watch and not self.out.json:
            self.out.caller.require_own_process()
            return display.live(self.out, lines.context_to_read(self.out), args.interval)
        display.once(self.out, lines.context_to_read(self.out))
        return 0
