"""Extends the `rule` command with `feedback`, and shows each rule's rating and evidence."""

from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from memory.cli.arguments import AS, Arg, Either, UsageError, action, flag
from memory.cli.output import facts
from memory.core import text
from memory.models import Entry
from memory.models.entries import EntryQuerySet
from memory.playbook import evidence, ratings, serializers
from memory.projects import scope
from memory.rules import selectors
from memory.rules.management.commands import rule

EVIDENCE_SHOWN = 50


class Command(rule.Command):
    @action(
        "Say that following a rule helped or did harm. A session counts once.",
        'rule feedback 1bcfc0 --harmful --reason "It broke the build"',
        rule.REFS,
        Either(flag("--helpful", help="It helped."), flag("--harmful", help="It did harm.")),
        Arg("--reason", default="", help="What happened."),
        AS,
    )
    def feedback(self, args: Namespace) -> None:
        if not (args.helpful or args.harmful):
            raise UsageError("Give --helpful or --harmful.")
        actor, entry = scope.resolve(args.acting_as).actor, selectors.get(args.ref)
        said = {"helpful": args.helpful, "reason": args.reason, "source": "feedback"}
        result = evidence.feedback(actor, entry, session_id=actor.session_id, **said)
        self.out.confirm(serializers.feedback(result), result.line)

    def for_list(self, rules: EntryQuerySet) -> EntryQuerySet:
        return rules.select_related("score")

    def data(self, entry: Entry) -> dict[str, Any]:
        return {**super().data(entry), **serializers.rating_of(entry)}

    def full_data(self, entry: Entry) -> dict[str, Any]:
        return super().full_data(entry) | {"evidence": ratings.evidence_of(entry)}

    def line(self, entry: Entry) -> str:
        marks = ratings.marks(entry)
        return super().line(entry) + (f" [{', '.join(marks)}]" if marks else "")

    def details(self, entry: Entry) -> Iterator[str]:
        yield from super().details(entry)
        yield from _evidence_lines(entry)


def _evidence_lines(entry: Entry) -> Iterator[str]:
    rating, rows = ratings.of(entry), ratings.evidence_of(entry)
    whose = "learned; halves in 90 days" if rating.learned else "a person's; does not decay"
    yield ""
    yield from facts(
        [
            ("maturity", "a warning" if entry.is_warning else rating.maturity),
            ("confidence", f"{rating.confidence:.2f} ({whose})"),
            ("evidence", f"{rating.helpful} helpful, {rating.harmful} harmful"),
        ]
    )
    for row in rows[:EVIDENCE_SHOWN]:
        said = f"  {row.created_at:%Y-%m-%d}  {row.verdict:<8}  {row.session_id} ({row.source})"
        yield f"{said}  {text.one_line(row.reason)}".rstrip()
    if len(rows) > EVIDENCE_SHOWN:
        yield f"  and {len(rows) - EVIDENCE_SHOWN:,} earlier, which --json lists"
