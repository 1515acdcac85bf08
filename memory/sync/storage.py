"""Saves validated records through the services that save every entry. Call inside a write."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence

from memory.access import signatures
from memory.access.actors import Actor
from memory.entries import storage
from memory.entries.overruled import OVERRULED
from memory.exchange import parts
from memory.histories import names
from memory.kinds import EntryWrite
from memory.models import Entry, Kind, Revision, Status, headings
from memory.rules.models import Rule
from memory.store import bulk
from memory.sync import records
from memory.sync.protocol import OverruledVersion, RulePart, SyncRecord

# The action of a revision that holds a version as it was sent, before a merge.
CONCURRENT = "concurrent"


def unsaved(pool: records.SyncPool, record: SyncRecord) -> Entry:
    """Build an unsaved entry from a record."""
    entry = Entry(uid=record.id, owner_id=pool.owner_id, project_id=pool.project_id)
    return _fill_from_record(pool, entry, record)


def twins(pool: records.SyncPool, entries: Iterable[Entry]) -> dict[str, Entry]:
    """Return the stored entries that have the same texts as these, by fingerprint."""
    texts = [entry.fingerprint for entry in entries if entry.status != Status.DELETED]
    alike = Entry.objects.filter(fingerprint__in=texts, scope=pool.scope)
    return {twin.fingerprint: twin for twin in alike if twin.status != Status.DELETED}


def create(actor: Actor, pool: records.SyncPool, new: Sequence[tuple[Entry, SyncRecord]]) -> None:
    """Insert new entries. Each was built from its record by `unsaved`."""
    if not new:
        return
    entries = [entry for entry, _ in new]
    _free_fingerprints(pool, entries)
    storage.insert(actor, [_write(pool, entry, record) for entry, record in new])
    _save_parts(pool, new, {})


def overwrite(
    actor: Actor,
    pool: records.SyncPool,
    entry: Entry,
    record: SyncRecord,
    was: SyncRecord,
    action: str = "edited",
) -> None:
    """Replace the entry with the record. `was` is the entry's record before the change."""
    for version in record.overruled:
        if not holds(entry, version):
            add_version(pool, entry, version, OVERRULED)
    if record.words != was.words:
        entry.origin = ""
    _free_fingerprints(pool, [_fill_from_record(pool, entry, record)])
    is_removal = was.status != record.status == Status.DELETED and was.kind == record.kind
    storage.save(actor, _write(pool, entry, record), "removed" if is_removal else action)
    _save_parts(pool, [(entry, record)], {entry.pk: was})


def retime(entry: Entry, record: SyncRecord) -> None:
    """Update only the times, without a revision. The caller links the successor afterwards."""
    entry.created_at = records.moment(record.created_at)
    entry.updated_at, entry.superseded_by_id = records.moment(record.updated_at), None
    entry.save(update_fields=["created_at", "updated_at", "superseded_by"])


def link_successors(pool: records.SyncPool, wanted: Mapping[int, str]) -> list[int]:
    """Link entries to their successors, and return the keys of those whose successor is missing.

    `wanted` maps the primary key of each superseded entry to its successor's id.
    """
    rows = Entry.objects.filter(uid__in=wanted.values()).values_list("uid", "pk", "scope", "local")
    keys = {uid: key for uid, key, *where in rows if where == [pool.scope, False]}
    found = [(keys[uid], key) for key, uid in wanted.items() if keys.get(uid, key) != key]
    bulk.update(Entry, ["superseded_by"], found)
    return [key for key, uid in wanted.items() if uid not in keys]


def as_overruled(pool: records.SyncPool, record: SyncRecord, by: str) -> OverruledVersion:
    """Return the record as a version to keep in the entry's history."""
    attributes = headings.pack_attributes(storage.state_of(unsaved(pool, record)))
    if record.rule:
        attributes |= record.rule.model_dump(exclude={"advised_by"})
    return OverruledVersion.model_validate(
        {"text": attributes.pop("text"), "attributes": attributes, "author": by}
    )


def add_version(
    pool: records.SyncPool, entry: Entry, version: OverruledVersion, action: str
) -> None:
    """Add a version that was never current to the history. The caller must then save the entry."""
    entry.revision += 1
    Revision.objects.create(
        entry=entry,
        number=entry.revision,
        action=action,
        author=_local_author(pool, version.author),
        text=version.text,
        attributes=headings.unpack_attributes(version.attributes),
    )


