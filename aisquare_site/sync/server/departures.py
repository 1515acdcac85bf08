"""Entries that leave the server: purged, or withdrawn by being made local or moved."""

from collections.abc import Sequence

from aisquare_site.sync import records
from aisquare_site.sync.protocol import ChangeOutcome, Departure, Result
from aisquare_site.sync.server import feed, permits
from memory import purging
from memory.accounts import audit, viewers
from memory.accounts.actors import Actor
from memory.core.errors import AisquareError
from memory.models import Entry, Part
from memory.store.transactions import writing

NOT_THE_AUTHOR = "It is not yours alone, so it stays with the team. You keep a copy."


def receive(
    actor: Actor, pool: records.Pool, departures: Sequence[Departure]
) -> list[ChangeOutcome]:
    if not departures:
        return []
    with writing():
        feed.take_turn(pool)
        outcomes = [_take(actor, pool, departure) for departure in departures]
    # Also for a repeat, as the first try may have ended just before this.
    if any(outcome.result != Result.REFUSED for outcome in outcomes):
        purging.scrub()
    return outcomes


def _take(actor: Actor, pool: records.Pool, departure: Departure) -> ChangeOutcome:
    uid, is_purge = departure.id, departure.how == feed.PURGED
    entry = pool.entries().select_for_update().filter(uid=uid).first()
    listing = feed.listings(pool).filter(uid=uid).first()
    done = ChangeOutcome(id=uid, result=Result(departure.how))
    if entry is None and listing and (not is_purge or listing.state == feed.PURGED):
        return done
    was = records.one(pool, entry) if entry else None
    if entry and was and not (is_purge or permits.is_author(actor, pool, entry, was)):
        return ChangeOutcome(id=uid, result=Result.REFUSED, reason=NOT_THE_AUTHOR, is_policy=True)
    try:
        permits.require_departure(actor, pool, uid, was, is_purge=is_purge)
    except AisquareError as problem:
        if entry is None and not is_purge:
            return done
        is_policy = permits.is_policy(pool, was)
        return ChangeOutcome(
            id=uid, result=Result.REFUSED, reason=problem.message, is_policy=is_policy
        )
    audit.record(actor, f"entry {departure.how}", pool.project_id, uid if pool.project_id else "")
    # Anyone may purge any words from their own pool, which must not erase them from another's.
    scope = pool.scope if viewers.is_guest() else ""
    with viewers.housekeeping():
        if entry and is_purge:
            purging.erase_with_quotes([entry], scope)
        elif entry:
            purging.erase_all(Entry.objects.filter(pk=entry.pk), scope)
    Part.objects.filter(uid=uid).delete()
    feed.note(pool, [feed.tombstone(uid, departure.how, listing)])
    return done
