"""Finds and filters entries, for every surface that lists or searches them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from django.db.models import Q

from memory import kinds, signals
from memory.access import viewers
from memory.access.actors import Actor
from memory.core import intake
from memory.core.parsers import dateparse
from memory.models import Entry, Kind, Pool, Project, Status, Tag
from memory.models.entries import LOGGED, EntryQuerySet, Outcome
from memory.models.lookup import by_ref

ANY_STATUS = ANY_KIND = "all"


@dataclass
class EntryFilters:
    """The filters of a list or search, as the caller typed them."""

    pool: str | None = None
    kind: str | None = None
    status: str | None = None
    tags: Sequence[str] = ()
    author: str | None = None
    file: str | None = None
    pinned: bool = False
    agent: str | None = None
    action: str | None = None
    outcome: str | None = None
    since: str | None = None
    until: str | None = None

    def log_lookups(self) -> dict[str, Any]:
        """Check the filters on who did what and when, and return them as lookups."""
        lookups = {
            "agent": self.agent and intake.line(self.agent, "agent").lower(),
            "action": self.action and intake.line(self.action, "action").lower(),
            "outcome": self.outcome and intake.choice(self.outcome, "outcome", Outcome.values),
            "created_at__gte": self.since and dateparse.moment(self.since),
            "created_at__lte": self.until and dateparse.moment(self.until, end_of_day=True),
        }
        return {lookup: value for lookup, value in lookups.items() if value}


def get(ref: str) -> Entry:
    """Return the entry that an id names. Even a server's host cannot read a member's user pool."""
    viewer = viewers.current()
    own = Q(project__isnull=False) | Q(owner_id=viewer.user_id if viewer else viewers.HOST_ID)
    return by_ref(Entry.objects.filter(own), ref, "aisquare context list")


def matching(actor: Actor, project: Project, filters: EntryFilters) -> EntryQuerySet:
    """Filter the user's pool and the project's. Without a status, return only active entries."""
    entries = Entry.objects.in_scope(actor.user_id, project.pk).filter(**filters.log_lookups())
    status = intake.choice(filters.status or Status.ACTIVE, "status", [*Status.values, ANY_STATUS])
    if status != ANY_STATUS:
        entries = entries.filter(status=status)
    if not (filters.status or filters.pool):
        entries = _without_hidden(entries, project)
    if filters.pool:
        pool = intake.choice(filters.pool, "pool", Pool.values)
        entries = entries.filter(project__isnull=pool == Pool.USER)
    kind = intake.choice(filters.kind or ANY_KIND, "kind", [*Kind.values, ANY_KIND])
    if kind != ANY_KIND:
        entries = entries.filter(kind=kind)
    for tag in filters.tags:
        entries = entries.filter(pk__in=_tagged(intake.line(tag, "tag")))
    if filters.author:
        entries = entries.filter(author__icontains=intake.line(filters.author, "author"))
    if filters.file:
        entries = entries.filter(_mentions_file(intake.line(filters.file, "file")))
    return entries.filter(pinned=True) if filters.pinned else entries


def searched(actor: Actor, project: Project, filters: EntryFilters) -> EntryQuerySet:
    """Return the entries to search. Without a status, include those archived for their age."""
    if filters.status:
        return matching(actor, project, filters)
    every = matching(actor, project, replace(filters, status=ANY_STATUS))
    if not filters.pool:
        every = _without_hidden(every, project)
    return every.filter(Q(status=Status.ACTIVE) | Q(aged=True))


def listed(among: EntryQuerySet, filters: EntryFilters) -> EntryQuerySet:
    """Narrow entries to those that a list shows.

    Chatter and the activity log are left out unless a filter asks for such things. So are kinds
    such as wiki pages, unless their kind, or every kind, is asked for.
    """
    if not filters.kind:
        for kind in kinds.registered():
            among = among.exclude(unlisted) if (unlisted := kind.unlisted()) else among
    is_asked_for = filters.kind or filters.tags or filters.status not in (None, "", Status.ACTIVE)
    if is_asked_for or filters.action or filters.outcome:
        return among
    on_purpose = among.filter(chatter=False)
    is_narrowed = filters.log_lookups() or filters.file or filters.author or filters.pinned
    return on_purpose if is_narrowed else on_purpose.exclude(LOGGED, pinned=False)


def open_conflicts(entry: Entry) -> list[Any]:
    """Return the entry's open conflicts, newest first. They are `Conflict`s of the rules app."""
    return signals.ask(signals.conflicts_requested, entry=entry) if entry.disputed else []


def conflict_marks(entry: Entry, label: str = "conflict: ") -> list[str]:
    """Return labels such as "conflict: overrides 1bcfc0", to show beside the entry."""
    asked = signals.conflict_marks_requested
    return signals.ask(asked, entry=entry, label=label) if entry.disputed else []


def _without_hidden(entries: EntryQuerySet, project: Project) -> EntryQuerySet:
    """Leave out what does not apply in this project, such as a rule that it overrides."""
    for hidden in signals.ask(signals.hidden_entries_requested, project_id=project.pk):
        entries = entries.exclude(hidden)
    return entries


def _mentions_file(file: str) -> Q:
    """Match the entries that list or mention a path, a symbol in it or a file below it."""
    opened, about = json.dumps(file.rstrip("/"))[:-1], Q()
    for ending in '":/':
        about |= Q(files__icontains=opened + ending) | Q(tied_to__icontains=opened + ending)
    return about


def _tagged(tag: str) -> Any:
    return Tag.objects.filter(name=tag.casefold()).values("entry_id")
