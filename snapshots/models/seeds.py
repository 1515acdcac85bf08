"""Defines the record of which files onboarding has drawn a fact from."""

from django.db import models
from django.utils import timezone

from memory.access import viewers
from memory.models import Project


class Seed(viewers.Guarded):
    """Marks a file that onboarding drew a fact from, so a removed fact is not added again."""

    SEEN = viewers.in_project()

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    file = models.CharField(max_length=64)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name = "onboarded file"
        constraints = [models.UniqueConstraint(fields=["project", "file"], name="seeded_once")]

    def __str__(self) -> str:
        return self.file
