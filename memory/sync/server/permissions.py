"""Decides who a pushed change is attributed to, and checks the rights that saving does not."""

from memory.access import rights, signatures
from memory.access.actors import Actor, ActorKind
from memory.access.roles import Capability
from memory.entries import teams
from memory.models import Entry
from memory.sync import records, storage
from memory.sync.protocol import AUTHORSHIP, SyncRecord


def is_policy(pool: records.SyncPool, record: SyncRecord | None) -> bool:
    """Return whether the record is a project rule that acts on every member's tool calls."""
    rule = record and record.rule
    return bool(pool.project_id and rule and rule.acts and not rule.advised_by)


def is_author(actor: Actor, pool: records.SyncPool, entry: Entry, record: SyncRecord) -> bool:
    """Return whether the sender shared the entry, and nobody else wrote any of it."""
    sender = name_of(actor, pool)
    if record.user == sender:
        return not teams.is_teammates(actor, entry)
    # After a restore, a teammate may have sent it on the author's behalf.
    is_hearsay = record.author_kind == ActorKind.REMOTE
    return is_hearsay and signatures.unsigned(record.author, sender) != record.author


def require_departure(
    actor: Actor, pool: records.SyncPool, uid: str, was: SyncRecord | None, *, is_purge: bool
) -> None:
    """Check the right to purge or withdraw an entry. Withdrawing needs only WRITE."""
    capability = Capability.DELETE if is_purge or was is None else Capability.WRITE
    operation = "purge an entry" if is_purge else "take an entry from the team"
    rights.require(actor, capability, pool.project_id, operation, uid)
    if is_policy(pool, was):
        rights.require(actor, Capability.POLICY, pool.project_id, "remove a policy", uid)


def name_of(actor: Actor, pool: records.SyncPool) -> str:
    return actor.user_name or pool.user


def believed(
    actor: Actor, pool: records.SyncPool, record: SyncRecord, was: SyncRecord | None
) -> SyncRecord:
    """Return the record with the authorship that the server accepts.

    New text is attributed to the sender, whoever the record names. Unchanged text keeps its author.
    """
    sender = name_of(actor, pool)
    fields: dict[str, object] = {"changed_by": sender, "overruled": []}
    if was and was.words == record.words and not is_claim(sender, record, was):
        fields |= {name: getattr(was, name) for name in AUTHORSHIP}
    elif record.user == sender:
        fields["changed_by"] = signatures.signed(record.author, sender)
    else:
        kind = record.author_kind if record.author_kind == ActorKind.OUTSIDE else ActorKind.REMOTE
        fields |= {"user": sender, "author": _hearsay(record), "author_kind": kind}
    if rule := record.rule:
        advised_by = was.rule.advised_by if was and was.rule else rule.advised_by
        if not rule.acts:
            advised_by = ""
        elif not rights.allows(actor, Capability.POLICY, pool.project_id):
            advised_by = sender if storage.reaches_further(record, was) else advised_by
        elif was and was.rule and was.rule.reach != rule.reach:
            advised_by = ""
        fields["rule"] = rule.model_copy(update={"advised_by": advised_by})
    return record.but(**fields)


def _hearsay(record: SyncRecord) -> str:
    """Return the signature of text that one member sends for another, as after a restore."""
    return signatures.signed(record.author, record.user)


def is_claim(sender: str, record: SyncRecord, was: SyncRecord) -> bool:
    """Return whether the sender is the author of text that the server already has."""
    was_hearsay = was.author_kind == ActorKind.REMOTE and was.author == _hearsay(record)
    return record.user == sender and (was.user == sender or was_hearsay)
