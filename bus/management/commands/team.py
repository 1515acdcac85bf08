"""The `team` command."""

from argparse import Namespace

from bus import backends, events, team
from bus.cli import display, lines
from bus.distill import catchup, gbrain
from bus.tasks import trust
from memory.cli.arguments import AS, Arg, action, flag, limit
from memory.cli.base import AisquareCommand
from memory.cli.several import Several
from memory.core import text


class Command(AisquareCommand):
    help = "Turn the team bus on or off, set a role, read its log."

    @action("Turn the bus on for this project.", "team on")
    def on(self, args: Namespace) -> None:
        ctx = lines.context_for()
        project = backends.of(ctx.bus).turn(ctx, on=True).project
        self.out.confirm(
            {"activated": project.pk, "root": project.root},
            f"The team bus is on for {project.name}. Sessions hear of it at their next prompt.",
        )

    @action("Turn the bus off for this project. Its tasks and log are kept.", "team off")
    def off(self, args: Namespace) -> None:
        ctx = lines.context_for()
        project = backends.of(ctx.bus).turn(ctx, on=False).project
        self.out.confirm(
            {"deactivated": project.pk, "root": project.root},
            f"The team bus is off for {project.name}.",
        )

    @action("Show the board.", "team status")
    def status(self, args: Namespace) -> None:
        display.once(self.out, lines.context_to_read(self.out))

    @action(
        "Say what this session is working on.",
        'team focus "the coupon model"',
        Arg("text", metavar="TEXT", help="A few words; empty clears it."),
        AS,
    )
    def focus(self, args: Namespace) -> None:
        session = team.set_focus(lines.context_for(args.acting_as), args.text)
        self.out.confirm(session, f"Focus of {session.short_id}: {session.focus or 'none'}")

    @action(
        "Give this session a role.",
        "team role runner",
        Arg("name", metavar="ROLE", help="planner, coder, runner, or any other word."),
        AS,
    )
    def role(self, args: Namespace) -> None:
        session = team.set_role(lines.context_for(args.acting_as), args.name)
        self.out.confirm(session, f"Role of {session.short_id}: {session.role or 'none'}")

    @action(
        "Let a user's or remote caller's work wake your sessions, and its tasks carry checks.",
        "team trust mcp:desktop",
        Arg("source", metavar="CALLER", help="Its name on the board."),
        flag("--revoke", help="Stop trusting it, from now on."),
    )
    def trust(self, args: Namespace) -> None:
        bus = trust.set_trust(lines.context_for(), args.source, trusted=not args.revoke)
        trusted = ", ".join(bus.trusted_sources) or "nobody"
        self.out.confirm({"trusted": bus.trusted_sources}, f"Trusted on this bus: {trusted}.")

    @action(
        "Show what the team did, oldest first.",
        "team log -n 50",
        limit(30),
        flag("--notes", help="Only notes, decisions, questions and results."),
    )
    def log(self, args: Namespace) -> None:
        bus = lines.context_to_read(self.out).bus
        latest = events.latest(bus, args.limit, notes_only=args.notes)
        self.out.show(latest, map(lines.event_line, latest))
        if not latest:
            self.out.hint("Nothing has happened on this bus yet.")

    @action(
        "Show one note or other event whole.",
        "team show 1bcfc0",
        Several(
            "ref",
            lambda _, ref: events.get(lines.context_for().bus, ref),
            metavar="ID",
            help="An event's id, or either end of it.",
        ),
    )
    def show(self, args: Namespace) -> None:
        event = events.get(lines.context_to_read(self.out).bus, args.ref)
        self.out.show(event, lines.event_line(event))

    @action(
        "Turn what the team said and did into memory now, and write it to gbrain.",
        "team distill",
        flag("--all", help="Go over every event again, and rewrite every page of the brain."),
    )
    def distill(self, args: Namespace) -> None:
        self.out.caller.require_own_process()
        bus = lines.context_for().bus
        if hint := backends.of(bus).distilling_hint():
            self.out.hint(hint)
        done = catchup.catch_up(bus, self.out.progress, everything=args.all)
        pages = f", and wrote {text.count(done.pages, 'page')} to gbrain" if done.pages else ""
        said = f"Distilled {text.count(done.distilled, 'event')}{pages}."
        self.out.confirm(vars(done), said if done.distilled else "Nothing new to distill.")
        if done.brain_problem:
            self.out.warn(f"The brain is behind, and will be caught up: {done.brain_problem}")
        if gbrain.program() and (mismatch := (brain := gbrain.Brain(bus.pk)).mismatch()):
            self.out.warn(f"{mismatch}. {brain.mismatch_fix()}")
