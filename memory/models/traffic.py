"""The models of what passes between agents and us: prompts, injections and receipts."""

from typing import Any

from django.conf import settings
from django.db import models
from django.utils import timezone

from memory.access import viewers
from memory.core import text
from memory.models.lookup import Identified
from memory.models.projects import Project

# The trigger of an injection that an agent asked for, by a search or by an entry's id.
LOOKUP = "lookup"


class Prompt(Identified):
    """What a person typed to an agent."""

    ID_TYPE = "prm"
    SEEN = viewers.own()

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, db_index=False)
    project = models.ForeignKey(Project, models.PROTECT)
    session_id = models.CharField(max_length=255, blank=True, db_index=True)
    source = models.CharField(max_length=100)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    text = models.TextField()
    scripted = models.BooleanField(default=False, help_text="A program sent it, not a person.")
    answer = models.TextField(blank=True, help_text="The agent's last message of the turn.")

    def __str__(self) -> str:
        return f"{self.short_id} {text.shorten(text.one_line(self.text[:400]), 80)}"


class Injection(viewers.Guarded):
    """What a session was sent, and why. Only `text` may quote anything, since a purge erases it."""

    project = models.ForeignKey(Project, models.PROTECT)
    session_id = models.CharField(max_length=255, blank=True, db_index=True)
    trigger = models.CharField(max_length=32, help_text="The hook or command that sent it.")
    created_at = models.DateTimeField(default=timezone.now)
    size = models.PositiveIntegerField("bytes")
    budget = models.PositiveIntegerField()
    items = models.JSONField(default=list)
    left_out = models.JSONField(default=list)
    # Empty once `memory.projects.sent_texts` has erased it, and for a lookup.
    text = models.TextField(blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["project", "created_at"], name="injection_by_day"),
            models.Index(fields=["project", "session_id"], name="injection_by_session"),
        ]

    def __str__(self) -> str:
        return f"{self.trigger}, {self.size:,} bytes"

    @property
    def entry_items(self) -> list[dict[str, Any]]:
        return [item for item in self.items if item["id"].startswith("ctx_")]


class Receipt(viewers.Guarded):
    """The answer to a call that wrote, kept so that a retry does not write again."""

    # The start of the id of a web form's.
    OF_FORM = "form:"

    call_id = models.CharField(primary_key=True, max_length=32)
    created_at = models.DateTimeField(default=timezone.now)
    exit_code = models.SmallIntegerField()
    stdout = models.TextField()
    stderr = models.TextField()

    def __str__(self) -> str:
        return self.call_id
