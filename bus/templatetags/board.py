"""Template filters for the web board."""

import zlib
from datetime import datetime

from django import template
from django.utils.html import format_html

from bus.models.sessions import short_session
from bus.web import cards
from memory.core import text

HUES = 6
_USUAL_ROLES = {"planner": 0, "coder": 1, "runner": 2}

register = template.Library()
register.filter(short_session)
register.filter("drawn", cards.drawn)


@register.filter
def hue(role: str) -> str:
    """Return a CSS class that gives a role the same colour everywhere."""
    role = role.casefold()
    return f"hue-{_USUAL_ROLES.get(role, 3 + zlib.crc32(role.encode()) % (HUES - 3))}"


@register.filter
def clip(value: str, most: int) -> str:
    """Shorten a text. Unlike `truncatechars`, this does not read a long one to its end."""
    return value if len(value) <= most else value[:most].rstrip() + text.ELLIPSIS


@register.filter
def clock(moment: datetime, style: str = "ago") -> str:
    """Return an empty <time> for the browser to fill, so the markup changes only with the data."""
    stamp = moment.isoformat(timespec="seconds")
    return format_html('<time datetime="{}" data-style="{}"></time>', stamp, style)
