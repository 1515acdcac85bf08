"""Builds and renders task cards.

A card holds plain values, so an unchanged one is rendered once.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from django.template.loader import render_to_string

from bus.boards import labels
from bus.code import selectors as code
from bus.models import Session, Task, TaskStatus
from bus.tasks import approvals

RENDERED_KEPT = 2_000
REASON_CHARS = 400


@dataclass(frozen=True)
class TaskCard:
    uid: str
    short_id: str
    title: str
    status: str
    role: str
    priority: int
    blocked_reason: str
    closed_at: datetime | None
    claimed_by: str
    holder_state: str
    # None once the lease has run out.
    lease_ends: datetime | None
    # The titles of the tasks that it waits for.
    unmet: tuple[str, ...]
    awaited_source: str
    check: labels.CheckLabel | None
    # Where its code is.
    code: str
    merge: labels.MergeLabel | None


def of(found: Iterable[Task]) -> list[TaskCard]:
    tasks = list(found)
    holders = Session.objects.filter(pk__in={task.claimed_by for task in tasks} - {""})
    states = dict(holders.values_list("pk", "state"))
    unmet, checks = _unmet(tasks), labels.of_checks(tasks)
    merges = labels.of_merges(tasks[0].bus, tasks) if tasks else {}
    return [
        TaskCard(
            uid=task.uid,
            short_id=task.short_id,
            title=task.title,
            status=task.status,
            role=task.role,
            priority=task.priority,
            blocked_reason=task.blocked_reason[:REASON_CHARS],
            closed_at=task.closed_at,
            claimed_by=task.claimed_by,
            holder_state=states.get(task.claimed_by, ""),
            lease_ends=task.claim_expires_at if task.live_holder() else None,
            unmet=tuple(unmet[task.pk]),
            awaited_source=approvals.awaited_source(task),
            check=checks.get(task.pk),
            code=code.label(task),
            merge=merges.get(task.pk),
        )
        for task in tasks
    ]


@lru_cache(RENDERED_KEPT)
def drawn(card: TaskCard, within: str) -> str:
    """Render a card. `within` keeps its HTML id apart from that of the same card in a column."""
    return render_to_string("board/card.html", {"card": card, "within": within})


def _unmet(tasks: list[Task]) -> defaultdict[int, list[str]]:
    waiting = [task.pk for task in tasks if task.status == TaskStatus.TODO]
    needs = Task.needs.through.objects.filter(from_task__in=waiting).order_by("to_task")
    needs = needs.exclude(to_task__status=TaskStatus.DONE)
    titles = defaultdict[int, list[str]](list)
    for task_id, title in needs.values_list("from_task", "to_task__title"):
        titles[task_id].append(title)
    return titles
