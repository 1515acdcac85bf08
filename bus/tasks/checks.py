"""Requires a task's check to have passed before the task is done.

We never run the check. Hooks report when a session did.
"""

from __future__ import annotations

import hashlib
import os
from dataclasses import dataclass, field
from pathlib import Path

from django.db.models import QuerySet
from django.utils import timezone

from bus import backends, context, locking
from bus.code import checkouts, handins, proofs
from bus.context import BusContext
from bus.members import CheckReport
from bus.models import OPEN, CheckRun, Task, TaskStatus
from bus.models.sessions import REVIEWING_ROLE
from bus.tasks import shell
from memory.core import caller, git, intake, limits
from memory.core.errors import AisquareError
from memory.models.prepared import Prepared, Slot
from memory.projects import places
from memory.store.busy import writing_if_free

NOT_RUN = "no hook has seen this session run it"
RUN_IT = "Run the check by itself, with no pipe, then try again; or ask a person"


@dataclass
class Observation:
    """The runs of checks that a command amounts to, and what its session should be told."""

    runs: list[CheckRun] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def is_check(session_id: str, line: str, in_powershell: bool = False) -> bool:
    """Return whether a session's command runs the check of an open task. It takes one query."""
    tasks = _with_a_check_for(session=session_id)
    return any(_find(line, task, in_powershell) for task in tasks)


def record_start(ctx: BusContext) -> None:
    """Save that the session is about to run a check, so that a change meanwhile is seen."""
    if ctx.session:
        with writing_if_free() as is_free:
            if is_free:
                context.update_session(ctx.session, check_started_at=timezone.now())


def observe(
    ctx: BusContext, line: str, folder: Path | None, *, succeeded: bool, in_powershell: bool = False
) -> Observation:
    """Find the open tasks whose check a command ran, and read the tree that it ran on.

    That runs git, so call it before the hook's write, and `record` inside.
    """
    seen = Observation()
    sightings = {
        task: one
        for task in _with_a_check(bus=ctx.bus.pk)
        if (one := _find(line, task, in_powershell))
    }
    if not sightings or ctx.session is None:
        return seen
    tasks = list(Task.objects.filter(pk__in=[task.pk for task in sightings]).order_by("pk"))
    folder = _folder_of(next(iter(sightings.values())), folder or ctx.place.top)
    if (top := _checkout_of(ctx, folder, tasks)) is None:
        return seen
    # The command began after the session's last hook.
    tree, since = proofs.read(top, tasks), ctx.session.last_seen_at
    earlier = ctx.session.check_runs.order_by("-ran_at").first()
    began, written = ctx.session.check_started_at, set[str]()
    is_timed = not any(one.may_edit_before for one in sightings.values())
    if began and is_timed and (earlier is None or earlier.ran_at < began):
        written = proofs.written_since(tree, tasks, began)
    result = {
        "passed": succeeded,
        "commit": tree.head,
        "tree": proofs.describe(tree, since, earlier.tree if earlier else None, written),
    }
    holds_one = any(task.claimed_by == ctx.holder for task in tasks)
    for task in tasks:
        problem = proofs.missing_work(ctx, task, tree)
        may_have_edited = succeeded and sightings[task].may_edit_after
        if not problem and may_have_edited and proofs.was_touched(task, tree, since):
            problem = "The same command changed its files. Run the check by itself."
        if not problem:
            seen.runs.append(CheckRun(task=task, **result))
        elif task.claimed_by == ctx.holder or (not holds_one and _may_review(ctx, task)):
            seen.warnings.append(f"That run does not count for task {task.short_id}. {problem}")
    return seen


def record(ctx: BusContext, seen: Observation) -> None:
    """Save the runs that `observe` found. Call inside a write."""
    if seen.runs:
        locking.lock_bus(ctx.bus.pk)
    for run in seen.runs:
        run.ran_at = timezone.now()
        save(ctx, run.task, run)


def save(ctx: BusContext, task: Task, run: CheckRun) -> None:
    """Save a session's run of a task's check."""
    assert ctx.session
    result = {"passed": run.passed, "commit": run.commit, "tree": run.tree}
    CheckRun.objects.update_or_create(
        task=task, session=ctx.session, defaults=result | {"ran_at": run.ran_at}
    )
    # Many tasks may share one check. Tell the team only of the task that this session holds.
    if task.claimed_by == ctx.holder:
        backends.of(ctx.bus).check_ran(ctx, task, run)


def is_required(ctx: BusContext, task: Task) -> bool:
    """Return whether the task has a check that the acting user wrote or approved."""
    if not (ctx.member and task.check_command):
        return bool(task.trusted_check)
    if ctx.member.check.digest != digest(task):
        message = f"The check of task {task.short_id} has just changed. Read it, and try again."
        raise AisquareError("conflict", message, task.uid)
    return ctx.member.check.counts


