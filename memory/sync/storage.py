"""Saving checked records, through the services that save every entry. Call inside a write."""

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

# A version as it was sent, before it was merged with another.
CONCURRENT = "concurrent"


def unsaved(pool: records.SyncPool, record: SyncRecord) -> Entry:
    entry = Entry(uid=record.id, owner_id=pool.owner_id, project_id=pool.project_id)
    return _filled(pool, entry, record)


def twins(pool: records.SyncPool, entries: Iterable[Entry]) -> dict[str, Entry]:
    """The stored entries that hold the texts of these, by fingerprint."""
    texts = [entry.fingerprint for entry in entries if entry.status != Status.DELETED]
    alike = Entry.objects.filter(fingerprint__in=texts, scope=pool.scope)
    return {twin.fingerprint: twin for twin in alike if twin.status != Status.DELETED}


def create(actor: Actor, pool: records.SyncPool, new: Sequence[tuple[Entry, SyncRecord]]) -> None:
    """Each entry is `unsaved` of its record."""
    if not new:
        return
    entries = [entry for entry, _ in new]
    _make_room(pool, entries)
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
    """`was` is the entry's record until now."""
    for version in record.overruled:
        if not holds(entry, version):
            add_version(pool, entry, version, OVERRULED)
    if record.words != was.words:
        entry.origin = ""
    _make_room(pool, [_filled(pool, entry, record)])
    is_removal = was.status != record.status == Status.DELETED and was.kind == record.kind
    storage.save(actor, _write(pool, entry, record), "removed" if is_removal else action)
    _save_parts(pool, [(entry, record)], {entry.pk: was})


def retime(entry: Entry, record: SyncRecord) -> None:
    """For a record with nothing new, which makes no revision. Its successor is linked next."""
    entry.created_at = records.moment(record.created_at)
    entry.updated_at, entry.superseded_by_id = records.moment(record.updated_at), None
    entry.save(update_fields=["created_at", "updated_at", "superseded_by"])


def link_successors(pool: records.SyncPool, wanted: Mapping[int, str]) -> list[int]:
    """By the key of each superseded entry, its successor's id. Gives those that are not here."""
    rows = Entry.objects.filter(uid__in=wanted.values()).values_list("uid", "pk", "scope", "local")
    keys = {uid: key for uid, key, *where in rows if where == [pool.scope, False]}
    found = [(keys[uid], key) for key, uid in wanted.items() if keys.get(uid, key) != key]
    bulk.update(Entry, ["superseded_by"], found)
    return [key for key, uid in wanted.items() if uid not in keys]


def as_overruled(pool: records.SyncPool, record: SyncRecord, by: str) -> OverruledVersion:
    attributes = headings.pack_attributes(storage.state_of(unsaved(pool, record)))
    if record.rule:
        attributes |= record.rule.model_dump(exclude={"advised_by"})
    return OverruledVersion.model_validate(
        {"text": attributes.pop("text"), "attributes": attributes, "author": by}
    )


def add_version(
    pool: records.SyncPool, entry: Entry, version: OverruledVersion, action: str
) -> None:
    """Put a version that the entry never had in its history. A save of the entry must follow."""
    entry.revision += 1
    Revision.objects.create(
        entry=entry,
        number=entry.revision,
        action=action,
        author=_as_known_here(pool, version.author),
        text=version.text,
        attributes=headings.unpack_attributes(version.attributes),
    )


def holds(entry: Entry, version: OverruledVersion) -> bool:
    alike = entry.revisions.filter(action=OVERRULED, text=version.text)
    return any(headings.pack_attributes(one.attributes) == version.attributes for one in alike)


def _filled(pool: records.SyncPool, entry: Entry, record: SyncRecord) -> Entry:
    for name in records.PLAIN:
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
    author = _as_known_here(pool, record.changed_by) or entry.author or record.user
    return EntryWrite(entry, attachments=files, synced_from=author)


def _as_known_here(pool: records.SyncPool, author: str) -> str:
    return signatures.unsigned(author, pool.user)


def _make_room(pool: records.SyncPool, entries: list[Entry]) -> None:
    """A pool holds a text once, but whoever has it here may be local, or about to change.

    That one gets a fingerprint of its own until it is next saved.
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
    were: Mapping[int, SyncRecord],
) -> None:
    rules = [(entry, record) for entry, record in saved if record.kind == Kind.RULE]
    _save_rules(pool, rules, were)
    given = [(entry, records.part_of(record)) for entry, record in saved]
    for app in parts.installed():
        if own := [(entry, part) for entry, part in given if part and entry.kind == app.kind]:
            app.replace(own)


def _save_rules(
    pool: records.SyncPool, saved: list[tuple[Entry, SyncRecord]], were: Mapping[int, SyncRecord]
) -> None:
    """Whatever the user accepted of a teammate's rule lapses when its reach changes."""
    stored = Rule.objects.filter(entry__in=[entry.pk for entry, _ in saved if entry.pk in were])
    trusted = {rule.entry_id for rule in stored if not rule.is_advice}
    stored.delete()
    rows = []
    for entry, record in saved:
        if part := record.rule:
            is_as_trusted = entry.pk in trusted and not reaches_further(record, were[entry.pk])
            accepted = is_as_trusted or part.advised_by == pool.user
            rows.append(Rule(entry_id=entry.pk, acts=part.acts, accepted=accepted, **vars(part)))
    Rule.objects.bulk_create(rows)


def reaches_further(record: SyncRecord, was: SyncRecord | None) -> bool:
    """Whether a rule may now act on calls on which it did not."""
    if not (record.rule and record.rule.acts):
        return False
    is_revived = was is None or was.status != record.status == Status.ACTIVE
    return is_revived or record.rule.reach != ((was and was.rule) or RulePart()).reach
