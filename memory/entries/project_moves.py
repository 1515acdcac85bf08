"""Joining a checkout to a project and splitting it off, at a person's word."""

import os
from dataclasses import dataclass

from django.db import transaction

from memory.access.actors import Actor
from memory.background import wake_worker
from memory.core.errors import AisquareError
from memory.entries import edits
from memory.models import Checkout, Entry, Project, Status
from memory.models.entries import EntryQuerySet
from memory.projects import identity, places
from memory.projects.places import Place
from memory.store.transactions import writing
from memory.transcripts.models import GIT, Scan, Transcript


@dataclass(frozen=True)
class JoinResult:
    project: Project
    left: Project
    moved: int
    # Entries that stay in `left`.
    stayed: int


def entries_to_move(place: Place) -> EntryQuerySet:
    """The entries that a join takes along: none if other checkouts or a team still use them."""
    return _kept_in(place.project) if _is_alone(place) else Entry.objects.none()


def join(actor: Actor, place: Place, target: Project) -> JoinResult:
    """Make the checkout part of `target`, with its belongings and its past sessions."""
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
            # Its commits are read again, as the target's.
            Transcript.objects.filter(project=left).exclude(agent=GIT).update(project=target)
        # The target has not looked at this folder's older files yet.
        Scan.objects.filter(project=target).update(is_due=True, files_seen_to=0, git_stamp="")
        wake_worker()
        for entry in entries:
            try:
                with transaction.atomic():
                    edits.edit(actor, entry, edits.EntryChanges(pool="project"), there)
                moved += 1
            except AisquareError as problem:
                # Such as a text or a page's name that the target has already.
                if problem.code.startswith("store_"):
                    raise
        stayed = _kept_in(left).count() if left != target else 0
    return JoinResult(there.project, left, moved, stayed)


def split(actor: Actor, place: Place) -> Project:
    """Give the checkout a new project. One that has just parted from another only stays apart."""
    _check(actor, place, "split a project")
    with writing():
        project = places.register(place)
        return places.reassign(place, project if place.former_id else None).project


def _is_alone(place: Place) -> bool:
    own, project = places.checkout_of(place).path, place.project
    others = Checkout.objects.filter(project=project).exclude(path=own)
    return not (identity.is_shared(project) or any(row.is_here for row in others))


def _kept_in(project: Project) -> EntryQuerySet:
    entries = Entry.objects.filter(scope=project.pk).exclude(status=Status.DELETED)
    return entries.exclude(source="onboard")


def _check(actor: Actor, place: Place, deed: str) -> None:
    actor.require_person(deed)
    if not os.path.isdir(place.top):
        raise AisquareError("not_a_project", "Run this in the folder that it is about.")
