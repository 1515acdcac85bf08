"""The `demo` command, which shows a scripted team at work."""

import argparse
from argparse import Namespace

from aisquare_site.ops.demo import display, stage
from aisquare_site.ops.demo.playback import Playback
from bus.cli.display import prepare_textual
from memory.cli.arguments import Arg, action, flag
from memory.cli.base import AisquareCommand


def factor(typed: str) -> float:
    if not 0.1 <= float(typed) <= 1_000:
        raise argparse.ArgumentTypeError("use a number from 0.1 to 1000")
    return float(typed)


class Command(AisquareCommand):
    @action(
        "Watch a scripted team at work, in about a minute.\n\n"
        "It needs no agent. It runs the real hooks, git and merges in a throw-away home\n"
        "and repository. Without a terminal it tells the story and prints the board.",
        "demo --speed 2",
        flag("--web", help="Show the web board in place of the terminal one."),
        Arg("--speed", type=factor, metavar="X", help="2 halves the pauses; 0.5 doubles them."),
        needs_store=False,
    )
    def run(self, args: Namespace) -> int:
        out = self.out
        is_watched = out.caller.stdout_is_terminal and not out.json
        playback = Playback(args.speed or (1 if is_watched or args.web else None))
        out.hint("Setting up a throw-away home and repository…")
        with playback.stopped_by_signals(), stage.set_up() as scratch, scratch.entered():
            if playback.is_stopped:
                return playback.exit_code
            if args.web:
                display.on_web(out, scratch, playback)
            elif is_watched and prepare_textual(out):
                display.on_terminal(scratch, playback)
            else:
                display.in_lines(out, scratch, playback)
        if not playback.exit_code:
            out.hint("All cleared up. To start for real: aisquare init --agent claude-code")
        return playback.exit_code
