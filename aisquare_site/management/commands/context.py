"""Extends the `context` command with `preview` and `handoff`, which need the briefing."""

from argparse import Namespace

from aisquare_site.agents.briefing import compose, handoff, previews
from bus import context as bus_context
from memory.cli.arguments import AS, Arg, action
from memory.transcripts import scans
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
        ctx = previews.context_for(args.acting_as, role=args.role, agent=args.agent)
        composed = compose.briefing(ctx, handoff=handoff.for_start(ctx, ""))
        data = {"block": composed.text, "left_out": composed.left_out}
        self.out.show(data, composed.text, verbatim=True)

    @action(
        "Show where the work on this branch stands, or where one session left its work.\n\n"
        "It is the briefing's hand-off in full: the goal, the plan, what was decided, the user's "
        "last words, what failed and what is left.",
        "context handoff",
        Arg("ref", nargs="?", default="", metavar="ID", help="A session (default: the likeliest)."),
        AS,
    )
    def handoff(self, args: Namespace) -> None:
        ctx = bus_context.for_command(args.acting_as)
        found = handoff.on_request(ctx, args.ref)
        self.out.show(found, found.whole(), verbatim=True)
        if ctx.actor.is_person and not args.ref:
            progress = scans.progress(ctx.actor.user_id, ctx.place.project.pk)
            if progress.state == "reading":
                self.out.hint(f"The past is still being read: {progress}. Ask again in a moment.")
