"""The signal by which advice reaches past sessions, whose app is built on this one."""

from django.dispatch import Signal

# actor, project, subject, limit: each receiver returns a list of `RelatedWork`, best first.
past_sessions_requested = Signal()
