"""The `policy` command: lists and sets the rules that act at tool calls."""

from argparse import Namespace
from typing import Any

from memory.cli.arguments import Arg, UsageError, action, flag, text_or_stdin
from memory.cli.base import AisquareCommand
from memory.core import text
from memory.models import Entry, Pool
from memory.projects import scope
from memory.rules import cli, policies, selectors, serializers
from memory.rules.management.commands.rule import (
    BLOCK_HELP,
    CATEGORY,
    ON_COMMAND,
    ON_PATH,
    REFS,
    add_as_typed,
)


class Command(AisquareCommand):
    help = "See and set the rules that act at tool calls."

    @action("List the rules that are shown at a tool call, or block it.", "policy list")
    def list_(self, args: Namespace) -> None:
        here = scope.resolve()
        rows = list(policies.in_force(here.actor, here.place.project))
        self.out.show([self.data(row) for row in rows], map(cli.summary, rows))
        cli.hint_at_switch(self.out, rows)
        acting = selectors.matching(here.actor, here.place.project).filter(rule__acts=True)
        if advice := acting.count() - len(rows):
            left_out = text.count(advice, "rule")
            self.out.hint(f"Left out: {left_out} of teammates, only ever shown. See `rule list`.")
        elif not rows:
            self.out.hint('None yet. Add one with `aisquare policy add "…" --on-command GLOB`.')

    @action(
        "Set a rule that acts at tool calls, for everyone in this project.\n\n"
        "On a team server only an admin may. `rule edit` and `rule remove` change it.",
        'policy add "Never force-push" --on-command "git push --force*" --block',
        Arg("text", nargs="?", metavar="TEXT", help="The rule; - reads standard input."),
        CATEGORY,
        ON_COMMAND,
        ON_PATH,
        flag("--block", help=BLOCK_HELP),
    )
    def add(self, args: Namespace) -> None:
        if not (args.on_command or args.on_path):
            raise UsageError("Say where it acts, with --on-command GLOB or --on-path GLOB.")
        typed, here = text_or_stdin(args.text), scope.resolve()
        here.actor.require_person("set a policy")
        policies.require_right(here.place.project.pk, "set a policy")
        result = add_as_typed(here, typed, args, Pool.PROJECT)
        data = self.data(result.entry) | {"created": result.created}
        self.out.confirm(data, f"Set: {cli.summary(result.entry)}")
        cli.hint_at_switch(self.out, [result.entry])

    @action("Let a teammate's rule block your own tool calls too.", "policy accept 1bcfc0", REFS)
    def accept(self, args: Namespace) -> None:
        entry = policies.accept(scope.resolve().actor, selectors.get(args.ref)).entry
        self.out.confirm(self.data(entry), f"Accepted: {cli.summary(entry)}")
        cli.hint_at_switch(self.out, [entry])

    def data(self, entry: Entry) -> dict[str, Any]:
        return serializers.rule_of(entry)
