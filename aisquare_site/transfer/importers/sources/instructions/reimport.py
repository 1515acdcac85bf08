"""Matches passages to the entries of an earlier import by their words, as they have no ids."""

from dataclasses import dataclass

from django.db.models import Q

from aisquare_site.transfer import provenance
from aisquare_site.transfer.importers.base import ImportItem, ImportRun, SourceContents
from aisquare_site.transfer.importers.sources.instructions.passages import Splitter
from aisquare_site.transfer.models import Provenance
from memory.core import ids, intake
from memory.entries import imports
from memory.exchange import instructions
from memory.models import Entry, Status

SOURCE = "instructions"
# The share of words that an edited passage has in common with what it was.
ALIKE = 0.5
MAX_COMPARED = 250_000


def reading(run: ImportRun, read: Splitter) -> SourceContents:
    """Return the passages with their entries' ids, and an archived item for each that is gone."""
    rows = list(Provenance.objects.filter(~Q(ours=""), source=SOURCE))
    every = {e.uid: e for e in provenance.among(Entry.objects.all(), "uid", (r.uid for r in rows))}
    ours = (None, run.place.project.pk)
    rows = [row for row in rows if row.uid not in every or every[row.uid].project_id in ours]
    # The text's digest comes first in `theirs`, and survives an edit or purge of the entry.
    by_text = {row.theirs[: provenance.MARK]: row.uid for row in rows}
    items = list(read.items.values())
    for item in items:
        item.uid = by_text.pop(provenance.marks({"": intake.prose(item.record.text, "text")}), "")
    still = {item.uid: item.origin for item in items}
    at_stake = [
        entry
        for row in rows
        if (entry := every.get(row.uid)) and entry.origin and entry.origin not in read.failed
        if entry.origin in read.origins or row.path == run.report.path
    ]
    gone = [e for e in at_stake if e.uid not in still and e.status == Status.ACTIVE]
    gone = _without_the_edited(gone, [item for item in items if not item.uid])
    for item in items:
        item.uid = item.uid or ids.new(Entry.ID_TYPE)
    moves = {e.uid: still[e.uid] for e in at_stake if still.get(e.uid, e.origin) != e.origin}
    return SourceContents([*items, *map(_retired, gone)], [_Moved(moves)] if moves else [])


@dataclass
class _Moved:
    """Updates the origin of passages that moved to another file, which another client may load."""

    origins: dict[str, str]

    def apply(self, run: ImportRun) -> None:
        for uid, origin in self.origins.items():
            Entry.objects.filter(uid=uid).update(origin=origin)


def _without_the_edited(gone: list[Entry], new: list[ImportItem]) -> list[Entry]:
    """Give each new passage the id of a similar entry in `gone`, and return the others."""
    if len(gone) * len(new) > MAX_COMPARED:
        return gone
    old_words = [instructions.words_of(entry.text) for entry in gone]
    likeness = [
        (len(words & old) / max(len(words), len(old), 1), at, entry.uid)
        for at, words in enumerate(instructions.words_of(item.record.text) for item in new)
        for entry, old in zip(gone, old_words, strict=True)
        if entry.origin == new[at].origin
    ]
    left = {entry.uid: entry for entry in gone}
    for share, at, uid in sorted(likeness, key=lambda one: -one[0]):
        if share >= ALIKE and not new[at].uid and uid in left:
            new[at].uid = left.pop(uid).uid
    return list(left.values())


def _retired(entry: Entry) -> ImportItem:
    record = imports.to_record(entry)
    record.status, record.pinned = Status.ARCHIVED, False
    return ImportItem(record, uid=entry.uid, local=entry.local, origin=entry.origin)
