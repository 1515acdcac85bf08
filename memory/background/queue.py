"""Puts due work on django-q2's queue, once, and keeps its record of failures short."""

import hashlib
import traceback
import uuid
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import close_old_connections
from django.utils import timezone
from django_q.models import Failure, OrmQ, Success, Task
from django_q.tasks import async_task

from memory.background import Job, registry, runfiles

# A job that used up its attempts is still due. It is left alone this long, or briefly if urgent.
REST = timedelta(minutes=5)
BRIEF_REST = timedelta(seconds=15)
# The django-q2 hook of every job that we queue, by which ours are also told from others.
AFTERWARDS = f"{__name__}.drop_earlier_failures"
UNREADABLE = "unreadable"
GROUP_CHARS = 100
FEEDING_WAIT_S = 120

Package = dict[str, Any]


def path_of(function: Callable[..., object]) -> str:
    return f"{function.__module__}.{function.__qualname__}"


def group_of(job: Job) -> str:
    """Return a name that is the same for every run of this job, and readable in the admin."""
    call = f"{path_of(job.function)}({', '.join(map(str, job.args))})"
    if len(call) <= GROUP_CHARS:
        return call
    return f"{call[: GROUP_CHARS - 17]} {hashlib.sha256(call.encode()).hexdigest()[:16]}"


def enqueue_due(started: datetime | None = None) -> None:
    """Queue each due job, unless it is queued already or has just failed.

    A failure from before the worker `started` does not count, so a new worker tries at once.
    """
    now = timezone.now()
    failures = Failure.objects.filter(stopped__gt=max(now - REST, started or now - REST))
    # Clusters feed the queue without the TURN lock, and two must not both find a job missing.
    with runfiles.holding(runfiles.FEEDING, FEEDING_WAIT_S):
        queued = {package.get("group") for row in rows() if (package := opened(row))}
        failed_at = dict(failures.order_by("stopped").values_list("group", "stopped"))
        for job in registry.due():
            group, rest = group_of(job), BRIEF_REST if job.urgent else REST
            is_resting = group in failed_at and failed_at[group] > now - rest
            if group not in queued and not is_resting:
                async_task(path_of(job.function), *job.args, group=group, hook=AFTERWARDS)


def rows() -> list[OrmQ]:
    """Return the queued jobs, oldest first."""
    return list(OrmQ.objects.filter(key=settings.Q_CLUSTER["name"]).order_by("pk"))


def opened(row: OrmQ) -> Package | None:
    """Return what was queued, or None if it was signed with another key."""
    return row.task if "func" in row.task else None


def record(row: OrmQ, result: object, *, success: bool) -> int:
    """Save how an attempt went, as a cluster would, and return the number of attempts so far."""
    # The job may have left the connection broken.
    close_old_connections()
    package = row.task
    known = {name: package.get(name) for name in ("name", "hook", "args", "kwargs", "group")}
    task = Task.objects.filter(pk=package["id"]).first() or Task(
        id=package["id"], func=row.func(), started=package["started"], attempt_count=0, **known
    )
    task.result, task.success, task.stopped = result, success, timezone.now()
    task.attempt_count += 1
    task.save()
    surplus = Success.objects.order_by("-stopped")[settings.Q_CLUSTER["save_limit"] :]
    Task.objects.filter(pk__in=surplus.values("pk")).delete()
    return int(task.attempt_count)


def record_unreadable() -> None:
    """Save a failure for a job that cannot be read, which django-q2 would delete without a word."""
    Task.objects.create(
        id=uuid.uuid4().hex,
        name=UNREADABLE,
        func=UNREADABLE,
        started=timezone.now(),
        stopped=timezone.now(),
        result="It was signed with another secret-key, and was not run.",
        success=False,
        attempt_count=1,
    )


def described(problem: BaseException) -> str:
    """Format an exception as django-q2 does, which is what the admin shows."""
    return f"{problem} : {''.join(traceback.format_exception(problem))}"


def cause_of(failure: Task) -> str:
    """Return a failure's message without its traceback."""
    return str(failure.result).partition(" : Traceback")[0] or "no reason was given"


def drop_earlier_failures(latest: Task) -> None:
    """Delete a job's older failures, once its latest run has been saved."""
    Failure.objects.filter(group=latest.group).exclude(pk=latest.pk).delete()


def standing_failures(since: datetime) -> list[Task]:
    """Return the failures whose work is still undone, newest first."""
    failures = list(Failure.objects.filter(stopped__gt=since).order_by("-stopped")[:1_000])
    undone = set(map(group_of, registry.due())) if failures else set()
    return [f for f in failures if f.hook != AFTERWARDS or f.group in undone]
