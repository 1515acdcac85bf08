"""Putting due work on django-q2's queue, once, and keeping its record of failures short."""

import hashlib
import traceback
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.utils import timezone
from django.utils.module_loading import import_string
from django_q.conf import Conf
from django_q.humanhash import uuid
from django_q.models import Failure, OrmQ, Task
from django_q.monitor import save_task
from django_q.signing import BadSignature, SignedPackage
from django_q.tasks import async_task

from memory.jobs import runfiles

# A job that used up its attempts is still due, and is left alone so long.
REST = timedelta(minutes=5)
BRIEF_REST = timedelta(seconds=15)
AFTERWARDS = f"{__name__}.drop_earlier_failures"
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
    return list(OrmQ.objects.filter(key=Conf.CLUSTER_NAME).order_by("pk"))


def opened(row: OrmQ) -> Package | None:
    """None if it was signed with another key."""
    try:
        return dict(SignedPackage.loads(row.payload))
    except (BadSignature, TypeError):
        return None


def record(package: Package, result: object, *, success: bool) -> int:
    """Save how an attempt went, as a cluster would. Gives the number of attempts so far."""
    save_task(package | {"result": result, "success": success, "stopped": timezone.now()}, None)
    attempts = Task.objects.filter(pk=package["id"]).values_list("attempt_count", flat=True)
    # With no row, as for a result that cannot be pickled, there is no count to end the retries.
    return int(attempts.first() or Conf.MAX_ATTEMPTS)


def record_unreadable() -> Package:
    """django-q2 would delete such a job without a word."""
    name, uid = uuid()
    package = {"id": uid, "name": name, "func": "unreadable", "args": (), "kwargs": {}}
    package["started"] = timezone.now()
    record(package, "It was signed with another secret-key, and was not run.", success=False)
    return package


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
