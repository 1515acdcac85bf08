"""Reads a folder from `export --targets store`, with the edits and files that people added."""

import os
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from django.db import transaction
from django.db.models import prefetch_related_objects

from aisquare_site.transfer import provenance
from aisquare_site.transfer.importers import report
from aisquare_site.transfer.importers.base import ImportRun, ImportSource, SourceContents
from aisquare_site.transfer.importers.entries import BATCH
from aisquare_site.transfer.markdownstore import entryfiles, matches, scanner, updates
from aisquare_site.transfer.markdownstore.matches import FilePair
from aisquare_site.transfer.models import Provenance
from memory.core import ids, text
from memory.core.errors import AisquareError
from memory.core.iterables import batches
from memory.core.progress import watched
from memory.entries import edits, storage
from memory.kinds import EntryWrite
from memory.models import Entry, Kind, Status
from memory.projects import places
from memory.projects.scope import Scope
from memory.rules import conflicts

CONFLICT = (
    "changed on both sides, so both were left. Make them agree, or choose the files with "
    "`import --force` or the entries with `export --force`"
)
MERGED = "changed on both sides, in different fields, and merged"
PRUNED = "removed, since its file is gone"
NOT_PRUNED = "its file is gone; --prune removes the entry"
CHANGED_NOT_PRUNED = "changed on both sides: its file is gone, but it was edited here, so it stays"


def recognises(run: ImportRun) -> bool:
    if not run.path.is_dir():
        return run.path.suffix.lower() == ".md" and scanner.has_id(run.path)
    return scanner.is_store(_folder(run))


def read(run: ImportRun) -> SourceContents:
    if run.options.trust or run.options.force:
        run.actor.require_person("import with --trust or --force")
    store = MarkdownStoreImporter(_folder(run))
    paths = (
        list(scanner.files_in(store.path)) if run.path.is_dir() else [store.path / run.path.name]
    )
    store.files += map(scanner.read, watched(run.progress, "Reading", paths))
    store.prepare(run)
    return SourceContents(parts=[store])


def _folder(run: ImportRun) -> Path:
    path = Path(os.path.realpath(run.path if run.path.is_dir() else run.path.parent))
    usual = path / scanner.USUAL
    is_inside = run.path.is_dir() and usual.is_dir() and os.path.realpath(usual) == str(usual)
    return usual if is_inside else path


@dataclass
class MarkdownStoreImporter:
    path: Path
    files: list[scanner.StoreFile] = field(default_factory=list)
    built: dict[Path, EntryWrite] = field(default_factory=dict)
    conflict_batch: conflicts.ConflictBatch = field(
        default_factory=lambda: conflicts.ConflictBatch([])
    )

    def prepare(self, run: ImportRun) -> None:
        """Check and redact the new entries before the write lock is taken, which hooks wait for."""
        folder = matches.pair_up(Scope(run.actor, run.place), self.path, self.files)
        with run.progress("Checking", len(new := folder.unknown())) as advance:
            for pair in new:
                with suppress(AisquareError):
                    document = _permitted(run, pair.document, entryfiles.DEFAULTS)
                    self.built[pair.found.path] = updates.build(folder.here, document)
                advance(1)
            # An edited file could change the conflicts, so they are then found during the save.
            if new and all(pair.is_as_last_seen for pair in folder.pairs if pair.entry):
                self.conflict_batch = conflicts.ConflictBatch(
                    [one.entry for one in self.built.values()]
                )
                for write in self.built.values():
                    write.compared = self.conflict_batch.covers(write.entry)

    def apply(self, run: ImportRun) -> None:
        places.register(run.place)
        folder = matches.pair_up(Scope(run.actor, run.place), self.path, self.files)
        applier = _FileApplier(run, folder)
        for found in folder.faulty:
            applier.refuse(found, found.fault)
        for pair in watched(run.progress, "Comparing", folder.known()):
            if pair.entry:
                applier.update(pair, pair.entry)
            else:
                applier.add_to_report(report.SKIPPED, pair, report.PURGED_HERE)
        applier.create(folder.unknown(), self.built)
        self.conflict_batch.record()
        for entry, last in folder.missing if run.path.is_dir() else []:
            applier.prune(entry, last)
        folder.note(applier.rows)
        if applier.withheld:
            run.report.warnings.append(
                f"Pins, blocks and user-pool entries need your say, so these came without: "
                f"{', '.join(applier.withheld[:10])}. Read them, then import again with --trust."
            )


