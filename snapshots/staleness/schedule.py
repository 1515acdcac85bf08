"""Decides when stored stale marks need checking: when a tied file's size or times changed."""

from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from memory.background import wake_worker, worker_is_wanted
from memory.models.prepared import Prepared, Slot
from snapshots.models import Tie
from snapshots.staleness import files, marks

# A file that is written without pause would otherwise keep the worker from ever finishing.
PAUSE = timedelta(seconds=1)
# With more ties than this, a hook wakes the worker without checking any file itself.
LOOKED_AT_BY_A_HOOK = 40


def projects_due() -> list[str]:
    """Return the projects whose tied files have changed, apart from files still being written."""
    being_written = {"stamp": files.UNSETTLED, "checked_at__gt": timezone.now() - PAUSE}
    return _projects_behind(marks.watched().exclude(**being_written))


def catch_up() -> None:
    """Update the stored marks of every project whose tied files have changed."""
    for project_id in _projects_behind(marks.watched()):
        marks.check(project_id)


def wake_if_behind(project_id: str) -> None:
    """Wake the worker if a project's tied files may have changed. Hooks call this."""
    if not worker_is_wanted():
        return
    ties, checkers = _some(project=project_id), marks.TieCheckers()
    if len(ties) > LOOKED_AT_BY_A_HOOK or any(_is_behind(tie, checkers) for tie in ties):
        wake_worker()


def _projects_behind(ties: QuerySet[Tie]) -> list[str]:
    rows = ties.values_list("project_id", "project__root", "checkout", "path", "stamp").distinct()
    checkers, behind = marks.TieCheckers(), set()
    for project_id, root, checkout, path, stamp in rows:
        if project_id not in behind:
            checker = checkers.at(checkout)
            if checker.has_moved_on(path, stamp) if checker else checkers.at(root):
                behind.add(project_id)
    return sorted(behind)


def _is_behind(tie: Tie, checkers: marks.TieCheckers) -> bool:
    checker = checkers.at(tie.checkout)
    return checker is None or checker.has_moved_on(tie.path, tie.stamp)


@Prepared
def _some() -> QuerySet[Tie]:
    ties = marks.watched().filter(project_id=Slot("project"))
    return ties.only("checkout", "path", "stamp")[: LOOKED_AT_BY_A_HOOK + 1]
