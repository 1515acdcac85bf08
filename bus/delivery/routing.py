"""Gives the first offer of a task to its author if it was reopened, or to a skilled session."""

from datetime import timedelta

from django.db.models import Max
from django.utils import timezone

from bus.models import Offer, Session, State, Task, TaskStatus
from bus.tasks import selectors
from memory import signals
from memory.core import text

# How long the others hold back. A waiting hook polls several times a second, so only a dead one
# uses it all.
HEAD_START = timedelta(seconds=10)


def is_for_another_first(session: Session, task: Task) -> bool:
    """Return whether the session should leave the task to a better suited one for now.

    A session with no waiting hook could not be woken later, so it holds back only for an author.
    """
    if task.round and selectors.of(session.bus).filter(selectors.reopened(), pk=task.pk).exists():
        if task.last_worker == session.pk:
            return False
        if _awaits_author(task):
            return True
    if not session.waiter or task.status != TaskStatus.TODO:
        return False
    others = Session.objects.live().filter(bus_id=task.bus_id).exclude(pk=session.pk)
    waiting = others.filter(is_idle=True, state=State.WAITING, waiter__gt="", asking_since=None)
    offered = Offer.objects.filter(task=task, round=task.round).values("session_id")
    rivals = [one for one in waiting.exclude(pk__in=offered) if _may_take(one, task)]
    if not rivals or not _is_newly_ready(task):
        return False
    pools = {(one.owner_id, one.project_id) for one in (session, *rivals)}
    asked = {"title": task.title, "detail": task.detail, "pools": pools}
    earners = set(signals.ask(signals.skill_earners_requested, **asked))
    return not _is_among(session, earners) and any(
        _is_among(rival, earners) and not selectors.held_by(rival.pk) for rival in rivals
    )


def _awaits_author(task: Task) -> bool:
    """Return whether the author of a reopened task is free, and is about to be offered it."""
    author = Session.objects.live().filter(pk=task.last_worker, asking_since=None).first()
    if author is None or timezone.now() - task.updated_at > Offer.RESERVES_FOR:
        return False
    will_ask = bool(author.waiter) or author.is_elsewhere or not author.is_idle
    was_offered = author.offers.filter(task=task, round=task.round).exists()
    is_free = not (was_offered or selectors.held_by(author.pk))
    return will_ask and is_free and _may_take(author, task)


def _may_take(session: Session, task: Task) -> bool:
    role = session.role.lower()
    return role == task.role.lower() != "" or not (
        task.role or role in ("", *selectors.OWN_WORK_ONLY)
    )


def _is_newly_ready(task: Task) -> bool:
    last_need = task.needs.aggregate(done=Max("closed_at"))["done"]
    return timezone.now() - max(task.updated_at, last_need or task.updated_at) < HEAD_START


def _is_among(session: Session, earners: set[str]) -> bool:
    """Return whether the session is an earner, by any id that it has had or by its name."""
    return not earners.isdisjoint([session.pk, *session.former_ids, text.folded(session.label)])
