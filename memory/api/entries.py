"""The REST routes for entries."""

from collections.abc import Sequence
from typing import Any, cast

from django.http import HttpRequest
from ninja import Query, Status
from ninja.pagination import paginate

from memory import serializers
from memory.access.actors import Actor
from memory.access.roles import Capability
from memory.api import schemas
from memory.api.base import LONGEST_PAGE, Pagination, Signed, saved
from memory.api.callers import scope_of
from memory.api.permissions import GuardedRouter, needs
from memory.core.errors import AisquareError
from memory.entries import creation, edits, selectors
from memory.models import Entry
from memory.projects import freshness, traffic
from memory.search.keywords import search

router = GuardedRouter(tags=["entries"], writes=Capability.WRITE)


@router.get("entries", response=list[serializers.FoundEntryOut])
@paginate(Pagination)
def list_entries(request: HttpRequest, filters: Query[schemas.EntryQuery]) -> Any:
    """The user pool and the project's. With `q`, the best 1,000 matches, best first."""
    here = scope_of(request)
    narrowing = selectors.EntryFilters(
        tags=filters.tag, **filters.model_dump(exclude={"q", "tag", "order"})
    )
    if filters.q.strip():
        among = selectors.searched(here.actor, here.place.project, narrowing)
        Pagination.prepare(
            request, lambda hits: traffic.record_lookup(here, "search", (hit.entry for hit in hits))
        )
        return search(filters.q, among, LONGEST_PAGE, here.place)
    among = selectors.listed(
        selectors.matching(here.actor, here.place.project, narrowing), narrowing
    )
    oldest_first = among.select_related("superseded_by").order_by("created_at", "pk")
    Pagination.prepare(request, lambda rows: freshness.look(rows, here.place))
    return oldest_first.reverse() if filters.order == "newest" else oldest_first


@router.post("entries", response={201: serializers.SavedEntryOut, 200: serializers.SavedEntryOut})
def add_entry(request: HttpRequest, body: schemas.NewEntry) -> Status:
    """It is active at once and listed for review. A rule waits for a person's approval."""
    here = scope_of(request, body)
    draft = creation.EntryDraft(
        **body.model_dump(exclude={"session", "supersedes"}, exclude_none=True)
    )
    old = _entry(here.actor, body.supersedes) if body.supersedes else None
    result = creation.remember(here.actor, here.place, draft, old)
    return saved(_with_warnings(result.entry, result.warnings), created=result.created)


@router.get("entries/{id}", response=serializers.EntryOut)
def get_entry(request: HttpRequest, id: str) -> serializers.EntryOut:
    """An entry of any status, by its id or either end of it."""
    here = scope_of(request)
    entry = _entry(here.actor, id)
    freshness.look([entry], here.place)
    traffic.record_lookup(here, "read by its id", [entry])
    return serializers.entry(entry)


@router.patch("entries/{id}", response=serializers.WrittenEntryOut)
def edit_entry(
    request: HttpRequest, id: str, body: schemas.EntryPatch
) -> serializers.WrittenEntryOut:
    here = scope_of(request, body)
    entry = _entry(here.actor, id)
    body.require_a_change()
    fields = body.model_dump(exclude={"session", "revision"}, exclude_none=True)
    # An entry that is in some project's pool moves to another only if the caller names it.
    place = None if entry.project_id and not request.GET.get("project") else here.place
    changes = edits.EntryChanges(**fields)
    warnings: list[str] = []
    entry = edits.edit(here.actor, entry, changes, place, body.revision, warnings=warnings)
    return _with_warnings(entry, warnings)


@router.delete("entries/{id}", response=serializers.RemovedOut)
@needs(Capability.DELETE)
def remove_entry(request: HttpRequest, id: str) -> serializers.RemovedOut:
    """The entry is kept, with the status `deleted`, and can be restored."""
    actor = scope_of(request).actor
    return {"removed": edits.remove(actor, _entry(actor, id)).uid}


@router.get("entries/{id}/history", response=list[serializers.RevisionOut])
@paginate(Pagination)
def list_revisions(request: HttpRequest, id: str) -> Any:
    """The entry as it stood after each change, oldest first."""
    return _entry(scope_of(request).actor, id).revisions.all()


@router.post("entries/{id}/restore", response=serializers.EntryOut)
def restore_entry(
    request: HttpRequest, id: str, body: schemas.RestoreIn | None = None
) -> serializers.EntryOut:
    """Bring back a removed entry, or an earlier revision."""
    actor = scope_of(request, body).actor
    return serializers.entry(
        edits.restore(actor, _entry(actor, id), body.revision if body else None)
    )


@router.post("entries/{id}/promote", response=serializers.WrittenEntryOut)
def promote_entry(
    request: HttpRequest, id: str, body: Signed | None = None
) -> serializers.WrittenEntryOut:
    """Move an entry to the user pool, for every project. A teammate's is copied."""
    actor = scope_of(request, body).actor
    warnings: list[str] = []
    entry = edits.promote(actor, _entry(actor, id), warnings=warnings)
    return _with_warnings(entry, warnings)


@router.post("entries/{id}/verify", response=serializers.WrittenEntryOut)
def verify_entry(
    request: HttpRequest, id: str, body: Signed | None = None
) -> serializers.WrittenEntryOut:
    """Confirm that an entry holds for the code as it is now."""
    here = scope_of(request, body)
    warnings: list[str] = []
    entry = edits.verify(here.actor, _entry(here.actor, id), here.place, warnings=warnings)
    return _with_warnings(entry, warnings)


def _with_warnings(entry: Entry, warnings: Sequence[str]) -> serializers.WrittenEntryOut:
    data = cast("serializers.WrittenEntryOut", serializers.entry(entry))
    if warnings:
        data["warnings"] = list(warnings)
    return data


def _entry(actor: Actor, ref: str) -> Entry:
    entry = selectors.get(ref)
    if entry.project_id is None and entry.owner_id != actor.user_id:
        raise AisquareError("not_found", "That entry is in another user's pool.", entry.short_id)
    return entry
