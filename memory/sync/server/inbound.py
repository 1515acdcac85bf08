"""Saves the changes that a client pushes. One that is refused does not affect the others."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction

from memory.access.actors import Actor
from memory.core import stamps
from memory.core.errors import AisquareError
from memory.core.threeway import Merged
from memory.entries import teams
from memory.exchange import parts
from memory.models import Entry, Kind, Status
from memory.store.transactions import writing
from memory.sync import records, storage, validation
from memory.sync.models import Listing
from memory.sync.protocol import ChangeOutcome, PushedChange, Result, SyncRecord
from memory.sync.server import feed, merges, permissions, versions

TIME_FIELDS = ("created_at", "updated_at")


@dataclass
class IncomingChange:
    """A pushed change that has been validated and is ready to be saved."""

    change: PushedChange
    # Checked, and on the server's clock.
    record: SyncRecord
    # As the server would store it if it were new.
    as_new: SyncRecord
    unsaved: Entry


def receive(
    actor: Actor, pool: records.SyncPool, changes: Sequence[PushedChange]
) -> list[ChangeOutcome]:
    """Save a client's changes to the pool, and return the outcome of each."""
    receiver, now, batch = ChangeReceiver(actor, pool), stamps.clock(), {}
    for change in changes:
        try:
            record = versions.on_server_clock(change, validation.checked(pool, change.record), now)
            as_new = permissions.believed(actor, pool, record, None)
            batch[record.id] = IncomingChange(change, record, as_new, storage.unsaved(pool, as_new))
        except AisquareError as problem:
            receiver.refuse(change.record.id, problem)
    if batch:
        with writing():
            feed.lock_feed(pool)
            receiver.save_batch(list(batch.values()))
    return list(receiver.outcomes.values())


