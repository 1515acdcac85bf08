"""The template tag that counts open conflicts."""

from django import template

from memory.rules import resolution

register = template.Library()
register.simple_tag(resolution.count, name="conflict_count")
