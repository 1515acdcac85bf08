"""Answers other apps' questions about skills.

Every hook loads this module, so each receiver imports what it needs only when it is asked.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from django.dispatch import receiver

from memory import signals
from memory.access.actors import Actor
from memory.projects.places import Place


@receiver(signals.skills_requested)
def skills_for_task(
    actor: Actor, place: Place, title: str, detail: str, **kwargs: Any
) -> list[Any]:
    from memory.skills import selectors

    return selectors.for_task(actor, place, title, detail)


@receiver(signals.skill_earners_requested)
def earners_for_task(
    title: str, detail: str, pools: Iterable[tuple[int, str]], **kwargs: Any
) -> list[str]:
    from memory.skills import relevance

    matcher = relevance.SkillMatcher(title, detail)
    fitting = [skill for pool in pools for skill in matcher.earned(*pool)]
    return [who for skill in fitting for who in (skill.earned_in, skill.earned_by) if who]


@receiver(signals.guides_requested)
def installed_guides(top: Path, **kwargs: Any) -> list[Any]:
    from memory.skills import installer

    return installer.copies_in(top)
