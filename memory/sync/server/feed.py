"""Keeps each pool's feed, which lists every entry once, ordered by when it last changed.

Code that writes entries does not update the feed. Instead, the next request lists the entries that
have a new stamp. It does so under a lock and sees only committed rows, so an entry never gets a
position behind a client's cursor.
"""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Q, QuerySet

from memory.access import signatures
from memory.core import limits, stamps
from memory.core.errors import AisquareError
from memory.core.iterables import batches
from memory.entries.overruled import OVERRULED
from memory.models import Entry, Revision, headings
from memory.store import bulk
from memory.store.transactions import lock, writing
from memory.sync import protocol, records
from memory.sync.models import Edition, Listing
from memory.sync.protocol import FetchResponse, OverruledVersion, SyncRecord

PAGE_SIZE = 5_000
MARKS_KEPT = 50
OVERRULED_SENT = 20
# A client that is further behind than this many changes is treated as after a restore.
EDITIONS_SPAN = 1_000_000
REPLY_CHARS = 4 * limits.SYNC_BATCH_BYTES
LIVE, WITHDRAWN, PURGED = Listing.State.LIVE, Listing.State.WITHDRAWN, Listing.State.PURGED
_COLUMNS = ("uid", "entry", "state", "stamp", "revision", "fingerprint")


@dataclass(frozen=True)
class FeedItem:
    """An entry's state, to be written to the feed as a `Listing`."""

    uid: str
    entry_id: int | None
    state: str
    stamp: str
    revision: int = 0
    fingerprint: str = ""
    # The mark of a version that was received but did not become the current one.
    mark: str = ""

    @classmethod
    def of(cls, entry: Entry, mark: str = "") -> "FeedItem":
        return cls(entry.uid, entry.pk, LIVE, entry.stamp, entry.revision, entry.fingerprint, mark)


def lock_feed(pool: records.SyncPool) -> None:
    lock(f"feed {pool.scope}")


def listings(pool: records.SyncPool) -> QuerySet[Listing]:
    return Listing.objects.filter(scope=pool.scope)


def latest(pool: records.SyncPool) -> Edition:
    """Return the feed's newest edition, or an empty one if nothing is listed yet."""
    return Edition.objects.filter(scope=pool.scope).order_by("position").last() or Edition(
        "", "", 0
    )


def require_edition(pool: records.SyncPool, name: str) -> None:
    """Raise a conflict if the client names an edition that this server never had."""
    if name and not Edition.objects.filter(pk=name, scope=pool.scope).exists():
        message = "This is another server, or it was restored from a backup. Sync from the start."
        raise AisquareError("conflict", message, protocol.RESTORED)


def append(pool: records.SyncPool, items: Sequence[FeedItem]) -> None:
    """Move the items to the end of the feed. Call inside a write, after `lock_feed`."""
    if not (by_id := {item.uid: item for item in items}):
        return
    marks: dict[str, str] = {}
    for batch in batches(by_id):
        earlier = listings(pool).filter(uid__in=batch)
        marks |= earlier.values_list("uid", "marks")
        earlier.delete()
    position, rows = latest(pool).position, []
    for item in by_id.values():
        position += 1
        seen = [*marks.get(item.uid, "").split(), item.mark, stamps.mark(item.stamp)]
        kept = " ".join(list(dict.fromkeys(filter(None, seen)))[-MARKS_KEPT:])
        rows.append((*list(vars(item).values())[: len(_COLUMNS)], pool.scope, position, kept))
    bulk.insert(Listing, [*_COLUMNS, "scope", "position", "marks"], rows)
    Edition.objects.create(name=secrets.token_hex(16), scope=pool.scope, position=position)
    Edition.objects.filter(scope=pool.scope, position__lt=position - EDITIONS_SPAN).delete()


def catch_up(pool: records.SyncPool) -> None:
    """List the entries that were written on the server itself. Take no lock if there are none."""
    while _unlisted(pool):
        with writing():
            lock_feed(pool)
            append(pool, _unlisted(pool))


