"""Items into entries: checked and compared before the write lock, and saved under it."""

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
from memory.entries import imports, storage
from memory.kinds import EntryWrite
from memory.models import Entry, Kind, Revision, Status
from memory.projects import places as projects_places
from memory.rules import conflicts

# Each batch reads the rules that it may conflict with, so small ones are slow.
BATCH = 2_000
# Saving one of these may fail, as when a name is taken, so each is saved by itself.
REFUSABLE = (Kind.PAGE, Kind.SKILL)


class EntryImporter:
    def __init__(self, run: ImportRun) -> None:
        self.run = run
        self.pending: list[ImportCandidate] = []
        self._seen: Counter[str] = Counter()
        self._foresight = conflicts.ConflictBatch([])

    def take(self, source: str, item: ImportItem) -> None:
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
        """Leave pending only what needs the write lock."""
        verdicts, self.pending = comparison.judge(self.run.actor, self.pending), []
        for verdict in verdicts:
            if verdict.writes and not self.run.report.dry_run:
                self.pending.append(verdict.arrival)
            else:
                self._tell(verdict)
        # An update changes what the new entries may clash with, so then the save has to look.
        if not self.run.report.dry_run and all(v.action != report.UPDATED for v in verdicts):
            new = [v.arrival.entry for v in verdicts if v.action == report.CREATED]
            self._foresight = conflicts.ConflictBatch(new)

    def save(self, advance: Callable[[int], None]) -> None:
        """Call under the lock. What is pending is judged again, as the store may have changed."""
        verdicts = comparison.judge(self.run.actor, self.pending)
        places = (
            v.arrival.item.place or self.run.place for v in verdicts if v.arrival.entry.project_id
        )
        for place in {id(place): place for place in places}.values():
            projects_places.register(place)
        for verdict in verdicts:
            if verdict.action == report.UPDATED:
                self._try(verdict, self._update)
            elif verdict.entry and not verdict.entry.pk:
                _add_tags(verdict.entry, verdict.arrival.entry)
        for batch in provenance.batched(verdicts, BATCH):
            self._insert([verdict for verdict in batch if verdict.action == report.CREATED])
            advance(len(batch))
        self._foresight.record()
        saved = [v.entry or v.arrival.entry for v in verdicts if v.action != report.SKIPPED]
        provenance.save([self._provenance(verdict) for verdict in verdicts if verdict.writes])
        for verdict in verdicts:
            self._tell(verdict)
            if verdict.action != report.SKIPPED:
                self._complete(verdict)
        kinds.after_write(saved)

    def _build(self, source: str, item: ImportItem) -> Entry:
        run = self.run
        entry = imports.entry_from(run.actor, item.place or run.place, item.record)
        entry.source = intake.line(item.source or source, "source", most=limits.NAME_CHARS)
        entry.local, entry.origin = item.local, item.origin
        entry.chatter |= item.chatter and bool(entry.project_id)
        entry.needs_review &= not entry.chatter
        if item.detail:
            item.detail.dress(entry)
        item.history = [_checked(run, version) for version in item.history]
        entry.revision += len(item.history)
        if item.updated_at:
            entry.updated_at = min(imports.moment(item.updated_at), timezone.now())
        if entry.status == Status.DELETED:
            entry.deleted_at = entry.updated_at
        if not ids.is_valid(item.uid, Entry.ID_TYPE):
            item.key, item.uid = item.key or item.uid, ""
        return entry

    def _insert(self, verdicts: list[ImportDecision]) -> None:
        plain = [self._new(v.arrival) for v in verdicts if v.arrival.entry.kind not in REFUSABLE]
        storage.insert(self.run.actor, plain)
        for verdict in verdicts:
            if verdict.arrival.entry.kind in REFUSABLE:
                self._try(
                    verdict, lambda one: storage.insert(self.run.actor, [self._new(one.arrival)])
                )
            if verdict.arrival.item.history and verdict.action == report.CREATED:
                _add_history(verdict.arrival.entry, verdict.arrival.item.history)

    def _new(self, arrival: ImportCandidate) -> EntryWrite:
        item, entry = arrival.item, arrival.entry
        files = item.detail.attachments() if item.detail else ()
        compared = self._foresight.covers(entry)
        return EntryWrite(entry, item.place or self.run.place, files, compared=compared)

    def _try(self, verdict: ImportDecision, write: Callable[[ImportDecision], None]) -> None:
        try:
            with transaction.atomic():
                write(verdict)
        except AisquareError as problem:
            verdict.action, verdict.reason = report.SKIPPED, problem.message

    def _update(self, verdict: ImportDecision) -> None:
        entry, new, actor = verdict.entry, verdict.arrival.entry, self.run.actor
        assert entry
        words, write = entry.words, EntryWrite(entry, verdict.arrival.item.place or self.run.place)
        for name in verdict.fields - {comparison.DETAIL}:
            setattr(entry, name, getattr(new, name))
        if "title" in verdict.fields:
            entry.is_warning = new.is_warning
        if (detail := verdict.arrival.item.detail) and comparison.DETAIL in verdict.fields:
            detail.dress(entry)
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

    def _complete(self, verdict: ImportDecision) -> None:
        arrival = verdict.arrival
        item, entry = arrival.item, verdict.entry or arrival.entry
        if item.superseded_by and entry.status == Status.SUPERSEDED:
            heir = Provenance.objects.filter(key=_key(arrival.source, entry, item.superseded_by))
            successor = Entry.objects.filter(uid__in=heir.values("uid")).exclude(pk=entry.pk)
            Entry.objects.filter(pk=entry.pk).update(superseded_by=successor.first())
        if item.detail and (
            verdict.action == report.CREATED or comparison.DETAIL in verdict.fields
        ):
            try:
                with transaction.atomic():
                    item.detail.attach(self.run.actor, entry)
            except AisquareError as problem:
                warning = f"Entry {entry.short_id} came with its text alone. {problem.message}"
                self.run.report.warnings.append(warning)

    def _provenance(self, verdict: ImportDecision) -> Provenance:
        arrival, before = verdict.arrival, verdict.before
        entry = verdict.entry or arrival.entry
        ours = ""
        if verdict.action == report.CREATED:
            ours = provenance.marks(comparison.fields_of(entry))
        elif before:
            ours = provenance.remarked(before.ours, comparison.fields_of(entry), verdict.fields)
        return Provenance(
            key=arrival.key,
            source=arrival.source,
            path=self.run.report.path,
            uid=entry.uid,
            theirs=arrival.marks,
            ours=ours,
        )

    def _tell(self, verdict: ImportDecision) -> None:
        entry = verdict.arrival.entry
        is_here = verdict.entry or verdict.action == report.CREATED
        uid = (verdict.entry or entry).uid if is_here else ""
        is_retired = "status" in verdict.fields and entry.status == Status.ARCHIVED
        reason = verdict.reason or report.RETIRED * is_retired
        self.run.report.add(verdict.action, "entry", entry.words, uid, reason)


def _key(source: str, entry: Entry, key: str, uid: str = "") -> str:
    return provenance.key_of(uid) if uid else provenance.key_of(source, entry.scope, key)


def _add_tags(first: Entry, repeat: Entry) -> None:
    with suppress(AisquareError):
        tags = [*first.tags, *repeat.tags]
        first.tags = intake.names(tags, "tag", most=limits.TAGS, each=limits.NAME_CHARS)


def _checked(run: ImportRun, version: PastVersion) -> PastVersion:
    author = intake.line(version.author[:255], "author") if run.actor.is_person else run.actor.name
    return PastVersion(intake.excerpt(version.text, limits.TEXT_CHARS), author, version.when)


def _add_history(entry: Entry, versions: list[PastVersion]) -> None:
    """The entry was saved as the revision after these. Only their texts are known."""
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
