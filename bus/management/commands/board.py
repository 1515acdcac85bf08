import argparse
from argparse import Namespace

from bus.cli import lines, showing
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
            return showing.live(self.out, lines.seat_to_read(self.out), args.interval)
        showing.once(self.out, lines.seat_to_read(self.out))
        return 0
