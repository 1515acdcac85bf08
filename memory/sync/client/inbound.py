"""Pulls changes from the server. An entry with an unsent local change waits for the next push."""

from collections.abc import Callable, Iterator
from functools import partial

from django.db import transaction

from memory.core import limits
from memory.core.errors import AisquareError
from memory.core.iterables import batches
from memory.exchange import parts
from memory.models import Entry, Kind
from memory.store.transactions import writing
from memory.sync import records, storage, validation
from memory.sync.client import departures, replicas, threads
from memory.sync.client.replicas import ACTOR, HELD, LEFT, MISSING, PURGED, PoolClient
from memory.sync.models import Listing, Synced
from memory.sync.protocol import FeedResponse, FetchResponse, SyncRecord

# An edit holds the write lock about as long as this many new notes.
EDIT_WEIGHT = 5


def pull(client: PoolClient) -> None:
    """Read the pool's feed and save what changed.

    The cursor moves only after a page is saved, so an interrupted sync resumes from there.
    """
    _fetch_wanted(client)
    feed = _next_page(client)
    with client.progress(f"Receiving {client.name}", len(feed.items) + feed.left) as advance:
        while True:
            _apply_page(client, feed, advance)
            client.keep(cursor=feed.cursor)
            if not feed.left:
                break
            feed = _next_page(client)
    _fetch_wanted(client)


def _next_page(client: PoolClient) -> FeedResponse:
    feed = client.ask("feed", FeedResponse, after=client.replica.cursor)
    if client.replica.capabilities not in ([], feed.capabilities):
        retry_refused(client)
    client.keep(edition=feed.edition, capabilities=feed.capabilities)
    return feed


def retry_refused(client: PoolClient) -> None:
    """Clear the pool's refusals, so that those changes are sent again."""
    if (refused := client.rows.exclude(refused="")).exists():
        with writing():
            refused.update(refused="", reason="")


def _apply_page(client: PoolClient, feed: FeedResponse, advance: Callable[[int], None]) -> None:
    live = []
    for items in batches(feed.items, limits.SYNC_BATCH):
        rows = client.rows.filter(uid__in=[uid for uid, *_ in items])
        held = set(rows.values_list("uid", "base", "revision"))
        by_state: dict[str, list[str]] = {state: [] for state in Listing.State.values}
        for uid, state, stamp, revision in items:
            if (uid, stamp, revision) not in held:
                by_state.get(state, []).append(uid)
        departures.erase_purged(client, by_state[Listing.State.PURGED])
        departures.drop_withdrawn(client, by_state[Listing.State.WITHDRAWN], edited=False)
        live += by_state[Listing.State.LIVE]
    advance(len(feed.items) - len(live))
    _fetch(client, live, advance)


def _fetch_wanted(client: PoolClient) -> None:
    wanted = client.rows.filter(wanted=True).order_by("pk").values_list("uid", flat=True)
    for uids in batches(list(wanted), limits.SYNC_BATCH):
        if absent := set(uids) - _fetch(client, uids):
            # If it has left the server, the feed says so.
            with writing():
                client.rows.filter(uid__in=absent, state=MISSING).delete()
                client.rows.filter(uid__in=absent).exclude(base="").update(wanted=False)


