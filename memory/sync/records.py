"""Serialises entries as sync records. No path on this machine goes into a record."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from django.db.models import Q

from memory.access import signatures
from memory.core import config
from memory.core.iterables import batches
from memory.exchange import parts
from memory.exchange.bundles import BundleFile
from memory.models import Entry, Kind, Status
from memory.models.entries import EntryQuerySet, scope_of
from memory.rules.models import Rule
from memory.sync.protocol import FilePart, PagePart, RulePart, SkillPart, SyncRecord

# The fields that have the same name in an entry and in a record.
SHARED_FIELDS = (
    *("text", "kind", "status", "why", "tags", "files", "pinned", "stamp"),
    *("author_kind", "session_id", "source", "task_uid", "event_uid", "outcome", "agent", "action"),
    *("chatter", "aged", "needs_review", "clashed"),
)
BY_SETTING = {Kind.ACTIVITY: "sync.activity", Kind.DIARY: "sync.diaries"}
# Kept small, because one source page may hold megabytes.
BATCH = 100

_EPOCH, _TICK = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)


@dataclass(frozen=True)
class SyncPool:
    """A project's or a user's entries in this store. `user` is the team's name for its user."""

    project_id: str | None
    owner_id: int
    user: str

    @property
    def scope(self) -> str:
        return scope_of(self.owner_id, self.project_id)

    def entries(self) -> EntryQuerySet:
        return Entry.objects.filter(scope=self.scope, local=False)


def may_start_syncing() -> Q:
    """Return a filter for the entries that may be synced for the first time.

    An entry that has been synced once keeps syncing until it is made local.
    """
    held_back = [kind for kind, setting in BY_SETTING.items() if not config.get(setting)]
    return ~Q(kind__in=held_back) & ~Q(status=Status.DELETED)


def ticks(moment: datetime) -> int:
    """Return a time as microseconds since 1970."""
    return max((moment - _EPOCH) // _TICK, 0)


def moment(ticks: int) -> datetime:
    return _EPOCH + ticks * _TICK


def read(pool: SyncPool, keys: Sequence[int]) -> Iterator[tuple[Entry, SyncRecord]]:
    """Yield the entries with their records in this order, skipping any that left the pool."""
    for batch in batches(keys, BATCH):
        found = Entry.objects.in_bulk(batch)
        entries = [found[key] for key in batch if key in found]
        yield from of(pool, [e for e in entries if e.scope == pool.scope and not e.local])


def one(pool: SyncPool, entry: Entry) -> SyncRecord:
    return next(of(pool, [entry]))[1]


def of(pool: SyncPool, entries: Sequence[Entry]) -> Iterator[tuple[Entry, SyncRecord]]:
    """Yield each entry with its record."""
    by_kind = defaultdict(list)
    for entry in entries:
        by_kind[entry.kind].append(entry)
    rules = _rules([entry.pk for entry in by_kind[Kind.RULE]])
    pages = parts.of(Kind.PAGE).read(by_kind[Kind.PAGE])
    skills = parts.of(Kind.SKILL).read(by_kind[Kind.SKILL])
    named = [entry.superseded_by_id for entry in entries if entry.superseded_by_id]
    successors = {
        key: uid
        for key, uid, scope in Entry.objects.filter(pk__in=named, local=False).values_list(
            "pk", "uid", "scope"
        )
        if scope == pool.scope
    }
    for entry in entries:
        yield (
            entry,
            SyncRecord(
                **fields_of(pool, entry),
                superseded_by=successors.get(entry.superseded_by_id or 0),
                rule=rules.get(entry.pk),
                page=page_part(pages[entry.pk]) if entry.pk in pages else None,
                skill=skill_part(skills[entry.pk]) if entry.pk in skills else None,
            ),
        )


def fields_of(pool: SyncPool, entry: Entry) -> dict[str, Any]:
    user = entry.teammate or pool.user
    return {name: getattr(entry, name) for name in SHARED_FIELDS} | {
        "id": entry.uid,
        "title": entry.packed_title,
        "user": user,
        "author": signatures.unsigned(entry.author, user),
        "created_at": ticks(entry.created_at),
        "updated_at": ticks(entry.updated_at),
    }


def size(record: SyncRecord) -> int:
    """Estimate a record's size without serialising it."""
    files = record.skill.files if record.skill else ()
    return len(record.text) + len(record.why) + sum(len(file.content) for file in files)


def page_part(part: parts.Part) -> PagePart:
    """Return a page's part as it travels."""
    verified_at = ticks(part["verified_at"]) if part.get("verified_at") else None
    return PagePart(**{**part, "verified_at": verified_at, "links": sorted(set(part["links"]))})


def skill_part(part: parts.Part) -> SkillPart:
    """Return a skill's part as it travels."""
    return SkillPart(**{**part, "files": [FilePart(**vars(file)) for file in part["files"]]})


def part_of(record: SyncRecord) -> dict[str, Any]:
    """Return a record's page or skill part as the apps take it. It is empty for other records."""
    if record.kind == Kind.PAGE and (page := record.page):
        return vars(page) | {"verified_at": moment(page.verified_at) if page.verified_at else None}
    if record.kind == Kind.SKILL and (skill := record.skill):
        return vars(skill) | {"files": [BundleFile(**vars(file)) for file in skill.files]}
    return {}


def _rules(keys: list[int]) -> dict[int, RulePart]:
    rows = Rule.objects.filter(entry__in=keys).values("entry", *RulePart.model_fields)
    return {row["entry"]: RulePart(**row) for row in rows}
