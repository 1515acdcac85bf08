from django import template

from memory.entries import review_queue
from memory.rules import resolution

register = template.Library()
register.simple_tag(review_queue.count, name="review_count")
register.simple_tag(resolution.count, name="conflict_count")
