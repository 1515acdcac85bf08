"""The projects that a page's project dialog offers."""

from django.dispatch import Signal

from memory import signals
from memory.models import Project

# No arguments. A receiver returns (project id, how many things wait for the person there) pairs.
attention_requested = Signal()


def choices() -> list[tuple[Project, int]]:
    """Return the viewer's projects by name, each with how many things wait for them there."""
    waiting = dict(signals.ask(attention_requested))
    known = sorted(Project.objects.all(), key=lambda project: (project.name.casefold(), project.pk))
    return [(project, waiting.get(project.pk, 0)) for project in known]
