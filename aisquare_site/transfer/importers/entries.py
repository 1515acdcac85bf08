"""Saves imported items as entries. They are checked and compared before the write lock is taken."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress

from django.db import transaction
from django.utils import timezone

from aisquare_site.transfer import provenance
from aisquare_site.transfer.importers import comparison, report
from aisquare_site.transfer.importers.base import ImportItem, ImportRun, PastVersion
from aisquare_site.transfer.importers.comparison import ImportCandidate, ImportDecision
from aisquare_site.transfer.models import Provenance
from memory import kinds
from memory.core import ids, intake, limits
from memory.core.errors import AisquareError
from memory.core.iterables import batches
from memory.entries import imports, storage
from memory.kinds import EntryWrite
from memory.models import Entry, Kind, Revision, Status
from memory.projects import places
from memory.rules import conflicts

# Each batch reads the rules that it may conflict with, so small ones are slow.
BATCH = 2_000
# Saving one of these may fail, as when a name is taken, so each is saved by itself.
SAVED_SINGLY = (Kind.PAGE, Kind.SKILL)


class EntryImporter:
    """Collects items with `take`, filters them with `sift`, and writes them with `save`."""

    def __init__(self, run: ImportRun) -> None:
        self.run = run
        self.pending: list[ImportCandidate] = []
        self._seen: Counter[str] = Counter()
        self._conflict_batch = conflicts.ConflictBatch([])

    def take(self, source: str, item: ImportItem) -> None:
        """Build an unsaved entry from the item, or report why it is skipped."""
        try:
            entry = self._build(source, item)
        except AisquareError as problem:
            self.run.report.skip("entry", item.record.title or item.record.text, problem.message)
            return
        key = _key(source, entry, item.key or entry.fingerprint, item.uid)
        self._seen[key] += 1
        if self._seen[key] > 1:
            # Two items under one name are told apart by their order, and only one keeps the id.
            key, item.uid = provenance.key_of(key, str(self._seen[key])), ""
        entry.uid = item.uid or ids.new(Entry.ID_TYPE)
        self.pending.append(ImportCandidate(source, item, entry, key))

    def sift(self) -> None:
        """Report the items that need no write, and keep only the others pending."""
        decisions, self.pending = comparison.decide(self.run.actor, self.pending), []
        for decision in decisions:
            if decision.writes and not self.run.report.dry_run:
                self.pending.append(decision.candidate)
            else:
                self._add_to_report(decision)
        # An update could change the conflicts, so they are then found during the save.
        if not self.run.report.dry_run and all(v.action != report.UPDATED for v in decisions):
            new = [v.candidate.entry for v in decisions if v.action == report.CREATED]
            self._conflict_batch = conflicts.ConflictBatch(new)

    def save(self, advance: Callable[[int], None]) -> None:
        """Save the pending items. Call under the write lock.

        They are compared with the store again, because it may have changed since `sift`.
        """
        decisions = comparison.decide(self.run.actor, self.pending)
        used = (
            v.candidate.item.place or self.run.place
            for v in decisions
            if v.candidate.entry.project_id
        )
        for place in {id(place): place for place in used}.values():
            places.register(place)
        for decision in decisions:
            if decision.action == report.UPDATED:
                self._write_or_skip(decision, self._update)
            elif decision.entry and not decision.entry.pk:
                _add_tags(decision.entry, decision.candidate.entry)
        for batch in batches(decisions, BATCH):
            self._insert([decision for decision in batch if decision.action == report.CREATED])
            advance(len(batch))
        self._conflict_batch.record()
        saved = [v.entry or v.candidate.entry for v in decisions if v.action != report.SKIPPED]
        provenance.save([self._provenance(decision) for decision in decisions if decision.writes])
        for decision in decisions:
            self._add_to_report(decision)
            if decision.action != report.SKIPPED:
                self._link_and_attach(decision)
        kinds.after_write(saved)

    def _build(self, source: str, item: ImportItem) -> Entry:
        run = self.run
        entry = imports.entry_from(run.actor, item.place or run.place, item.record)
        entry.source = intake.line(item.source or source, "source", most=limits.NAME_CHARS)
        entry.local, entry.origin = item.local, item.origin
        entry.chatter |= item.chatter and bool(entry.project_id)
        entry.needs_review &= not entry.chatter
        if item.detail:
            item.detail.prepare(entry)
        item.history = [_checked_version(run, version) for version in item.history]
        entry.revision += len(item.history)
        if item.updated_at:
            entry.updated_at = min(imports.moment(item.updated_at), timezone.now())
        if entry.status == Status.DELETED:
            entry.deleted_at = entry.updated_at
        if not ids.is_valid(item.uid, Entry.ID_TYPE):
            item.key, item.uid = item.key or item.uid, ""
        return entry

    def _insert(self, decisions: list[ImportDecision]) -> None:
        plain = [
            self._write_for(v.candidate)
            for v in decisions
            if v.candidate.entry.kind not in SAVED_SINGLY
        ]
        storage.insert(self.run.actor, plain)
        for decision in decisions:
            if decision.candidate.entry.kind in SAVED_SINGLY:
                self._write_or_skip(
                    decision,
                    lambda one: storage.insert(self.run.actor, [self._write_for(one.candidate)]),
                )
            if decision.candidate.item.history and decision.action == report.CREATED:
                _add_history(decision.candidate.entry, decision.candidate.item.history)

    def _write_for(self, candidate: ImportCandidate) -> EntryWrite:
        item, entry = candidate.item, candidate.entry
        files = item.detail.attachments() if item.detail else ()
        compared = self._conflict_batch.covers(entry)
        return EntryWrite(entry, item.place or self.run.place, files, compared=compared)

    def _write_or_skip(
        self, decision: ImportDecision, write: Callable[[ImportDecision], None]
    ) -> None:
        try:
            with transaction.atomic():
                write(decision)
        except AisquareError as problem:
            decision.action, decision.reason = report.SKIPPED, problem.message

    def _update(self, decision: ImportDecision) -> None:
        entry, new, actor = decision.entry, decision.candidate.entry, self.run.actor
        assert entry
        words, write = (
            entry.words,
            EntryWrite(entry, decision.candidate.item.place or self.run.place),
        )
        for name in decision.fields - {comparison.DETAIL}:
            setattr(entry, name, getattr(new, name))
        if "title" in decision.fields:
            entry.is_warning = new.is_warning
        if (detail := decision.candidate.item.detail) and comparison.DETAIL in decision.fields:
            detail.prepare(entry)
            write.attachments = detail.attachments()
        if storage.normalise(entry).words != words:
            for name in ("author", "author_kind", "session_id"):
                setattr(entry, name, getattr(new, name))
        entry.needs_review |= new.needs_review
        if entry.is_standing and not actor.is_person:
            entry.status = Status.PROPOSED
        if entry.status != Status.SUPERSEDED:
            entry.superseded_by = None
        storage.save(actor, write, "imported")

    def _link_and_attach(self, decision: ImportDecision) -> None:
        candidate = decision.candidate
        item, entry = candidate.item, decision.entry or candidate.entry
        if item.superseded_by and entry.status == Status.SUPERSEDED:
            known = Provenance.objects.filter(key=_key(candidate.source, entry, item.superseded_by))
            successor = Entry.objects.filter(uid__in=known.values("uid")).exclude(pk=entry.pk)
            Entry.objects.filter(pk=entry.pk).update(superseded_by=successor.first())
        if item.detail and (
            decision.action == report.CREATED or comparison.DETAIL in decision.fields
        ):
            try:
                with transaction.atomic():
                    item.detail.attach(self.run.actor, entry)
            except AisquareError as problem:
                warning = f"Entry {entry.short_id} came with its text alone. {problem.message}"
                self.run.report.warnings.append(warning)

    def _provenance(self, decision: ImportDecision) -> Provenance:
        candidate, before = decision.candidate, decision.before
        entry = decision.entry or candidate.entry
        ours = ""
        if decision.action == report.CREATED:
            ours = provenance.marks(comparison.fields_of(entry))
        elif before:
            ours = provenance.remarked(before.ours, comparison.fields_of(entry), decision.fields)
        return Provenance(
            key=candidate.key,
            source=candidate.source,
            path=self.run.report.path,
            uid=entry.uid,
            theirs=candidate.marks,
            ours=ours,
        )

    def _add_to_report(self, decision: ImportDecision) -> None:
        entry = decision.candidate.entry
        is_here = decision.entry or decision.action == report.CREATED
        uid = (decision.entry or entry).uid if is_here else ""
        is_retired = "status" in decision.fields and entry.status == Status.ARCHIVED
        reason = decision.reason or report.RETIRED * is_retired
        self.run.report.add(decision.action, "entry", entry.words, uid, reason)


def _key(source: str, entry: Entry, key: str, uid: str = "") -> str:
    return provenance.key_of(uid) if uid else provenance.key_of(source, entry.scope, key)


def _add_tags(first: Entry, repeat: Entry) -> None:
    with suppress(AisquareError):
        tags = [*first.tags, *repeat.tags]
        first.tags = intake.names(tags, "tag", most=limits.TAGS, each=limits.NAME_CHARS)


def _checked_version(run: ImportRun, version: PastVersion) -> PastVersion:
    author = intake.line(version.author[:255], "author") if run.actor.is_person else run.actor.name
    return PastVersion(intake.excerpt(version.text, limits.TEXT_CHARS), author, version.when)


def _add_history(entry: Entry, versions: list[PastVersion]) -> None:
    """Add the earlier texts as revisions before the one that the entry was saved with."""
    latest = entry.revisions.get()
    entry.revisions.update(action="edited", author=entry.author, created_at=entry.updated_at)
    Revision.objects.bulk_create(
        Revision(
            entry=entry,
            number=number,
            action="created" if number == 1 else "edited",
            author=version.author,
            created_at=version.when or entry.created_at,
            attributes=latest.attributes,
            text=version.text,
        )
        for number, version in enumerate(versions, 1)
    )
