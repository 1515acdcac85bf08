"""Compares imported items with the store, and decides whether to create, update or skip each."""

from copy import copy
from dataclasses import dataclass, field

from aisquare_site.transfer import provenance
from aisquare_site.transfer.importers import report
from aisquare_site.transfer.importers.base import ImportItem
from aisquare_site.transfer.models import Provenance
from memory.access.actors import Actor
from memory.entries import storage
from memory.models import Entry, Kind, Status

# The text must come first, because other code reads its digest from that position.
FIELDS = (
    *("text", "title", "why", "tags", "files", "kind", "project_id"),
    *("status", "pinned", "local", "outcome", "action", "agent"),
)
DETAIL = "detail"


@dataclass
class ImportCandidate:
    """An imported item, with the unsaved entry that was built from it."""

    source: str
    item: ImportItem
    entry: Entry
    key: str
    # The digests of the fields as the source has them, before the importer changes any.
    marks: str = field(init=False)

    def __post_init__(self) -> None:
        record = self.item.record
        stated = {"status": record.status, "pinned": record.pinned, DETAIL: _detail_repr(self.item)}
        self.marks = provenance.marks(fields_of(self.entry) | stated)


@dataclass
class ImportDecision:
    """What to do with one candidate, and why."""

    candidate: ImportCandidate
    action: str
    reason: str = ""
    # The entry that it updates or repeats.
    entry: Entry | None = None
    # For an update: what is taken from the source, and the record of the last import.
    fields: frozenset[str] = frozenset()
    before: Provenance | None = None

    @property
    def writes(self) -> bool:
        """Return whether this needs a write. A duplicate does, so that a purge finds it."""
        return self.action != report.SKIPPED or self.reason == report.ALREADY_HERE


def _detail_repr(item: ImportItem) -> str:
    """Return the `repr` of an item's detail, in the form from which stored marks were made."""
    described = repr(item.detail).replace("BundleFile(path=", "File(path=")
    return described.replace(", stale_reason=''", "")


def fields_of(entry: Entry) -> dict[str, object]:
    return {name: getattr(entry, name) for name in FIELDS} | {"title": entry.packed_title}


def decide(actor: Actor, candidates: list[ImportCandidate]) -> list[ImportDecision]:
    """Return a decision for each candidate. This only reads."""
    known = provenance.known(candidate.key for candidate in candidates)
    uids = [row.uid for row in known.values()] + [a.item.uid for a in candidates if a.item.uid]
    here = {entry.uid: entry for entry in provenance.among(Entry.objects.all(), "uid", uids)}
    decisions = [
        _compare_with_last_import(actor, one, known.get(one.key), here) for one in candidates
    ]
    unsettled = [a for a, v in zip(candidates, decisions, strict=True) if not v or v.writes]
    twins = _Twins(unsettled)
    return [twins.decide_with_twins(a, v) for a, v in zip(candidates, decisions, strict=True)]


def _compare_with_last_import(
    actor: Actor, candidate: ImportCandidate, before: Provenance | None, here: dict[str, Entry]
) -> ImportDecision | None:
    """Compare with the last import, or return None for a new item.

    Fields are compared one by one, so that a tag added here does not block a new text from the
    source.
    """
    entry = here.get(before.uid if before else candidate.item.uid)
    if before is None:
        return (
            ImportDecision(candidate, report.SKIPPED, report.ALREADY_HERE, entry) if entry else None
        )
    theirs = provenance.changed(before.theirs, candidate.marks, (*FIELDS, DETAIL))
    if not before.ours and "text" in theirs and candidate.item.uid not in here:
        return None
    if entry is None:
        return ImportDecision(candidate, report.SKIPPED, report.PURGED_HERE)
    reason = _reason_to_skip(actor, candidate, entry, before, theirs)
    action = report.SKIPPED if reason else report.UPDATED
    return ImportDecision(candidate, action, reason, entry, frozenset(theirs), before)


