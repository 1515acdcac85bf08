"""Defines the jobs that refresh snapshots and update entries' stale marks."""

import os
import shutil
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from memory.access.actors import Actor
from memory.background import Job
from memory.core import config
from memory.core.errors import AisquareError
from memory.projects import places
from memory.store.transactions import writing
from snapshots import onboarding, packfolder, services, tracker
from snapshots.files import cache
from snapshots.models import Snapshot
from snapshots.staleness import marks, schedule

# A refresh stops after this long and is due again, so that other jobs get their turn.
SLICE_S = 10


def due() -> Iterator[Job]:
    for project_id in schedule.projects_due():
        yield Job(marks.check, (project_id,))
    for snapshot in Snapshot.objects.select_related("project"):
        if _needs_refresh(snapshot):
            yield Job(refresh, (snapshot.pk,))


def refresh(project_id: str) -> str:
    """Bring a project's snapshot and onboarding facts up to date, and return its status.

    A problem that only the user can fix is saved for `doctor`, and not retried.
    """
    last = Snapshot.objects.select_related("project").filter(pk=project_id).first()
    if last is None:
        return ""
    if (top := _checkout_for(last)) is None:
        return _clear(last)
    place = places.Place(last.project, top)
    tracker.set_doubt(project_id, False)
    with config.in_profile(last.profile):
        try:
            snapshot = services.take(place, seconds=SLICE_S)
        except AisquareError as problem:
            if problem.code.startswith("store_"):
                tracker.set_doubt(project_id, True)
                raise
            snapshot = services.as_it_stands(place)
            snapshot.status, snapshot.problem = Snapshot.Status.FAILED, problem.message
            if snapshot.redaction != last.redaction:
                services.withdraw(place, snapshot)
            return services.save(snapshot).status
        onboarding.onboard(Actor(), place, refresh=True)
    return snapshot.status


def _checkout_for(snapshot: Snapshot) -> Path | None:
    """Return the checkout that was onboarded or, if that has gone, another of the project's."""
    project = snapshot.project
    others = project.checkouts.order_by("pk").values_list("path", flat=True)
    for top in map(Path, chain([snapshot.root, project.root], others)):
        if top.is_absolute() and top.is_dir() and not places.has_left(project.pk, top):
            return top
    return None


def _clear(snapshot: Snapshot) -> str:
    """Erase the copy of code that is gone. The row stays, in case its disk comes back."""
    with cache.opened(snapshot.pk, Path(snapshot.root)):
        packfolder.remove(snapshot.folder)
    shutil.rmtree(snapshot.folder.with_name("cache"), ignore_errors=True)
    empty = dict.fromkeys(["file_count", "token_count", "skeleton_token_count"], 0)
    with writing():
        Snapshot.objects.filter(pk=snapshot.pk).update(
            status=Snapshot.Status.FAILED,
            problem=tracker.GONE,
            in_doubt=False,
            fingerprint="",
            **empty,
        )
    return Snapshot.Status.FAILED


def _needs_refresh(snapshot: Snapshot) -> bool:
    is_cleared = snapshot.problem == tracker.GONE
    if _checkout_for(snapshot) is None:
        return os.path.lexists(snapshot.folder) or not is_cleared
    return snapshot.in_doubt or tracker.is_behind(snapshot) or is_cleared


RENAMED = {"snapshots.following.refresh": refresh, "snapshots.staleness.marking.check": marks.check}
