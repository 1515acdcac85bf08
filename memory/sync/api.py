"""The REST routes of sync. They accept only a person's own key."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager

from django.http import HttpRequest, HttpResponse
from pydantic import ValidationError

from memory.access import rights, viewers
from memory.access.actors import Actor
from memory.access.roles import Capability
from memory.accounts import auth, users
from memory.api.permissions import GuardedRouter
from memory.core.errors import AisquareError
from memory.models import OWNER_ID, Project, User
from memory.store.transactions import writing
from memory.sync import protocol, records
from memory.sync.models import Part
from memory.sync.server import departures, feed, inbound, repositories

SURFACE = "sync"

# The routes need only READ, because each change is checked against its own entry.
router = GuardedRouter(tags=["sync"], writes=Capability.READ)


@router.post("sync/projects", response=protocol.MatchedProject)
def match_project(request: HttpRequest, body: protocol.RepositoryIdentity) -> HttpResponse:
    """The project that a repository is, made now if the server has none for it."""
    return _reply(repositories.match(_person(request), body))


@router.post("sync/feed", response=protocol.FeedResponse)
def follow_feed(request: HttpRequest, body: protocol.FeedRequest) -> HttpResponse:
    """Which entries of a pool have changed since a cursor."""
    with _authorised_pool(request, body) as (actor, pool):
        held = [name for name in Capability.values if rights.allows(actor, name, pool.project_id)]
        return _reply(feed.page(pool, body.after, held))


@router.post("sync/fetch", response=protocol.FetchResponse)
def fetch_records(request: HttpRequest, body: protocol.FetchRequest) -> HttpResponse:
    with _authorised_pool(request, body) as (_, pool):
        return _reply(feed.fetch(pool, list(dict.fromkeys(body.ids))))


@router.post("sync/push", response=protocol.PushResponse)
def push_changes(request: HttpRequest, body: protocol.PushRequest) -> HttpResponse:
    """Each change gets its own outcome. Sending one again changes nothing."""
    with _authorised_pool(request, body) as (actor, pool):
        changes = [*body.changes, *([_join_parts(request, body.parts)] if body.parts else [])]
        outcomes = departures.receive(actor, pool, body.departures)
        outcomes += inbound.receive(actor, pool, changes)
        return _reply(protocol.PushResponse(edition=feed.latest(pool).name, outcomes=outcomes))


@router.post("sync/parts", response={204: None})
def send_part(request: HttpRequest, body: protocol.PartRequest) -> HttpResponse:
    """A piece of a change that is too large for one request. Piece 0 starts anew."""
    with _authorised_pool(request, body) as (actor, pool):
        rights.require(actor, Capability.WRITE, pool.project_id, "add an entry", body.id)
        key = auth.key_of(request)
        with writing():
            Part.objects.filter(key=key, number__gte=body.number).delete()
            Part.objects.create(key=key, number=body.number, uid=body.id, data=body.data)
    return HttpResponse(status=204)


def _person(request: HttpRequest) -> Actor:
    users.require_team()
    return auth.person_of(request, SURFACE)


@contextmanager
def _authorised_pool(
    request: HttpRequest, body: protocol.PoolRequest
) -> Iterator[tuple[Actor, records.SyncPool]]:
    """Check the caller's rights to the pool, and yield the actor and the pool.

    Row filtering is off inside the block, because sync must also see the rows that are not synced.
    """
    actor = _person(request)
    rights.require(actor, Capability.READ, body.project, "sync")
    if body.project and not Project.objects.filter(pk=body.project).exists():
        message = "The server has no such project, or you are not in it. Ask an admin."
        raise AisquareError("not_found", message)
    with viewers.every_row():
        pool = records.SyncPool(body.project, actor.user_id, User.objects.get(pk=OWNER_ID).username)
        feed.require_edition(pool, body.edition)
        yield actor, pool


def _join_parts(request: HttpRequest, digest: str) -> protocol.PushedChange:
    parts = Part.objects.filter(key=auth.key_of(request)).order_by("number")
    whole = "".join(parts.values_list("data", flat=True))
    with writing():
        parts.delete()
    if hashlib.sha256(whole.encode()).hexdigest() != digest:
        raise AisquareError("conflict", "The parts do not add up. Sync again.")
    try:
        return protocol.PushedChange.model_validate_json(whole)
    except ValidationError:
        raise AisquareError("invalid_value", "The parts do not hold a change.") from None


def _reply(message: protocol.Message) -> HttpResponse:
    """Serialise the message directly, because ninja would validate and copy every record again."""
    data = message.model_dump_json(exclude_defaults=True)
    return HttpResponse(data, content_type="application/json")
