"""The model for a team server's audit log."""

from django.db import models
from django.utils import timezone

from memory.access.viewers import Guarded, in_project_or_none
from memory.core import limits


class AuditRecord(Guarded):
    """A write or a refusal. It holds names and ids but no text, so a purge leaves no copy."""

    SEEN = in_project_or_none

    at = models.DateTimeField(default=timezone.now)
    user_name = models.CharField("user", max_length=150, blank=True)
    surface = models.CharField(max_length=16)
    session_id = models.CharField(max_length=255, blank=True)
    address = models.CharField(max_length=64, blank=True)
    deed = models.CharField(max_length=limits.NAME_CHARS)
    project_id = models.CharField(max_length=28, blank=True)
    ref = models.CharField(max_length=255, blank=True)
    allowed = models.BooleanField()
    times = models.PositiveIntegerField(default=1)

    class Meta:
        indexes = [models.Index(fields=["allowed", "id"], name="audit_by_verdict")]

    def __str__(self) -> str:
        return f"{self.user_name or 'someone'}: {self.deed}"
