"""Pairs files with entries, and finds which side changed since they were last in step.

That state is kept in `Provenance` rows, field by field, for each folder. A record of it in the
folder itself would conflict in every merge.
"""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from aisquare_site.transfer import provenance
from aisquare_site.transfer.markdownstore import entryfiles
from aisquare_site.transfer.markdownstore.scanner import StoreFile
from aisquare_site.transfer.models import Provenance
from memory.core import ids
from memory.core.iterables import batches
from memory.entries import storage
from memory.models import Entry, Kind, Status, headings
from memory.models.projects import storable
from memory.projects.scope import Scope

SOURCE = "store"
# A difference in only these fields is not a change.
INCIDENTAL = frozenset(["id", "created", "author", "author_kind"])


@dataclass(frozen=True)
class ChangedFields:
    """The fields that differ, by the side on which they were changed."""

    in_file: frozenset[str] = frozenset()
    here: frozenset[str] = frozenset()


@dataclass
class FilePair:
    """A file, its entry if it has one, and the record of when they were last in step."""

    found: StoreFile
    entry: Entry | None = None
    last: Provenance | None = None

    @property
    def document(self) -> entryfiles.EntryDocument:
        assert self.found.document
        return self.found.document

    @property
    def is_as_last_seen(self) -> bool:
        return bool(self.last and self.last.theirs == provenance.marks(self.document.fields))

    def difference(self, now: entryfiles.Fields) -> ChangedFields:
        """Return which fields changed on which side. `now` holds the entry's current fields."""
        written = self.document.fields
        differing = frozenset(name for name in now if now[name] != written[name]) - INCIDENTAL
        if not differing:
            return ChangedFields()
        if self.last:
            in_file = provenance.changed_since(self.last.theirs, written)
            return ChangedFields(
                differing & in_file, differing & provenance.changed_since(self.last.ours, now)
            )
        if written["id"] != now["id"]:
            # Two people remembered the same thing, and each keeps their own tags.
            return ChangedFields()
        assert self.entry
        past = list(self.entry.revisions.all())
        states = (
            headings.pack_attributes(one.attributes) | {entryfiles.TEXT: one.text} for one in past
        )
        if any(all(state.get(name) == written[name] for name in differing) for state in states):
            return ChangedFields(here=differing)
        is_untouched = all(revision.action in ("created", "imported") for revision in past)
        return ChangedFields(differing, frozenset() if is_untouched else differing)


@dataclass
class StoreFolder:
    """A Markdown store's files, paired with the entries of one project."""

    here: Scope
    path: Path
    pairs: list[FilePair] = field(default_factory=list)
    faulty: list[StoreFile] = field(default_factory=list)
    # Entries that had a file here, and have none now.
    missing: list[tuple[Entry, Provenance]] = field(default_factory=list)
    # The ids of those that have one, readable or not.
    filed: set[str] = field(default_factory=set)

    def known(self) -> list[FilePair]:
        return [pair for pair in self.pairs if pair.entry or pair.last]

    def unknown(self) -> list[FilePair]:
        return [pair for pair in self.pairs if not (pair.entry or pair.last)]

    def key(self, path: str) -> str:
        return provenance.key_of(SOURCE, self.here.place.project.pk, path)

    def in_step(self, path: Path, uid: str, written: entryfiles.Fields, ours: str) -> Provenance:
        """Return an unsaved `Provenance` row that records this file and entry as in step."""
        name, theirs = storable(path), provenance.marks(written)
        return Provenance(
            key=self.key(name), source=SOURCE, path=name, uid=uid, theirs=theirs, ours=ours
        )

    def note(self, rows: Iterable[Provenance], gone: Iterable[Provenance] = ()) -> None:
        """Save `rows` and delete `gone`. Call inside a write."""
        for batch in batches([row.key for row in gone]):
            Provenance.objects.filter(key__in=batch).delete()
        provenance.save(list(rows))


