"""The `note` command."""

from argparse import Namespace

from bus import backends, serializers
from bus.cli import lines
from bus.models import NOTE_KINDS
from bus.tasks import selectors
from memory.cli.arguments import AS, Arg, action, text_or_stdin
from memory.cli.base import AisquareCommand


class Command(AisquareCommand):
    @action(
        "Tell the team something.",
        'note "JWT it is" --kind decision --to coder',
        Arg("text", nargs="?", metavar="TEXT", help="What to say; - reads standard input."),
        Arg("--kind", default="note", help=f"One of {', '.join(NOTE_KINDS)}."),
        Arg(
            "--to",
            default="",
            metavar="ROLE|SESSION",
            help="Who must hear it; `human` asks a person, and a question's id answers that.",
        ),
        Arg("--task", metavar="ID", help="The task that it is about."),
        AS,
    )
    def run(self, args: Namespace) -> None:
        said = text_or_stdin(args.text)
        ctx = lines.context_for(args.acting_as)
        task = selectors.get(ctx.bus, args.task) if args.task else None
        sent = backends.of(ctx.bus).send_note(ctx, said, kind=args.kind, to=args.to, task=task)
        data = {
            **serializers.event(sent.event),
            "warning": sent.warning or None,
            "queued": sent.is_waiting,
        }
        self.out.confirm(data, f"{sent.verb} to {args.to or 'the team'}.")
        if sent.warning:
            self.out.warn(sent.warning)
