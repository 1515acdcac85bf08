"""The template tag that counts the review queue, and the filter that shows an entry whole."""

from django import template

from memory.access import viewers
from memory.admin import summaries
from memory.entries import review_queue
from memory.projects import freshness

register = template.Library()
register.filter(summaries.whole)


@register.simple_tag
def review_count() -> int:
    """Count what the queue would list now, also entries whose code has only just changed."""
    with viewers.housekeeping():
        freshness.catch_up()
    return review_queue.count()
