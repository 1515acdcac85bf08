"""Keeping a connector's entries in step with its source, through the frame of `import`."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from django.db.models import F

from aisquare_site.connectors.base import Harvest
from aisquare_site.importing import report, service
from aisquare_site.importing.base import Item, Reading, Run
from memory import projects
from memory.accounts.actors import Actor, ActorKind
from memory.core.progress import Progress
from memory.entries import saving
from memory.exchange import tracking
from memory.models import Connector, Entry, Provenance, Status
from memory.store.transactions import writing

# Hooks wait for the write lock, so a large source is saved in parts.
BATCH = 250
RETIRED = "retired"


class Keeper:
    def __init__(self, connector: Connector) -> None:
        self.connector = connector
        self.actor = Actor(
            ActorKind.OUTSIDE, "connector", connector.name, user_id=connector.owner_id
        )
        self.counts = Counter[str]()
        self.warnings: list[str] = []

    def take(self, harvest: Harvest, progress: Progress) -> None:
        # What replaced a record must be saved before it.
        items = sorted(harvest.items, key=lambda item: bool(item.superseded_by))
        if harvest.present is not None:
            self._follow_moves(items, harvest.present)
        with progress("Saving", len(items)) as advance:
            for batch in tracking.batched(items, BATCH):
                self._save(batch)
                advance(len(batch))
        for batch in tracking.batched(self._no_longer_repeats(items), BATCH):
            self._save(batch)
        if harvest.present is not None:
            self.retire(harvest.present, harvest.spares)

    def retire(self, present: Collection[str], spares: Callable[[Entry], bool]) -> None:
        """What a person has pinned, rewritten or brought back is theirs, and stays."""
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
                        saving.update(self.actor, fresh, RETIRED)
                        self.counts[RETIRED] += 1

    def _save(self, items: Sequence[Item]) -> None:
        keys = [self._key(item.key) for item in items]
        known = Provenance.objects.filter(key__in=keys).exclude(ours="")
        theirs = Entry.objects.filter(uid__in=known.values("uid")).exclude(
            author_kind=ActorKind.OUTSIDE
        )
        adopted = set(known.filter(uid__in=theirs.values("uid")).values_list("key", flat=True))
        wanted = [
            self._named(item) for item, key in zip(items, keys, strict=True) if key not in adopted
        ]
        place = projects.place_of(self.connector.project)
        run = Run(self.actor, place, place.top, report.Report(self.connector.identity, False))
        # Before, so that it takes the source's changes; after, for a text under a new key.
        self._bring_back(keys)
        service.apply(run, {self.connector.source: Reading(wanted)})
        self._bring_back(keys)
        for line in run.report.lines:
            if line.action != report.SKIPPED:
                self.counts[line.action] += 1
            elif not line.uid and line.reason not in (report.PURGED_HERE, report.ALREADY_HERE):
                self.warnings.append(f"An item was left out: {line.reason}")

    def _bring_back(self, keys: list[str]) -> None:
        uids = Provenance.objects.filter(key__in=keys).values("uid")
        archived = Entry.objects.filter(uid__in=uids, status=Status.ARCHIVED)
        retired = archived.filter(revisions__number=F("revision"), revisions__action=RETIRED)
        if retired.exists():
            with writing():
                for entry in retired:
                    before = entry.revisions.get(number=entry.revision - 1)
                    entry.status = before.attributes["status"]
                    saving.update(self.actor, entry, "returned")
                    self.counts["returned"] += 1

    def _follow_moves(self, items: list[Item], present: Collection[str]) -> None:
        """A text under a new name is the same entry, also one that was removed or purged."""
        keys = set(map(self._key, present))
        rows = {row.key: row for row in self.connector.provenance()}
        left = {row.theirs[: tracking.MARK]: row for key, row in rows.items() if key not in keys}
        new = (item for item in items if left and self._key(item.key) not in rows)
        marked = ((left.pop(tracking.marks({"text": i.record.text}), None), i) for i in new)
        for batch in tracking.batched([(row, item) for row, item in marked if row], BATCH):
            with writing():
                for row, item in batch:
                    Provenance.objects.filter(pk=row.pk).update(key=self._key(item.key))
                    moved = Entry.objects.filter(uid=row.uid, author_kind=ActorKind.OUTSIDE)
                    moved.update(origin=item.origin)

    def _no_longer_repeats(self, items: list[Item]) -> list[Item]:
        """One entry stood for two like texts, and has changed. The other now needs its own."""
        by_key = {self._key(item.key): item for item in items}
        rows = tracking.among(Provenance.objects.filter(ours=""), "key", by_key)
        live = tracking.among(Entry.objects.active(), "uid", (row.uid for row in rows))
        prints = {entry.uid: entry.fingerprint for entry in live if entry.is_outside}
        parted = [
            row
            for row in rows
            if row.uid in prints
            if prints[row.uid] != saving.fingerprint(by_key[row.key].record.text)
        ]
        for row in parted:
            with writing():
                row.delete()
        return [by_key[row.key] for row in parted]

    def _named(self, item: Item) -> Item:
        successor = item.superseded_by and self._qualified(item.superseded_by)
        return replace(item, key=self._qualified(item.key), superseded_by=successor)

    def _qualified(self, key: str) -> str:
        return f"{self.connector.identity}\0{key}"

    def _key(self, key: str) -> str:
        return tracking.key_of(
            self.connector.source, self.connector.project_id, self._qualified(key)
        )


def _last_action(entry: Entry) -> str | None:
    return entry.revisions.values_list("action", flat=True).last()
