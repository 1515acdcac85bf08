"""Keeps a connector's entries in step with its source, using the import service."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from django.db.models import F

from aisquare_site.transfer import provenance
from aisquare_site.transfer.connectors.base import FetchResult
from aisquare_site.transfer.importers import report, services
from aisquare_site.transfer.importers.base import ImportItem, ImportRun, SourceContents
from aisquare_site.transfer.models import Connector, Provenance
from memory.access.actors import Actor, ActorKind
from memory.core.iterables import batches
from memory.core.progress import Progress
from memory.entries import storage
from memory.models import Entry, Status
from memory.projects import places
from memory.store.transactions import writing

# Hooks wait for the write lock, so a large source is saved in parts.
BATCH = 250
RETIRED = "retired"


class ConnectorMirror:
    """Saves what a connector fetched, and archives what its source no longer has."""

    def __init__(self, connector: Connector) -> None:
        self.connector = connector
        self.actor = Actor(
            ActorKind.OUTSIDE, "connector", connector.name, user_id=connector.owner_id
        )
        self.counts = Counter[str]()
        self.warnings: list[str] = []

    def take(self, result: FetchResult, progress: Progress) -> None:
        """Save the fetched items. After a complete fetch, archive the entries that are gone."""
        # Save each successor before the record that it replaced.
        items = sorted(result.items, key=lambda item: bool(item.superseded_by))
        if result.present is not None:
            self._follow_moves(items, result.present)
        with progress("Saving", len(items)) as advance:
            for batch in batches(items, BATCH):
                self._save(batch)
                advance(len(batch))
        for batch in batches(self._diverged_duplicates(items), BATCH):
            self._save(batch)
        if result.present is not None:
            self.retire(result.present, result.spares)

    def retire(self, present: Collection[str], spares: Callable[[Entry], bool]) -> None:
        """Archive entries not `present`, unless a person pinned, rewrote or restored them."""
        keys, rows = set(map(self._key, present)), self.connector.provenance()
        held = {uid for key, uid in rows.values_list("key", "uid") if key in keys}
        ours = self.connector.entries().filter(pinned=False)
        gone = [
            entry for entry in ours.only("uid", "origin", "created_at") if entry.uid not in held
        ]
        # One at a time, since asking `spares` may take a request, and the next may fail.
        for entry in gone:
            if _last_action(entry) != "restored" and not spares(entry):
                with writing():
                    if fresh := ours.filter(pk=entry.pk).first():
                        fresh.status = Status.ARCHIVED
                        storage.update(self.actor, fresh, RETIRED)
                        self.counts[RETIRED] += 1

    def _save(self, items: Sequence[ImportItem]) -> None:
        keys = [self._key(item.key) for item in items]
        known = Provenance.objects.filter(key__in=keys).exclude(ours="")
        theirs = Entry.objects.filter(uid__in=known.values("uid")).exclude(
            author_kind=ActorKind.OUTSIDE
        )
        adopted = set(known.filter(uid__in=theirs.values("uid")).values_list("key", flat=True))
        wanted = [
            self._with_qualified_keys(item)
            for item, key in zip(items, keys, strict=True)
            if key not in adopted
        ]
        place = places.place_of(self.connector.project)
        run = ImportRun(
            self.actor, place, place.top, report.ImportReport(self.connector.identity, False)
        )
        # Restore before saving, so that the entry takes the source's changes, and again afterwards,
        # for a text that has a new key.
        self._restore_retired(keys)
        services.apply(run, {self.connector.source: SourceContents(wanted)})
        self._restore_retired(keys)
        for line in run.report.lines:
            if line.action != report.SKIPPED:
                self.counts[line.action] += 1
            elif not line.uid and line.reason not in (report.PURGED_HERE, report.ALREADY_HERE):
                self.warnings.append(f"An item was left out: {line.reason}")

    def _restore_retired(self, keys: list[str]) -> None:
        """Restore the entries that this connector archived and the source has again."""
        uids = Provenance.objects.filter(key__in=keys).values("uid")
        archived = Entry.objects.filter(uid__in=uids, status=Status.ARCHIVED)
        retired = archived.filter(revisions__number=F("revision"), revisions__action=RETIRED)
        if retired.exists():
            with writing():
                for entry in retired:
                    before = entry.revisions.get(number=entry.revision - 1)
                    entry.status = before.attributes["status"]
                    storage.update(self.actor, entry, "returned")
                    self.counts["returned"] += 1

    def _follow_moves(self, items: list[ImportItem], present: Collection[str]) -> None:
        """Match a text under a new key to its old entry, even if that was removed or purged."""
        keys = set(map(self._key, present))
        rows = {row.key: row for row in self.connector.provenance()}
        left = {row.theirs[: provenance.MARK]: row for key, row in rows.items() if key not in keys}
        new = (item for item in items if left and self._key(item.key) not in rows)
        marked = ((left.pop(provenance.marks({"text": i.record.text}), None), i) for i in new)
        for batch in batches([(row, item) for row, item in marked if row], BATCH):
            with writing():
                for row, item in batch:
                    Provenance.objects.filter(pk=row.pk).update(key=self._key(item.key))
                    moved = Entry.objects.filter(uid=row.uid, author_kind=ActorKind.OUTSIDE)
                    moved.update(origin=item.origin)

    def _diverged_duplicates(self, items: list[ImportItem]) -> list[ImportItem]:
        """Return the items that shared an entry with an identical item, and now need their own."""
        by_key = {self._key(item.key): item for item in items}
        rows = provenance.among(Provenance.objects.filter(ours=""), "key", by_key)
        live = provenance.among(Entry.objects.active(), "uid", (row.uid for row in rows))
        fingerprints = {entry.uid: entry.fingerprint for entry in live if entry.is_outside}
        diverged = [
            row
            for row in rows
            if row.uid in fingerprints
            if fingerprints[row.uid] != storage.fingerprint(by_key[row.key].record.text)
        ]
        for row in diverged:
            with writing():
                row.delete()
        return [by_key[row.key] for row in diverged]

    def _with_qualified_keys(self, item: ImportItem) -> ImportItem:
        successor = item.superseded_by and self._qualified(item.superseded_by)
        return replace(item, key=self._qualified(item.key), superseded_by=successor)

    def _qualified(self, key: str) -> str:
        return f"{self.connector.identity}\0{key}"

    def _key(self, key: str) -> str:
        return provenance.key_of(
            self.connector.source, self.connector.project_id, self._qualified(key)
        )


def _last_action(entry: Entry) -> str | None:
    return entry.revisions.values_list("action", flat=True).last()
