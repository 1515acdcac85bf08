"""Merges several entries into one, which takes the new text and supersedes the others."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from memory import kinds
from memory.access.actors import Actor
from memory.core.errors import AisquareError
from memory.entries import authorship, creation, edits, storage
from memory.models import Entry, Kind, Pool, Status
from memory.projects import places
from memory.store.transactions import writing

MAX_ENTRIES = 20
_MERGED_FIELDS = ("project_id", "text", "title", "kind", "tags", "files", "pinned", "local")


def proposal(entries: Sequence[Entry]) -> creation.EntryDraft:
    """Return a draft that keeps every text, tag and file, for every session that had one."""
    _refuse_unmergeable(entries)
    has_rule = any(e.kind == Kind.RULE and e.status == Status.ACTIVE for e in entries)
    one_project = len({entry.scope for entry in entries}) == 1 and entries[0].project_id
    return creation.EntryDraft(
        text="\n\n".join(dict.fromkeys(entry.text for entry in entries)),
        pool=Pool.PROJECT if one_project else Pool.USER,
        kind=Kind.RULE if has_rule else entries[0].kind,
        title=next((entry.title for entry in entries if entry.title), ""),
        tags=list(dict.fromkeys(tag for entry in entries for tag in entry.tags)),
        files=list(dict.fromkeys(file for entry in entries for file in entry.files)),
        pinned=any(entry.pinned for entry in entries),
        local=any(entry.local for entry in entries),
    )


def merge(
    actor: Actor,
    place: places.Place,
    entries: Sequence[Entry],
    draft: creation.EntryDraft,
    **options: Any,
) -> Entry:
    """Merge entries. A merged rule acts where they did, and proposals merge into a proposal.

    `options` go to the `merging` of each kind.
    """
    actor.require_person("merge entries")
    merged = creation.build(actor, place, draft)
    with writing():
        sources = _locked(entries)
        if merged.project_id:
            places.register(place)
        rules = [entry for entry in sources if entry.kind == Kind.RULE]
        is_proposal = merged.kind == Kind.RULE and rules and all(map(edits.was_proposed, rules))
        keeper = min(sources, key=lambda entry: _keeper_first(entry, merged))
        why = authorship.merged_why(sorted(sources, key=lambda one: one.pk), merged.author)
        with ExitStack() as stack:
            for kind in sorted({entry.kind for entry in [*sources, merged]}):
                stack.enter_context(kinds.named(kind).merging(actor, sources, keeper, **options))
            for name in _MERGED_FIELDS:
                setattr(keeper, name, getattr(merged, name))
            # A harmful text must not become a rule to follow by being merged.
            keeper.is_warning = any(entry.is_warning for entry in sources)
            keeper.status = Status.PROPOSED if is_proposal else Status.ACTIVE
            keeper.superseded_by, keeper.origin = None, ""
            storage.sign(storage.normalise(keeper), actor)
            keeper.why = why
            storage.refuse_twin(keeper)
            storage.update(actor, keeper, "merged")
        for other in sources:
            if other is not keeper:
                edits.supersede(actor, other, keeper)
    return keeper


def _keeper_first(entry: Entry, merged: Entry) -> tuple[bool, bool, int]:
    """Return a sort key that puts first the entry which should survive the merge.

    A pool holds a text once, so an entry that already has the merged text must be that one.
    """
    return entry.scope != merged.scope, entry.fingerprint != merged.fingerprint, entry.pk


def _locked(entries: Sequence[Entry]) -> list[Entry]:
    """Read the entries again under the lock. Raise if one was purged."""
    fresh = Entry.objects.select_for_update().in_bulk([entry.pk for entry in entries])
    for entry in entries:
        if entry.pk not in fresh:
            raise AisquareError("not_found", f"Entry {entry.short_id} was purged.", entry.uid)
    sources = list(fresh.values())
    _refuse_unmergeable(sources)
    return sources


def _refuse_unmergeable(entries: Sequence[Entry]) -> None:
    if not 2 <= len(entries) <= MAX_ENTRIES:
        raise AisquareError("invalid_value", f"Choose from 2 to {MAX_ENTRIES} entries to merge.")
    for entry in entries:
        if entry.status == Status.DELETED:
            message = f"Entry {entry.short_id} is removed. Restore it first, or leave it out."
            raise AisquareError("invalid_state", message, entry.uid)