def report_on(ctx: BusContext, task: Task, handin: handins.HandIn | None) -> CheckReport:
    """Report whether the session's last run of the check proves the work as it is now.

    It runs git, so call it before taking the write lock. A team server is sent the report, since
    a check is approved, run and observed on the member's machine.
    """
    if not task.trusted_check or ctx.actor.is_person:
        return CheckReport(digest(task), bool(task.trusted_check), NOT_RUN)
    run, lack = _last_run(ctx, task)
    if run and not lack:
        lack = proofs.why_outdated(ctx, task, run, handin)
    top = checkouts.of_caller(ctx) if lack else None
    if top and (how := proofs.missing_work(ctx, task, proofs.read(top, [task]))):
        lack = f"{lack if run else f'{NOT_RUN} on the work'}. {how}"
    return CheckReport(digest(task), True, lack, run.commit if run else "")


def digest(task: Task) -> str:
    return hashlib.sha256(task.check_command.encode()).hexdigest()[:32]


def proof(ctx: BusContext, task: Task, report: CheckReport) -> CheckRun:
    """Return the run that lets this session finish the task, given what `report_on` reported.

    Raise AisquareError if there is none.
    """
    run: CheckRun | None
    if ctx.member:
        run, cause = CheckRun(session_id=ctx.holder, passed=True, commit=report.commit), ""
    else:
        # A reopen or a new check may have voided the run since the report.
        run, cause = _last_run(ctx, task)
    if run and not (report.lack or cause):
        return run
    raise refusal(task, report.lack or cause)


def refusal(task: Task, cause: str) -> AisquareError:
    message = f"Task {task.short_id} is done only when its check passes, and {cause.rstrip('.')}."
    if not cause.endswith(proofs.REOPEN_IT):
        message += f" {RUN_IT}: {task.check_command}"
    return AisquareError("check_required", message, task.uid)


def _last_run(ctx: BusContext, task: Task) -> tuple[CheckRun | None, str]:
    """Return the session's last run of the check, and the reason if that proves nothing."""
    run = task.check_runs.filter(session_id=ctx.holder).select_related("session").first()
    if run is None:
        return None, NOT_RUN
    if not run.passed:
        return run, "its last run failed"
    is_outdated = (edited_at := run.session.last_edit_at) and edited_at > run.ran_at
    return run, "this session has edited files since it passed" if is_outdated else ""


def _find(line: str, task: Task, in_powershell: bool) -> shell.CheckInLine | None:
    # A check that held a secret was stored without it.
    check = task.trusted_check
    ran = intake.excerpt(line, limits.PROMPT_CHARS) if "[redacted:" in check else line
    return shell.find(ran, check, in_powershell) if check else None


def _folder_of(sighting: shell.CheckInLine, folder: Path) -> Path:
    """Return the folder in which the check ran, after any `cd` in its command.

    Some clients report the folder after the command, so a relative `cd` may be made already. It
    is followed only if it leads into a repository.
    """
    for name in sighting.folders:
        is_rooted = name.startswith("~/") or os.path.isabs(name)
        target = Path(os.path.realpath(caller.current().path(name) if is_rooted else folder / name))
        if is_rooted or (os.path.isdir(target) and git.find(target)):
            folder = target
    return Path(os.path.realpath(folder))


def _checkout_of(ctx: BusContext, folder: Path, tasks: list[Task]) -> Path | None:
    """Return the folder's checkout, or None if it is of another project: that proves nothing."""
    repository = git.find(folder)
    top = repository.top if repository else folder
    known = {ctx.place.top, *(Path(task.checkout) for task in tasks if task.checkout)}
    if repository and any(git.are_worktrees(top, other) for other in known):
        return top
    if folder.is_relative_to(ctx.place.top):
        return ctx.place.top
    place = places.locate(folder)
    return place.top if place.project == ctx.place.project else None


def _may_review(ctx: BusContext, task: Task) -> bool:
    is_free = task.status == TaskStatus.REVIEW and not task.claimed_by
    return is_free and ctx.actor.role.lower() == REVIEWING_ROLE


def _open_with_check() -> QuerySet[Task]:
    tasks = Task.objects.filter(status__in=OPEN, check_command__gt="")
    return tasks.only("check_command", "check_source")


@Prepared
def _with_a_check() -> QuerySet[Task]:
    return _open_with_check().filter(bus_id=Slot("bus"))


@Prepared
def _with_a_check_for() -> QuerySet[Task]:
    return _open_with_check().filter(bus__sessions=Slot("session"))
