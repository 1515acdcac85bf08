"""The models for sessions' feedback on rules, and for the score that it adds up to."""

from django.db import models
from django.utils import timezone

from memory.access import viewers
from memory.models.entries import Entry


class EvidenceVerdict(models.TextChoices):
    OBSERVED = "observed"
    HELPFUL = "helpful"
    HARMFUL = "harmful"


class Evidence(viewers.Guarded):
    """One session's feedback on one rule."""

    SEEN = viewers.with_entry("entry")

    entry = models.ForeignKey(
        Entry, models.CASCADE, related_name="evidence", db_index=False, verbose_name="rule"
    )
    session_id = models.CharField(max_length=255)
    verdict = models.CharField(max_length=8, choices=EvidenceVerdict)
    source = models.CharField(max_length=100)
    author = models.CharField(max_length=255)
    created_at = models.DateTimeField(default=timezone.now)
    reason = models.TextField(blank=True)

    class Meta:
        db_table = "memory_evidence"
        verbose_name_plural = "evidence"
        constraints = [
            models.UniqueConstraint(fields=["entry", "session_id"], name="one_word_a_session")
        ]

    def __str__(self) -> str:
        return f"{self.verdict} in session {self.session_id[:8]}"

    @property
    def is_helpful(self) -> bool:
        return self.verdict != EvidenceVerdict.HARMFUL

    @property
    def shown_reason(self) -> str:
        """Return the reason, but hide from a guest what is quoted from the host's sessions."""
        return (
            "" if self.verdict == EvidenceVerdict.OBSERVED and viewers.is_guest() else self.reason
        )


class Score(viewers.Guarded):
    """A rule's evidence summed up, so that a briefing can rank rules without reading it."""

    SEEN = viewers.with_entry("entry")

    entry = models.OneToOneField(
        Entry, models.CASCADE, primary_key=True, related_name="score", verbose_name="rule"
    )
    promoted = models.BooleanField(default=False, help_text="Made active by evidence alone.")
    helpful = models.PositiveIntegerField(default=0)
    harmful = models.PositiveIntegerField(default=0)
    confidence = models.FloatField(default=0, help_text="As a learned rule, when it was judged.")
    rank = models.FloatField(default=0)
    judged_at = models.DateTimeField(default=timezone.now)

    class Meta:
        db_table = "memory_score"

    def __str__(self) -> str:
        return f"{self.helpful} helpful, {self.harmful} harmful"


class Marker(viewers.Guarded):
    """A feedback comment known to be in a file, so that a rewrite does not count it again."""

    SEEN = viewers.with_entry("entry")

    entry = models.ForeignKey(Entry, models.CASCADE, related_name="+", verbose_name="rule")
    helpful = models.BooleanField()
    file = models.CharField(max_length=32, help_text="A digest of its project and path.")

    class Meta:
        db_table = "memory_marker"

    def __str__(self) -> str:
        return f"{'helpful' if self.helpful else 'harmful'} in file {self.file[:8]}"
