"""The template tag that counts the entries in the review queue."""

from django import template

from memory.entries import review_queue

register = template.Library()
register.simple_tag(review_queue.count, name="review_count")
