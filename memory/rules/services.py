"""Adds a rule, and changes its category, its globs and whether it blocks."""

from collections.abc import Sequence

from memory.access import rights
from memory.access.actors import Actor
from memory.access.roles import Capability
from memory.core import intake, limits
from memory.core.errors import AisquareError
from memory.entries import creation, edits, storage
from memory.entries.creation import Remembered
from memory.models import Entry, Kind
from memory.projects import places
from memory.rules import globs, policies
from memory.rules.models import Rule
from memory.store.transactions import writing


def add(
    actor: Actor,
    place: places.Place,
    text: str,
    *,
    category: str = "",
    pool: str | None = None,
    on_command: Sequence[str] = (),
    on_path: Sequence[str] = (),
    blocks: bool = False,
    source: str = "",
    local: bool = False,
    supersedes: Entry | None = None,
) -> Remembered:
    """Add a rule. Unless the user gave it or is quoted, it starts as a proposal.

    Adding the same text again can only add globs. A rule that supersedes another inherits its
    category, globs and block.
    """
    if supersedes:
        pool, former = pool or supersedes.pool, Rule.of(supersedes)
        category, blocks = category or former.category, blocks or former.blocks
        if not (on_command or on_path):
            on_command, on_path = former.on_command, former.on_path
    draft = creation.EntryDraft(text, pool, Kind.RULE, source=source, local=local)
    return add_draft(
        actor,
        place,
        draft,
        category=category,
        on_command=on_command,
        on_path=on_path,
        blocks=blocks,
        supersedes=supersedes,
    )


def add_draft(
    actor: Actor,
    place: places.Place,
    draft: creation.EntryDraft,
    *,
    category: str,
    on_command: Sequence[str],
    on_path: Sequence[str],
    blocks: bool,
    supersedes: Entry | None = None,
) -> Remembered:
    """Add a rule from a draft, which may also give it a title, tags and files."""
    with writing():
        twin = storage.twin_of(creation.build(actor, place, draft))
        result = creation.remember(actor, place, draft, supersedes)
        entry, was_standing = result.entry, bool(twin and twin.is_standing)
        if entry.kind != Kind.RULE or (was_standing and not actor.has_users_word):
            if on_command or on_path or blocks:
                actor.require_users_word("change where this rule acts")
            return result
        # When a person adopts a proposal, drop the agent's globs, which the person has not seen.
        old = Rule.of(entry) if was_standing or not actor.has_users_word else Rule()
        configure(
            actor,
            entry,
            category=category or None,
            on_command=[*old.on_command, *on_command],
            on_path=[*old.on_path, *on_path],
            blocks=blocks or old.blocks,
        )
    return result


def configure(
    actor: Actor,
    entry: Entry,
    *,
    category: str | None = None,
    on_command: Sequence[str] | None = None,
    on_path: Sequence[str] | None = None,
    blocks: bool | None = None,
) -> Rule:
    """Save a rule's category, globs and block. An argument of None leaves its field as it is."""
    with writing():
        rule = Rule.objects.filter(entry=entry).first() or Rule(entry_id=entry.pk)
        before, blocked = rule.attributes(), rule.blocks
        if category is not None:
            rule.category = intake.line(category, "category", most=limits.NAME_CHARS).lower()
        if on_command is not None:
            rule.on_command = checked_globs(on_command)
        if on_path is not None:
            rule.on_path = checked_globs(on_path)
        rule.blocks = blocked if blocks is None else blocks
        if rule.attributes() == before:
            return rule
        if rule.blocks or blocked:
            actor.require_person("make a rule block, or change one that does")
        fresh = Entry.objects.get(pk=entry.pk)
        if rule.acts or rule.on_command or rule.on_path:
            rights.require(actor, Capability.POLICY, fresh.project_id, "set a policy", fresh.uid)
        policies.guard(fresh)
        edits.require_right(actor, fresh)
        if rule.blocks and not (rule.on_command or rule.on_path):
            message = "A rule cannot block without a glob. Give --on-command or --on-path."
            raise AisquareError("invalid_value", message)
        if rule.blocks and fresh.author_kind != actor.kind:
            # Make the person its author, so that agents' feedback cannot turn it into a warning.
            storage.sign(fresh, actor)
            storage.update(actor, fresh, "adopted")
        rule.entry = entry
        rule.accepted |= bool(on_command or on_path or blocks)
        rule.save()
        storage.touch(entry.pk)
    return rule


def checked_globs(typed: Sequence[str]) -> list[str]:
    """Return the globs cleaned, or raise an error for one that is empty, too wide or a secret."""
    for glob in typed:
        if not glob.strip(" /.;&|()'\"") or glob.lstrip().startswith("#"):
            message = (
                f"The glob {glob[:40]!r} names nothing. Give one such as 'git push*' or '*.lock'."
            )
            raise AisquareError("invalid_value", message)
        if len(globs.alternatives(glob[: limits.PATH_CHARS])) > globs.MAX_ALTERNATIVES:
            message = f"A glob's braces may give {globs.MAX_ALTERNATIVES} choices. Use * instead."
            raise AisquareError("invalid_value", message)
        if intake.line(glob, "glob", required=True, most=limits.PATH_CHARS).count("[redacted:"):
            message = "A glob seems to hold a secret, which is never stored. Put * in its place."
            raise AisquareError("invalid_value", message)
    return intake.names(typed, "glob", most=limits.GLOBS, each=limits.PATH_CHARS)
