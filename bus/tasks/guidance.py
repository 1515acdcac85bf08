"""Finds the advice and the skills to hand over with a task."""

from bus.context import BusContext
from bus.models import Task
from memory.playbook import advice
from memory.skills import selectors

# Only the start of the detail is matched, since a long one strays from the subject.
DETAIL_CHARS = 300


def advice_for(ctx: BusContext, task: Task) -> advice.Advice:
    words = f"{task.title} {task.detail[:DETAIL_CHARS]}"
    return advice.for_claim(ctx.actor, ctx.place, words, task.uid)


def skills_for(ctx: BusContext, task: Task) -> list[selectors.SkillCard]:
    return selectors.for_task(ctx.actor, ctx.place, task.title, task.detail)
