"""What evidence adds to the `rule` command."""

from argparse import Namespace
from collections.abc import Iterator

from memory.cli.arguments import AS, Arg, Either, UsageError, flag
from memory.cli.output import Output, facts
from memory.core import text
from memory.models import Entry
from memory.playbook import evidence, ratings
from memory.projects import scope
from memory.rules import selectors

EVIDENCE_SHOWN = 50
FEEDBACK = (
    Either(flag("--helpful", help="It helped."), flag("--harmful", help="It did harm.")),
    Arg("--reason", default="", help="What happened."),
    AS,
)


def feedback(out: Output, args: Namespace) -> None:
    if not (args.helpful or args.harmful):
        raise UsageError("Give --helpful or --harmful.")
    actor, rule = scope.resolve(args.acting_as).actor, selectors.get(args.ref)
    said = {"helpful": args.helpful, "reason": args.reason, "source": "feedback"}
    result = evidence.feedback(actor, rule, session_id=actor.session_id, **said)
    out.confirm(result, result.line)


def figures(entry: Entry) -> str:
    """For the end of a rule's line. A person's rule that nobody has judged has none."""
    marks = ratings.marks(entry)
    return f" [{', '.join(marks)}]" if marks else ""


def details(entry: Entry) -> Iterator[str]:
    standing, rows = ratings.of(entry), ratings.evidence_of(entry)
    whose = "learned; halves in 90 days" if standing.learned else "a person's; does not decay"
    yield ""
    yield from facts(
        [
            ("maturity", "a warning" if entry.is_warning else standing.maturity),
            ("confidence", f"{standing.confidence:.2f} ({whose})"),
            ("evidence", f"{standing.helpful} helpful, {standing.harmful} harmful"),
        ]
    )
    for row in rows[:EVIDENCE_SHOWN]:
        said = f"  {row.created_at:%Y-%m-%d}  {row.verdict:<8}  {row.session_id} ({row.source})"
        yield f"{said}  {text.one_line(row.reason)}".rstrip()
    if len(rows) > EVIDENCE_SHOWN:
        yield f"  and {len(rows) - EVIDENCE_SHOWN:,} earlier, which --json lists"
