"""Orders a pushed change against the server's version of the entry. It writes nothing."""

from memory.access.actors import ActorKind
from memory.core import limits, stamps
from memory.entries import authorship
from memory.models import Status
from memory.sync.protocol import AUTHORSHIP, PushedChange, Result, RulePart, SyncRecord

# A client's times are kept as they are if its clock is this close to ours, in microseconds.
TOLERATED_SKEW = 5_000_000
# A change's age does not include its time in transit. If the client's clock differs by no more than
# this, it is more accurate than the age.
TRANSIT = 1_000_000


def on_server_clock(change: PushedChange, record: SyncRecord, now: int) -> SyncRecord:
    """Convert the record's times to the server's clock: after its base, and not after now."""
    if change.age is None:
        at, skew = stamps.moment(change.base or record.stamp), 0
    else:
        by_age, by_clock = now - change.age, stamps.moment(record.stamp)
        skew, earliest = by_age - by_clock, stamps.moment(change.base or "") + 1
        at = max(by_clock if 0 <= skew <= TRANSIT else by_age, earliest)
    skew = skew if abs(skew) > TOLERATED_SKEW else 0
    updated_at = min(max(record.updated_at + skew, 0), now)
    return record.but(
        stamp=stamps.placed(record.stamp, min(at, now)),
        created_at=min(max(record.created_at + skew, 0), updated_at),
        updated_at=updated_at,
    )


def verdict(
    change: PushedChange, record: SyncRecord, stored: SyncRecord, seen: list[str]
) -> Result:
    """Decide how a change relates to `stored`, the server's version.

    `seen` holds the marks of the versions that the server has had. PREVAILED and OVERRULED only
    mean that the two were made independently, and which is the later.
    """
    mark, current = stamps.mark(record.stamp), stamps.mark(stored.stamp)
    if mark in (*seen, current) and mark != stamps.mark(stamps.UNKNOWN):
        is_claimed = any(getattr(record, name) != getattr(stored, name) for name in AUTHORSHIP)
        return Result.SAVED if mark == current and is_claimed else Result.OUTDATED
    base = change.base or ""
    if (
        current in (stamps.mark(base), *change.unanswered)
        or stored.essence() == change.base_digest
        or (change.after_restore and stamps.moment(stored.stamp) < stamps.moment(base))
    ):
        return Result.SAVED
    is_at_base = record.essence() == change.base_digest and not {*change.unanswered} & {*seen}
    is_slight = change.age is not None and is_at_base
    if is_slight or record.essence() == stored.essence():
        return Result.OUTDATED
    return Result.PREVAILED if is_later(record, stored) else Result.OVERRULED


def is_later(record: SyncRecord, other: SyncRecord) -> bool:
    return stamps.moment(record.stamp) > stamps.moment(other.stamp)


def as_next_version(record: SyncRecord, stored: SyncRecord) -> SyncRecord:
    """Return the record as the next version of `stored`, with no time earlier than that one's."""
    at = max(stamps.moment(record.stamp), stamps.moment(stored.stamp) + 1)
    return record.but(
        id=stored.id,
        stamp=stamps.placed(record.stamp, at),
        created_at=stored.created_at,
        updated_at=max(record.updated_at, stored.updated_at),
    )


def merged(repeat: SyncRecord, twin: SyncRecord) -> SyncRecord:
    """Combine two records of the same text, which two machines remembered independently."""
    is_revived = twin.status != repeat.status == Status.ACTIVE and is_later(repeat, twin)
    lead = repeat if is_revived or repeat.is_standing > twin.is_standing else twin
    rule = twin.rule or repeat.rule
    if twin.rule and repeat.rule:
        rule = RulePart(
            category=twin.rule.category or repeat.rule.category,
            on_command=_union(twin.rule.on_command, repeat.rule.on_command, limits.GLOBS),
            on_path=_union(twin.rule.on_path, repeat.rule.on_path, limits.GLOBS),
            blocks=twin.rule.blocks or repeat.rule.blocks,
            advised_by=twin.rule.advised_by,
        )
    return lead.but(
        id=twin.id,
        title=twin.title or repeat.title,
        why=_credited_why(lead, twin if twin.why else repeat),
        tags=_union(twin.tags, repeat.tags, limits.TAGS),
        files=_union(twin.files, repeat.files, limits.FILES),
        pinned=twin.pinned or repeat.pinned,
        rule=rule if lead.kind == "rule" else None,
    )


def _credited_why(lead: SyncRecord, giver: SyncRecord) -> str:
    """Return the reason, credited to its agent if a person is the author of the merged entry."""
    if giver.why and lead.author_kind == ActorKind.PERSON and giver.author_kind != ActorKind.PERSON:
        author = giver.author.removeprefix(f"{giver.author_kind} ")
        return authorship.credit(giver.why, f"{giver.author_kind} {author}")
    return giver.why


def _union(first: list[str], second: list[str], most: int) -> list[str]:
    return list(dict.fromkeys([*first, *second]))[:most]
