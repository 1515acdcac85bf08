"""Models for the tokens that sessions used, and for how far their transcripts were counted."""

from django.db import models
from django.utils import timezone

from bus.models.sessions import Session
from bus.models.tasks import Task
from memory.access import viewers


class TokenUse(viewers.Guarded):
    """The tokens of one answer of a model."""

    SEEN = viewers.in_project("session__bus_id")

    key = models.CharField(max_length=32, unique=True, help_text="A digest of the answer's id.")
    session = models.ForeignKey(Session, models.CASCADE, related_name="token_uses")
    task = models.ForeignKey(
        Task, models.SET_NULL, null=True, blank=True, related_name="token_uses"
    )
    input = models.PositiveIntegerField()
    cached = models.PositiveIntegerField(help_text="Input that was read from the cache.")
    output = models.PositiveIntegerField()
    used_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"{self.input + self.cached + self.output:,} tokens"


class TranscriptCursor(viewers.Guarded):
    """How far the tokens in one file of a session have been counted."""

    SEEN = viewers.in_project("session__bus_id")

    session = models.ForeignKey(Session, models.CASCADE, related_name="cursors", db_index=False)
    path = models.TextField()
    stamp = models.CharField(max_length=100, blank=True, help_text="Its size and times then.")
    offset = models.PositiveBigIntegerField(default=0)
    checksum = models.PositiveBigIntegerField(default=0, help_text="Of what precedes the offset.")
    state = models.JSONField(default=dict, blank=True, help_text="What its reader remembers.")
    read_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "path"], name="one_cursor")]

    def __str__(self) -> str:
        return self.path
