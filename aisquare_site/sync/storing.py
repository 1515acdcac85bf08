"""Saving checked records, through the services that save every entry. Call inside a write."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence

from aisquare_site.sync import records
from aisquare_site.sync.protocol import Overruled, Record, RulePart
from memory.accounts import signatures
from memory.accounts.actors import Actor
from memory.entries import saving
from memory.entries.overruled import OVERRULED
from memory.histories import names
from memory.models import Entry, Kind, Link, Page, Revision, Rule, Skill, Status
from memory.store import bulk

# A version as it was sent, before it was merged with another.
CONCURRENT = "concurrent"


def unsaved(pool: records.Pool, record: Record) -> Entry:
    entry = Entry(uid=record.id, owner_id=pool.owner_id, project_id=pool.project_id)
    return _filled(pool, entry, record)


def twins(pool: records.Pool, entries: Iterable[Entry]) -> dict[str, Entry]:
    """The stored entries that hold the texts of these, by fingerprint."""
    texts = [entry.fingerprint for entry in entries if entry.status != Status.DELETED]
    alike = Entry.objects.filter(fingerprint__in=texts, scope=pool.scope)
    return {twin.fingerprint: twin for twin in alike if twin.status != Status.DELETED}


def create(actor: Actor, pool: records.Pool, new: Sequence[tuple[Entry, Record]]) -> None:
    """Each entry is `unsaved` of its record."""
    if not new:
        return
    entries = [entry for entry, _ in new]
    _make_room(pool, entries)
    saving.insert(actor, entries)
    _save_parts(pool, new, {})


def overwrite(
    actor: Actor,
    pool: records.Pool,
    entry: Entry,
    record: Record,
    was: Record,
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
    saving.update(actor, entry, "removed" if is_removal else action)
    if record.page:
        Link.objects.filter(origin=entry.pk, written=False).delete()
    _save_parts(pool, [(entry, record)], {entry.pk: was})


def retime(entry: Entry, record: Record) -> None:
    """For a record with nothing new, which makes no revision. Its successor is linked next."""
    entry.created_at = records.moment(record.created_at)
    entry.updated_at, entry.superseded_by_id = records.moment(record.updated_at), None
    entry.save(update_fields=["created_at", "updated_at", "superseded_by"])


def link_successors(pool: records.Pool, wanted: Mapping[int, str]) -> list[int]:
    """By the key of each superseded entry, its successor's id. Gives those that are not here."""
    rows = Entry.objects.filter(uid__in=wanted.values()).values_list("uid", "pk", "scope", "local")
    keys = {uid: key for uid, key, *where in rows if where == [pool.scope, False]}
    found = [(keys[uid], key) for key, uid in wanted.items() if keys.get(uid, key) != key]
    bulk.update(Entry, ["superseded_by"], found)
    return [key for key, uid in wanted.items() if uid not in keys]


def as_overruled(pool: records.Pool, record: Record, by: str) -> Overruled:
    attributes = saving.state_of(unsaved(pool, record))
    if record.rule:
        attributes |= record.rule.model_dump(exclude={"advised_by"})
    return Overruled.model_validate(
        {"text": attributes.pop("text"), "attributes": attributes, "author": by}
    )


def add_version(pool: records.Pool, entry: Entry, version: Overruled, action: str) -> None:
    """Put a version that the entry never had in its history. A save of the entry must follow."""
    entry.revision += 1
    Revision.objects.create(
        entry=entry,
        number=entry.revision,
        action=action,
        author=_as_known_here(pool, version.author),
        text=version.text,
        attributes=version.attributes,
    )


def holds(entry: Entry, version: Overruled) -> bool:
    alike = entry.revisions.filter(action=OVERRULED, text=version.text)
    return version.attributes in list(alike.values_list("attributes", flat=True))


def _filled(pool: records.Pool, entry: Entry, record: Record) -> Entry:
    for name in records.PLAIN:
        setattr(entry, name, getattr(record, name))
    entry.teammate = "" if record.user == pool.user else record.user
    entry.author = signatures.signed(record.author, entry.teammate)
    entry.arrives_from = _as_known_here(pool, record.changed_by) or entry.author or record.user
    entry.created_at = records.moment(record.created_at)
    entry.updated_at = records.moment(record.updated_at)
    entry.deleted_at = entry.updated_at if entry.status == Status.DELETED else None
    entry.scope, entry.superseded_by_id = pool.scope, None
    entry.keeper = names.in_tags(entry.tags) if entry.kind == Kind.HISTORY else ""
    if part := record.page:
        page = Page.of(entry)
        for name in records.OF_PAGE:
            setattr(page, name, getattr(part, name))
        page.verified_at = records.moment(part.verified_at) if part.verified_at else None
        # What follows from a new title or text was done where the edit was made, and travels too.
        page.title, page.digest = entry.title, ""
    if record.skill:
        from memory.skills.bundles import File

        entry.bundle = [File(**vars(file)) for file in record.skill.files]
    entry.fingerprint = saving.fingerprint_of(entry)
    return entry


def _as_known_here(pool: records.Pool, author: str) -> str:
    return signatures.unsigned(author, pool.user)


def _make_room(pool: records.Pool, entries: list[Entry]) -> None:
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
    pool: records.Pool, saved: Sequence[tuple[Entry, Record]], were: Mapping[int, Record]
) -> None:
    from memory.wiki import linking

    rules = [(entry, record) for entry, record in saved if record.kind == Kind.RULE]
    _save_rules(pool, rules, were)
    links = [(e.page, *link) for e, record in saved if record.page for link in record.page.links]
    if links:
        linking.add_by_name(links)
    for entry, record in saved:
        if skill := record.skill:
            Skill.objects.filter(entry=entry).update(
                confidence=skill.confidence, earned_by=skill.earned_by
            )


def _save_rules(
    pool: records.Pool, saved: list[tuple[Entry, Record]], were: Mapping[int, Record]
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


def reaches_further(record: Record, was: Record | None) -> bool:
    """Whether a rule may now act on calls on which it did not."""
    if not (record.rule and record.rule.acts):
        return False
    is_revived = was is None or was.status != record.status == Status.ACTIVE
    return is_revived or record.rule.reach != ((was and was.rule) or RulePart()).reach