def page(pool: records.SyncPool, after: int, capabilities: list[str]) -> protocol.FeedResponse:
    """Return the page of the feed that follows the position `after`."""
    catch_up(pool)
    edition = latest(pool)
    later = listings(pool).filter(position__gt=after, position__lte=edition.position)
    shown = ("position", "uid", "state", "stamp", "revision")
    rows = list(later.order_by("position").values_list(*shown)[:PAGE_SIZE])
    left = later.filter(position__gt=rows[-1][0]).count() if len(rows) == PAGE_SIZE else 0
    return protocol.FeedResponse(
        edition=edition.name,
        cursor=rows[-1][0] if left else edition.position,
        left=left,
        items=[row[1:] for row in rows],
        capabilities=capabilities,
    )


def fetch(pool: records.SyncPool, uids: list[str]) -> FetchResponse:
    """Return the records of these entries, as many as fit in one reply."""
    listed = listings(pool).filter(uid__in=uids, state=LIVE, entry__isnull=False)
    keys = dict(listed.values_list("uid", "entry"))
    found, room = [], REPLY_CHARS
    for entry, record in records.read(pool, [keys[uid] for uid in uids if uid in keys]):
        record.revision, record.digest = entry.revision, record.essence()
        found.append((entry, record))
        if (room := room - records.size(record)) < 0:
            break
    _add_history(pool, {entry.pk: record for entry, record in found if entry.revision > 1})
    more = uids[uids.index(found[-1][0].uid) + 1 :] if room < 0 else []
    return FetchResponse(records=[record for _, record in found], more=more)


def last_editor(pool: records.SyncPool, entry: Entry) -> str:
    revisions = entry.revisions.exclude(action=OVERRULED).values_list("author", flat=True)
    return _author_name(pool, revisions.last() or entry.author)


def _author_name(pool: records.SyncPool, author: str) -> str:
    return pool.user if author == signatures.USER else author


def _add_history(pool: records.SyncPool, revised: dict[int, SyncRecord]) -> None:
    """Add the last editor and the overruled versions to each record.

    Other earlier versions are not sent, because they may date from before the entry was shared.
    """
    revisions = Revision.objects.filter(entry__in=revised).order_by("entry_id", "number")
    for key, author in revisions.values_list("entry", "author"):
        revised[key].changed_by = _author_name(pool, author)
    for lost in revisions.filter(action=OVERRULED):
        version = OverruledVersion(
            text=lost.text,
            attributes=headings.pack_attributes(lost.attributes),
            author=_author_name(pool, lost.author),
        )
        record = revised[lost.entry_id]
        record.overruled = [*record.overruled, version][-OVERRULED_SENT:]


def _unlisted(pool: records.SyncPool) -> list[FeedItem]:
    own = Listing.objects.filter(entry=OuterRef("pk"), scope=pool.scope)
    changed = pool.entries().filter(
        ~Exists(own.filter(stamp=OuterRef("stamp"))), records.may_start_syncing() | Exists(own)
    )
    rows = changed.order_by().values_list("uid", "pk", "stamp", "revision", "fingerprint")[
        :PAGE_SIZE
    ]
    items = [FeedItem(uid, key, LIVE, stamp, n, text) for uid, key, stamp, n, text in sorted(rows)]
    is_gone = Q(entry=None) | ~Q(entry__in=pool.entries().values("pk"))
    for row in listings(pool).filter(is_gone, state=LIVE)[:PAGE_SIZE]:
        items.append(tombstone(row.uid, WITHDRAWN if row.entry_id else PURGED, row))
    # Live items come last, so that they win over a tombstone with the same id.
    return sorted(items, key=lambda item: item.state == LIVE)


def tombstone(uid: str, state: str, listing: Listing | None) -> FeedItem:
    """Return the item that lists an entry as withdrawn or purged."""
    fingerprint = listing.fingerprint if listing and state == PURGED else ""
    return FeedItem(uid, None, state, stamps.now(), fingerprint=fingerprint)
