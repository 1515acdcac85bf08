"""The template tags of the wiki's pages."""

from datetime import datetime

from django import template
from django.utils import timezone
from django.utils.html import format_html
from django.utils.timesince import timesince

from memory.wiki.models import Page
from memory.wiki.selectors import PageCard
from memory.wiki.views.base import address

register = template.Library()


@register.simple_tag(takes_context=True)
def at(
    context: template.Context, view: str, page: Page | PageCard | None = None, **query: object
) -> str:
    """Return a URL in the wiki of the project that is shown."""
    return address(context["wiki"], view, page, **query)


@register.filter
def ago(moment: datetime) -> str:
    """Return a `<time>` element that says how long ago a moment was."""
    is_recent = (timezone.now() - moment).total_seconds() < 60
    words = "just now" if is_recent else f"{timesince(moment, depth=1)} ago"
    stamp = moment.isoformat(timespec="seconds")
    return format_html('<time datetime="{0}" title="{0}">{1}</time>', stamp, words)
