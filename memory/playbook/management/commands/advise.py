"""The `advise` command: shows the rules, warnings and earlier work that bear on a task."""

import argparse
from argparse import Namespace

from memory.cli.arguments import AS, Arg, action, flag, limit, positive, text_or_stdin
from memory.cli.base import AisquareCommand
from memory.playbook import advice
from memory.playbook.advice import AdviceOptions
from memory.projects import scope


def score(typed: str) -> float:
    if not float(typed) >= 0:
        raise argparse.ArgumentTypeError("use a number from 0 to 1")
    return float(typed)


class Command(AisquareCommand):
    @action(
        "Give the rules, warnings and earlier work that bear on a task.",
        'advise "fix the login timeout" --limit 5',
        Arg("task", nargs="+", metavar="TASK", help="What is to be done; - reads standard input."),
        limit(AdviceOptions.limit),
        Arg("--min-score", type=score, default=0, metavar="X", help="Only rules from X (0 to 1)."),
        flag("--no-history", help="Leave out earlier work."),
        flag("--candidates", help="Also rules that are only proposed."),
        Arg(
            "--budget",
            type=positive,
            default=AdviceOptions.budget,
            metavar="TOKENS",
            help=f"At most so many tokens, as estimated (default {AdviceOptions.budget:,}).",
        ),
        AS,
    )
    def run(self, args: Namespace) -> None:
        task = text_or_stdin(" ".join(args.task))
        here = scope.resolve(args.acting_as)
        options = AdviceOptions(
            args.limit, args.min_score, not args.no_history, args.candidates, args.budget
        )
        found = advice.advise(here.actor, here.place, task, options)
        self.out.show(found, found.output, verbatim=True)
        for reason in found.degraded:
            self.out.warn(reason)
