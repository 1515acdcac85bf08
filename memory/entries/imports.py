"""Converts between entries and exchange records, and saves records in bulk."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from django.utils import timezone

from memory import kinds, serializers
from memory.access.actors import Actor, ActorKind
from memory.core import intake
from memory.core.errors import AisquareError
from memory.core.iterables import batches
from memory.entries import creation, edits, storage
from memory.exchange.records import Record
from memory.kinds import EntryWrite
from memory.models import Entry, Pool, Status, headings
from memory.models.entries import Outcome
from memory.projects import places
from memory.store.transactions import writing

BATCH = 500
STATUSES, AUTHOR_KINDS = Status.values, ActorKind.values


@dataclass(frozen=True)
class ImportCounts:
    """How many records became new entries, and how many the pool already had."""

    created: int
    known: int


def import_records(
    actor: Actor,
    place: places.Place,
    records: Sequence[Record],
    advance: Callable[[int], None] = lambda _: None,
) -> ImportCounts:
    """Save all the records as entries, or none of them.

    They are checked and redacted before the write lock is taken.
    """
    entries: dict[tuple[str, str], Entry] = {}
    sources: dict[str, tuple[int, Record]] = {}
    for number, record in enumerate(records, 1):
        with _errors_naming(number):
            entry = entry_from(actor, place, record).with_new_id()
        sources[entry.uid] = number, record
        first = entries.setdefault((entry.scope, entry.fingerprint), entry)
        first.tags = list(dict.fromkeys([*first.tags, *entry.tags]))
    pending, created = list(entries.values()), 0
    with writing():
        places.register(place)
        for batch in batches(pending, BATCH):
            for entry in _insert_new(actor, place, batch):
                number, record = sources[entry.uid]
                with _errors_naming(number):
                    save_kind_fields(actor, entry, record)
                created += 1
            advance(len(batch))
        kinds.after_write(pending)
    return ImportCounts(created, known=len(records) - created)


@contextmanager
def _errors_naming(number: int) -> Iterator[None]:
    """Add the item's number to an error that the block raises."""
    try:
        yield
    except AisquareError as problem:
        message = f"Item {number}: {problem.message} Nothing was imported."
        raise AisquareError("invalid_file", message) from None


def save_kind_fields(actor: Actor, entry: Entry, record: Record) -> None:
    """Save what a record says besides its entry's own fields, such as a rule's globs."""
    if record.has_rule:
        kinds.named(record.kind).import_fields(actor, entry, vars(record))


def to_json(entry: Entry) -> dict[str, Any]:
    return {**serializers.entry(entry), **kinds.of(entry).exported(entry)}


def mirror_file(
    actor: Actor,
    place: places.Place,
    records: Sequence[Record],
    *,
    agent: str,
    origin: str,
    is_purged: Callable[[str], bool],
    pool: str = Pool.USER,
) -> int:
    """Make a pool follow a file that `agent` loads itself. Return how many entries are new.

    A text for which `is_purged` is true is not brought back.
    """
    wanted: dict[str, Entry] = {}
    for record in records:
        draft = creation.EntryDraft(
            record.text, pool, title=record.title, tags=[agent], source=agent, origin=origin
        )
        # The file is one person's, and a project's pool may be shared with a team.
        draft.local = pool == Pool.PROJECT
        entry = creation.build(actor, place, draft)
        entry.needs_review = False
        wanted.setdefault(entry.fingerprint, entry)
    with writing():
        mirrored = Entry.objects.filter(owner_id=actor.user_id, source=agent, origin=origin)
        for entry in mirrored:
            # What a person removed or superseded here stays so, though the file still has it.
            in_file = wanted.pop(entry.fingerprint, None) is not None
            if in_file and entry.status == Status.ARCHIVED:
                edits.restore(actor, entry)
            elif not in_file and entry.status == Status.ACTIVE and not entry.is_standing:
                edits.archive(actor, entry)
        new = [entry for entry in wanted.values() if not is_purged(entry.text)]
        return len(_insert_new(actor, place, new))


def to_record(entry: Entry) -> Record:
    """Return an entry as a record for a file."""
    of_kind = {name: value for name, value in kinds.of(entry).exported(entry).items() if value}
    # A file has no teammates, and must not turn their words into those of whoever imports it.
    author_kind = entry.author_kind
    if author_kind == ActorKind.PERSON:
        author_kind = ActorKind.REMOTE if entry.teammate else ""
    return Record(
        text=entry.text,
        tags=entry.tags,
        pool=entry.pool,
        kind=entry.kind,
        title=entry.packed_title,
        pinned=entry.pinned,
        files=entry.files,
        status=entry.status,
        author=entry.author if author_kind else "",
        author_kind=author_kind,
        # Only the time tells two such entries with the same words apart.
        created_at=entry.created_at.isoformat() if entry.is_occasion else "",
        agent=entry.agent if entry.action else "",
        action=entry.action,
        why=entry.why,
        outcome=entry.outcome if entry.action else "",
        stale_reason=entry.stale_reason,
        **of_kind,
    )


def _insert_new(actor: Actor, place: places.Place, entries: list[Entry]) -> list[Entry]:
    twins = Entry.objects.filter(fingerprint__in=[entry.fingerprint for entry in entries])
    known = set(twins.exclude(status=Status.DELETED).values_list("scope", "fingerprint"))
    new = [entry for entry in entries if (entry.scope, entry.fingerprint) not in known]
    storage.insert(actor, [EntryWrite(entry, place) for entry in new])
    return new


def entry_from(actor: Actor, place: places.Place, record: Record) -> Entry:
    """Return a checked, unsaved entry for a record."""
    draft = creation.EntryDraft(
        record.text,
        record.pool,
        record.kind,
        record.title,
        record.tags,
        record.files,
        pinned=record.pinned and actor.is_person,
        source="import",
        agent=record.agent,
        action=record.action or creation.UNNAMED_ACTION * (record.outcome == Outcome.FAILED),
        why=record.why,
        outcome=record.outcome,
    )
    entry = creation.build(actor, place, draft)
    entry.title, entry.is_warning = headings.unpack(entry.kind, entry.title)
    status = intake.choice(record.status, "status", STATUSES)
    if status != Status.ACTIVE:
        entry.status = status
        entry.deleted_at = timezone.now() if status == Status.DELETED else None
    # A file may say that an agent wrote an entry, but cannot make an agent's import the user's.
    if record.author_kind and (actor.is_person or record.author_kind == ActorKind.OUTSIDE):
        entry.author_kind = intake.choice(record.author_kind, "author kind", AUTHOR_KINDS)
        entry.author = intake.line(record.author, "author", most=255) or entry.author_kind
        entry.chatter = entry.is_outside and bool(entry.project_id) and not entry.pinned
    # The save reads this to mark the entry's ties to code as stale, and then rewrites it.
    entry.stale_reason = record.stale_reason
    if record.created_at:
        entry.created_at = entry.updated_at = min(moment(record.created_at), entry.created_at)
        entry.fingerprint = storage.fingerprint_of(entry)
    return entry


def moment(typed: str) -> datetime:
    """Parse a record's ISO 8601 time. One without a zone is taken as UTC."""
    try:
        when = datetime.fromisoformat(typed)
        return when.astimezone(UTC) if when.tzinfo else when.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        message = f"created_at is {typed[:40]!r}. Write it as 2026-01-31T09:30:00Z."
        raise AisquareError("invalid_value", message) from None
