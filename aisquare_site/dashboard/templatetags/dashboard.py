"""Template tags and filters for the Memory page."""

from datetime import datetime, timedelta

from django import template
from django.utils import timezone
from django.utils.html import format_html

from aisquare_site.agents.briefing import sent_items
from aisquare_site.dashboard import links
from memory.core import ids, text
from memory.entries import effects
from memory.models import Entry
from memory.rules.models import Rule

register = template.Library()
register.filter("short_id", ids.short)
register.filter(sent_items.label)
register.filter("effects", effects.of)
register.filter("pool", effects.pool)


@register.simple_tag(takes_context=True)
def link(context: template.Context, view: str, *parts: object, **query: object) -> str:
    return links.to(context["scope"], view, *parts, **query)


@register.simple_tag(takes_context=True)
def turn_link(context: template.Context, ref: str, number: int) -> str:
    return links.turn(context["scope"], ref, number)


@register.filter
def when(moment: datetime) -> str:
    """Return a <time> that gives an age for the last week, and a date before that."""
    moment = timezone.localtime(moment)
    is_recent = timedelta() <= timezone.now() - moment < timedelta(days=7)
    said = text.ago(moment) if is_recent else f"{moment.day} {moment:%b %Y}"
    whole = f"{moment:%Y-%m-%d %H:%M %Z}"
    return format_html('<time datetime="{}" title="{}">{}</time>', moment.isoformat(), whole, said)


@register.filter
def blocks(entry: Entry) -> bool:
    return Rule.of(entry).refuses


@register.filter
def step(line: str) -> str:
    """Return a line of a to-do list without its empty box."""
    return line.removeprefix("- ").removeprefix("[ ] ")
