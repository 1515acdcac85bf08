"""Pushes local changes to the server in batches, and records the outcome of each."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from memory.core import limits, stamps, text, transport
from memory.core.errors import AisquareError
from memory.entries import purges
from memory.models import Entry
from memory.projects import sent_texts
from memory.store.transactions import writing
from memory.sync import records, signals
from memory.sync.client import departures, replicas, threads
from memory.sync.client.replicas import HELD, PoolClient
from memory.sync.models import Synced
from memory.sync.protocol import ChangeOutcome, PushResponse, Result, SyncRecord

# An edit, a skill or a page holds the server's write lock about as long as this many new notes.
EDIT_WEIGHT = 5
UNANSWERED_KEPT = 20


@dataclass
class OutgoingChange:
    """An entry that is ready to be sent, with its wire form and that form's size."""

    key: int
    fingerprint: str
    record: SyncRecord
    wire: dict[str, Any]
    size: int


def push(client: PoolClient) -> None:
    """Send the pool's waiting changes. The next batch is built while the server saves one."""
    waiting = dict(client.waiting().order_by("pk").values_list("pk", "superseded_by"))
    if not waiting:
        return
    vacated = _vacated_texts(client)
    with client.progress(f"Sending {client.name}", len(waiting)) as advance:
        upcoming = _batches(client, _successors_first(waiting))
        batch = next(upcoming, None)
        while batch:
            await_reply = _send(client, batch, vacated)
            following = next(upcoming, None)
            await_reply()
            advance(len(batch))
            batch = following


def _successors_first(successors: Mapping[int, int | None]) -> list[int]:
    """Order entries' keys so that each comes after the entry that supersedes it."""
    ordered: dict[int, None] = {}
    for first in successors:
        chain: dict[int, None] = {}
        key: int | None = first
        while key is not None and key in successors and key not in ordered and key not in chain:
            chain[key], key = None, successors[key]
        ordered |= dict.fromkeys(reversed(chain))
    return list(ordered)


def _vacated_texts(client: PoolClient) -> dict[str, str]:
    """Map fingerprints to the entries that gave up those texts, by an unsent edit or a purge."""
    changed = client.rows.filter(entry__in=client.waiting().values("pk"), again=False)
    purged = client.rows.filter(state=replicas.PURGED).exclude(fingerprint="")
    return dict(
        [*changed.values_list("fingerprint", "uid"), *purged.values_list("fingerprint", "uid")]
    )


def _batches(client: PoolClient, keys: list[int]) -> Iterator[list[OutgoingChange]]:
    known = set(client.rows.exclude(base="").values_list("entry", flat=True))
    batch, weight, size = list[OutgoingChange](), 0, 0
    for entry, record in records.read(client.pool, keys):
        wire = record.wire()
        one = OutgoingChange(entry.pk, entry.fingerprint, record, wire, len(transport.encode(wire)))
        own_weight = EDIT_WEIGHT if entry.pk in known or record.page or record.skill else 1
        weight, size = weight + own_weight, size + one.size
        if batch and (weight > limits.SYNC_BATCH or size > limits.SYNC_BATCH_BYTES):
            yield batch
            batch, weight, size = [], own_weight, one.size
        batch.append(one)
    if batch:
        yield batch


def _send(
    client: PoolClient, batch: list[OutgoingChange], vacated: dict[str, str]
) -> Callable[[], None]:
    """Start sending a batch, and return a function that waits for the reply and records it.

    The batch is marked as sent first, because the reply may never come.
    """
    with writing():
        now = Entry.objects.filter(pk__in=[one.key for one in batch]).values_list("uid", "stamp")
        unchanged = set(now)
        sent = {o.record.id: o for o in batch if (o.record.id, o.record.stamp) in unchanged}
        rows = client.rows_of(list(sent))
        changes = [_wire_change(sent[uid], row, vacated) for uid, row in rows.items()]
        for uid, row in rows.items():
            record = sent[uid].record
            marks = [*row.unanswered.split(), f"{stamps.mark(record.stamp)}:{record.essence()}"]
            row.unanswered = " ".join(list(dict.fromkeys(marks))[-UNANSWERED_KEPT:])
            row.entry_id, row.state = sent[uid].key, HELD
        replicas.save(list(rows.values()), "entry_id")
    if not changes:
        return lambda: None
    if batch[0].size > limits.SYNC_BATCH_BYTES:
        reply = threads.run_in_thread(
            lambda: _send_in_parts(client, batch[0].record.id, changes[0])
        )
    else:
        reply = threads.run_in_thread(lambda: client.ask("push", PushResponse, changes=changes))
    return lambda: _record_reply(client, rows, sent, reply.result())


