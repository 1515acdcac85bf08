"""Joins a checkout to another project, with its entries, or splits it off into a new one."""

import os
from dataclasses import dataclass

from django.db import transaction

from memory import signals
from memory.access.actors import Actor
from memory.core.errors import AisquareError
from memory.entries import edits
from memory.models import Checkout, Entry, Project, Status
from memory.models.entries import EntryQuerySet
from memory.projects import identity, places
from memory.projects.places import Place
from memory.store.transactions import writing


@dataclass(frozen=True)
class JoinResult:
    project: Project
    left: Project
    moved: int
    # Entries that stay in `left`.
    stayed: int


def entries_to_move(place: Place) -> EntryQuerySet:
    """Return the entries that a join takes along: none if another checkout or a team uses them."""
    return _kept_in(place.project) if _is_alone(place) else Entry.objects.none()


def join(actor: Actor, place: Place, target: Project) -> JoinResult:
    """Make the checkout part of `target`, with its entries and its past sessions."""
    _check(actor, place, "join projects")
    with writing():
        left, moved = places.register(place), 0
        entries = list(entries_to_move(place).order_by("pk")) if left != target else []
        takes_all = left != target and _is_alone(place)
        own = places.checkout_of(place)
        has_been_there = any(
            row.has_left and row.folder == own.path for row in target.checkouts.all()
        )
        since = None if has_been_there else own.changed_project_at
        there = places.reassign(place, target)
        if takes_all:
            Checkout.objects.filter(path=own.path).update(changed_project_at=since)
        signals.project_joined.send(Project, left=left, target=target, takes_all=takes_all)
        for entry in entries:
            try:
                with transaction.atomic():
                    edits.edit(actor, entry, edits.EntryChanges(pool="project"), there)
                moved += 1
            except AisquareError as problem:
                # An entry that the target refuses stays behind, as when its text is there already.
                if problem.code.startswith("store_"):
                    raise
        stayed = _kept_in(left).count() if left != target else 0
    return JoinResult(there.project, left, moved, stayed)


def split(actor: Actor, place: Place) -> Project:
    """Give the checkout a new project. If it has just left another, only confirm that."""
    _check(actor, place, "split a project")
    with writing():
        project = places.register(place)
        return places.reassign(place, project if place.former_id else None).project


def _is_alone(place: Place) -> bool:
    """Return whether no team and no other checkout uses this checkout's project."""
    own, project = places.checkout_of(place).path, place.project
    others = Checkout.objects.filter(project=project).exclude(path=own)
    return not (identity.is_shared(project) or any(row.is_here for row in others))


def _kept_in(project: Project) -> EntryQuerySet:
    entries = Entry.objects.filter(scope=project.pk).exclude(status=Status.DELETED)
    return entries.exclude(source="onboard")


def _check(actor: Actor, place: Place, action: str) -> None:
    actor.require_person(action)
    if not os.path.isdir(place.top):
        raise AisquareError("not_a_project", "Run this in the folder that it is about.")