def _fetch(
    client: PoolClient, uids: list[str], advance: Callable[[int], None] = lambda done: None
) -> set[str]:
    """Fetch and save these entries. Return the ids that the server had."""
    found: set[str] = set()
    for fetched in _replies(client, uids):
        found.update(ids := [record.id for record in fetched])
        known = Entry.objects.filter(uid__in=ids).exists()
        is_heavy = known or any(record.page or record.skill for record in fetched)
        for batch in batches(fetched, limits.SYNC_BATCH // (EDIT_WEIGHT if is_heavy else 1)):
            IncomingBatch(client, batch).save()
            advance(len(batch))
    return found


def _replies(client: PoolClient, uids: list[str]) -> Iterator[list[SyncRecord]]:
    """Yield batches of records, fetching the next batch while the caller saves one."""
    arrived: list[SyncRecord] = []
    while uids:
        asked, uids = uids[: limits.SYNC_BATCH], uids[limits.SYNC_BATCH :]
        coming = threads.run_in_thread(partial(client.ask, "fetch", FetchResponse, ids=asked))
        yield arrived
        reply = coming.result()
        arrived, uids = reply.records, reply.more + uids if reply.records else uids
    yield arrived


class IncomingBatch:
    """Saves one batch of fetched records. They are validated before the write lock is taken."""

    def __init__(self, client: PoolClient, batch: list[SyncRecord]) -> None:
        self.client, self.pool = client, client.pool
        self.records: dict[str, SyncRecord] = {}
        self.failures: dict[str, str] = {}
        self.saved: dict[str, Entry] = {}
        for record in batch:
            try:
                self.records[record.id] = validation.checked(self.pool, record)
            except AisquareError as problem:
                self.records[record.id], self.failures[record.id] = record, problem.message

    def save(self) -> None:
        with writing():
            rows = self.client.rows_of(list(self.records))
            entries = Entry.objects.in_bulk(list(self.records), field_name="uid")
            keys = [entry.pk for entry in entries.values()]
            unsent = set(self.client.unsent().filter(pk__in=keys).values_list("pk", flat=True))
            new = []
            for uid, row in list(rows.items()):
                entry, row.wanted = entries.get(uid), False
                if entry and self._discard_refused_change(row, entry):
                    unsent.discard(entry.pk)
                if _is_departing(self.pool, row, entry) or (entry and entry.pk in unsent):
                    rows = rows if row.pk else {key: r for key, r in rows.items() if key != uid}
                elif entry and (entry.local or entry.scope != self.pool.scope):
                    row.state, row.wanted = MISSING, not entry.local
                elif entry and uid not in self.failures:
                    self._save_one(uid, entry)
                elif uid not in self.failures:
                    new.append(uid)
            self._create(new)
            self._record_results(rows)
            replicas.save(list(rows.values()), "entry_id")

    def _discard_refused_change(self, row: Synced, entry: Entry) -> bool:
        """Move a refused local change into the history if the team has a newer version.

        Return whether it did.
        """
        record = self.records[row.uid]
        is_overtaken = row.base and row.digest != record.digest and row.uid not in self.failures
        if not (is_overtaken and row.refused == entry.stamp):
            return False
        row.refused = ""
        lost = storage.as_overruled(self.pool, records.one(self.pool, entry), self.pool.user)
        self.records[row.uid] = record.but(overruled=[*record.overruled, lost])
        self.client.notes.append(
            f"The team changed {entry.short_id}, so your refused change gave way. "
            f"It is in `aisquare context history {entry.short_id}`."
        )
        return True

    def _create(self, uids: list[str]) -> None:
        plain = [self.records[uid] for uid in uids if self.records[uid].kind != Kind.SKILL]
        new = [(storage.unsaved(self.pool, record), record) for record in plain]
        try:
            with transaction.atomic():
                storage.create(ACTOR, self.pool, new)
            self.saved |= {entry.uid: entry for entry, _ in new}
            self.client.tally["pulled"] += len(new)
        except AisquareError:
            pass
        for uid in uids:
            if uid not in self.saved or self.records[uid].overruled:
                self._save_one(uid, self.saved.get(uid))

    def _save_one(self, uid: str, entry: Entry | None) -> None:
        record = self.records[uid]
        try:
            with transaction.atomic():
                if entry is None:
                    entry = storage.unsaved(self.pool, record)
                    storage.create(ACTOR, self.pool, [(entry, record)])
                    self.client.tally["pulled"] += 1
                    self.saved[uid] = entry
                self._update(entry, record)
                self.saved[uid] = entry
        except AisquareError as problem:
            self.saved.pop(uid, None)
            self.failures[uid] = problem.message

    def _update(self, entry: Entry, record: SyncRecord) -> None:
        stored = records.one(self.pool, entry)
        if record.page and stored.page and self._is_slug_taken(record.page.slug, entry):
            record = record.but(page=record.page.model_copy(update={"slug": stored.page.slug}))
        times = "created_at", "updated_at"
        has_history = all(storage.holds(entry, version) for version in record.overruled)
        if not (has_history and record.matches(stored, "superseded_by", *times)):
            storage.overwrite(ACTOR, self.pool, entry, record, stored)
            self.client.tally["pulled"] += entry.uid not in self.saved
        elif not record.matches(stored):
            storage.retime(entry, record)

    def _is_slug_taken(self, slug: str, entry: Entry) -> bool:
        return parts.of(Kind.PAGE).namesakes(entry, slug).exists()

    def _record_results(self, rows: dict[str, Synced]) -> None:
        """Record what was saved. An entry that lacks its successor or slug is fetched again."""
        successors = {e.pk: self.records[uid].superseded_by for uid, e in self.saved.items()}
        orphans = storage.link_successors(self.pool, {k: s for k, s in successors.items() if s})
        for uid, entry in self.saved.items():
            row, record = rows[uid], self.records[uid]
            row.entry_id, row.state, row.stamp = entry.pk, HELD, entry.stamp
            row.base, row.revision, row.digest = record.stamp, record.revision, record.digest
            row.fingerprint, row.unanswered, row.reason = entry.fingerprint, "", ""
            lacks_slug = bool(
                record.page and parts.of(Kind.PAGE).name_of(entry) != record.page.slug
            )
            row.wanted = entry.pk in orphans or lacks_slug
        for uid, reason in self.failures.items():
            if (failed := rows.get(uid)) and failed.state != PURGED and not failed.refused:
                is_new = failed.pk is None or failed.state == MISSING
                failed.state = MISSING if is_new else failed.state
                failed.wanted, failed.reason = True, reason


def _is_departing(pool: records.SyncPool, row: Synced, entry: Entry | None) -> bool:
    if row.pk is None or row.state in (MISSING, LEFT):
        return False
    return entry is None or entry.local or entry.scope != pool.scope or row.state == PURGED
