"""Adds `preview` to the apps' command, which may not import the briefing."""

from argparse import Namespace

from aisquare_site.briefing import compose, previewing
from memory.cli.arguments import AS, Arg, action
from snapshots.management.commands import context


class Command(context.Command):
    @action(
        "Show the briefing that a new session would get.",
        "context preview --role coder",
        Arg("--role", default="", help="For a session with this role."),
        Arg("--agent", default="", help="For this agent, which is not sent its own instructions."),
        AS,
    )
    def preview(self, args: Namespace) -> None:
        seat = previewing.seat_for(args.acting_as, role=args.role, agent=args.agent)
        composed = compose.briefing(seat)
        data = {"block": composed.text, "left_out": composed.left_out}
        self.out.show(data, composed.text, verbatim=True)
