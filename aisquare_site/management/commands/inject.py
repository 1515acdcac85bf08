from argparse import Namespace

from aisquare_site.briefing import compose, previewing
from memory.cli.arguments import AS, action
from memory.cli.base import AisquareCommand


class Command(AisquareCommand):
    @action("Print the briefing for a tool that has no hooks.", "inject > briefing.txt", AS)
    def run(self, args: Namespace) -> None:
        seat = previewing.seat_for(args.acting_as)
        sent = compose.briefing(seat)
        compose.record_if_free(seat, sent, "inject")
        self.out.show({"block": sent.text}, sent.text, verbatim=True)
