"""Checks the capabilities that saving an entry needs on a team server.

The checks compare the entry before and after a change, so no service can forget one.
"""

from collections.abc import Iterator, Sequence

from memory import kinds
from memory.access import audit, rights, viewers
from memory.access.actors import Actor, ActorKind
from memory.access.roles import Capability
from memory.core.errors import AisquareError
from memory.models import Entry, Status

# A capability, the project in which it is needed, and the action for the error message.
Need = tuple[str, str | None, str]
_COMPARED = ("uid", "owner_id", "project_id", "kind", "status", "pinned", "local", "action")


def keep_if_private(entry: Entry) -> None:
    """Make the viewer the owner of an entry that they mark local or move to the user pool."""
    if (viewer := viewers.current()) and (entry.local or entry.project_id is None):
        entry.owner_id = viewer.user_id


def check_new(actor: Actor, entries: Sequence[Entry]) -> None:
    if viewers.current():
        for need in {need for entry in entries for need in _to_hold(actor, entry)}:
            rights.require(actor, *need)


def check_change(actor: Actor, entry: Entry) -> None:
    if viewers.current():
        for need in _to_change(actor, _stored(actor, entry), entry):
            rights.require(actor, *need, entry.uid)


def check_purge(actor: Actor, entry: Entry) -> None:
    if viewers.current():
        stored = _stored(actor, entry)
        needs = [(Capability.DELETE, stored.project_id, "purge an entry"), *_to_touch(stored)]
        for need in needs:
            rights.require(actor, *need, entry.uid)


def note(actor: Actor, entries: Sequence[Entry], action: str) -> None:
    """Add audit records for a write. Admins read them, so they name no private entry."""
    refs: dict[str | None, list[str]] = {}
    for entry in entries if viewers.current() else ():
        is_private = entry.local or entry.project_id is None
        refs.setdefault(entry.project_id, []).append("" if is_private else entry.uid)
    for project_id, named in refs.items():
        audit.record_each(actor, f"entry {action}", project_id, named)


def _stored(actor: Actor, entry: Entry) -> Entry:
    """Return the entry as it is stored. Raise `not_found` if the viewer may not see it."""
    with viewers.viewing(viewers.current()):
        stored = Entry.objects.filter(pk=entry.pk).only(*_COMPARED).first()
    if stored is None:
        audit.record(actor, "change an entry", allowed=False)
        raise AisquareError("not_found", f"No entry has the id {entry.short_id!r}.", entry.uid)
    return stored


def _to_hold(actor: Actor, entry: Entry) -> Iterator[Need]:
    """Yield what an actor needs to save an entry in this state."""
    yield Capability.WRITE, entry.project_id, "write an entry"
    if entry.local:
        yield Capability.WRITE, None, "keep a local entry"
    if entry.is_standing and actor.kind != ActorKind.SYSTEM:
        yield Capability.PIN, entry.project_id, "pin an entry or make a rule stand"


def _to_change(actor: Actor, old: Entry, new: Entry) -> Iterator[Need]:
    """Yield what an actor needs to turn `old` into `new`."""
    is_removed = new.status == Status.DELETED != old.status
    if is_removed or new.project_id != old.project_id or new.local > old.local:
        yield Capability.DELETE, old.project_id, "take an entry out of a pool"
    if not is_removed:
        yield from _to_hold(actor, new)
    if actor.kind != ActorKind.SYSTEM:
        yield from _to_touch(old)


def _to_touch(stored: Entry) -> Iterator[Need]:
    """Yield what any change to this stored entry needs."""
    if stored.is_standing:
        yield Capability.PIN, stored.project_id, "change a pinned entry or a standing rule"
    if kinds.of(stored).is_policy(stored):
        yield Capability.POLICY, stored.project_id, "change a policy"
