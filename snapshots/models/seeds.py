from django.db import models
from django.utils import timezone

from memory.access import viewers
from memory.models import Project


class Seed(viewers.Guarded):
    """A file whose fact onboarding has given. It outlives the fact, so that none is given twice."""

    SEEN = viewers.in_project()

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    file = models.CharField(max_length=64)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name = "onboarded file"
        constraints = [models.UniqueConstraint(fields=["project", "file"], name="seeded_once")]

    def __str__(self) -> str:
        return self.file
