"""Formats rules and conflicts for the `rule` and `policy` commands."""

from collections.abc import Iterable, Iterator

from memory.cli import entries
from memory.cli.output import Output
from memory.core import text, truncation
from memory.models import Entry
from memory.rules import enforcement
from memory.rules.models import Conflict, Rule


def traits(entry: Entry) -> Iterator[tuple[str, str]]:
    """Yield a label and a value for the rule's category, its adviser and each glob."""
    rule = Rule.of(entry)
    verb = "blocks" if rule.refuses else "shown at"
    if rule.category:
        yield "category", rule.category
    if rule.is_advice:
        yield "advice of", rule.advised_by
    yield from ((f"{verb} command", glob) for glob in rule.on_command)
    yield from ((f"{verb} path", glob) for glob in rule.on_path)


def summary(entry: Entry) -> str:
    return entries.summary(entry) + "".join(f" [{name}: {value}]" for name, value in traits(entry))


def conflict(found: Conflict) -> str:
    lines = [f"{found}; until it is settled, {found.leader.short_id} leads"]
    for age, entry in (("newer", found.new), ("older", found.old)):
        words = truncation.cut(text.one_line(entry.words), 1_000, truncation.command_for(entry.uid))
        what = f"{entry.status} {entry.kind}".removeprefix("active ")
        lines.append(
            f"  {age}  {entry.short_id}  ({entry.pool}, {what}, by {entry.author}) {words}"
        )
    return "\n".join(lines)


def hint_at_switch(out: Output, shown: Iterable[Entry]) -> None:
    """Tell the user to enable enforcement, if it is off and one of these rules would block."""
    if not enforcement.is_enforced() and any(Rule.of(entry).refuses for entry in shown):
        out.hint("Nothing is refused until you run `aisquare enforce enable`.")
