"""Updates the jobs that an earlier release queued or recorded under paths that have moved.

django-q2 stores a job's function and hook as dotted paths. Its queue is signed with the home's
key, and the new paths may move again, so this is done by the worker and not by a migration.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.utils.module_loading import import_string
from django_q.models import OrmQ, Task
from django_q.signing import SignedPackage

from memory.background import Job, queue, registry

# The hook that earlier releases gave all their jobs, by which those are recognised.
OLD_HOOK = "memory.jobs.queue.drop_earlier_failures"


def apply() -> None:
    """Rename the old jobs in the queue and in the record, and delete those that no longer exist.

    A queued job keeps its place and its lease, and a failed one keeps its attempts and its rest.
    """
    for row in queue.rows():
        if (package := queue.opened(row)) and package.get("hook") == OLD_HOOK:
            same = OrmQ.objects.filter(pk=row.pk)
            if fields := _new_fields(package["func"], package["args"]):
                same.update(payload=SignedPackage.dumps(package | fields))
            else:
                same.delete()
    for task in Task.objects.filter(hook=OLD_HOOK):
        if fields := _new_fields(task.func, task.args):
            Task.objects.filter(pk=task.pk).update(**fields)
        else:
            task.delete()


def _new_fields(old_path: str, args: Any) -> dict[str, str] | None:
    if not (function := _function_at(old_path)):
        return None
    group = queue.group_of(Job(function, tuple(args or ())))
    return {"func": queue.path_of(function), "group": group, "hook": queue.AFTERWARDS}


def _function_at(old_path: str) -> Callable[..., object] | None:
    with suppress(ImportError):
        return registry.renamed().get(old_path) or import_string(old_path)
    return None