@dataclass
class _FileApplier:
    """Applies the files of one Markdown store to the entries, under the write lock."""

    run: ImportRun
    folder: matches.StoreFolder
    rows: list[Provenance] = field(default_factory=list)
    withheld: list[str] = field(default_factory=list)

    def update(self, pair: FilePair, entry: Entry) -> None:
        """Apply a file's edits to its entry, unless the same fields were changed here too."""
        now = entryfiles.of(entry).fields
        differs = pair.difference(now)
        names, privileges = (
            differs.in_file,
            updates.granted(pair.document.fields, now) - differs.here,
        )
        is_removed = entry.status == Status.DELETED and "status" in differs.here
        if names & differs.here or (names and is_removed):
            if not self.run.options.force:
                return self.add_to_report(report.SKIPPED, pair, CONFLICT)
            names |= differs.here
        elif is_removed:
            return self.add_to_report(report.SKIPPED, pair, report.REMOVED_HERE)
        document = self._permitted(pair, now, bool(privileges))
        if privileges or names & {"on_path", "on_command"}:
            names |= privileges | ({"blocks"} - differs.here)
        names = frozenset(name for name in names if document.fields[name] != now[name])
        if names and not self._save(pair, entry, document, names):
            return None
        pending = differs.here - names
        if pair.last or not pending:
            self._record_provenance(pair, entryfiles.of(entry).fields if names else now, pending)
        if not names:
            return self.add_to_report(report.SKIPPED, pair, report.UNCHANGED)
        return self.add_to_report(report.UPDATED, pair, MERGED if pending else "")

    def create(self, pairs: list[FilePair], prepared: dict[Path, EntryWrite]) -> None:
        built: list[tuple[FilePair, entryfiles.EntryDocument]] = []
        # By the identity of each entry, since an unsaved one cannot be hashed.
        writes: dict[int, EntryWrite] = {}
        for pair in pairs:
            privileges = updates.granted(pair.document.fields, entryfiles.DEFAULTS)
            document = self._permitted(pair, entryfiles.DEFAULTS, bool(privileges))
            try:
                write = prepared.get(pair.found.path) or updates.build(self.folder.here, document)
                pair.entry, writes[id(write.entry)] = write.entry, write
                built.append((pair, document))
            except AisquareError as problem:
                self.refuse(pair.found, problem.message)
        new = _distinct([pair for pair, _ in built])
        plain = [entry for entry in new.values() if entry.kind not in (Kind.PAGE, Kind.SKILL)]
        with self.run.progress("Saving", len(plain)) as advance:
            for batch in batches(plain, BATCH):
                storage.insert(self.run.actor, [writes[id(entry)] for entry in batch])
                prefetch_related_objects([one for one in batch if one.kind == Kind.RULE], "rule")
                advance(len(batch))
        for pair, document in built:
            assert pair.entry
            is_new = new.pop(pair.entry.uid, None) is not None
            if is_new and not self._save_side_tables(pair, writes[id(pair.entry)], document):
                continue
            if pair.entry.pk:
                self._record_provenance(pair, entryfiles.of(pair.entry).fields, frozenset())
            action = report.CREATED if is_new else report.SKIPPED
            self.add_to_report(action, pair, "" if is_new else report.ALREADY_HERE)

    def prune(self, entry: Entry, last: Provenance) -> None:
        if entry.status == Status.DELETED:
            return
        action, reason = report.SKIPPED, NOT_PRUNED
        if provenance.changed_since(last.ours, entryfiles.of(entry).fields):
            reason = CHANGED_NOT_PRUNED
        elif entry.is_standing and not self.run.actor.is_person:
            reason = "its file is gone, but only a person can remove a pin or a standing rule"
        elif self.run.options.prune:
            action, reason = report.UPDATED, PRUNED
            # Should the file come back, so does the entry.
            gone = entryfiles.of(edits.remove(self.run.actor, entry)).fields
            ours = provenance.marks(gone)
            self.rows.append(self.folder.in_step(Path(last.path), entry.uid, gone, ours))
        self.run.report.add(action, "entry", entry.words, entry.uid, reason)

    def refuse(self, found: scanner.StoreFile, fault: str) -> None:
        if self.run.options.prune:
            message = f"{found.path} cannot be read, so nothing was imported or pruned. {fault}"
            raise AisquareError("invalid_file", message, str(found.path))
        self.run.report.skip("file", self._name(found), fault)

    def add_to_report(self, action: str, pair: FilePair, reason: str = "") -> None:
        if pair.entry and reason != CONFLICT:
            self.run.report.add(action, "entry", pair.entry.words, pair.entry.uid, reason)
        else:
            uid = pair.entry.uid if pair.entry else ""
            self.run.report.add(action, "entry", self._name(pair.found), uid, reason)

    def _permitted(
        self, pair: FilePair, now: entryfiles.Fields, asks_for_privileges: bool
    ) -> entryfiles.EntryDocument:
        document = _permitted(self.run, pair.document, now)
        if document != pair.document and (asks_for_privileges or now["blocks"]):
            self.withheld.append(self._name(pair.found))
        return document

    def _save(
        self,
        pair: FilePair,
        entry: Entry,
        document: entryfiles.EntryDocument,
        names: frozenset[str],
    ) -> bool:
        actor = self.run.actor
        # Renaming one page may have rewritten the links in this one.
        entry.refresh_from_db()
        try:
            with transaction.atomic():
                if entry.is_standing:
                    actor.require_person("change a pinned entry or a standing rule")
                write = updates.assign(self.folder.here, entry, document, names)
                entry.needs_review |= not actor.is_person
                storage.refuse_twin(entry)
                storage.save(actor, write, "imported")
                updates.attach(actor, entry, document.fields, names)
        except AisquareError as problem:
            entry.refresh_from_db()
            self.refuse(pair.found, problem.message)
            return False
        return True

    def _save_side_tables(
        self, pair: FilePair, write: EntryWrite, document: entryfiles.EntryDocument
    ) -> bool:
        """Save an entry's side tables. A page or a skill is inserted here, as it may be refused."""
        entry = write.entry
        has_rule = entry.kind == Kind.RULE and any(map(document.fields.get, entryfiles.OF_RULE))
        if not has_rule and entry.kind not in (Kind.PAGE, Kind.SKILL):
            return True
        is_saved = bool(entry.pk)
        try:
            with transaction.atomic():
                if not is_saved:
                    storage.insert(self.run.actor, [write])
                updates.attach(self.run.actor, entry, document.fields, document.fields)
        except AisquareError as problem:
            self.refuse(pair.found, ("Only its text came. " if is_saved else "") + problem.message)
            return is_saved
        return True

    def _record_provenance(
        self, pair: FilePair, now: entryfiles.Fields, pending: frozenset[str]
    ) -> None:
        """Record that file and entry are in step, except for the `pending` fields changed here."""
        last, ours = pair.last, provenance.marks(now)
        if last and pending:
            ours = provenance.remarked(last.ours, now, now.keys() - pending)
        row = self.folder.in_step(pair.found.path, now["id"], pair.document.fields, ours)
        if not last or (last.key, last.theirs, last.ours) != (row.key, row.theirs, row.ours):
            self.rows.append(row)

    def _name(self, found: scanner.StoreFile) -> str:
        return text.one_line(found.path.relative_to(self.folder.path).as_posix())


