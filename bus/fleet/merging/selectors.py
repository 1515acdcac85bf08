"""Reads what is merged, what waits, and what a person has approved."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from django.db.models import Exists, OuterRef, QuerySet, TextField, Value
from django.db.models.functions import Cast, Coalesce, Concat, StrIndex
from django.db.models.lookups import GreaterThan

from bus.code import selectors as code
from bus.fleet import git
from bus.fleet.merging import scratch, targets
from bus.fleet.models import Fleet, Merge, MergeState
from bus.models import Bus, Task, TaskStatus
from memory.core import git as repositories
from memory.core.errors import AisquareError
from memory.projects import places

WAITS = (MergeState.WAITING, MergeState.UNAPPROVED)


def commit_of(task: Task) -> str:
    """Return the commit that holds the task's work, or "" if it changed no code."""
    commit = task.code["commit"] if task.code and task.code["files"] else ""
    return commit if git.HASH.fullmatch(commit) else ""


def current(task: Task) -> Merge | None:
    """Return the record of the task's present commit, if the queue or a person has seen it."""
    commit = commit_of(task)
    return next((merge for merge in task.merges.all() if merge.commit == commit), None)


def is_approved(task: Task) -> bool:
    """Return whether a person approved the task's present commit, and its work is still that."""
    merge = current(task)
    return merge is not None and merge.approved_round == task.round and not code.has_changed(task)


def outdated(task: Task) -> str:
    """Say how to go on if the author has changed the work since handing it in, or return ""."""
    if not code.has_changed(task):
        return ""
    reopen = f'aisquare task reopen {task.short_id} --reason "Hand in your later changes"'
    return f"Its worktree has changes that were not handed in. To get them, run `{reopen}`."


def pending(bus: Bus) -> QuerySet[Task]:
    """Return the tasks whose present code is not recorded as merged, first finished first.

    A record counts only until its task is finished anew, since the target may have been reset.
    """
    # The text is searched, since our PostgreSQL stores keep JSON as text and cannot look up a key.
    place = StrIndex(Cast(OuterRef("code"), TextField()), Concat(Value('"commit": "'), "commit"))
    merged = Merge.objects.filter(
        GreaterThan(place, 0), task=OuterRef("pk"), state=MergeState.MERGED
    ).filter(updated_at__gte=Coalesce(OuterRef("closed_at"), "updated_at"))
    tasks = Task.objects.filter(~Exists(merged), bus_id=bus.pk, code__isnull=False)
    return tasks.order_by("closed_at", "pk").prefetch_related("merges")


def unmerged(bus: Bus) -> dict[int, str]:
    """Return the keys of the done tasks whose commits the target lacks, each with why it waits.

    Git is asked, since a person may merge by hand. Without the repository, nothing is known.
    """
    commits = _finished_commits(bus)
    repository = _repository(bus) if commits else None
    if repository is None:
        return {}
    last = Merge.objects.filter(task__bus_id=bus.pk).exclude(target="").order_by("-updated_at")
    name = last.values_list("target", flat=True).first() or targets.default(repository)
    try:
        head = targets.TargetBranch(repository, name).or_default().head()
        ahead = _ahead(repository.top, head, tuple(commits.values()))
    except AisquareError:
        return {}
    waits = Merge.objects.filter(task__bus_id=bus.pk, state__in=WAITS)
    reasons = {(merge.task_id, merge.commit): merge.reason for merge in waits}
    return {pk: reasons.get((pk, commit), "") for pk, commit in commits.items() if commit in ahead}


def queued(bus: Bus) -> list[int]:
    """Return the keys of the tasks that a running queue has yet to merge."""
    repository = _repository(bus)
    if repository is None or not scratch.is_queue_running(repository):
        return []
    return list(_finished_commits(bus))


def _finished_commits(bus: Bus) -> dict[int, str]:
    """Return the commit of each done task that is pending, by the task's key.

    Without a queue that is every task ever done, and each drawing of a board asks. So no model
    is built.
    """
    rows = pending(bus).filter(status=TaskStatus.DONE).prefetch_related(None)
    found = {pk: code.committed(work) for pk, work in rows.values_list("pk", "code").iterator()}
    return {pk: commit for pk, commit in found.items() if git.HASH.fullmatch(commit)}


def _repository(bus: Bus) -> repositories.GitRepository | None:
    """Return the repository that merges go into. A team may run in another clone of the project."""
    fleet = Fleet.objects.running().filter(bus_id=bus.pk).first()
    return repositories.find(Path(fleet.root) if fleet else places.place_of(bus.project).top)


@lru_cache(maxsize=16)
def _ahead(top: Path, head: str, commits: tuple[str, ...]) -> frozenset[str]:
    return frozenset(parents_beyond(top, head, commits))


def parents_beyond(top: Path, head: str, commits: Iterable[str]) -> dict[str, list[str]]:
    """Return the parents of each commit that `commits` hold and `head` does not."""
    asked = "".join(f"{line}\n" for line in (*commits, f"^{head}"))
    listed = git.run(top, "rev-list", "--parents", "--ignore-missing", "--stdin", stdin=asked)
    return {commit: parents for commit, *parents in map(str.split, listed.stdout.splitlines())}
