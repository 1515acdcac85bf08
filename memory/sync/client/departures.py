"""Handles entries that leave a pool, by being purged or withdrawn, here or on the server."""

from collections.abc import Sequence

from memory.core import ids, text
from memory.core.errors import AisquareError
from memory.core.iterables import batches
from memory.entries import purges, storage
from memory.models import Entry
from memory.store.transactions import writing
from memory.sync.client import replicas
from memory.sync.client.replicas import ACTOR, HELD, LEFT, MISSING, PURGED, PoolClient
from memory.sync.models import Synced
from memory.sync.protocol import ChangeOutcome, PushResponse, Result

BATCH = 100
# Stored in `unanswered` when a withdrawal is sent. The server may no longer have the entry, so a
# later change shares it as new.
WITHDRAWAL = "0"


def push(client: PoolClient) -> None:
    """Tell the server which entries have left this pool.

    This runs before any change is sent, so that an entry leaves one pool before it joins another.
    """
    for batch in batches(client.departing(), BATCH):
        unknown = [row for row in batch if row.state == HELD and not _may_be_on_server(row)]
        rows = {row.uid: row for row in batch if row not in unknown}
        withdrawn = [row.pk for row in rows.values() if row.entry_id]
        with writing():
            Synced.objects.filter(pk__in=[row.pk for row in unknown]).delete()
            Synced.objects.filter(pk__in=withdrawn).update(base="", unanswered=WITHDRAWAL)
        if not rows:
            continue
        gone = [{"id": uid, "how": replicas.how_gone(row)} for uid, row in rows.items()]
        reply = client.ask("push", PushResponse, departures=gone)
        if sorted(outcome.id for outcome in reply.outcomes) != sorted(rows):
            raise AisquareError("bad_reply", "The server answered for other entries. Sync again.")
        with writing():
            client.keep(edition=reply.edition)
            for outcome in reply.outcomes:
                _record_outcome(client, rows[outcome.id], outcome)


def erase_purged(client: PoolClient, uids: Sequence[str]) -> None:
    """Erase the entries that were purged on the server.

    Their `Synced` rows stay, so that the purge can be repeated to a server restored from a backup.
    """
    for batch in batches(uids, BATCH):
        with writing():
            rows = [row for row in client.rows_of(batch).values() if row.state != PURGED]
            pks = [row.entry_id for row in rows if row.entry_id is not None]
            if entries := list(Entry.objects.filter(pk__in=pks)):
                purges.erase_with_quotes(entries)
                client.keep(unscrubbed=True)
                client.tally["pulled"] += len(entries)
            client.rows.filter(uid__in=[row.uid for row in rows]).delete()
            replicas.save([Synced(replica=client.replica, uid=r.uid, state=PURGED) for r in rows])


def drop_withdrawn(client: PoolClient, uids: Sequence[str], *, edited: bool = True) -> None:
    """Erase the entries that were withdrawn from the server.

    An entry that was edited here in the meantime is kept, as a local entry with a new id.
    """
    for batch in batches(uids, BATCH):
        with writing():
            rows = client.rows.filter(uid__in=batch).exclude(state__in=(PURGED, LEFT))
            # An entry that is being shared again has no base, and must stay.
            rows = rows if edited else rows.exclude(base="", wanted=False)
            held = client.pool.entries().filter(pk__in=rows.values("entry"))
            kept = held if edited else client.unsent().filter(pk__in=held.values("pk"))
            for entry in list(kept):
                entry.with_new_id().local = True
                storage.update(ACTOR, entry, "withdrawn")
                client.notes.append(
                    f"An entry that you changed was taken from the team. Yours stays here, "
                    f"as the local entry {entry.short_id}."
                )
            if erased := purges.erase_all(held.all()):
                client.keep(unscrubbed=True)
                client.tally["pulled"] += erased
            rows.delete()


def revert_to_server(client: PoolClient, uid: str) -> None:
    """Give up a refused change, so that the next pull brings the server's version."""
    row = client.rows.select_related("entry").filter(uid=uid).exclude(state=PURGED).first()
    if row is None:
        return
    if (entry := row.entry) is None:
        row.state = MISSING
    elif entry.local or entry.scope != client.pool.scope:
        Entry.objects.filter(pk=entry.pk).update(uid=ids.new(Entry.ID_TYPE))
        row.state, row.entry = MISSING, None
    elif row.refused:
        row.stamp = entry.stamp
    row.refused, row.reason, row.wanted, row.revision = "", "", True, 0
    row.save()


def report_reverted(client: PoolClient, outcome: ChangeOutcome) -> None:
    """Count a refusal, and tell the user that the entry was put back."""
    client.tally["refused"] += 1
    reason = text.one_line(outcome.reason[:1_000])
    client.notes.append(f"Entry {ids.short(outcome.id)} was put back. {reason}")


def _may_be_on_server(row: Synced) -> bool:
    return bool(row.base or row.unanswered or row.wanted)


def _record_outcome(client: PoolClient, row: Synced, outcome: ChangeOutcome) -> None:
    stored, how = Synced.objects.filter(pk=row.pk), replicas.how_gone(row)
    if row.state in (PURGED, LEFT):
        stored.update(again=False)
    elif outcome.result != Result.REFUSED:
        client.tally["pushed"] += 1
        if row.entry_id:
            stored.delete()
            Synced.objects.create(replica=client.replica, uid=row.uid, state=LEFT)
        else:
            stored.update(state=PURGED, digest="", refused="", reason="", wanted=False, again=False)
    elif outcome.is_policy:
        revert_to_server(client, row.uid)
        report_reverted(client, outcome)
    else:
        client.tally["refused"] += 1
        reason = text.one_line(outcome.reason[:1_000])
        stored.update(refused=how, reason=reason, base=row.base, unanswered=row.unanswered)
