"""Running queued jobs in this process, by a cluster's rules. Call while holding the turn.

`qcluster --run-once` stops long before the queue is empty, and a cluster is five processes.
"""

import time
from dataclasses import dataclass
from datetime import timedelta

from django.utils import timezone
from django.utils.module_loading import import_string
from django_q.conf import Conf
from django_q.exceptions import TimeoutException
from django_q.models import Failure, OrmQ, Task
from django_q.timeout import TimeoutHandler
from django_q.utils import get_func_repr

from memory.jobs import Postponed, queue, runfiles
from memory.jobs.queue import Package

RETRY_PAUSE_S = 0.3
KILLED = "The worker was killed while it ran this job."


@dataclass(frozen=True)
class Ran:
    job: str
    error: str = ""


def free_leases() -> None:
    """A lease lasts minutes. Nobody need wait for one whose holder is dead, or has given up."""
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
            spent = queue.record(package, KILLED, success=False) >= Conf.MAX_ATTEMPTS
            row.delete() if spent else _release(row)


def is_in_progress() -> bool:
    """Whether any job waits or runs, other than one that has failed and awaits its retry."""
    packages = ((row, queue.opened(row)) for row in queue.rows())
    return any(package and not _has_failed_under(row, package) for row, package in packages)


def run(row: OrmQ) -> Ran | None:
    """Run a job until it succeeds or has used its attempts. None if a cluster has it."""
    if row.lock > timezone.now() or not _lease(row):
        return None
    package = queue.opened(row)
    try:
        error = _attempts(row, package) if package else "it was signed with another key"
    except BaseException:
        _release(row)
        raise
    package = package or queue.record_unreadable()
    row.delete()
    return Ran(package.get("group") or get_func_repr(package["func"]), error)


def _attempts(row: OrmQ, package: Package) -> str:
    while True:
        try:
            result = _call(package)
        except (Exception, TimeoutException) as problem:
            attempts = queue.record(package, queue.described(problem), success=False)
            if attempts >= Conf.MAX_ATTEMPTS or isinstance(problem, Postponed):
                return str(problem) or type(problem).__name__
        else:
            queue.record(package, result, success=True)
            return ""
        time.sleep(RETRY_PAUSE_S * attempts)
        _lease(row)


def _call(package: Package) -> object:
    function = package["func"] if callable(package["func"]) else import_string(package["func"])
    with TimeoutHandler(package.get("timeout") or Conf.TIMEOUT):
        return function(*package["args"], **package["kwargs"])


def _lease(row: OrmQ) -> bool:
    seen, row.lock = row.lock, timezone.now() + timedelta(seconds=Conf.RETRY)
    return bool(OrmQ.objects.filter(pk=row.pk, lock=seen).update(lock=row.lock))


def _release(row: OrmQ) -> None:
    OrmQ.objects.filter(pk=row.pk, lock=row.lock).update(lock=timezone.now())


def _has_failed_under(row: OrmQ, package: Package) -> bool:
    leased_at = row.lock - timedelta(seconds=Conf.RETRY)
    return bool(Failure.objects.filter(pk=package["id"], stopped__gt=leased_at).exists())
