from argparse import Namespace

from memory import scope
from memory.cli import rules
from memory.cli.arguments import action
from memory.cli.base import AisquareCommand
from memory.rules import reading


class Command(AisquareCommand):
    help = "See the rules that act at tool calls."

    @action("List the rules that are shown at a tool call, or block it.", "policy list")
    def list_(self, args: Namespace) -> None:
        here = scope.resolve()
        rows = list(reading.matching(here.actor, here.place.project).filter(rule__acts=True))
        self.out.show([reading.as_json(row) for row in rows], map(rules.summary, rows))
        rules.hint_at_switch(self.out, rows)
        if not rows:
            self.out.hint('None yet. Add one with `aisquare rule add "…" --on-command GLOB`.')
