"""The `outcome` command: credits or blames the rules that a piece of work followed."""

from argparse import Namespace

from memory.cli.arguments import AS, Arg, action
from memory.cli.base import AisquareCommand
from memory.playbook import outcomes, serializers
from memory.projects import scope


class Command(AisquareCommand):
    @action(
        "Say how a piece of work ended, to credit or blame the rules that it followed.",
        'outcome success 1bcfc0,7yr4a37v --summary "Fixed the token refresh"',
        Arg("outcome", type=str.lower, choices=outcomes.OUTCOMES, help="How it ended."),
        Arg("refs", nargs="+", metavar="IDS", help="The rules' ids, with commas or spaces."),
        Arg("--summary", "--reason", default="", metavar="TEXT", help="What happened."),
        AS,
    )
    def run(self, args: Namespace) -> None:
        here = scope.resolve(args.acting_as)
        rules = outcomes.record(
            here.actor, here.place.project, args.outcome, args.refs, args.summary
        )
        self.out.confirm(serializers.outcome(args.outcome, rules), (one.line for one in rules))
