"""Plans the export to a Markdown store. It never overwrites an edit that was not imported."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from aisquare_site.agents.adapters.editors import userfile
from aisquare_site.transfer import provenance
from aisquare_site.transfer.exporters.plans import ExportPlan, ExportRequest
from aisquare_site.transfer.markdownstore import entryfiles, matches, scanner
from aisquare_site.transfer.markdownstore.scanner import StoreFile
from aisquare_site.transfer.models import Provenance
from memory.core import text
from memory.core.errors import AisquareError
from memory.core.progress import watched
from memory.exchange import bundles, slugs
from memory.models import Entry, Kind, Status
from memory.models.entries import LOGS, Outcome
from memory.models.projects import storable
from memory.store.transactions import writing

TARGET = "store"
SUBFOLDERS = {Kind.PAGE: "wiki", Kind.SKILL: "skills"}
SLUG_WORDS, SLUG_BYTES = 8, 50
NOT_IMPORTED = "has an edit that was not imported. Run `aisquare import`, or export with --force."
NEW = "is new. Bring it in with `aisquare import`."
DELETED = "was deleted. Remove its entry with `aisquare import --prune`, or export with --force."


def folder_for(request: ExportRequest) -> Path:
    """Return the store's folder, which is never the top of a checkout."""
    out = request.out
    if set(request.targets) == {TARGET} and out != request.here.place.top:
        return out
    if not (folder := Path(os.path.realpath(out / scanner.USUAL))).is_relative_to(out):
        message = f"{out / scanner.USUAL} is a link to {folder}. Name that folder with --out."
        raise AisquareError("invalid_file", message)
    return folder


def add_to(plan: ExportPlan, request: ExportRequest) -> None:
    """Add the store's files to the plan."""
    path = folder_for(request)
    paths, marker = list(scanner.files_in(path)), path / scanner.MARKER
    files = [scanner.read(one) for one in watched(request.progress, "Reading", paths)]
    folder = matches.pair_up(request.here, path, files)
    # Logs and personal histories belong to one machine's sessions.
    entries = request.entries().exclude(kind__in=LOGS).exclude(status=Status.DELETED)
    export = _Export(plan, folder, {entry.uid: entry for entry in entries}, request.force)
    is_new = not os.path.lexists(marker)
    if is_new:
        plan.put(marker, TARGET, None, scanner.MARKER_TEXT.encode())
    for found in folder.faulty:
        plan.hold(found.path, TARGET, f"cannot be read. {found.fault}")
    for pair in watched(request.progress, "Comparing", folder.pairs):
        export.update_file(pair)
    for entry, last in folder.missing:
        export.handle_missing(entry, last, is_deliberate=bool(files) or not is_new)
    unfiled = [entry for uid, entry in export.wanted.items() if uid not in folder.filed]
    for entry in watched(request.progress, "Preparing", unfiled):
        if entry.status == Status.ACTIVE and entry.outcome != Outcome.FAILED:
            export.create(entry)
    plan.once_saved.append(export.note)


