"""The tables of skills, their files and their uses."""

from django.db import models
from django.db.models.functions import Length
from django.utils import timezone

from memory.access import viewers
from memory.core import limits, textfiles
from memory.models.entries import Entry


class Confidence(models.TextChoices):
    """Says how far a skill is trusted, from lowest to highest."""

    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"


class Skill(viewers.Guarded):
    """Holds what a skill has besides its entry.

    The entry's title is the skill's name, and its text is the SKILL.md.
    """

    SEEN = viewers.with_entry("entry")

    entry = models.OneToOneField(Entry, models.CASCADE, related_name="skill")
    name = models.CharField(max_length=limits.SKILL_NAME_CHARS, db_index=True)
    description = models.TextField()
    # The stemmed words that match it to a task, so that a claim need not read SKILL.md.
    cues = models.TextField(editable=False)
    confidence = models.CharField(max_length=8, choices=Confidence, default=Confidence.LOW)
    earned_by = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    earned_in = models.CharField("earned in session", max_length=255, blank=True)

    class Meta:
        db_table = "memory_skill"

    def __str__(self) -> str:
        return self.name

    def other_words(self) -> str:
        """Return the skill's other text files, Markdown first, for search to index."""
        others = self.files.filter(dropped_in=None).exclude(path="SKILL.md")
        small = others.alias(size=Length("content")).filter(size__lte=limits.SKILL_SEARCHED_BYTES)
        rows = sorted(small.values_list("path", "pk"), key=lambda row: (row[0][-3:] != ".md", row))
        said = ""
        for path, key in rows:
            if len(said) >= limits.SKILL_SEARCHED_CHARS:
                break
            content = SkillFile.objects.values_list("content", flat=True).get(pk=key)
            if "\0" not in (words := textfiles.decode_lossy(bytes(content))):
                said += f"{path}\n{words}\n"
        return said[: limits.SKILL_SEARCHED_CHARS]

    def raise_to(self, confidence: str) -> None:
        """Raise the confidence to this level. It is never lowered."""
        self.confidence = max(self.confidence, confidence, key=Confidence.values.index)


class SkillFile(viewers.Guarded):
    """Holds one version of a skill's file, from one revision of the entry up to another."""

    SEEN = viewers.with_entry("skill__entry")

    skill = models.ForeignKey(Skill, models.CASCADE, related_name="files")
    path = models.CharField(max_length=limits.PATH_CHARS)
    executable = models.BooleanField(default=False)
    redacted = models.BooleanField(default=False, help_text="A secret was taken out of it.")
    added_in = models.PositiveIntegerField("added in revision")
    dropped_in = models.PositiveIntegerField("dropped in revision", null=True, blank=True)
    content = models.BinaryField()

    class Meta:
        db_table = "memory_skillfile"

    def __str__(self) -> str:
        return self.path


class SkillUse(viewers.Guarded):
    """Records that one session used a skill, however often."""

    SEEN = viewers.with_entry("skill__entry")

    skill = models.ForeignKey(Skill, models.CASCADE, related_name="uses", db_index=False)
    session_id = models.CharField(max_length=255)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        db_table = "memory_skilluse"
        constraints = [
            models.UniqueConstraint(fields=["skill", "session_id"], name="one_use_a_session")
        ]

    def __str__(self) -> str:
        return f"use {self.pk}"
