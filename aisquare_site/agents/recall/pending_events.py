"""Searches the bus events that are not distilled yet, as the entries that they will become."""

import heapq
import math
import operator
from collections import Counter
from typing import Any

from django.db.models import QuerySet

from bus import attempts, backends
from bus.distill import recipes
from bus.models import Bus, Event, EventKind, Session
from memory.access.actors import Actor
from memory.entries.selectors import ANY_KIND, ANY_STATUS, EntryFilters
from memory.models import Entry, Pool, Status
from memory.models.entries import Outcome
from memory.search import terms

# They are not in the search index, so the newest of them are read through.
READ, RANKED = 20_000, 200
CHARS_READ = 10_000
ENGLISH_ENDINGS = ("ing", "ies", "ed", "es", "s", "e", "y")


def matching(bus: Bus, query: str, filters: EntryFilters) -> list[Entry]:
    """Return unsaved entries that may answer the query. Each has its event's id."""
    waiting = backends.of(bus).undistilled_events().filter(kind__in=recipes.RECIPES)
    rows = waiting.order_by("-seq").values_list("pk", "title", "note")[:READ]
    likely = _likely({pk: f"{title} {note[:CHARS_READ]}" for pk, title, note in rows}, query)
    return _passing(Event.objects.filter(pk__in=likely), bus, filters)


def decisions(bus: Bus, filters: EntryFilters) -> list[Entry]:
    """Return the latest undistilled decisions, newest first."""
    waiting = backends.of(bus).undistilled_events().filter(kind=EventKind.DECISION)
    latest = list(waiting.order_by("-seq").values_list("pk", flat=True)[:RANKED])
    entries = _passing(Event.objects.filter(pk__in=latest), bus, filters)
    return sorted(entries, key=lambda entry: entry.created_at, reverse=True)


def _passing(events: QuerySet[Event], bus: Bus, filters: EntryFilters) -> list[Entry]:
    events = events.select_related("task", "held_task").order_by("seq")
    entries = _as_entries([event for event in events if recipes.is_durable(event)], bus)
    return _without_repeats([entry for entry in entries if _passes(entry, filters)], bus)


def _likely(said: dict[int, str], query: str) -> list[int]:
    """Return the keys of the best texts by a cheap substring test, so that few need ranking."""
    stems = set(map(_stem, terms.query_terms(query)))
    found = {pk: held for pk, text in said.items() if (held := _within(text, stems))}
    holders = Counter(stem for held in found.values() for stem in held)
    worth = {stem: math.log(1 + len(said) / number) for stem, number in holders.items()}
    return heapq.nlargest(RANKED, found, key=lambda pk: sum(worth[stem] for stem in found[pk]))


def _stem(word: str) -> str:
    if not word.isascii():
        return terms.beginning(word)
    ending = next((e for e in ENGLISH_ENDINGS if word.endswith(e) and len(word) - len(e) > 3), "")
    return word.removesuffix(ending)


def _within(text: str, stems: set[str]) -> list[str]:
    is_plain = text.isascii() and "+" not in text and "#" not in text
    folded = text.lower() if is_plain else " ".join(terms.words(text))
    return [stem for stem in stems if stem in folded]


def _as_entries(events: list[Event], bus: Bus) -> list[Entry]:
    sessions = Session.objects.filter(pk__in={event.session_id for event in events})
    agents = dict(sessions.values_list("pk", "agent"))
    tasks = {task for event in events if (task := event.task_id or event.held_task_id)}
    outcomes = attempts.outcomes(tasks, bus.last_seq) if tasks else {}
    entries = []
    for event in events:
        agent = agents.get(event.session_id, "")
        author = Actor(event.actor_kind, event.surface, agent, event.session_id, event.role)
        entry = recipes.entry_of(event, author)
        entry.uid, entry.outcome = event.uid, outcomes.get(event.pk, entry.outcome)
        if entry.outcome == Outcome.FAILED:
            entry.status = Status.ARCHIVED
        entries.append(entry)
    return entries


def _passes(entry: Entry, filters: EntryFilters) -> bool:
    return (
        not (filters.pinned or filters.file or filters.pool == Pool.USER)
        and filters.status in (None, "", ANY_STATUS, entry.status)
        and filters.kind in (None, "", ANY_KIND, entry.kind)
        and all(tag.casefold() in entry.tags for tag in filters.tags)
        and (filters.author or "").casefold() in entry.author.casefold()
        and all(_fits(entry, *asked) for asked in filters.log_lookups().items())
    )


def _fits(entry: Entry, lookup: str, value: Any) -> bool:
    field, _, comparison = lookup.partition("__")
    compare = {"": operator.eq, "gte": operator.ge, "lte": operator.le}[comparison]
    return bool(compare(getattr(entry, field), value))


def _without_repeats(entries: list[Entry], bus: Bus) -> list[Entry]:
    """Drop the entries whose words are already stored, or were removed after they were said."""
    first = {entry.fingerprint: entry for entry in reversed(entries)}
    twins = Entry.objects.filter(scope=bus.pk, fingerprint__in=list(first))
    for fingerprint, removed_at in twins.values_list("fingerprint", "deleted_at"):
        if fingerprint in first and (not removed_at or removed_at > first[fingerprint].created_at):
            del first[fingerprint]
    return list(first.values())
