from argparse import BooleanOptionalAction, Namespace
from collections.abc import Iterator

from aisquare_site.recalling import recall
from bus import seats
from memory.cli import entries
from memory.cli.arguments import AS, Arg, action, limit
from memory.cli.base import AisquareCommand
from memory.cli.output import indented
from memory.embeddings import choice
from memory.search.hybrid import Found

STATUS = Arg("--status", help="One status, or all (default: active, superseded and failed).")
FILTERS = [STATUS if "--status" in getattr(arg, "flags", ()) else arg for arg in entries.FILTERS]


class Command(AisquareCommand):
    @action(
        "Ask what is remembered, and what the team decided, by words and meaning.",
        'recall "what did we decide about auth?"',
        Arg("query", nargs="+", metavar="QUESTION", help="A whole question, or a few words."),
        *FILTERS,
        Arg(
            "--transcripts",
            action=BooleanOptionalAction,
            help="Search only past sessions, or not them (default: after the entries).",
        ),
        limit(recall.RESULTS),
        AS,
    )
    def run(self, args: Namespace) -> None:
        seat = seats.for_command(args.acting_as)
        filters = entries.filters(args, seat.place)
        found = recall.recall(
            seat, " ".join(args.query), args.limit, filters, transcripts=args.transcripts
        )
        self.out.show(found, _lines(found.results))
        if found.warning:
            self.out.warn(found.warning)
        if not found.results:
            more = "" if choice.current() else " `aisquare brain enable` finds other wordings too."
            self.out.hint(recall.NOTHING + more)


def _lines(results: list[Found]) -> Iterator[str]:
    for number, one in enumerate(results):
        yield "\n" * bool(number) + f"{one.entry.short_id}  {recall.signature(one.entry)}"
        yield f"    {indented(one.entry.words)}"
        yield f"  score {one.score:.2f}: {one.why}"