@dataclass
class _Export:
    plan: ExportPlan
    folder: matches.StoreFolder
    wanted: dict[str, Entry]
    force: bool
    rows: list[Provenance] = field(default_factory=list)
    gone: list[Provenance] = field(default_factory=list)

    def update_file(self, pair: matches.FilePair) -> None:
        found, entry, last = pair.found, pair.entry, pair.last
        if entry is None and last is None:
            self.plan.hold(found.path, TARGET, NEW)
        elif entry is None:
            # The entry was purged. Keep its `Provenance`, so that no old branch brings it back.
            self._write(found, None)
        elif (differs := pair.difference((now := entryfiles.of(entry)).fields)).in_file and (
            not self.force
        ):
            self.plan.hold(found.path, TARGET, NOT_IMPORTED)
        elif entry.uid not in self.wanted:
            self._remove(pair)
        else:
            document = _with_changes(pair.document, now, differs.here | differs.in_file)
            self._write(found, document)
            self._add_provenance(found.path, document, now, last)

    def handle_missing(self, entry: Entry, last: Provenance, *, is_deliberate: bool) -> None:
        """Treat an entry's missing file as an edit, unless the whole folder is gone."""
        is_unchanged = not provenance.changed_since(last.ours, entryfiles.of(entry).fields)
        if entry.uid in self.wanted and is_deliberate and is_unchanged and not self.force:
            self.plan.hold(Path(last.path), TARGET, DELETED)
            self.folder.filed.add(entry.uid)
        elif entry.status != Status.DELETED or not is_unchanged:
            self.gone.append(last)

    def create(self, entry: Entry) -> None:
        path = self.folder.path / SUBFOLDERS.get(Kind(entry.kind), "") / _name_for(entry)
        if not Path(os.path.realpath(path)).is_relative_to(self.folder.path):
            self.plan.hold(path, TARGET, "would lie outside the store. Remove the link on its way.")
        elif not os.path.lexists(path):
            document = entryfiles.of(entry)
            self._write(StoreFile(path), document)
            self._add_provenance(path, document, document, None)

    def note(self) -> None:
        if self.rows or self.gone:
            with writing():
                self.folder.note(self.rows, self.gone)

    def _remove(self, pair: matches.FilePair) -> None:
        assert pair.entry
        if not pair.last and pair.document.fields["id"] != pair.entry.uid:
            # Somebody else's file, which only says the same as a private entry.
            self._write(pair.found, pair.document)
            return
        self._write(pair.found, None)
        if pair.last and pair.last.path == storable(pair.found.path):
            self.gone.append(pair.last)

    def _add_provenance(
        self,
        path: Path,
        document: entryfiles.EntryDocument,
        now: entryfiles.EntryDocument,
        last: Provenance | None,
    ) -> None:
        row = self.folder.in_step(
            path, now.fields["id"], document.fields, provenance.marks(now.fields)
        )
        if not last or (last.key, last.theirs, last.ours) != (row.key, row.theirs, row.ours):
            self.rows.append(row)

    def _write(self, found: StoreFile, document: entryfiles.EntryDocument | None) -> None:
        """Plan a file's new content. A file that differs only in layout is left as it is."""
        old = found.stored if found.document else None
        if document is None:
            new = None
        else:
            new = old if document == found.document else _encode(document, found)
        before = found.document.assets if found.document else ()
        self.plan.put(found.path, TARGET, old, new, entries=int(bool(document)))
        self._write_assets(found.path, before, document.assets if document else ())

    def _write_assets(
        self,
        document_path: Path,
        before: Sequence[bundles.BundleFile],
        after: Sequence[bundles.BundleFile],
    ) -> None:
        old, new = ({file.path: file for file in files} for files in (before, after))
        for name in sorted({*old, *new}):
            path = scanner.assets_folder(document_path) / name
            if not Path(os.path.realpath(path)).is_relative_to(self.folder.path):
                raise userfile.refusal(path, f"{path} is behind a link. Remove the link.")
            stored, file = old[name].content if name in old else None, new.get(name)
            self.plan.put(path, TARGET, stored, file.content if file else None)
            if file and file != old.get(name):
                self.plan.once_saved.append(partial(_set_mode, path, file.executable))


def _with_changes(
    written: entryfiles.EntryDocument, now: entryfiles.EntryDocument, changed: frozenset[str]
) -> entryfiles.EntryDocument:
    """Return the file with only the changed fields replaced, so that it keeps an untrusted pin."""
    if not changed:
        return written
    if changed & {entryfiles.TEXT, "title", "why"}:
        changed |= {"author", "author_kind"}
    fields = written.fields | {name: now.fields[name] for name in changed}
    fields["id"] = fields["id"] or now.fields["id"]
    assets = now.assets if entryfiles.ASSETS in changed else written.assets
    return entryfiles.EntryDocument(fields, written.others, assets)


def _encode(document: entryfiles.EntryDocument, found: StoreFile) -> bytes:
    if found.format:
        with suppress(AisquareError):
            return found.format.encode(document.dump())
    return document.dump().encode()


def _name_for(entry: Entry) -> str:
    """Choose a new file's name. A file keeps its name when its entry changes."""
    # The passages of an instruction file share their headings.
    source = entry.heading if entry.heading and not entry.origin else entry.text[:400]
    words = " ".join(source.split()[:SLUG_WORDS])
    slug = text.shorten(slugs.slug_of(words), SLUG_BYTES).rstrip(f"-{text.ELLIPSIS}")
    return f"{slug}-{entry.short_id}.md"


def _set_mode(path: Path, is_executable: bool) -> None:
    mode = path.stat().st_mode & 0o666
    with suppress(OSError):
        path.chmod(mode | (mode & 0o444) >> 2 if is_executable else mode)
