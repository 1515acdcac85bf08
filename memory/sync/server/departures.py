"""Removes entries that a client purged, or withdrew by making them local or moving them."""

from collections.abc import Sequence

from memory.access import audit, viewers
from memory.access.actors import Actor
from memory.core.errors import AisquareError
from memory.entries import purges
from memory.models import Entry
from memory.store.transactions import writing
from memory.sync import records
from memory.sync.models import Part
from memory.sync.protocol import ChangeOutcome, Departure, Result
from memory.sync.server import feed, permissions

NOT_THE_AUTHOR = "It is not yours alone, so it stays with the team. You keep a copy."


def receive(
    actor: Actor, pool: records.SyncPool, departures: Sequence[Departure]
) -> list[ChangeOutcome]:
    """Apply a client's departures, and return the outcome of each."""
    if not departures:
        return []
    with writing():
        feed.lock_feed(pool)
        leaving: dict[int, str] = {}
        outcomes = [_take(actor, pool, departure, leaving) for departure in departures]
        _erase(pool, leaving)
    # Scrub after a repeated request too, as the first may have been killed just before this.
    if any(outcome.result != Result.REFUSED for outcome in outcomes):
        purges.scrub()
    return outcomes


def _take(
    actor: Actor, pool: records.SyncPool, departure: Departure, leaving: dict[int, str]
) -> ChangeOutcome:
    """Record a departure if it is allowed, and note in `leaving` how its entry is to go."""
    uid, is_purge = departure.id, departure.how == feed.PURGED
    entry = pool.entries().select_for_update().filter(uid=uid).first()
    listing = feed.listings(pool).filter(uid=uid).first()
    done = ChangeOutcome(id=uid, result=Result(departure.how))
    is_gone = entry is None or entry.pk in leaving
    if is_gone and listing and (not is_purge or listing.state == feed.PURGED):
        return done
    was = records.one(pool, entry) if entry else None
    if entry and was and not (is_purge or permissions.is_author(actor, pool, entry, was)):
        return ChangeOutcome(id=uid, result=Result.REFUSED, reason=NOT_THE_AUTHOR, is_policy=True)
    try:
        permissions.require_departure(actor, pool, uid, was, is_purge=is_purge)
    except AisquareError as problem:
        if entry is None and not is_purge:
            return done
        is_policy = permissions.is_policy(pool, was)
        return ChangeOutcome(
            id=uid, result=Result.REFUSED, reason=problem.message, is_policy=is_policy
        )
    audit.record(actor, f"entry {departure.how}", pool.project_id, uid if pool.project_id else "")
    if entry:
        leaving[entry.pk] = departure.how
    Part.objects.filter(uid=uid).delete()
    feed.append(pool, [feed.tombstone(uid, departure.how, listing)])
    return done


def _erase(pool: records.SyncPool, leaving: dict[int, str]) -> None:
    """Erase the entries together, since each call searches the whole store for their quotes."""
    # Keep a member's purge within the pool, or it could erase the same text from another's.
    scope = pool.scope if viewers.is_guest() else ""
    with viewers.housekeeping():
        entries = Entry.objects.filter(pk__in=leaving)
        if purged := [entry for entry in entries if leaving[entry.pk] == feed.PURGED]:
            purges.erase_with_quotes(purged, scope)
        if len(purged) < len(leaving):
            purges.erase_all(entries.all(), scope)