def holds(entry: Entry, version: OverruledVersion) -> bool:
    """Return whether the entry's history already has this overruled version."""
    alike = entry.revisions.filter(action=OVERRULED, text=version.text)
    return any(headings.pack_attributes(one.attributes) == version.attributes for one in alike)


def _fill_from_record(pool: records.SyncPool, entry: Entry, record: SyncRecord) -> Entry:
    for name in records.SHARED_FIELDS:
        setattr(entry, name, getattr(record, name))
    entry.packed_title = record.title
    entry.teammate = "" if record.user == pool.user else record.user
    entry.author = signatures.signed(record.author, entry.teammate)
    entry.created_at = records.moment(record.created_at)
    entry.updated_at = records.moment(record.updated_at)
    entry.deleted_at = entry.updated_at if entry.status == Status.DELETED else None
    entry.scope, entry.superseded_by_id = pool.scope, None
    entry.keeper = names.in_tags(entry.tags) if entry.kind == Kind.HISTORY else ""
    if record.page:
        parts.of(Kind.PAGE).assign(entry, records.part_of(record))
    entry.fingerprint = storage.fingerprint_of(entry)
    return entry


def _write(pool: records.SyncPool, entry: Entry, record: SyncRecord) -> EntryWrite:
    """Describe the save of an entry that was filled from this record."""
    files = records.part_of(record).get("files", ())
    author = _local_author(pool, record.changed_by) or entry.author or record.user
    return EntryWrite(entry, attachments=files, synced_from=author)


def _local_author(pool: records.SyncPool, author: str) -> str:
    return signatures.unsigned(author, pool.user)


def _free_fingerprints(pool: records.SyncPool, entries: list[Entry]) -> None:
    """Free the fingerprints that these entries need.

    A text is unique within a pool, but the entry that has it here may be local or about to change.
    That entry gets a substitute fingerprint until it is next saved.
    """
    holders = twins(pool, entries)
    for entry in entries:
        if entry.status == Status.DELETED:
            continue
        holder, holders[entry.fingerprint] = holders.get(entry.fingerprint), entry
        if holder and holder.uid != entry.uid:
            holder.fingerprint = hashlib.sha256(holder.uid.encode()).hexdigest()[:32]
            Entry.objects.filter(uid=holder.uid).update(fingerprint=holder.fingerprint)


def _save_parts(
    pool: records.SyncPool,
    saved: Sequence[tuple[Entry, SyncRecord]],
    previous: Mapping[int, SyncRecord],
) -> None:
    rules = [(entry, record) for entry, record in saved if record.kind == Kind.RULE]
    _save_rules(pool, rules, previous)
    given = [(entry, records.part_of(record)) for entry, record in saved]
    for app in parts.installed():
        if own := [(entry, part) for entry, part in given if part and entry.kind == app.kind]:
            app.replace(own)


def _save_rules(
    pool: records.SyncPool,
    saved: list[tuple[Entry, SyncRecord]],
    previous: Mapping[int, SyncRecord],
) -> None:
    """Replace the `Rule` rows. The user's acceptance of a rule ends when its globs change."""
    stored = Rule.objects.filter(entry__in=[entry.pk for entry, _ in saved if entry.pk in previous])
    trusted = {rule.entry_id for rule in stored if not rule.is_advice}
    stored.delete()
    rows = []
    for entry, record in saved:
        if part := record.rule:
            is_as_trusted = entry.pk in trusted and not reaches_further(record, previous[entry.pk])
            accepted = is_as_trusted or part.advised_by == pool.user
            rows.append(Rule(entry_id=entry.pk, acts=part.acts, accepted=accepted, **vars(part)))
    Rule.objects.bulk_create(rows)


def reaches_further(record: SyncRecord, was: SyncRecord | None) -> bool:
    """Return whether a rule may now act on tool calls that it did not act on before."""
    if not (record.rule and record.rule.acts):
        return False
    is_revived = was is None or was.status != record.status == Status.ACTIVE
    return is_revived or record.rule.reach != ((was and was.rule) or RulePart()).reach