class ChangeReceiver:
    """Saves one batch of changes under the feed's lock, and collects their outcomes."""

    def __init__(self, actor: Actor, pool: records.SyncPool) -> None:
        self.actor, self.pool = actor, pool
        self.outcomes: dict[str, ChangeOutcome] = {}
        self.saved: dict[str, feed.FeedItem] = {}
        self.successors: dict[int, str] = {}
        # These need not be read back to know what the server holds.
        self.stored_as_sent: dict[str, tuple[Entry, SyncRecord]] = {}
        # The versions that were merged with a concurrent one, as they were sent.
        self.merged_versions: dict[str, SyncRecord] = {}

    def save_batch(self, batch: list[IncomingChange]) -> None:
        """Save the changes: those that are plainly new in bulk, and the rest one by one."""
        uids, texts = [a.record.id for a in batch], [a.unsaved.fingerprint for a in batch]
        self.listed = {row.uid: row for row in feed.listings(self.pool).filter(uid__in=uids)}
        purged = Listing.objects.filter(state=feed.PURGED, fingerprint__in=texts)
        self.purged = {row.fingerprint: row for row in purged if row.scope == self.pool.scope}
        known = {*self.listed, *Entry.objects.filter(uid__in=uids).values_list("uid", flat=True)}
        taken = {*self.purged, *storage.twins(self.pool, (a.unsaved for a in batch))}
        plain, others = list[IncomingChange](), list[IncomingChange]()
        for incoming, text in zip(batch, texts, strict=True):
            is_plain = incoming.record.id not in known and text not in taken
            (plain if is_plain and incoming.record.kind != Kind.SKILL else others).append(incoming)
            taken.add(text)
        for incoming in [*self._try_bulk_insert(plain), *others]:
            try:
                with transaction.atomic():
                    self._save_one(incoming)
            except AisquareError as problem:
                self.refuse(incoming.record.id, problem)
        self._finish(batch)

    def refuse(self, uid: str, problem: AisquareError) -> None:
        entry = self.pool.entries().filter(uid=uid).first()
        is_policy = entry is not None and permissions.is_policy(self.pool, self._record_of(entry))
        self._set_outcome(uid, Result.REFUSED, reason=problem.message, is_policy=is_policy)

    def _try_bulk_insert(self, batch: list[IncomingChange]) -> list[IncomingChange]:
        """Insert new entries in bulk. If one fails, return them all, to be tried one by one."""
        try:
            with transaction.atomic():
                self._add(batch)
        except AisquareError:
            for incoming in batch:
                incoming.unsaved = storage.unsaved(self.pool, incoming.as_new)
            return batch
        return []

    def _add(self, batch: list[IncomingChange]) -> None:
        new = [(incoming.unsaved, incoming.as_new) for incoming in batch]
        storage.create(self.actor, self.pool, new)
        for entry, record in new:
            self._mark_saved(entry, record)
            self._set_outcome(record.id, Result.SAVED)
            if not (record.page or record.kind == Kind.SKILL or record.superseded_by):
                self.stored_as_sent[record.id] = entry, record

    def _save_one(self, incoming: IncomingChange) -> None:
        uid, listing = incoming.record.id, self.listed.get(incoming.record.id)
        entry = Entry.objects.select_for_update().filter(uid=uid).first()
        if entry and entry.scope == self.pool.scope and not entry.local:
            seen = listing.marks.split() if listing else []
            self._set_outcome(uid, self._update(incoming, entry, seen))
        elif gone := self._removal_result(incoming, listing, entry):
            self._set_outcome(uid, gone)
        elif entry:
            message = "The server has this id in another pool. Remember the text anew."
            raise AisquareError("conflict", message)
        elif twin := self._twin_of(incoming, incoming.unsaved):
            self._merge_into_twin(incoming, twin)
        elif namesake := self._namesake_of(incoming):
            self._set_outcome(uid, self._update(incoming, namesake, []), into=namesake.uid)
        else:
            self._add([incoming])

    def _removal_result(
        self, incoming: IncomingChange, listing: Listing | None, entry: Entry | None
    ) -> Result | None:
        """Return PURGED or WITHDRAWN if the entry has left the pool.

        A machine that has not heard of that yet must not bring it back, even under another id.
        """
        if listing and listing.state != feed.WITHDRAWN:
            return Result.WITHDRAWN if entry and listing.entry_id else Result.PURGED
        if listing and (
            incoming.change.base or stamps.mark(incoming.record.stamp) in listing.marks
        ):
            return Result.WITHDRAWN
        purge = None if incoming.change.displaces else self.purged.get(incoming.unsaved.fingerprint)
        is_older = purge and stamps.moment(incoming.record.stamp) < stamps.moment(purge.stamp)
        return Result.PURGED if is_older else None

    def _update(self, incoming: IncomingChange, entry: Entry, seen: list[str]) -> Result:
        """Apply a change to a stored entry. `seen` holds the marks of versions received before."""
        change, stored = incoming.change, self._record_of(entry)
        record = self._believed(incoming.record, stored).but(id=stored.id)
        if stored.clashed and change.base_revision < entry.revision:
            record = record.but(clashed=True, needs_review=True)
        if record.matches(stored, *TIME_FIELDS):
            return Result.SAVED
        result = versions.verdict(change, record, stored, seen)
        if result == Result.OUTDATED:
            is_current = stamps.mark(record.stamp) == stamps.mark(stored.stamp)
            return Result.SAVED if is_current else result
        if result != Result.SAVED:
            return self._reconcile(incoming, entry, record, stored, result)
        if stored.words == record.words and stored.user != record.user:
            # The real author has now sent an entry that a teammate had sent on their behalf.
            entry.owner_id = self.actor.user_id
        winner = self._supersede_if_duplicate(
            incoming, versions.as_next_version(record, stored), stored
        )
        storage.overwrite(self.actor, self.pool, entry, winner, stored)
        self._mark_saved(entry, winner, stamps.mark(record.stamp))
        return result

    def _reconcile(
        self,
        incoming: IncomingChange,
        entry: Entry,
        record: SyncRecord,
        stored: SyncRecord,
        order: Result,
    ) -> Result:
        """Merge two independent versions. The side that loses a conflict is kept in the history."""
        stored = stored.but(changed_by=feed.last_editor(self.pool, entry))
        later, earlier = (record, stored) if order == Result.PREVAILED else (stored, record)
        base = merges.base_of(incoming.change, entry, record, stored)
        merged = merges.merge(base, later, earlier)
        try:
            winner = validation.checked(self.pool, merged.ours)
        except AisquareError:
            # The merged text is over a limit, so the later version wins whole.
            merged, winner = Merged(later, earlier), later
        winner = winner.but(rule=self._believed(winner, stored).rule, changed_by=record.changed_by)
        if not merged.is_clean:
            lost = storage.as_overruled(self.pool, merged.theirs, earlier.changed_by)
            winner = winner.but(overruled=[lost], clashed=True, needs_review=True)
        if record.essence() not in (winner.essence(), merged.theirs.essence()):
            sent = storage.as_overruled(self.pool, record, record.changed_by)
            storage.add_version(self.pool, entry, sent, storage.CONCURRENT)
        if winner.essence() == stored.essence():
            winner = winner.but(stamp=stored.stamp, changed_by=stored.changed_by)
        else:
            is_as_sent = winner.essence() == record.essence()
            stamp = stamps.placed(
                record.stamp if is_as_sent else stamps.now(), stamps.moment(later.stamp)
            )
            winner = versions.as_next_version(
                winner.but(stamp=stamp, updated_at=later.updated_at), stored
            )
        winner = self._supersede_if_duplicate(incoming, winner, stored)
        action = "merged" if merged.is_clean else "edited"
        storage.overwrite(self.actor, self.pool, entry, winner, stored, action)
        self._mark_saved(entry, winner, stamps.mark(record.stamp))
        self.merged_versions[incoming.record.id] = record
        return Result.SAVED if merged.is_clean else order

    def _supersede_if_duplicate(
        self, incoming: IncomingChange, record: SyncRecord, stored: SyncRecord
    ) -> SyncRecord:
        """Return the record, marked as superseded if another entry already has its new text."""
        is_anew = record.text != stored.text or stored.status == Status.DELETED
        twin = self._twin_of(incoming, storage.unsaved(self.pool, record)) if is_anew else None
        return record.but(status=Status.DELETED, superseded_by=twin.uid) if twin else record

    def _merge_into_twin(self, incoming: IncomingChange, twin: Entry) -> None:
        stored = self._record_of(twin)
        record = versions.merged(incoming.as_new, stored)
        # Record in the history that the sender remembered this too.
        if not record.matches(stored) or stored.user != self._sender:
            # The words are the same, so this settles only whether its globs make a policy.
            rule = self._believed(record, stored).rule
            record = record.but(rule=rule, stamp=stamps.now(), changed_by=self._sender)
            record = versions.as_next_version(record, stored)
            storage.overwrite(self.actor, self.pool, twin, record, stored, teams.REPEATED)
        self._mark_saved(twin, record)
        self._set_outcome(incoming.record.id, Result.MERGED, into=twin.uid)

    def _twin_of(self, incoming: IncomingChange, entry: Entry) -> Entry | None:
        """Return the pool's other entry with the same text, if the change may merge into it."""
        twin = storage.twins(self.pool, [entry]).get(entry.fingerprint)
        if twin is None or twin.uid == entry.uid or twin.local or incoming.change.displaces:
            return None
        travels = twin.uid in self.saved or Listing.objects.filter(entry=twin).exists()
        return twin if travels or twin.kind not in records.BY_SETTING else None

    def _namesake_of(self, incoming: IncomingChange) -> Entry | None:
        """Return the pool's active skill of the same name, of which this counts as a version."""
        entry, skill = incoming.unsaved, incoming.as_new.skill
        if not (skill and skill.files and entry.status == Status.ACTIVE):
            return None
        return parts.of(Kind.SKILL).namesakes(entry, entry.title).filter(local=False).first()

    def _finish(self, batch: list[IncomingChange]) -> None:
        """Link successors, add the saved entries to the feed, and complete the outcomes."""
        moved = {uid: outcome.into for uid, outcome in self.outcomes.items() if outcome.into}
        wanted = {key: moved.get(uid, uid) for key, uid in self.successors.items()}
        storage.link_successors(self.pool, wanted)
        feed.append(self.pool, list(self.saved.values()))
        sent = {incoming.record.id: incoming.change.record for incoming in batch}
        held = [
            uid
            for uid, outcome in self.outcomes.items()
            if outcome.result in (Result.SAVED, Result.PREVAILED) and not outcome.into
        ]
        others = Entry.objects.filter(uid__in=set(held) - self.stored_as_sent.keys())
        for entry, record in [*self.stored_as_sent.values(), *records.of(self.pool, list(others))]:
            outcome = self.outcomes[entry.uid]
            outcome.stamp, outcome.digest = entry.stamp, record.essence()
            outcome.revision = entry.revision * record.matches(sent[entry.uid])
        # Until the sender fetches the merged result, its base is the version that it sent.
        for uid, record in self.merged_versions.items():
            if not (outcome := self.outcomes[uid]).revision:
                outcome.stamp, outcome.digest = record.stamp, record.essence()

    def _mark_saved(self, entry: Entry, record: SyncRecord, mark: str = "") -> None:
        self.saved[entry.uid] = feed.FeedItem.of(entry, mark)
        self.stored_as_sent.pop(entry.uid, None)
        if record.superseded_by:
            self.successors[entry.pk] = record.superseded_by

    def _set_outcome(self, uid: str, result: Result, **more: object) -> None:
        self.outcomes[uid] = ChangeOutcome.model_validate({"id": uid, "result": result, **more})

    def _believed(self, record: SyncRecord, stored: SyncRecord | None) -> SyncRecord:
        return permissions.believed(self.actor, self.pool, record, stored)

    def _record_of(self, entry: Entry) -> SyncRecord:
        record = records.one(self.pool, entry)
        # Successors are linked only at the end of a batch.
        return record.but(superseded_by=self.successors.get(entry.pk, record.superseded_by))

    @property
    def _sender(self) -> str:
        return permissions.name_of(self.actor, self.pool)
