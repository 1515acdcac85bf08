"""The model of a pause in capture."""

from django.db import models
from django.utils import timezone

from memory.access import viewers
from memory.access.actors import ActorKind


class PauseScope(models.TextChoices):
    ALL = "all", "everything"
    PROJECT = "project"
    SESSION = "session"


class Pause(viewers.Guarded):
    """A time in which nothing is recorded. It is kept afterwards, as some sources are read late."""

    reach = models.CharField(max_length=8, choices=PauseScope)
    target = models.CharField(max_length=255, blank=True, help_text="A project's or session's id.")
    stopped = models.BooleanField(default=False, help_text="Only `capture start` ends it.")
    author_kind = models.CharField(max_length=8, choices=ActorKind)
    began_at = models.DateTimeField(default=timezone.now)
    ends_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        indexes = [models.Index(fields=["target", "ends_at"], name="pause_of_target")]

    def __str__(self) -> str:
        return f"{self.state}: {self.get_reach_display()} {self.target}".strip()

    @property
    def state(self) -> str:
        return "stopped" if self.stopped else "paused"
