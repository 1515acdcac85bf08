"""Entries in bulk: from an export, and from an agent's own instruction file."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from django.utils import timezone

from memory.access.actors import Actor, ActorKind
from memory.core import intake
from memory.core.errors import AisquareError
from memory.entries import creation, edits, storage
from memory.exchange.records import Record
from memory.histories import summaries
from memory.models import Entry, Kind, Pool, Status
from memory.models.entries import Outcome
from memory.projects import places
from memory.rules import services as rules
from memory.rules.models import Rule
from memory.store.transactions import writing
from memory.transcripts.storage.withheld import PurgedTexts

BATCH = 500
STATUSES, AUTHOR_KINDS = Status.values, ActorKind.values


@dataclass(frozen=True)
class ImportCounts:
    created: int
    known: int


def import_records(
    actor: Actor,
    place: places.Place,
    records: Sequence[Record],
    advance: Callable[[int], None] = lambda _: None,
) -> ImportCounts:
    """All or nothing. Records are checked and redacted before the write lock is taken."""
    entries: dict[tuple[str, str], Entry] = {}
    sources: dict[str, tuple[int, Record]] = {}
    for number, record in enumerate(records, 1):
        with _blaming(number):
            entry = entry_from(actor, place, record).with_new_id()
        sources[entry.uid] = number, record
        first = entries.setdefault((entry.scope, entry.fingerprint), entry)
        first.tags = list(dict.fromkeys([*first.tags, *entry.tags]))
    pending, created = list(entries.values()), 0
    with writing():
        places.register(place)
        for start in range(0, len(pending), BATCH):
            batch = pending[start : start + BATCH]
            for entry in _insert_new(actor, batch):
                number, record = sources[entry.uid]
                with _blaming(number):
                    attach_rule(actor, entry, record)
                created += 1
            advance(len(batch))
        for entry in {(entry.scope, entry.keeper): entry for entry in pending}.values():
            summaries.after_write(entry)
    return ImportCounts(created, known=len(records) - created)


@contextmanager
def _blaming(number: int) -> Iterator[None]:
    try:
        yield
    except AisquareError as problem:
        message = f"Item {number}: {problem.message} Nothing was imported."
        raise AisquareError("invalid_file", message) from None


def attach_rule(actor: Actor, entry: Entry, record: Record) -> None:
    """As with a pin, only a person's import makes a rule block."""
    if record.has_rule:
        rules.configure(
            actor,
            entry,
            category=record.category,
            on_command=record.on_command,
            on_path=record.on_path,
            blocks=record.blocks and actor.is_person,
        )


def to_json(entry: Entry) -> dict[str, Any]:
    return entry.as_json() | (Rule.of(entry).as_json() if entry.kind == Kind.RULE else {})


def mirror_file(
    actor: Actor,
    place: places.Place,
    records: Sequence[Record],
    *,
    agent: str,
    origin: str,
    pool: str = Pool.USER,
) -> int:
    """Make a pool follow a file that `agent` loads itself. Returns how many are new."""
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
        purged = PurgedTexts()
        return len(_insert_new(actor, [e for e in wanted.values() if not purged.are_in(e.text)]))


def to_record(entry: Entry) -> Record:
    rule = Rule.of(entry) if entry.kind == Kind.RULE else Rule()
    # A file has no teammates, and must not turn their words into those of whoever imports it.
    is_persons = entry.author_kind == ActorKind.PERSON
    author_kind = ActorKind.REMOTE * bool(entry.teammate) if is_persons else entry.author_kind
    return Record(
        text=entry.text,
        tags=entry.tags,
        pool=entry.pool,
        kind=entry.kind,
        title=entry.title,
        pinned=entry.pinned,
        files=entry.files,
        status=entry.status,
        author=entry.author if author_kind else "",
        author_kind=author_kind,
        # Its moment is what tells one occasion from another.
        created_at=entry.created_at.isoformat() if entry.is_occasion else "",
        agent=entry.agent if entry.action else "",
        action=entry.action,
        why=entry.why,
        outcome=entry.outcome if entry.action else "",
        category=rule.category,
        on_command=rule.on_command,
        on_path=rule.on_path,
        blocks=rule.blocks,
        stale_reason=entry.stale_reason,
    )


def _insert_new(actor: Actor, entries: list[Entry]) -> list[Entry]:
    twins = Entry.objects.filter(fingerprint__in=[entry.fingerprint for entry in entries])
    known = set(twins.exclude(status=Status.DELETED).values_list("scope", "fingerprint"))
    new = [entry for entry in entries if (entry.scope, entry.fingerprint) not in known]
    storage.insert(actor, new)
    return new


def entry_from(actor: Actor, place: places.Place, record: Record) -> Entry:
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
    status = intake.choice(record.status, "status", STATUSES)
    if status != Status.ACTIVE:
        entry.status = status
        entry.deleted_at = timezone.now() if status == Status.DELETED else None
    # A file may say that an agent wrote an entry, but cannot make an agent's import the user's.
    if record.author_kind and (actor.is_person or record.author_kind == ActorKind.OUTSIDE):
        entry.author_kind = intake.choice(record.author_kind, "author kind", AUTHOR_KINDS)
        entry.author = intake.line(record.author, "author", most=255) or entry.author_kind
        entry.chatter = entry.is_outside and bool(entry.project_id) and not entry.pinned
    # Saving replaces it, with the marks of the ties that it names.
    entry.stale_reason = record.stale_reason
    if record.created_at:
        entry.created_at = entry.updated_at = min(moment(record.created_at), entry.created_at)
        entry.fingerprint = storage.fingerprint_of(entry)
    return entry


def moment(typed: str) -> datetime:
    try:
        when = datetime.fromisoformat(typed)
        return when.astimezone(UTC) if when.tzinfo else when.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        message = f"created_at is {typed[:40]!r}. Write it as 2026-01-31T09:30:00Z."
        raise AisquareError("invalid_value", message) from None
