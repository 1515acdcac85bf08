"""Defines `aisquare snapshot`, which maps, searches and shows a project's code."""

from argparse import Namespace

from memory.cli.arguments import AS, Arg, action, flag, limit, positive
from memory.cli.base import AisquareCommand
from memory.core import limits
from memory.projects import places, scope
from snapshots import excerpts, lookup, maps, serializers
from snapshots.files import cache
from snapshots.symbols import lacks_grammar

# With a larger cache of files, the work would hold up the hooks that the resident answers.
MAX_WARM_MAP_BYTES = 2 << 20
MAX_WARM_FIND_BYTES = 50 << 20


class Command(AisquareCommand):
    help = "Find your way in the code, as it is now."

    @action(
        "Print the most important files and signatures that fit a budget.",
        'snapshot map --for "refunds skip the tax" --budget 1000',
        Arg(
            "--budget",
            type=positive,
            default=limits.MAP_TOKENS,
            metavar="TOKENS",
            help=f"At most so many tokens, as estimated (default {limits.MAP_TOKENS:,}).",
        ),
        Arg(
            "--for",
            dest="task",
            metavar="TEXT",
            help="Rank by this task (default: the one that the session has claimed).",
        ),
        AS,
    )
    def map_(self, args: Namespace) -> None:
        here = scope.resolve(args.acting_as)
        self._leave_resident_above(here.place, MAX_WARM_MAP_BYTES)
        drawn = maps.draw_for(here, args.task, args.budget, self.out.progress)
        self.out.show(serializers.code_map(drawn), drawn.output)

    @action(
        "Say where a function, class or heading is defined, and which files mention it.",
        "snapshot find Cart.total",
        Arg("symbol", metavar="SYMBOL", help="Its name, or a part of it."),
        limit(lookup.LIMIT),
    )
    def find(self, args: Namespace) -> None:
        place = scope.resolve().place
        self._leave_resident_above(place, MAX_WARM_FIND_BYTES)
        found = lookup.find(place, args.symbol, args.limit, self.out.progress)
        self.out.show(serializers.definitions(found), found.output)

    @action(
        "Print a file, one of its definitions or some of its lines, without secrets.",
        "snapshot show shop/cart.py:Cart.total",
        Arg("path", metavar="PATH", help="A file, and perhaps :SYMBOL, :LINE or :FIRST-LAST."),
        flag("--outline", help="Print only the signatures."),
    )
    def show(self, args: Namespace) -> None:
        shown = excerpts.show(scope.resolve().place, args.path, self.out.caller.cwd)
        lines = shown.outline() if args.outline else [line for _, line in shown.numbered()]
        self.out.show(serializers.excerpt(shown), lines, verbatim=True)
        if not lines:
            why = "has no grammar installed" if lacks_grammar(shown.path) else "defines nothing"
            self.out.hint(f"{shown.path} {why if shown.lines else 'is empty'}.")

    def _leave_resident_above(self, place: places.Place, max_bytes: int) -> None:
        file = cache.file_of(place.project.pk)
        if not file.exists() or file.stat().st_size > max_bytes:
            self.out.caller.require_own_process()
