"""Decides what happens to globs and blocks when one rule replaces others."""

from collections.abc import Sequence
from dataclasses import dataclass

from memory.access.actors import Actor
from memory.core.errors import AisquareError
from memory.models import Entry, Kind, Status
from memory.rules import globs, services, shellcalls
from memory.rules.models import Rule


@dataclass(frozen=True)
class RuleTriggers:
    """A rule's category, the globs that trigger it, and whether it blocks."""

    category: str
    on_command: list[str]
    on_path: list[str]
    blocks: bool

    def give_to(self, actor: Actor, successor: Entry) -> None:
        if successor.kind == Kind.RULE:
            services.configure(actor, successor, **vars(self))
        elif self.blocks:
            message = "One of these blocks tool calls, which only a rule can. Keep the kind `rule`."
            raise AisquareError("invalid_state", message, successor.uid)


def combined(entries: Sequence[Entry], blocks: bool | None = None) -> RuleTriggers:
    """Return the triggers of all these rules. Unless `blocks` is given, they block as before."""
    rules = [entry for entry in entries if entry.kind == Kind.RULE]
    # Globs that were only proposed must not become part of an active rule.
    standing = [entry for entry in rules if entry.status == Status.ACTIVE]
    sides = [Rule.of(entry) for entry in standing or rules]
    blocking = [side for side in sides if side.refuses]
    if blocks is None and blocking:
        for side in sides:
            if not _is_within(side, blocking):
                message = (
                    f"Rule {blocking[0].entry.short_id} blocks calls and {side.entry.short_id} "
                    "does not, and one rule cannot do both. First make them alike, with "
                    "`aisquare rule edit ID --block` or `--no-block`."
                )
                raise AisquareError("invalid_state", message, side.entry.uid)
    return RuleTriggers(
        category=next((side.category for side in sides if side.category), ""),
        on_command=[glob for side in sides for glob in side.on_command],
        on_path=[glob for side in sides for glob in side.on_path],
        blocks=bool(blocking) if blocks is None else blocks,
    )


def end_block(actor: Actor, entry: Entry) -> None:
    services.configure(actor, entry, blocks=False)


def loses_block(old: Entry, successor: Entry) -> bool:
    """Return whether a call that `old` blocks would pass once `successor` replaces it."""
    if old.kind != Kind.RULE or old.status != Status.ACTIVE:
        return False
    rules = {rule.entry_id: rule for rule in Rule.objects.filter(entry__in=[old, successor])}
    blocking = {key: rule for key, rule in rules.items() if rule.refuses}
    if old.pk not in blocking:
        return False
    return successor.pk not in blocking or not _is_within(
        blocking[old.pk], [blocking[successor.pk]]
    )


def refuse_lost_block(old: Entry, successor: Entry) -> None:
    if loses_block(old, successor):
        message = (
            f"Rule {old.short_id} blocks calls that would then pass. To reword it, use `aisquare "
            f"context edit`. To end the block: aisquare rule edit {old.short_id} --no-block"
        )
        raise AisquareError("invalid_state", message, old.uid)


def _is_within(rule: Rule, others: Sequence[Rule]) -> bool:
    """Return whether each of the rule's globs, read as plain text, matches a glob of `others`."""
    commands = [glob for other in others for glob in other.on_command]
    paths = [glob for other in others for glob in other.on_path]
    return all(
        own in commands
        or any(globs.matches_command(glob, shellcalls.read(own)) for glob in commands)
        for own in rule.on_command
    ) and all(
        own in paths or any(globs.matches_path(glob, own.split("/")) for glob in paths)
        for own in rule.on_path
    )
