"""Runs queued jobs in this process, as a django-q2 cluster would. Hold the TURN lock first.

It uses only django-q2's models and settings. A cluster would be five processes and 122 MB, where
this worker takes 53, and `qcluster --run-once` stops long before the queue is empty.
"""

import pickle
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.utils import timezone
from django.utils.module_loading import import_string
from django_q.models import Failure, OrmQ, Task

from memory.background import Postponed, queue, renames, runfiles
from memory.background.queue import Package

RETRY_PAUSE_S = 0.3
KILLED = "The worker was killed while it ran this job."


class JobTimeout(BaseException):
    """Raised in a job that overruns. It is no `Exception`, which the job might catch."""


@dataclass(frozen=True)
class JobResult:
    """The name of a job that ran, and its error if it failed."""

    job: str
    error: str = ""


def free_leases() -> None:
    """Take over the queue: release the jobs whose worker is dead or has given up.

    Their leases would otherwise last for minutes.
    """
    # First, since recording an attempt calls the job's hook by its path.
    renames.apply()
    leased = [row for row in queue.rows() if row.lock > timezone.now()]
    cluster_lives = bool(leased) and runfiles.is_held(runfiles.CLUSTER)
    for row in leased:
        package = queue.opened(row)
        if package is None or _has_failed_under(row, package):
            _release(row)
        elif Task.objects.filter(pk=package["id"], success=True).exists():
            row.delete()
        elif not cluster_lives:
            # It counts as an attempt, or a job that kills its worker would do so for ever.
            attempts = queue.record(row, KILLED, success=False)
            row.delete() if attempts >= settings.Q_CLUSTER["max_attempts"] else _release(row)


def is_in_progress() -> bool:
    """Return whether any job is queued or running, apart from those awaiting a retry."""
    packages = ((row, queue.opened(row)) for row in queue.rows())
    return any(package and not _has_failed_under(row, package) for row, package in packages)


def run(row: OrmQ) -> JobResult | None:
    """Run a job until it succeeds or has used its attempts. Return None if a cluster has it."""
    if row.lock > timezone.now() or not _lease(row):
        return None
    package = queue.opened(row)
    try:
        error = _attempts(row, package) if package else "it was signed with another key"
    except BaseException:
        _release(row)
        raise
    if not package:
        queue.record_unreadable()
    row.delete()
    return JobResult((row.group() or row.func()) if package else queue.UNREADABLE, error)


def _attempts(row: OrmQ, package: Package) -> str:
    """Run the job's attempts, and return the last error, or "" on success."""
    while True:
        try:
            result = _call(package)
        except (Exception, JobTimeout) as problem:
            attempts = queue.record(row, queue.described(problem), success=False)
            if attempts >= settings.Q_CLUSTER["max_attempts"] or isinstance(problem, Postponed):
                return str(problem) or type(problem).__name__
        else:
            queue.record(row, result, success=True)
            return ""
        time.sleep(RETRY_PAUSE_S * attempts)
        _lease(row)


def _call(package: Package) -> object:
    function = package["func"] if callable(package["func"]) else import_string(package["func"])
    with _time_limit(package.get("timeout") or settings.Q_CLUSTER["timeout"]):
        result = function(*package["args"], **package["kwargs"])
    # A result that cannot be saved must fail the job, and not the worker.
    pickle.dumps(result)
    return result


@contextmanager
def _time_limit(seconds: int) -> Iterator[None]:
    """Raise JobTimeout after `seconds`. Only the main thread has an alarm, and not on Windows."""
    if not hasattr(signal, "SIGALRM") or threading.current_thread() is not threading.main_thread():
        yield
        return

    def expire(*_: object) -> None:
        raise JobTimeout(f"The job ran past its timeout of {seconds} seconds")

    before = signal.signal(signal.SIGALRM, expire)
    signal.alarm(seconds)
    try:
        yield
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, before)


def _lease(row: OrmQ) -> bool:
    """Reserve a row for this worker, and return False if another was quicker."""
    seen, row.lock = row.lock, timezone.now() + timedelta(seconds=settings.Q_CLUSTER["retry"])
    return bool(OrmQ.objects.filter(pk=row.pk, lock=seen).update(lock=row.lock))


def _release(row: OrmQ) -> None:
    OrmQ.objects.filter(pk=row.pk, lock=row.lock).update(lock=timezone.now())


def _has_failed_under(row: OrmQ, package: Package) -> bool:
    """Return whether the job has failed since its current lease began."""
    leased_at = row.lock - timedelta(seconds=settings.Q_CLUSTER["retry"])
    return bool(Failure.objects.filter(pk=package["id"], stopped__gt=leased_at).exists())
