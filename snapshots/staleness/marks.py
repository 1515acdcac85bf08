"""Puts stale marks on entries: on those about to be shown, and in the store."""

import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from django.db.models import BigIntegerField, ExpressionWrapper, F, QuerySet
from django.utils import timezone

from memory.background import wake_worker
from memory.core import intake
from memory.core.iterables import batches
from memory.models import Entry
from memory.models.entries import CURRENT
from memory.models.prepared import Prepared, slots
from memory.projects import places
from memory.search import indexes
from memory.store.transactions import writing
from snapshots.models import Tie
from snapshots.staleness.checker import TieChecker, last_verdict
from snapshots.staleness.files import TiedFile

BATCH = 500
REASONS_SHOWN = 3
REASON_CHARS = 500
_VERDICT_FIELDS = ("checkout", "path", "reason", "stamp", "content")
_RECORDED_FIELDS = (
    *("symbol", "watches", "digest", "sketch", "length", "lead", "baseline"),
    *("inode", "commit", "taken_at"),
)


class TieCheckers:
    """Keeps one `TieChecker` for each checkout that still exists."""

    def __init__(self, *, hurried: bool = False) -> None:
        self._hurried = hurried
        self._known: dict[str, TieChecker | None] = {}

    def at(self, top: str) -> TieChecker | None:
        if top not in self._known:
            is_there = os.path.isdir(top)
            self._known[top] = TieChecker(Path(top), hurried=self._hurried) if is_there else None
        return self._known[top]

    def for_tie(self, tie: Tie) -> TieChecker | None:
        """Return the checker for a tie's checkout, or for the project's root if that has gone."""
        return self.at(tie.checkout) or self.at(tie.project.root)


def look(entries: Sequence[Entry], place: places.Place | None, *, hurried: bool) -> None:
    """Mark these objects for the code as it is at `place`. A job saves the marks later."""
    checkers, is_behind = TieCheckers(hurried=hurried), False
    for batch in batches(entries, BATCH):
        ties = _ties_of(batch)
        for entry in batch:
            for tie in ties[entry.pk]:
                is_here = place is not None and place.project.pk == tie.project_id
                here = checkers.at(str(place.top)) if place and is_here else None
                checker = here or checkers.for_tie(tie)
                if checker is None:
                    continue
                verdict, is_home = checker.verdict(tie), str(checker.top) == tie.checkout
                is_behind |= is_home and verdict[:3] != last_verdict(tie)[:3]
                tie.path, tie.reason = verdict.path, verdict.reason
                if tie.reason and not is_home:
                    tie.reason += " in this checkout"
            mark(entry, ties[entry.pk])
    if is_behind:
        wake_worker()


def check(project_id: str, *, afresh: bool = False) -> int:
    """Check each of a project's ties in its own checkout, save, and return how many changed."""
    checkers, changed, began = TieCheckers(), [], timezone.now()
    for tie in watched().filter(project_id=project_id).iterator():
        if checker := checkers.for_tie(tie):
            verdict = checker.verdict(tie, afresh=afresh and bool(tie.reason))
            if verdict != last_verdict(tie) or str(checker.top) != tie.checkout:
                tie.path, tie.reason, tie.stamp, tie.content = verdict
                tie.checkout = str(checker.top)
                _record_if_new(tie, checker)
                changed.append(tie)
    for batch in batches(changed, BATCH):
        _save(batch, began)
    return len(changed)


def watched() -> QuerySet[Tie]:
    """Return the ties of current entries."""
    return Tie.objects.filter(entry__status__in=CURRENT)


def record_baseline(tie: Tie, file: TiedFile, commit: str) -> None:
    """Record the code in `file` as the state against which the tie is checked."""
    if tie.symbol and (found := file.definition(tie.symbol)):
        tie.digest, tie.length, tie.lead = found
        tie.baseline = {}
    else:
        tie.symbol, tie.digest, tie.baseline = "", file.shape.digest, file.baseline or {}
    tie.watches = Tie.Watches.FOLDER if file.is_folder else Tie.Watches.CHANGE
    tie.sketch, tie.stamp, tie.content = file.shape.sketch, file.stamp, file.content
    tie.inode, tie.commit, tie.taken_at = str(file.inode), commit, timezone.now()


def mark(entry: Entry, ties: Sequence[Tie]) -> None:
    """Set an entry's stale reason from its ties, and list its moved files by their new names."""
    reasons = list(dict.fromkeys(tie.reason for tie in ties if tie.reason))
    if (more := len(reasons) - REASONS_SHOWN) > 0:
        reasons[REASONS_SHOWN:] = [f"and {more} more"]
    entry.stale_reason = intake.excerpt("; ".join(reasons), REASON_CHARS) if reasons else ""
    entry.tied_to = list(dict.fromkeys(map(str, ties)))
    renamed = {tie.named: str(tie) for tie in ties if tie.is_renamed}
    entry.files = list(dict.fromkeys(renamed.get(name, name) for name in entry.files))
    for tie in ties:
        tie.named = renamed.get(tie.named, tie.named)


def _record_if_new(tie: Tie, checker: TieChecker) -> None:
    with suppress(OSError):
        if not tie.digest and (file := checker.file(tie.path)):
            record_baseline(tie, file, checker.commit)


def _save(checked: list[Tie], began: datetime) -> None:
    """Save verdicts and marks. An entry verified meanwhile has new ties, which are left alone."""
    alike = defaultdict(list)
    with writing():
        for tie in checked:
            alike[tuple(getattr(tie, name) for name in _VERDICT_FIELDS)].append(tie.pk)
            if tie.taken_at >= began:
                Tie.objects.filter(pk=tie.pk).update(
                    **{n: getattr(tie, n) for n in _RECORDED_FIELDS}
                )
        for values, keys in alike.items():
            verdict = dict(zip(_VERDICT_FIELDS, values, strict=True))
            Tie.objects.filter(pk__in=keys).update(checked_at=timezone.now(), **verdict)
        entries = list(Entry.objects.filter(pk__in={tie.entry_id for tie in checked}))
        ties = _ties_of(entries)
        for entry in entries:
            before = entry.stale_reason, entry.tied_to, entry.files
            mark(entry, ties[entry.pk])
            if (entry.stale_reason, entry.tied_to, entry.files) != before:
                entry.save(update_fields=["stale_reason", "tied_to", "files"])
            if entry.files != before[2]:
                Tie.objects.bulk_update(ties[entry.pk], ["named"])
                indexes.of_entries().index([entry])


def _ties_of(entries: Sequence[Entry]) -> dict[int, list[Tie]]:
    """Return the ties of each entry, by its primary key."""
    ties = defaultdict(list)
    for tie in _of_entries.among([entry.pk for entry in entries]):
        ties[tie.entry_id].append(tie)
    return ties


@Prepared
def _of_entries(count: int) -> QuerySet[Tie]:
    # As a plain number, since a relation's `in` takes no expressions.
    ties = Tie.objects.alias(key=ExpressionWrapper(F("entry_id"), BigIntegerField()))
    return ties.filter(key__in=slots(count)).order_by("pk")
