"""Validates and redacts an incoming record as any other write would be.

Both the client and the server do this before they take the write lock.
"""

from memory import kinds
from memory.access import signatures
from memory.access.actors import ActorKind
from memory.core import intake, limits
from memory.core.errors import AisquareError
from memory.entries import storage
from memory.exchange import parts
from memory.models import Entry, Kind, Status
from memory.rules import services as rules
from memory.sync import records
from memory.sync.protocol import (
    OverruledVersion,
    RulePart,
    SyncRecord,
)

STATUSES, AUTHOR_KINDS = Status.values, ActorKind.values
# The maximum lengths of the fields that saving an entry does not check.
NAMES = {
    "user": 150,
    "author": signatures.AUTHOR_CHARS,
    "changed_by": signatures.AUTHOR_CHARS,
    "session_id": 255,
    "source": limits.NAME_CHARS,
    "task_uid": 30,
    "event_uid": 30,
}


def checked(pool: records.SyncPool, record: SyncRecord) -> SyncRecord:
    """Return the record as it may be stored in this pool, or raise AisquareError."""
    entry = Entry(
        **{name: getattr(record, name) for name in records.SHARED_FIELDS},
        title=record.title,
        owner_id=pool.owner_id,
        project_id=pool.project_id,
    )
    entry.kind = intake.choice(record.kind, "kind", storage.KINDS)
    entry.status = intake.choice(record.status, "status", STATUSES)
    entry.author_kind = intake.choice(record.author_kind, "author kind", AUTHOR_KINDS)
    if entry.is_outside and entry.kind == Kind.RULE:
        raise AisquareError("invalid_state", "Outside text cannot be a rule.")
    part = records.part_of(record.but(kind=entry.kind))
    if part or entry.kind == Kind.PAGE:
        part = parts.of(entry.kind).checked(entry, part)
    storage.normalise(entry)
    part |= kinds.of(entry).details(entry)
    fields = {name: getattr(entry, name) for name in (*records.SHARED_FIELDS, "title")}
    for name, most in NAMES.items():
        if typed := getattr(record, name):
            fields[name] = intake.line(typed, name, most=most)
    return record.but(
        **fields,
        rule=_rule(record.rule) if record.rule and entry.kind == Kind.RULE else None,
        page=records.page_part(part) if entry.kind == Kind.PAGE else None,
        skill=records.skill_part(part) if part and entry.kind == Kind.SKILL else None,
        overruled=[_overruled(version) for version in record.overruled],
    )


def _rule(rule: RulePart) -> RulePart:
    return RulePart(
        category=intake.line(rule.category, "category", most=limits.NAME_CHARS).lower(),
        on_command=rules.checked_globs(rule.on_command),
        on_path=rules.checked_globs(rule.on_path),
        blocks=rule.blocks and rule.acts,
        advised_by=intake.line(rule.advised_by, "user", most=NAMES["user"]),
    )


def _overruled(version: OverruledVersion) -> OverruledVersion:
    needed: dict[str, str | bool | list[str]] = {"title": "", "tags": [], "files": []}
    return OverruledVersion(
        text=intake.verbatim(version.text, "text", most=limits.SOURCE_CHARS),
        attributes=needed | version.attributes,
        author=intake.line(version.author, "author", most=NAMES["author"]),
    )
