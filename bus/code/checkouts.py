"""Finds the checkout in which someone works, who else works there, and whose its files are."""

import os
from datetime import datetime
from pathlib import Path

from django.db.models import Q, QuerySet
from django.utils import timezone

from bus import context
from bus.context import BusContext
from bus.models import Edit, Session, Task, TaskStatus
from bus.models.sessions import REMOTE_PREFIXES, REVIEWING_ROLE
from bus.models.tasks import Start
from memory.access import viewers
from memory.core import caller, git
from memory.models.projects import storable


def of_caller(ctx: BusContext) -> Path | None:
    """Return the checkout in which the caller works, or None if it may be on another machine."""
    who, surface = caller.current(), ctx.actor.surface
    is_here = surface in ("cli", "hook") or (surface == "mcp" and who.parent_pid)
    if not is_here or ctx.member or viewers.current() or (ctx.session and ctx.session.is_elsewhere):
        return None
    if surface == "cli" and who.cwd and who.cwd != ctx.place.top:
        # A session's folder lags behind `cd ../worktree && aisquare task review`.
        top = context.in_worktree(ctx, who.cwd).place.top
        return top if is_linked(top) else ctx.place.top
    return ctx.place.top


def of_work(ctx: BusContext, task: Task) -> Path | None:
    """Return the checkout in which a task is being done, if that is on this machine."""
    top = None
    if task.claimed_by == ctx.holder:
        top = of_caller(ctx)
    elif (holder := context.known_session(task.claimed_by)) and holder.folder:
        is_remote = holder.pk.startswith(REMOTE_PREFIXES) and not holder.client_pid
        top = None if is_remote or holder.is_elsewhere else Path(holder.folder)
    started = task.start and Path(task.start["checkout"])
    if started and (top is None or (is_linked(started) and not is_linked(top))):
        top = started
    return top if top and os.path.isdir(top) else None


def start(ctx: BusContext, task: Task, *, anew: bool = False) -> Start | None:
    """Return where the caller's work on a task starts. A second claim there keeps the first."""
    if (top := of_caller(ctx)) is None:
        return None
    earlier: Start | None = task.start
    if earlier and earlier["checkout"] == storable(top) and not anew:
        return earlier
    repository = git.find(top)
    return {
        "checkout": storable(top),
        "branch": branch(repository),
        "commit": repository.head() if repository else "",
        "at": timezone.now().timestamp(),
    }


def branch(repository: git.GitRepository | None) -> str:
    """Return the checked-out branch, or "" if there is none."""
    name = context.branch_in(repository.top) if repository else ""
    return "" if repository and name == repository.head()[:12] else name


def is_linked(top: Path) -> bool:
    """Return whether the folder is a worktree that was added to a repository."""
    repository = git.find(top)
    return bool(repository and repository.top == top != repository.principal)


def is_shared(top: Path, holder: str) -> bool:
    """Say whether a checkout is not the holder's own: a main checkout, or one where others work."""
    if not is_linked(top):
        return True
    # A runner only visits. A session over MCP may be the same agent as one that has hooks.
    others = _others_in(top, holder).exclude(role__iexact=REVIEWING_ROLE)
    hooked = [one for one in others if one.role and not one.pk.startswith(REMOTE_PREFIXES)]
    return bool(hooked and not holder.startswith(REMOTE_PREFIXES)) or is_busy(top, holder)


def is_busy(top: Path, holder: str) -> bool:
    """Return whether another session is doing a task in this checkout."""
    others = _others_in(top, holder).values("pk")
    return Task.objects.filter(claimed_by__in=others, status=TaskStatus.DOING).exists()


def edited_for(task: Task, top: Path) -> set[str]:
    """Return the files of a checkout that hooks saw change under this task."""
    return set(task.edits.filter(checkout=storable(top)).values_list("path", flat=True))


def edited_by_others(task: Task, top: Path, since: datetime) -> set[str]:
    """Return the files that hooks saw change only under other tasks, or by other sessions."""
    edits = Edit.objects.filter(checkout=storable(top), edited_at__gte=since)
    own = Q(task=task) | Q(task=None, session_id=task.claimed_by)
    return set(edits.exclude(own).values_list("path", flat=True)) - edited_for(task, top)


def _others_in(top: Path, holder: str) -> QuerySet[Session]:
    here = Session.objects.live().filter(folder=storable(top), is_elsewhere=False)
    return here.exclude(pk=holder)
