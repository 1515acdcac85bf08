"""Merges two versions of an entry that were edited on different machines. It writes nothing."""

import re
from collections.abc import Iterator
from typing import Any

from memory.access.actors import ActorKind
from memory.core import threeway
from memory.core.threeway import Merged
from memory.models import Entry, Revision, Status, headings
from memory.models.entries import CURRENT
from memory.sync.protocol import AUTHORSHIP, PagePart, PushedChange, RulePart, SyncRecord

REVISIONS_SEARCHED = 500
_REVISED = ("title", "why", "kind", "status", "tags", "files", "pinned")
_OF_ENTRY = ("text", *_REVISED, "superseded_by", "skill")
_OF_PAGE = ("type", "aliases", "path", "uri", "front_matter", "links")
_OF_RULE = ("category", "on_command", "on_path", "blocks")
_TEXTS = ("text", "why", "front_matter")
_PROPERTY = re.compile(r"^([^\s#-][^:\n]*):", re.MULTILINE)


def base_of(
    change: PushedChange, entry: Entry, record: SyncRecord, was: SyncRecord
) -> SyncRecord | None:
    """Return the latest version in the entry's history that the sender also had."""
    known = {change.base_digest, *change.unanswered_digests} - {""}
    revisions = entry.revisions.order_by("-number")[: REVISIONS_SEARCHED if known else 0]
    for revision in revisions.iterator(20):
        for candidate in _possible_records(revision, record, was):
            if candidate.essence() in known:
                return candidate
    return None


def merge(base: SyncRecord | None, later: SyncRecord, earlier: SyncRecord) -> Merged[SyncRecord]:
    """Merge the two versions. In the result's `ours`, the later version wins each conflict."""
    if base is None:
        return Merged(later, earlier)
    later, earlier = _undo_aging(later, base, earlier), _undo_aging(earlier, base, later)
    sides = [_flat(record) for record in (base, later, earlier)]
    merged = threeway.fields(*sides, texts=_TEXTS)
    if _ignores_other_edit(base, later, earlier) or _ignores_other_edit(base, earlier, later):
        lists = {name: merged.ours[name] for name in ("tags", "files")}
        return Merged(later.but(**lists), earlier.but(**lists))
    if _repeats_a_property(merged.ours["front_matter"]):
        merged.ours["front_matter"] = sides[1]["front_matter"]
        merged.theirs["front_matter"] = sides[2]["front_matter"]
    winner = _build(merged.ours, later, earlier)
    return Merged(winner, winner if merged.is_clean else _build(merged.theirs, earlier, later))


def _possible_records(
    revision: Revision, record: SyncRecord, was: SyncRecord
) -> Iterator[SyncRecord]:
    """Yield the records that a revision may have been.

    A revision does not store globs, manual links or a skill's files, so those are guessed.
    """
    one, other = _flat(record), _flat(was)
    lists = [name for name in ("links", "on_command", "on_path") if one[name] != other[name]]
    in_both = {name: [item for item in one[name] if item in other[name]] for name in lists}
    attributes = headings.pack_attributes(revision.attributes)
    stored = {name: value for name, value in attributes.items() if name in one}
    stored["text"] = revision.text
    if stored.get("status") in CURRENT:
        stored["superseded_by"] = None
    for side, more in ((was, {}), (record, {}), (was, in_both), (record, in_both)):
        yield _with_fields(side, _flat(side) | more | stored)


def _flat(record: SyncRecord) -> dict[str, Any]:
    page, rule = record.page or PagePart(type=""), record.rule or RulePart()
    parts = (record, _OF_ENTRY), (page, _OF_PAGE), (rule, _OF_RULE)
    return {name: getattr(part, name) for part, names in parts for name in names}


def _with_fields(record: SyncRecord, fields: dict[str, Any]) -> SyncRecord:
    """Return the record with the fields that `_flat` lists replaced."""
    page = {name: fields[name] for name in _OF_PAGE} | {"links": sorted(fields["links"])}
    rule = (record.rule or RulePart()).model_copy(update={n: fields[n] for n in _OF_RULE})
    return record.but(
        **{name: fields[name] for name in _OF_ENTRY},
        page=record.page and record.page.model_copy(update=page),
        rule=rule if record.rule or rule != RulePart() else None,
    )


def _undo_aging(record: SyncRecord, base: SyncRecord, other: SyncRecord) -> SyncRecord:
    """Undo archiving by age if the other side has just changed the entry."""
    if record.aged and not other.aged and base.status != Status.ARCHIVED:
        return record.but(status=base.status, aged=False)
    return record


def _ignores_other_edit(base: SyncRecord, one: SyncRecord, other: SyncRecord) -> bool:
    """Return whether `one` removed, retyped or approved the entry without seeing `other`'s text."""
    if other.words in (base.words, one.words):
        return False
    is_ended = one.status not in (base.status, other.status, *CURRENT)
    is_raised = one.is_standing and not base.is_standing and other.author_kind != ActorKind.PERSON
    return is_ended or is_raised or one.kind not in (base.kind, other.kind)


def _repeats_a_property(front_matter: str) -> bool:
    names = _PROPERTY.findall(front_matter)
    return len(set(names)) < len(names)


def _build(fields: dict[str, Any], winner: SyncRecord, other: SyncRecord) -> SyncRecord:
    """Build the merged record. Text mixed from both sides is signed by the less trusted author."""
    sides, words = (winner, other), _with_fields(winner, fields).words
    authors = [side for side in sides if side.words == words]
    author = next(iter(authors or [s for s in sides if s.author_kind != ActorKind.PERSON]), winner)
    alike = next((side for side in sides if side.kind == fields["kind"]), winner)
    record = _with_fields(alike, fields).but(
        **{name: getattr(author, name) for name in AUTHORSHIP},
        needs_review=winner.needs_review or other.needs_review,
        clashed=winner.clashed or other.clashed,
    )
    pages = [(side, side.page) for side in sides if side.page]
    if record.page:
        slugs = [page.slug for side, page in pages if side.title == record.title]
        verified = [page.verified_at or 0 for side, page in pages if side.text == record.text]
        derived = {"slug": next(iter(slugs), ""), "verified_at": max(verified, default=0) or None}
        record.page = record.page.model_copy(update=derived)
    return record
