"""Finds the advice and the skills to hand over with a task."""

from typing import TYPE_CHECKING, Protocol

from bus.context import BusContext
from bus.models import Task
from memory import signals
from memory.playbook import advice

if TYPE_CHECKING:
    from memory.serializers import FittingSkillOut

# Only the start of the detail is matched, since a long one strays from the subject.
DETAIL_CHARS = 300


class FittingSkill(Protocol):
    """A skill, as the skills app offers it for a task."""

    @property
    def line(self) -> str: ...

    def brief(self) -> "FittingSkillOut": ...


def advice_for(ctx: BusContext, task: Task) -> advice.Advice:
    words = f"{task.title} {task.detail[:DETAIL_CHARS]}"
    return advice.for_claim(ctx.actor, ctx.place, words, task.uid)


def skills_for(ctx: BusContext, task: Task) -> list[FittingSkill]:
    asked = {"title": task.title, "detail": task.detail}
    return signals.ask(signals.skills_requested, actor=ctx.actor, place=ctx.place, **asked)


def skill_lines(skills: list[FittingSkill], how: str = "`aisquare skill show NAME`") -> list[str]:
    """Return the lines that tell whoever takes a task about these skills."""
    heading = f"Skills that fit (read one with {how}):"
    return [heading, *(f"- {skill.line}" for skill in skills)] if skills else []
