"""Refreshes a snapshot from its checkout, as a background job."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from itertools import chain
from pathlib import Path
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from memory.access.actors import Actor
from memory.background import wake_worker
from memory.core import config, git
from memory.core.errors import AisquareError
from memory.models import Project
from memory.models.prepared import Prepared, Slot
from memory.projects import places
from memory.store.transactions import writing
from snapshots.models import Snapshot

GONE = "The project's folder no longer exists. Run `aisquare init` where the project now is."
SLICE_S = 10
# Without a commit, sessions that come and go start a worker no more often than this.
PATIENCE = timedelta(minutes=1)


def of(project: Project) -> Snapshot | None:
    """`project.snapshot`, which Django keeps on the project, but read by a prepared query."""
    relation: Any = Project._meta.get_field("snapshot")
    if not relation.is_cached(project):
        relation.set_cached_value(project, _snapshot.first(project=project.pk))
    snapshot: Snapshot | None = relation.get_cached_value(project)
    return snapshot


@Prepared
def _snapshot() -> QuerySet[Snapshot]:
    return Snapshot.objects.select_related("project").filter(pk=Slot("project"))


def session_passed(project: Project) -> None:
    """A session starts or ends, so the files are worth another look."""
    if (snapshot := of(project)) is None:
        return
    if not snapshot.in_doubt:
        _set_doubt(project.pk, True)
    if timezone.now() - snapshot.checked_at > PATIENCE or is_behind(snapshot):
        wake_worker()


def is_behind(snapshot: Snapshot) -> bool:
    """What can be told without looking at the checkout's files."""
    top = Path(snapshot.root)
    if not top.is_dir():
        return snapshot.problem != GONE or os.path.isdir(snapshot.project.root)
    repository = git.find(top)
    now = (str(top), repository.head() if repository else "", _level(snapshot))
    has_moved = now != (snapshot.root, snapshot.head_sha, snapshot.redaction)
    return has_moved or snapshot.status == Snapshot.Status.PENDING


def due() -> Iterator[tuple[str, tuple[str]]]:
    for snapshot in Snapshot.objects.select_related("project"):
        if _checkout_for(snapshot) is None:
            is_due = os.path.lexists(snapshot.folder) or snapshot.problem != GONE
        else:
            is_due = snapshot.in_doubt or is_behind(snapshot) or snapshot.problem == GONE
        if is_due:
            yield f"{__name__}.refresh", (snapshot.pk,)


def refresh(project_id: str) -> str:
    """Bring a project's snapshot and onboarding facts up to date, and return its status.

    A problem that only the user can fix is saved for `doctor`, and not retried.
    """
    from snapshots import onboarding, services

    last = Snapshot.objects.select_related("project").filter(pk=project_id).first()
    if last is None:
        return ""
    if (top := _checkout_for(last)) is None:
        return _clear(last)
    place = places.Place(last.project, top)
    _set_doubt(project_id, False)
    with config.in_profile(last.profile):
        try:
            snapshot = services.take(place, seconds=SLICE_S)
        except AisquareError as problem:
            if problem.code.startswith("store_"):
                _set_doubt(project_id, True)
                raise
            snapshot = services.as_it_stands(place)
            snapshot.status, snapshot.problem = Snapshot.Status.FAILED, problem.message
            if snapshot.redaction != last.redaction:
                services.withdraw(place, snapshot)
            return services.save(snapshot).status
        onboarding.onboard(Actor(), place, refresh=True)
    return snapshot.status


def _checkout_for(snapshot: Snapshot) -> Path | None:
    """The checkout that was onboarded, and once that has gone another of the project's."""
    project = snapshot.project
    others = project.checkouts.order_by("pk").values_list("path", flat=True)
    for top in map(Path, chain([snapshot.root, project.root], others)):
        if top.is_absolute() and top.is_dir() and not places.has_left(project.pk, top):
            return top
    return None


def _clear(snapshot: Snapshot) -> str:
    """Erase the copy of code that is gone. The row stays, in case its disk comes back."""
    from snapshots import packfolder
    from snapshots.files import cache

    with cache.opened(snapshot.pk, Path(snapshot.root)):
        packfolder.remove(snapshot.folder)
    shutil.rmtree(snapshot.folder.with_name("cache"), ignore_errors=True)
    empty = dict.fromkeys(["file_count", "token_count", "skeleton_token_count"], 0)
    with writing():
        Snapshot.objects.filter(pk=snapshot.pk).update(
            status=Snapshot.Status.FAILED, problem=GONE, in_doubt=False, fingerprint="", **empty
        )
    return Snapshot.Status.FAILED


def _set_doubt(project_id: str, in_doubt: bool) -> None:
    with writing():
        Snapshot.objects.filter(pk=project_id).update(in_doubt=in_doubt)


def _level(snapshot: Snapshot) -> str:
    with suppress(AisquareError), config.in_profile(snapshot.profile):
        return str(config.get("redaction.level"))
    return snapshot.redaction
