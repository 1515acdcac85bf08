"""Requires a task's check to have passed before the task is done.

We never run the check. Hooks report when a session did.
"""

import hashlib
from pathlib import Path

from django.db.models import QuerySet

from bus import backends, locking
from bus.context import BusContext
from bus.members import CheckReport
from bus.models import OPEN, CheckRun, Task
from bus.tasks import shell
from memory.core import git, intake, limits
from memory.core.errors import AisquareError
from memory.models.prepared import Prepared, Slot
from memory.projects import places
from memory.store.transactions import writing


def observe(ctx: BusContext, line: str, folder: Path | None, *, succeeded: bool) -> None:
    """Record a command that a session ran, if it is the check of an open task."""

    def is_run_of(check: str) -> bool:
        # A check that held a secret was stored without it.
        ran = intake.excerpt(line, limits.PROMPT_CHARS) if "[redacted:" in check else line
        return shell.proves(ran, check)

    tasks = [
        task
        for task in _with_a_check(bus=ctx.bus.pk)
        if task.trusted_check and is_run_of(task.check_command)
    ]
    folder = folder or ctx.place.top
    if not tasks or ctx.session is None or not _is_in_project(ctx, folder):
        return
    repository = git.find(folder.resolve())
    result = {"passed": succeeded, "commit": repository.head() if repository else ""}
    with writing():
        locking.lock_bus(ctx.bus.pk)
        for task in tasks:
            save(ctx, task, CheckRun(**result))


def save(ctx: BusContext, task: Task, run: CheckRun) -> None:
    """Save a session's run of a task's check."""
    assert ctx.session
    result = {"passed": run.passed, "commit": run.commit}
    CheckRun.objects.update_or_create(
        task=task, session=ctx.session, defaults=result | {"ran_at": run.ran_at}
    )
    # Many tasks may share one check. Tell the team only of the task that this session holds.
    if task.claimed_by == ctx.holder:
        backends.of(ctx.bus).check_ran(ctx, task, run)


def counts(ctx: BusContext, task: Task) -> bool:
    """Say whether the task has a check that the acting user wrote or approved."""
    if not (ctx.member and task.check_command):
        return bool(task.trusted_check)
    if ctx.member.check.digest != digest(task):
        message = f"The check of task {task.short_id} has just changed. Read it, and try again."
        raise AisquareError("conflict", message, task.uid)
    return ctx.member.check.counts


def vouch(ctx: BusContext, task: Task) -> CheckReport:
    """Report on the check for a team server.

    It is approved, run and observed on the member's machine.
    """
    run, lack = _last_run(ctx, task) if task.trusted_check else (None, "")
    return CheckReport(digest(task), bool(task.trusted_check), lack, run.commit if run else "")


def digest(task: Task) -> str:
    return hashlib.sha256(task.check_command.encode()).hexdigest()[:32]


def proof(ctx: BusContext, task: Task) -> CheckRun:
    """Return the run that lets this session finish the task.

    Raise AisquareError if there is none.
    """
    run: CheckRun | None
    if ctx.member:
        run = CheckRun(session_id=ctx.holder, passed=True, commit=ctx.member.check.commit)
        cause = ctx.member.check.lack
    else:
        run, cause = _last_run(ctx, task)
    if run and not cause:
        return run
    message = (
        f"Task {task.short_id} is done only when its check passes, and {cause}. Run it as a "
        f"command of its own, with no pipe, then try again; or ask a person: {task.check_command}"
    )
    raise AisquareError("check_required", message, task.uid)


def _last_run(ctx: BusContext, task: Task) -> tuple[CheckRun | None, str]:
    """Return the session's last run of the check, and the reason if that proves nothing."""
    run = task.check_runs.filter(session_id=ctx.holder).select_related("session").first()
    if run is None:
        return None, "no hook has seen this session run it"
    if not run.passed:
        return run, "its last run failed"
    is_outdated = (edited_at := run.session.last_edit_at) and edited_at > run.ran_at
    return run, "this session has edited files since it passed" if is_outdated else ""


def _is_in_project(ctx: BusContext, folder: Path) -> bool:
    """Say whether the folder is in the session's project. A run elsewhere proves nothing."""
    return folder.resolve().is_relative_to(ctx.place.top) or (
        places.locate(folder).project == ctx.place.project
    )


@Prepared
def _with_a_check() -> QuerySet[Task]:
    tasks = Task.objects.filter(bus_id=Slot("bus"), status__in=OPEN, check_command__gt="")
    return tasks.only("uid", "title", "claimed_by", "check_command", "check_source")
