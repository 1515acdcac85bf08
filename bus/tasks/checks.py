"""Proof before done. We never run a task's check; hooks tell us when a session did."""

from pathlib import Path

from django.db.models import QuerySet
from django.utils import timezone

from bus import events, locking
from bus.models import OPEN, CheckRun, EventKind, Task
from bus.seats import Seat
from bus.tasks import shell
from memory import intake, projects
from memory.core import git, limits
from memory.core.errors import AisquareError
from memory.store.prepared import Prepared, Slot
from memory.store.transactions import writing


def observe(seat: Seat, line: str, folder: Path | None, *, succeeded: bool) -> None:
    """Record a command that a session ran, if it is the check of an open task."""

    def is_run_of(check: str) -> bool:
        # A check that held a secret was stored without it.
        ran = intake.excerpt(line, limits.PROMPT_CHARS) if "[redacted:" in check else line
        return shell.proves(ran, check)

    tasks = [
        task
        for task in _with_a_check(bus=seat.bus.pk)
        if task.trusted_check and is_run_of(task.check_command)
    ]
    folder = folder or seat.place.top
    if not tasks or seat.session is None or not _is_in_project(seat, folder):
        return
    repository = git.find(folder.resolve())
    result = {"passed": succeeded, "commit": repository.head() if repository else ""}
    with writing():
        locking.take_bus(seat.bus.pk)
        for task in tasks:
            run, _ = CheckRun.objects.update_or_create(
                task=task, session=seat.session, defaults=result | {"ran_at": timezone.now()}
            )
            # Many tasks may share one check; only the session's own is news.
            if succeeded and task.claimed_by == seat.holder:
                events.append(seat, EventKind.TASK_CHECKED, str(run), task=task)


def proof(seat: Seat, task: Task) -> CheckRun:
    """The run that lets this session finish the task; or else the reason why none does."""
    run = task.check_runs.filter(session_id=seat.holder).select_related("session").first()
    edited_at = run and run.session.last_edit_at
    if run is None:
        cause = "no hook has seen this session run it"
    elif not run.passed:
        cause = "its last run failed"
    elif edited_at and edited_at > run.ran_at:
        cause = "this session has edited files since it passed"
    else:
        return run
    message = (
        f"Task {task.short_id} is done only when its check passes, and {cause}. Run it as a "
        f"command of its own, with no pipe, then try again; or ask a person: {task.check_command}"
    )
    raise AisquareError("check_required", message, task.uid)


def _is_in_project(seat: Seat, folder: Path) -> bool:
    """The same command in another repository proves nothing."""
    return folder.resolve().is_relative_to(seat.place.top) or (
        projects.locate(folder).project == seat.place.project
    )


@Prepared
def _with_a_check() -> QuerySet[Task]:
    tasks = Task.objects.filter(bus_id=Slot("bus"), status__in=OPEN, check_command__gt="")
    return tasks.only("uid", "title", "claimed_by", "check_command", "check_source")
