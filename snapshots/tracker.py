"""Notices when a snapshot may be behind its checkout. Hooks use this, so it reads no files."""

import os
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from memory.background import wake_worker
from memory.core import config, git
from memory.core.errors import AisquareError
from memory.models import Project
from memory.models.prepared import Prepared, Slot
from memory.store.transactions import writing
from snapshots.models import Snapshot

GONE = "The project's folder no longer exists. Run `aisquare init` where the project now is."
# Without a commit, sessions that come and go start a worker no more often than this.
PATIENCE = timedelta(minutes=1)


def of(project: Project) -> Snapshot | None:
    """Return `project.snapshot` or None, cached as Django would but read by a prepared query."""
    relation: Any = Project._meta.get_field("snapshot")
    if not relation.is_cached(project):
        relation.set_cached_value(project, _snapshot.first(project=project.pk))
    snapshot: Snapshot | None = relation.get_cached_value(project)
    return snapshot


@Prepared
def _snapshot() -> QuerySet[Snapshot]:
    return Snapshot.objects.select_related("project").filter(pk=Slot("project"))


def session_passed(project: Project) -> None:
    """Note that a session started or ended, so that a job looks for changed files."""
    if (snapshot := of(project)) is None:
        return
    if not snapshot.in_doubt:
        set_doubt(project.pk, True)
    if timezone.now() - snapshot.checked_at > PATIENCE or is_behind(snapshot):
        wake_worker()


def is_behind(snapshot: Snapshot) -> bool:
    """Return whether the checkout, its commit or the redaction level has changed."""
    top = Path(snapshot.root)
    if not top.is_dir():
        return snapshot.problem != GONE or os.path.isdir(snapshot.project.root)
    repository = git.find(top)
    now = (str(top), repository.head() if repository else "", _level(snapshot))
    has_moved = now != (snapshot.root, snapshot.head_sha, snapshot.redaction)
    return has_moved or snapshot.status == Snapshot.Status.PENDING


def set_doubt(project_id: str, in_doubt: bool) -> None:
    """Save whether files may have changed without a commit."""
    with writing():
        Snapshot.objects.filter(pk=project_id).update(in_doubt=in_doubt)


def _level(snapshot: Snapshot) -> str:
    with suppress(AisquareError), config.in_profile(snapshot.profile):
        return str(config.get("redaction.level"))
    return snapshot.redaction
