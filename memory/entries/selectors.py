import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from django.db.models import Q

from memory.access import viewers
from memory.access.actors import Actor
from memory.core import intake
from memory.core.parsers import dateparse
from memory.models import Entry, Kind, Pool, Project, Status, Tag
from memory.models.entries import LOGGED, EntryQuerySet, Outcome
from memory.models.lookup import by_ref
from memory.rules.models.conflicts import overridden_in
from memory.skills.models import Skill

ANY_STATUS = ANY_KIND = "all"


@dataclass
class EntryFilters:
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

    def of_the_log(self) -> dict[str, Any]:
        """The filters on who did what and when, checked, as lookups."""
        lookups = {
            "agent": self.agent and intake.line(self.agent, "agent").lower(),
            "action": self.action and intake.line(self.action, "action").lower(),
            "outcome": self.outcome and intake.choice(self.outcome, "outcome", Outcome.values),
            "created_at__gte": self.since and dateparse.moment(self.since),
            "created_at__lte": self.until and dateparse.moment(self.until, end_of_day=True),
        }
        return {lookup: value for lookup, value in lookups.items() if value}


def get(ref: str) -> Entry:
    """On a server's own machine too, a member's pool is not the host's to read."""
    viewer = viewers.current()
    own = Q(project__isnull=False) | Q(owner_id=viewer.user_id if viewer else viewers.HOST_ID)
    return by_ref(Entry.objects.filter(own), ref, "aisquare context list")


def matching(actor: Actor, project: Project, filters: EntryFilters) -> EntryQuerySet:
    """The user's pool and the project's, narrowed. Only active entries, unless told otherwise."""
    entries = Entry.objects.in_scope(actor.user_id, project.pk).filter(**filters.of_the_log())
    status = intake.choice(filters.status or Status.ACTIVE, "status", [*Status.values, ANY_STATUS])
    if status != ANY_STATUS:
        entries = entries.filter(status=status)
    if not (filters.status or filters.pool):
        entries = entries.exclude(overridden_in(project.pk))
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
        entries = entries.filter(_about(intake.line(filters.file, "file")))
    return entries.filter(pinned=True) if filters.pinned else entries


def searched(actor: Actor, project: Project, filters: EntryFilters) -> EntryQuerySet:
    """Unless a status is asked for, a search also finds what was archived for its age."""
    if filters.status:
        return matching(actor, project, filters)
    every = matching(actor, project, replace(filters, status=ANY_STATUS))
    if not filters.pool:
        every = every.exclude(overridden_in(project.pk))
    return every.filter(Q(status=Status.ACTIVE) | Q(aged=True))


def listed(among: EntryQuerySet, filters: EntryFilters) -> EntryQuerySet:
    """A list leaves out chatter and the activity log, unless a filter asks for such things.

    Wiki pages and skills are listed only when their kind, or every kind, is asked for.
    """
    if not filters.kind:
        among = among.exclude(kind=Kind.PAGE)
        among = among.exclude(kind=Kind.SKILL, pk__in=Skill.objects.values("entry_id"))
    is_asked_for = filters.kind or filters.tags or filters.status not in (None, "", Status.ACTIVE)
    if is_asked_for or filters.action or filters.outcome:
        return among
    on_purpose = among.filter(chatter=False)
    is_narrowed = filters.of_the_log() or filters.file or filters.author or filters.pinned
    return on_purpose if is_narrowed else on_purpose.exclude(LOGGED, pinned=False)


def _about(file: str) -> Q:
    """The path, a symbol in it or a file below it, whether the entry lists it or mentions it."""
    opened, about = json.dumps(file.rstrip("/"))[:-1], Q()
    for ending in '":/':
        about |= Q(files__icontains=opened + ending) | Q(tied_to__icontains=opened + ending)
    return about


def _tagged(tag: str) -> Any:
    return Tag.objects.filter(name=tag.casefold()).values("entry_id")
