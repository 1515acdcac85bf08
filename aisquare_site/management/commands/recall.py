"""The `recall` command, which searches everything that is remembered."""

from argparse import BooleanOptionalAction, Namespace
from collections.abc import Iterator

from aisquare_site.agents.recall import selectors
from bus import context
from memory.cli import entries
from memory.cli.arguments import AS, Arg, action, limit
from memory.cli.base import AisquareCommand
from memory.cli.output import indented
from memory.embeddings import active_model, notices
from memory.projects import traffic
from memory.search.hybrid import RankedEntry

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
        limit(selectors.RESULTS),
        AS,
    )
    def run(self, args: Namespace) -> None:
        ctx = context.for_command(args.acting_as)
        filters = entries.filters(args, ctx.place)
        found = selectors.recall(
            ctx, " ".join(args.query), args.limit, filters, transcripts=args.transcripts
        )
        traffic.record_lookup(ctx, "recall", (one.entry for one in found.results))
        self.out.show(found, _lines(found.results))
        if found.warning:
            self.out.warn(found.warning)
        if notice := notices.pending():
            self.out.warn(notice)
            notices.mark_told()
        if not found.results:
            more = (
                ""
                if active_model.current()
                else " `aisquare brain enable` finds other wordings too."
            )
            self.out.hint(selectors.NOTHING + more)


def _lines(results: list[RankedEntry]) -> Iterator[str]:
    for number, one in enumerate(results):
        gap = "\n" if number else ""
        yield f"{gap}{one.entry.short_id}  {selectors.signature(one.entry)}"
        yield f"    {indented(one.entry.words)}"
        yield f"  score {one.score:.2f}: {one.why}"