def _reason_to_skip(
    actor: Actor, candidate: ImportCandidate, entry: Entry, before: Provenance, theirs: set[str]
) -> str:
    """Return the reason not to update the entry, or an empty string."""
    ours = provenance.changed_since(before.ours, fields_of(entry)) if before.ours else set(FIELDS)
    if entry.status == Status.DELETED and "status" in ours:
        return report.REMOVED_HERE
    if not theirs:
        return report.UNCHANGED
    differing = {name for name in FIELDS if getattr(entry, name) != getattr(candidate.entry, name)}
    retires_an_edit = "status" in theirs & differing and ours & {"text", "title", "why", "pinned"}
    # A skill's files hold its text too.
    covers_an_edit = DETAIL in theirs and entry.kind == Kind.SKILL and "text" in ours
    if theirs & ours & differing or retires_an_edit or covers_an_edit:
        return report.CHANGED_TWICE
    if entry.is_standing and not actor.is_person:
        return "only a person can change a pinned entry or a standing rule"
    return ""


class _Twins:
    """Finds duplicates. A pool holds a text once, whether it was stored or is imported twice."""

    def __init__(self, candidates: list[ImportCandidate]) -> None:
        fingerprints = (candidate.entry.fingerprint for candidate in candidates)
        found = provenance.among(Entry.objects.all(), "fingerprint", fingerprints)
        removed = {entry.uid: entry for entry in found if entry.status == Status.DELETED}
        self.live = {_twin_key(entry): entry for entry in found if entry.uid not in removed}
        self.removed = {_twin_key(entry): entry for entry in removed.values()}
        # The same text may come again from another source, such as the same tool's export.
        gone = Provenance.objects.filter(uid__startswith=Entry.ID_TYPE).exclude(
            uid__in=Entry.objects.values("uid")
        )
        self.purged = {marks[: provenance.MARK] for marks in gone.values_list("theirs", flat=True)}
        self.removed_there = {
            row.uid
            for row in provenance.among(Provenance.objects.exclude(ours=""), "uid", removed)
            if "status" not in provenance.changed_since(row.ours, fields_of(removed[row.uid]))
        }

    def decide_with_twins(
        self, candidate: ImportCandidate, decision: ImportDecision | None
    ) -> ImportDecision:
        if decision:
            return self._check_update(decision) if decision.action == report.UPDATED else decision
        entry, slot = candidate.entry, _twin_key(candidate.entry)
        if entry.status == Status.DELETED:
            return ImportDecision(candidate, report.CREATED)
        twin, removed = self.live.get(slot), self.removed.get(slot)
        if twin:
            return ImportDecision(candidate, report.SKIPPED, report.ALREADY_HERE, twin)
        if (
            entry.text
            and not entry.is_occasion
            and candidate.marks[: provenance.MARK] in self.purged
        ):
            return ImportDecision(candidate, report.SKIPPED, report.PURGED_HERE)
        if removed and removed.uid not in self.removed_there:
            return ImportDecision(candidate, report.SKIPPED, report.REMOVED_HERE, removed)
        self.live[slot] = entry
        return ImportDecision(candidate, report.CREATED)

    def _check_update(self, update: ImportDecision) -> ImportDecision:
        assert update.entry
        old, new = update.entry, copy(update.entry)
        for name in update.fields - {DETAIL}:
            setattr(new, name, getattr(update.candidate.entry, name))
        storage.normalise(new)
        if (
            new.status != Status.DELETED
            and self.live.setdefault(_twin_key(new), old).uid != old.uid
        ):
            return ImportDecision(
                update.candidate, report.SKIPPED, "another entry has its new text", old
            )
        has_left = new.status == Status.DELETED or _twin_key(new) != _twin_key(old)
        if has_left and old.status != Status.DELETED:
            self.live.pop(_twin_key(old), None)
        return update


def _twin_key(entry: Entry) -> tuple[str, str]:
    return entry.scope, entry.fingerprint
