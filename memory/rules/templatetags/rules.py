"""Template tags for the number of rules and of open conflicts, and the state of enforcement."""

from typing import Any

from django import template

from memory.access import viewers
from memory.rules import enforcement, resolution, selectors

register = template.Library()
register.simple_tag(resolution.count, name="conflict_count")


@register.simple_tag
def rule_count() -> int:
    return selectors.active().count()


@register.simple_tag
def enforcement_state() -> dict[str, Any] | None:
    """Return the state of this machine's switch, or None for a guest, whom it does not bind."""
    if viewers.is_guest():
        return None
    return {
        "is_on": enforcement.is_enforced(),
        "may_switch": enforcement.may_switch(),
        "blocking": selectors.active().filter(selectors.REFUSING).count(),
    }
