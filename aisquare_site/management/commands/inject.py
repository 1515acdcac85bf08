"""The `inject` command, which prints the briefing for a tool that has no hooks."""

from argparse import Namespace

from aisquare_site.agents.briefing import compose, previews
from memory.cli.arguments import AS, action
from memory.cli.base import AisquareCommand


class Command(AisquareCommand):
    @action("Print the briefing for a tool that has no hooks.", "inject > briefing.txt", AS)
    def run(self, args: Namespace) -> None:
        ctx = previews.context_for(args.acting_as)
        sent = compose.briefing(ctx)
        compose.record_if_free(ctx, sent, "inject")
        self.out.show({"block": sent.text}, sent.text, verbatim=True)
