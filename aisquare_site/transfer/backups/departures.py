"""Keeps entries that a team has withdrawn or purged since a backup out of the restored store."""

import secrets
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

from django.db.models import Exists, OuterRef, Q

from memory.accounts.models import Membership
from memory.core.iterables import batches
from memory.entries import purges, storage
from memory.exchange import parts
from memory.models import OWNER_ID, Entry, User
from memory.models.entries import scope_of
from memory.search import indexes
from memory.store import failures, location
from memory.store.transactions import writing
from memory.sync import records
from memory.sync.models import Listing, Synced
from memory.sync.server import feed

# A listing whose entry is gone is a purge that no client has asked about yet.
_GONE = (
    "SELECT scope, uid, state, fingerprint FROM memory_listing"
    " WHERE state != 'live' OR entry_id IS NULL"
)
_PRIVATE = "SELECT uid, owner_id, local FROM memory_entry WHERE local OR project_id IS NULL"


@dataclass
class Departures:
    """The entries that have left a team's pools, as read from the live store."""

    # The pool, id, state and fingerprint of each entry that has left a feed.
    gone: list[tuple[str, str, str, str]] = field(default_factory=list)
    # By id, the owner of each private entry and whether it is local.
    private: dict[str, tuple[int, bool]] = field(default_factory=dict)


def read() -> Departures:
    """Read the departures from the store that is about to be replaced, even if old or damaged."""
    found = Departures()
    with suppress(*failures.STORE_ERRORS):
        if location.exists():
            with location.connected() as live:
                found.gone = live.execute(_GONE).fetchall()
                rows = live.execute(_PRIVATE).fetchall()
                found.private = {uid: (owner, bool(local)) for uid, owner, local in rows}
    return found


def repeat(departures: Departures) -> None:
    """Apply the departures to the open store, which is the staged backup."""
    by_pool = defaultdict(list)
    for scope, uid, state, fingerprint in departures.gone:
        how = feed.WITHDRAWN if state == feed.WITHDRAWN else feed.PURGED
        by_pool[scope].append(feed.tombstone(uid, how, Listing(fingerprint=fingerprint)))
    with writing():
        _keep_private(departures.private)
        erased = sum(_erase(scope, items) for scope, items in by_pool.items())
    if erased:
        purges.scrub()


def _keep_private(private: dict[str, tuple[int, bool]]) -> None:
    """Make entries private again that were made local or moved to a user pool since the backup.

    On a member's machine only local entries need this, because sync repeats a move to the user
    pool.
    """
    is_hosted = Exists(Membership.objects.filter(project=OuterRef("project")))
    is_synced = Exists(Synced.objects.filter(entry=OuterRef("pk")))
    for uids in batches(private):
        shared = Entry.objects.filter(uid__in=uids, local=False, project__isnull=False)
        local = Q(uid__in=[uid for uid in uids if private[uid][1]])
        for entry in list(shared.filter(is_hosted | (is_synced & local))):
            owner_id, entry.local = private[entry.uid]
            if User.objects.filter(pk=owner_id).exists():
                entry.owner_id = owner_id
            if not entry.local:
                entry.project_id, entry.scope = None, scope_of(entry.owner_id, None)
            if storage.twin_of(entry):
                entry.fingerprint = secrets.token_hex(16)
            # Keep the old stamp, so that the author's later changes replace this version.
            entry.save()
            parts.of(entry.kind).follow_pool(entry)
            indexes.of_entries().index([entry])


def _erase(scope: str, tombstones: list[feed.FeedItem]) -> int:
    user = scope.removeprefix("user:")
    pool = (
        records.SyncPool(scope, OWNER_ID, "")
        if user == scope
        else records.SyncPool(None, int(user), "")
    )
    erased = 0
    for items in batches(tombstones):
        purged = [item.uid for item in items if item.state == feed.PURGED]
        if entries := list(pool.entries().filter(uid__in=purged)):
            purges.erase_with_quotes(entries, scope)
        withdrawn = pool.entries().filter(uid__in=[item.uid for item in items])
        erased += len(entries) + purges.erase_all(withdrawn, scope)
        feed.append(pool, items)
    return erased