def _record_reply(
    client: PoolClient,
    rows: dict[str, Synced],
    sent: dict[str, OutgoingChange],
    reply: PushResponse,
) -> None:
    if sorted(outcome.id for outcome in reply.outcomes) != sorted(sent):
        raise AisquareError("bad_reply", "The server answered for other entries. Sync again.")
    withdrawn = {outcome.id for outcome in reply.outcomes if outcome.result == Result.WITHDRAWN}
    unchanged = {uid for uid in withdrawn if _is_resend(sent[uid], rows[uid])}
    with writing():
        client.keep(edition=reply.edition)
        for outcome in reply.outcomes:
            _record_outcome(client, rows[outcome.id], sent[outcome.id], outcome)
        replicas.save(list(rows.values()))
        for outcome in reply.outcomes:
            if outcome.into:
                _adopt_server_id(client, outcome.id, outcome.into)
        # A later withdrawal names the new id, and would not find these messages.
        sent_texts.erase_quoting(entries=[one.id for one in reply.outcomes if one.into])
        departures.erase_purged(client, [o.id for o in reply.outcomes if o.result == Result.PURGED])
        departures.drop_withdrawn(client, list(withdrawn - unchanged))
        departures.drop_withdrawn(client, list(unchanged), edited=False)


def _wire_change(one: OutgoingChange, row: Synced, vacated: dict[str, str]) -> dict[str, Any]:
    is_resend = _is_resend(one, row)
    unanswered = [version.partition(":") for version in row.unanswered.split()]
    change = {
        "record": one.wire | {"stamp": row.base} if is_resend and row.base else one.wire,
        "base": row.base,
        "base_revision": row.revision,
        "base_digest": row.digest,
        "unanswered": [mark for mark, _, _ in unanswered],
        "unanswered_digests": [digest for _, _, digest in unanswered if digest],
        "after_restore": row.again,
        "displaces": vacated.get(one.fingerprint, row.uid) != row.uid,
    }
    age = {} if is_resend else {"age": stamps.age(one.record.stamp)}
    return {name: value for name, value in change.items() if value} | age


def _is_resend(one: OutgoingChange, row: Synced) -> bool:
    """Return whether this version is sent again only because the server may have lost it."""
    return row.again and row.stamp == one.record.stamp


def _send_in_parts(client: PoolClient, uid: str, change: dict[str, Any]) -> PushResponse:
    whole, step = json.dumps(change).replace("\x7f", "\\u007f"), limits.SYNC_PART_CHARS
    try:
        for number, start in enumerate(range(0, len(whole), step)):
            client.call("parts", id=uid, number=number, data=whole[start : start + step])
    except AisquareError as problem:
        if problem.code not in ("not_allowed", "invalid_value"):
            raise
        refusal = ChangeOutcome(id=uid, result=Result.REFUSED, reason=problem.message)
        return PushResponse(edition=client.replica.edition, outcomes=[refusal])
    return client.ask("push", PushResponse, parts=hashlib.sha256(whole.encode()).hexdigest())


def _record_outcome(
    client: PoolClient, row: Synced, one: OutgoingChange, outcome: ChangeOutcome
) -> None:
    is_resend, result = _is_resend(one, row), outcome.result
    if result == Result.REFUSED and not (is_resend or outcome.is_policy):
        row.refused, row.reason = one.record.stamp, text.one_line(outcome.reason[:1_000])
        row.unanswered = " ".join(row.unanswered.split()[:-1])
        client.tally["refused"] += 1
        return
    row.stamp, row.fingerprint, row.unanswered = one.record.stamp, one.fingerprint, ""
    row.refused, row.reason, row.again = "", "", False
    row.revision, row.wanted = outcome.revision, not outcome.revision
    if outcome.stamp:
        row.base, row.digest = outcome.stamp, outcome.digest
    if result == Result.REFUSED and not is_resend:
        departures.report_reverted(client, outcome)
    elif result not in (Result.REFUSED, Result.PURGED, Result.WITHDRAWN) and not is_resend:
        client.tally["pushed"] += 1
        client.tally["conflicts"] += result in (Result.PREVAILED, Result.OVERRULED)


def _adopt_server_id(client: PoolClient, uid: str, into: str) -> None:
    """Give an entry the id of the server's entry with the same text, keeping its local history."""
    entry, row = Entry.objects.filter(uid=uid).first(), client.rows.filter(uid=uid).first()
    if not (entry and row):
        return
    signals.entry_id_changed.send(None, old=uid, new=into)
    if not Entry.objects.filter(uid=into).exists():
        client.rows.filter(uid=into).delete()
        Entry.objects.filter(pk=entry.pk).update(uid=into)
        client.rows.filter(pk=row.pk).update(uid=into, base="", digest="")
        return
    departures.revert_to_server(client, into)
    if entry.stamp == row.stamp:
        Entry.objects.filter(superseded_by=entry).update(superseded_by=Entry.objects.get(uid=into))
        purges.erase_all(Entry.objects.filter(pk=entry.pk))
    else:
        row.delete()
