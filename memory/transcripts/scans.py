"""Asks the worker to read a project's past, and reports its progress. Hooks import this."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.db.models import Count, F, Q, QuerySet
from django.utils import timezone

from memory.background import wake_worker
from memory.core import config, git, text
from memory.models.prepared import Prepared, Slot
from memory.models.projects import storable
from memory.projects import capture, places
from memory.store.transactions import writing
from memory.transcripts import clientpaths
from memory.transcripts.models import GIT, EndedSession, Scan, Transcript

# How long after a scan a session's start, and the end of a turn, ask for the next.
AT_START, AT_STOP = timedelta(minutes=1), timedelta(minutes=10)
MAX_VARIABLES = MAX_PROBLEMS = 20

Variables = Iterable[tuple[str, str]]


def start(owner_id: int, place: places.Place, variables: Variables = ()) -> bool:
    """Have the worker read all of a project's past. Return False if capture is off there."""
    with writing():
        scan, _ = Scan.objects.get_or_create(owner_id=owner_id, project=places.register(place))
        _add_variables(scan, [*clientpaths.variables(), *variables])
        scan.enabled = scan.is_due = True
        scan.files_seen_to, scan.problems = 0, {}
        scan.save()
        wake_worker()
    return capture.is_on(place.project.pk)


def decline(owner_id: int, place: places.Place) -> None:
    """Leave a project's past unread, unless reading it has begun. New sessions are still read."""
    with writing():
        project = places.register(place)
        Scan.objects.get_or_create(owner_id=owner_id, project=project, defaults={"enabled": False})


def request_if_stale(owner_id: int, place: places.Place, after: timedelta) -> None:
    """Ask for another scan if the last is older than `after`. Hooks call this."""
    if not config.get(capture.SETTING):
        return
    scan = _scan.first(owner=owner_id, project=place.project.pk)
    if scan is None:
        start(owner_id, place)
    elif scan.enabled:
        has_moved = _add_variables(scan, clientpaths.variables())
        if has_moved or _is_old(scan, place, after):
            if has_moved or not scan.is_due:
                scan.is_due = True
                moved = ["client_variables", "files_seen_to"] if has_moved else []
                with writing():
                    scan.save(update_fields=["is_due", *moved])
            wake_worker()


def _is_old(scan: Scan, place: places.Place, after: timedelta) -> bool:
    """Return whether a scan is due: by its age or, at a session's start, by a newer commit."""
    if not scan.scanned_at or timezone.now() - scan.scanned_at > after:
        return True
    if after == AT_START and (repository := git.find(place.top)):
        with suppress(OSError):
            return (repository.git_dir / "logs/HEAD").stat().st_mtime > scan.scanned_at.timestamp()
    return False


def request_all() -> None:
    if Scan.objects.filter(enabled=True, is_due=False).exists():
        with writing():
            Scan.objects.filter(enabled=True).update(is_due=True)


def unindexed() -> QuerySet[Transcript]:
    """Return the transcripts that an earlier release read, or that moved to another project."""
    return Transcript.objects.filter(purged=False, size__gt=0).exclude(indexed_for=F("project_id"))


@dataclass(frozen=True)
class Progress:
    """How much of a project's past has been read."""

    # One of "off", "paused", "reading" and "current".
    state: str
    sessions: int
    commits: int
    waiting: int
    problems: list[str]

    def __str__(self) -> str:
        read = f"{text.count(self.sessions, 'session')} and {text.count(self.commits, 'commit')}"
        waiting = f"{self.waiting:,} more to go" if self.waiting else "looking for more"
        return {
            "off": f"{read} read; `aisquare init` reads this project's past",
            "paused": f"{read} read; capture is off, so no more are",
            "reading": f"{read} read so far, {waiting}",
            "current": f"{read} read",
        }[self.state]

    def as_json(self) -> dict[str, Any]:
        return vars(self)


def progress(owner_id: int, project_id: str) -> Progress:
    scan = _scan.first(owner=owner_id, project=project_id)
    counts = Transcript.objects.filter(owner=owner_id, project=project_id, purged=False).aggregate(
        sessions=Count("pk", filter=~Q(agent=GIT)), commits=Count("pk", filter=Q(agent=GIT))
    )
    waiting = EndedSession.objects.filter(owner=owner_id, project=project_id).count()
    if not (scan and scan.enabled):
        state = "off"
    elif not capture.is_on(project_id):
        state = "paused"
    else:
        state = "reading" if waiting or scan.is_due or not scan.scanned_at else "current"
    problems = list(scan.problems.values()) if scan else []
    return Progress(state, **counts, waiting=waiting, problems=problems)


def note_problem(owner_id: int, project_id: str, path: Path, problem: str) -> None:
    """Record why a file or a repository cannot be read, or with "" that it now can."""
    scans, name = Scan.objects.filter(owner=owner_id, project=project_id), storable(path)
    if (scan := scans.first()) and scan.problems.get(name, "") != problem:
        with writing():
            problems = scans.get().problems | {name: text.one_line(problem)}
            latest = [(key, said) for key, said in problems.items() if said][-MAX_PROBLEMS:]
            scans.update(problems=dict(latest))


def _add_variables(scan: Scan, variables: Variables) -> bool:
    """Add client variables to the scan, and return whether any was new.

    A new folder has old files too, so the scan then looks at every file again.
    """
    new = [
        list(pair) for pair in dict.fromkeys(variables) if list(pair) not in scan.client_variables
    ]
    if new:
        scan.client_variables = [*scan.client_variables, *new][-MAX_VARIABLES:]
        scan.files_seen_to = 0
    return bool(new)


@Prepared
def _scan() -> QuerySet[Scan]:
    return Scan.objects.filter(owner_id=Slot("owner"), project_id=Slot("project"))
