"""What sets a rule apart from a plain entry: its globs, and whether it blocks tool calls.

Every hook loads this module, so it imports the services only when a rule is written.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from memory.access.actors import Actor
from memory.kinds import EntryKind, EntryWrite
from memory.models import Entry, Status
from memory.rules.models import Rule


class RuleKind(EntryKind):
    related = ("rule",)

    def effects(self, entry: Entry, audience: str) -> list[str]:
        from memory.rules import effects

        return effects.of(entry, audience)

    def check_change(self, entry: Entry) -> None:
        from memory.rules import policies

        policies.guard(entry)

    def check_successor(self, entry: Entry, successor: Entry) -> None:
        from memory.rules import succession

        succession.refuse_lost_block(entry, successor)

    def hand_on(self, actor: Actor, entry: Entry, successor: Entry) -> None:
        from memory.rules import succession

        # Without its globs, a rule for some files would hold everywhere.
        if entry.status == Status.ACTIVE:
            succession.combined([entry], blocks=False).give_to(actor, successor)

    def is_reserved(self, entry: Entry) -> bool:
        return Rule.of(entry).blocks

    def is_policy(self, entry: Entry) -> bool:
        return Rule.objects.filter(entry=entry, acts=True, advised_by="").exists()

    @contextmanager
    def saving(self, actor: Actor, writes: Sequence[EntryWrite], action: str) -> Iterator[None]:
        """Give a copy of a rule the globs of its original."""
        yield
        for write in writes:
            if write.copy_of and (rule := Rule.objects.filter(entry=write.copy_of).first()):
                rule.pk, rule.entry = None, write.entry
                rule.save(force_insert=True)

    @contextmanager
    def merging(
        self, actor: Actor, sources: Sequence[Entry], keeper: Entry, **options: Any
    ) -> Iterator[None]:
        """Make the merged rule act where its sources did. The option `blocks` settles a doubt."""
        from memory.rules import succession

        triggers = succession.combined(sources, options.get("blocks"))
        yield
        triggers.give_to(actor, keeper)
        if options.get("blocks") is False:
            for other in sources:
                if other is not keeper:
                    succession.end_block(actor, other)

    def exported(self, entry: Entry) -> dict[str, Any]:
        return Rule.of(entry).attributes()

    def import_fields(self, actor: Actor, entry: Entry, fields: Mapping[str, Any]) -> None:
        """Save the rule's globs. As with a pin, only a person's import makes it block."""
        from memory.rules import services

        services.configure(
            actor,
            entry,
            category=fields["category"],
            on_command=fields["on_command"],
            on_path=fields["on_path"],
            blocks=fields["blocks"] and actor.is_person,
        )
