"""Which waiting session is offered a task first: one that earned a skill that fits it."""

from datetime import timedelta

from django.db.models import Max
from django.utils import timezone

from bus.models import Offer, Session, State, Task, TaskStatus
from bus.tasks import selectors
from memory.core import text
from memory.skills.relevance import SkillMatcher

# A waiter looks several times a second, so only a dead one needs all of this.
HEAD_START = timedelta(seconds=10)


def is_for_another_first(session: Session, task: Task) -> bool:
    """A session with no waiter could not be woken later, so it never stands back."""
    if not session.waiter or task.status != TaskStatus.TODO:
        return False
    others = Session.objects.live().filter(bus_id=task.bus_id).exclude(pk=session.pk)
    waiting = others.filter(is_idle=True, state=State.WAITING, waiter__gt="", asking_since=None)
    offered = Offer.objects.filter(task=task, round=task.round).values("session_id")
    rivals = [one for one in waiting.exclude(pk__in=offered) if _may_take(one, task)]
    if not rivals or not _is_newly_ready(task):
        return False
    subject = SkillMatcher(task.title, task.detail)
    places = {(one.owner_id, one.project_id) for one in (session, *rivals)}
    fitting = [skill for place in places for skill in subject.earned(*place)]
    earners = {who for skill in fitting for who in (skill.earned_in, skill.earned_by) if who}
    return not _is_among(session, earners) and any(
        _is_among(rival, earners) and not selectors.held_by(rival.pk) for rival in rivals
    )


def _may_take(session: Session, task: Task) -> bool:
    role = session.role.lower()
    return role == task.role.lower() != "" or not (
        task.role or role in ("", *selectors.OWN_WORK_ONLY)
    )


def _is_newly_ready(task: Task) -> bool:
    last_need = task.needs.aggregate(done=Max("closed_at"))["done"]
    return timezone.now() - max(task.updated_at, last_need or task.updated_at) < HEAD_START


def _is_among(session: Session, earners: set[str]) -> bool:
    """By any id that it has had, or by the name under which earlier sessions worked."""
    return not earners.isdisjoint([session.pk, *session.former_ids, text.folded(session.label)])