def _permitted(
    run: ImportRun, document: entryfiles.EntryDocument, now: entryfiles.Fields
) -> entryfiles.EntryDocument:
    fields = document.fields if run.options.trust else updates.untrusted(document.fields, now)
    return document if fields == document.fields else replace(document, fields=fields)


def _distinct(pairs: list[FilePair]) -> dict[str, Entry]:
    """Return the entries to insert, and pair a file whose text is stored with that entry."""
    built = [pair.entry for pair in pairs if pair.entry]
    live = Entry.objects.exclude(status=Status.DELETED)
    twins = provenance.among(live, "fingerprint", (entry.fingerprint for entry in built))
    slots = {(twin.scope, twin.fingerprint): twin for twin in twins}
    # The same files may have been imported into another project.
    taken = {
        e.uid for e in provenance.among(Entry.objects.only("uid"), "uid", (e.uid for e in built))
    }
    for pair, entry in zip(pairs, built, strict=True):
        if not entry.uid or entry.uid in taken:
            entry.uid = ids.new(Entry.ID_TYPE)
        pair.entry = slots.setdefault((entry.scope, entry.fingerprint), entry)
    return {entry.uid: entry for entry in slots.values() if not entry.pk}


SOURCE = ImportSource(matches.SOURCE, "a folder from `export --targets store`", recognises, read)