def pair_up(here: Scope, path: Path, files: list[StoreFile]) -> StoreFolder:
    """Pair each file with its entry, and find the entries whose files are gone."""
    folder = StoreFolder(here, path)
    rows = [r for r in Provenance.objects.filter(source=SOURCE) if r.key == folder.key(r.path)]
    own = {row.path: row for row in rows if row.path.startswith(os.path.join(storable(path), ""))}
    # A file that was renamed, or is in another checkout, is known by what it holds.
    by_content = {row.theirs: row for row in rows}
    present = {storable(found.path) for found in files}
    vanished = {row.uid: row for name, row in own.items() if name not in present}
    claimed: set[str] = set()

    def known_by(fields: entryfiles.Fields) -> Provenance | None:
        return by_content.get(provenance.marks(fields)) if by_content else None

    def originals_first(found: StoreFile) -> tuple[bool, ...]:
        """Return a sort key that puts the original first, of two files with one id."""
        fields = found.document.fields if found.document else entryfiles.DEFAULTS
        last = own.get(storable(found.path))
        if last:
            return (last.uid != fields["id"],)
        is_named_for_it = found.path.stem.endswith(ids.short(fields["id"]))
        return True, not is_named_for_it, not known_by(fields)

    for found in sorted(files, key=originals_first):
        last = own.get(storable(found.path))
        if last and found.document and _lost_its_id(found.document, last):
            found.document, found.fault = None, "It has lost its front matter's id. Put that back."
        if found.document is None:
            folder.faulty.append(found)
            folder.filed.update([last.uid] if last else [])
            continue
        fields = found.document.fields
        if fields["id"] in claimed:
            # A copy of a file is the start of a new entry.
            fields["id"] = ""
        claimed.update(filter(None, [fields["id"]]))
        last = last or vanished.get(fields["id"]) or known_by(fields)
        folder.pairs.append(FilePair(found, last=last))
    entries = _find_entries(folder, vanished)
    folder.filed.update(pair.entry.uid for pair in folder.pairs if pair.entry)
    folder.missing = [
        (entries[u], vanished[u]) for u in vanished if u in entries and u not in folder.filed
    ]
    return folder


def copies_of(entry: Entry) -> list[str]:
    """Describe the exported files that hold an entry, for the report of a purge."""
    paths = Provenance.objects.filter(source=SOURCE, uid=entry.uid).values_list("path", flat=True)
    return [f"{path} until the next export, and git's history of it" for path in paths]


def _lost_its_id(document: entryfiles.EntryDocument, last: Provenance) -> bool:
    return not document.fields["id"] and "id" in provenance.changed_since(
        last.theirs, document.fields
    )


def _find_entries(folder: StoreFolder, more: Iterable[str]) -> dict[str, Entry]:
    """Find each file's entry by the last pairing, or else by id, or else by text."""
    project = folder.here.place.project.pk
    among = Entry.objects.in_scope(folder.here.actor.user_id, project).select_related("rule")
    uids = [pair.last.uid if pair.last else pair.document.fields["id"] for pair in folder.pairs]
    entries = {entry.uid: entry for entry in provenance.among(among, "uid", [*uids, *more])}
    unmatched: dict[str, list[FilePair]] = {}
    for pair, uid in zip(folder.pairs, uids, strict=True):
        pair.entry = entries.get(uid)
        if not (pair.entry or pair.last) and pair.document.fields["kind"] != Kind.PAGE:
            fingerprint = storage.fingerprint(pair.document.fields[entryfiles.TEXT])
            unmatched.setdefault(fingerprint, []).append(pair)
    live = among.filter(scope=project).exclude(status=Status.DELETED)
    for twin in provenance.among(live, "fingerprint", unmatched):
        for pair in unmatched[twin.fingerprint]:
            pair.entry = entries.setdefault(twin.uid, twin)
    return entries
