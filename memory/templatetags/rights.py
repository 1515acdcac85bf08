"""Template tags by which pages offer only what their viewer may do.

The services refuse the rest anyway.
"""

from django import template

from memory.access import viewers

register = template.Library()
register.simple_tag(viewers.current, name="team_viewer")


@register.filter
def is_granted(capability: str) -> bool:
    viewer = viewers.current()
    return viewer is None or capability in viewer.capabilities


@register.simple_tag
def is_guest() -> bool:
    return viewers.is_guest()
