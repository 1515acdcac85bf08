"""Limits what a write may do to an entry that a team shares."""

import secrets
from copy import copy
from itertools import pairwise

from memory import kinds, signals
from memory.access import signatures
from memory.access.actors import Actor, ActorKind
from memory.core.errors import AisquareError
from memory.kinds import EntryWrite
from memory.models import OWNER_ID, Entry, Revision, User

REPEATED = "repeated"
_STORED = ("uid", "owner_id", "project_id", "local", "teammate", "kind", "status", "pinned")


def is_teammates(actor: Actor, entry: Entry) -> bool:
    """Return whether an entry is shared, and another user added it or wrote any of it."""
    name = signatures.teammate_of(actor)
    is_signed = (entry.owner_id, entry.teammate) == (actor.user_id, name)
    return entry.is_shared and not (is_signed and _later_writers(entry) <= {name})


def _later_writers(entry: Entry) -> set[str]:
    """Return the users who changed or repeated an entry's words. The store's own user is ""."""
    if not (names := list(User.objects.exclude(pk=OWNER_ID).values_list("username", flat=True))):
        return set()
    authors = {
        revision.author
        for before, revision in pairwise(Revision.objects.filter(entry=entry).iterator(20))
        if revision.words != before.words or revision.action == REPEATED
    }
    return {next((name for name in names if _is_of(author, name)), "") for author in authors}


def _is_of(author: str, user: str) -> bool:
    return signatures.unsigned(author, user) != author or author.endswith(f"~{user}")


def stored(actor: Actor, entry: Entry) -> Entry | None:
    """Return the entry as it is before this change, or None if the system makes the change."""
    if actor.kind == ActorKind.SYSTEM:
        return None
    return Entry.objects.filter(pk=entry.pk, uid=entry.uid).only(*_STORED).first()


def takes_from_team(actor: Actor, old: Entry, new: Entry) -> bool:
    """Return whether a change would make a teammate's entry private, or move it elsewhere."""
    return (new.local or new.project_id != old.project_id) and is_teammates(actor, old)


def make_copy(actor: Actor, old: Entry, write: EntryWrite) -> None:
    """Turn the entry of a write into an unsaved copy of itself, which belongs to the actor."""
    entry, write.copy_of = write.entry, copy(write.entry)
    entry.pk, entry._state.adding, entry._state.fields_cache = None, True, {}
    entry.uid, entry.revision, entry.owner_id = "", 1, actor.user_id
    entry.disputed = entry.clashed = False
    if entry.project_id == old.project_id:
        # A pool holds a text once, and the original keeps the fingerprint.
        entry.fingerprint = secrets.token_hex(16)
    kinds.of(entry).prepare_copy(write, old)
    write.warnings.append(
        f"Entry {old.short_id} is {whose(old)}, so it stays with the team. This is your copy."
    )


def whose(entry: Entry) -> str:
    """Return the words that say which teammate an entry belongs to."""
    return f"{entry.teammate}'s" if entry.teammate else "a teammate's too"


def refuse_private_successor(actor: Actor, old: Entry, new: Entry) -> None:
    """Raise if a teammate's entry would be replaced by one that the team cannot see."""
    successor = new.superseded_by if new.status != old.status else None
    if successor and takes_from_team(actor, old, successor):
        message = (
            f"Entry {old.short_id} is a teammate's, and the team would not see what replaces it. "
            "Share the new entry in this project, or keep both."
        )
        raise AisquareError("not_allowed", message, old.uid)


def require_right(old: Entry, new: Entry) -> None:
    """Refuse a change to one of the team's entries that its server would refuse."""
    if message := refusal(old, new):
        raise AisquareError("not_allowed", message, new.uid)


def refusal(old: Entry, new: Entry) -> str:
    """Return why the team's server would refuse this change, or "" if it would not."""
    return min(signals.ask(signals.refusals_requested, old=old, new=new), default="")
