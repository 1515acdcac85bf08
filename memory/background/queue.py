"""Puts due work on django-q2's queue, once, and keeps its record of failures short."""

import hashlib
import traceback
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import close_old_connections
from django.utils import timezone
from django.utils.module_loading import import_string
from django_q.models import Failure, OrmQ, Success, Task
from django_q.tasks import async_task

from memory.background import runfiles

# A job that used up its attempts is still due, and is left alone so long.
REST = timedelta(minutes=5)
BRIEF_REST = timedelta(seconds=15)
AFTERWARDS = f"{__name__}.drop_earlier_failures"
UNREADABLE = "unreadable"
GROUP_CHARS = 100
FEEDING_WAIT_S = 120

Package = dict[str, Any]


@dataclass(frozen=True)
class Job:
    function: str
    args: tuple[object, ...] = ()

    @property
    def group(self) -> str:
        """The same for every run of this job, and readable in the admin."""
        call = f"{self.function}({', '.join(map(str, self.args))})"
        if len(call) <= GROUP_CHARS:
            return call
        return f"{call[: GROUP_CHARS - 17]} {hashlib.sha256(call.encode()).hexdigest()[:16]}"


def due() -> Iterator[Job]:
    """A source that fails is itself a job, so that it shows as one and stops no other."""
    for source in settings.AISQUARE_JOB_SOURCES:
        try:
            yield from _due_at(source)
        except Exception:
            yield Job(f"{__name__}.ask_again", (source,))


def ask_again(source: str) -> int:
    return len(_due_at(source))


def _due_at(source: str) -> list[Job]:
    return [Job(function, tuple(args)) for function, args in import_string(source)()]


def enqueue_due(started: datetime | None = None) -> None:
    """What failed before the caller `started` gets another try without its rest."""
    rested = timezone.now() - REST
    resting = Failure.objects.filter(stopped__gt=max(rested, started or rested)).exclude(
        func__in=settings.AISQUARE_URGENT_JOBS, stopped__lt=timezone.now() - BRIEF_REST
    )
    # Clusters feed the queue without the turn, and two must not both find a job missing.
    with runfiles.holding(runfiles.FEEDING, FEEDING_WAIT_S):
        taken = {package.get("group") for row in rows() if (package := opened(row))}
        taken.update(resting.values_list("group", flat=True))
        for job in due():
            if job.group not in taken:
                async_task(job.function, *job.args, group=job.group, hook=AFTERWARDS)


def rows() -> list[OrmQ]:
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
    """In django-q2's own form, which the admin shows."""
    return f"{problem} : {''.join(traceback.format_exception(problem))}"


def cause_of(failure: Task) -> str:
    return str(failure.result).partition(" : Traceback")[0] or "no reason was given"


def drop_earlier_failures(latest: Task) -> None:
    Failure.objects.filter(group=latest.group).exclude(pk=latest.pk).delete()


def standing_failures(since: datetime) -> list[Task]:
    """Newest first, without those whose work has been done in some other way."""
    failures = list(Failure.objects.filter(stopped__gt=since).order_by("-stopped")[:1_000])
    undone = {job.group for job in due()} if failures else set()
    return [f for f in failures if f.hook != AFTERWARDS or f.group in undone]
