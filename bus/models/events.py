"""The Event model: the append-only log of what a team did."""

from django.db import models
from django.db.models import Q
from django.utils import timezone

from bus.models.sessions import Bus, short_session, whose
from bus.models.tasks import Task
from memory.access import viewers
from memory.access.actors import ActorKind
from memory.core import limits, text
from memory.models.lookup import Identified


class EventKind(models.TextChoices):
    NOTE = "note"
    DECISION = "decision"
    QUESTION = "question"
    RESULT = "result"
    ACTIVATE = "activate"
    DEACTIVATE = "deactivate"
    FOCUS = "focus"
    ATTENTION = "attention"
    TASK_ADDED = "task_added"
    TASK_EDITED = "task_edited"
    TASK_CLAIMED = "task_claimed"
    TASK_REVIEW = "task_review"
    TASK_APPROVED = "task_approved"
    TASK_CHECKED = "task_checked"
    TASK_DONE = "task_done"
    TASK_BLOCKED = "task_blocked"
    TASK_REOPENED = "task_reopened"
    TASK_RELEASED = "task_released"
    TASK_DROPPED = "task_dropped"
    PLAN_FINISHED = "plan_finished"


NOTE_KINDS = ("note", "decision", "question", "result")
# The `to_role` of a note for the person at the board.
HUMAN = "human"

_VERBS = {
    "note": "notes",
    "decision": "decided",
    "question": "asks",
    "result": "reports",
    "activate": "turned the bus on",
    "deactivate": "turned the bus off",
    "focus": "focuses on",
    "attention": "needs a person",
    "task_review": "sent to review",
    "task_done": "finished",
    "plan_finished": "finished the plan",
}


class Event(Identified):
    """One thing that the team did. Events are appended and never changed."""

    ID_TYPE = "evt"
    SEEN = viewers.in_project("bus_id")

    bus = models.ForeignKey(Bus, models.PROTECT, related_name="events", db_index=False)
    seq = models.PositiveBigIntegerField()
    kind = models.CharField(max_length=24, choices=EventKind)
    actor_kind = models.CharField(max_length=8, choices=ActorKind)
    teammate = models.CharField(max_length=150, blank=True, help_text="Whose deed, if another's.")
    surface = models.CharField(max_length=16)
    session_id = models.CharField(max_length=255, blank=True)
    role = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    task = models.ForeignKey(Task, models.PROTECT, null=True, blank=True, related_name="events")
    held_task = models.ForeignKey(
        Task,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        help_text="For a note that names no task: the one that its author was doing.",
    )
    to_role = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    to_session = models.CharField(max_length=255, blank=True)
    is_message = models.BooleanField(default=False, help_text="Delivered however late.")
    forced = models.BooleanField(default=False, help_text="It overrode a check.")
    answers = models.CharField(max_length=30, blank=True, help_text="The id of a question.")
    created_at = models.DateTimeField(default=timezone.now)
    title = models.CharField(max_length=limits.TITLE_CHARS, blank=True)
    note = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["bus", "seq"], name="event_number")]
        indexes = [
            models.Index(fields=["bus", "seq"], condition=Q(is_message=True), name="event_messages")
        ]

    def __str__(self) -> str:
        return f"{self.seq} {self.kind}"

    @property
    def text(self) -> str:
        """Return what was said. For a task's event, that is its title and then any remark."""
        # After its first line, an edit's note has the old values, which would mislead in a feed.
        note = self.note.partition("\n")[0] if self.kind == EventKind.TASK_EDITED else self.note
        said = " — ".join(filter(None, [self.title, note]))
        return f"{said} (forced)" if self.forced else said

    @property
    def gist(self) -> str:
        """Return the start of the note, without any mark that would end a quotation around it."""
        return text.shorten(text.one_line(self.note[:400]).replace("”", "'"), 80)

    @property
    def speaker(self) -> str:
        if self.actor_kind == ActorKind.PERSON:
            name = self.teammate or viewers.host_name()
            return f"teammate {name}" if name else "user"
        if self.actor_kind == ActorKind.SYSTEM:
            return "aisquare"
        words = [whose(self.teammate), self.actor_kind, short_session(self.session_id), self.role]
        return " ".join(filter(None, words))

    @property
    def verb(self) -> str:
        return _VERBS.get(self.kind) or self.kind.removeprefix("task_")

    @property
    def headline(self) -> str:
        """Return who did what, to which task and for whom: a feed's line without the text."""
        words = [self.speaker, self.verb]
        if self.task:
            if self.kind in NOTE_KINDS:
                words.append("on")
            words.append(f"[{self.task.short_id}]")
        if self.kind in NOTE_KINDS and (self.to_session or self.to_role):
            words.append(f"to {short_session(self.to_session) or self.to_role}")
        elif self.kind == EventKind.TASK_ADDED and self.to_role:
            words.append(f"for {self.to_role}")
        if self.answers and (question := Event.objects.filter(uid=self.answers).first()):
            words.append(f"in answer to “{question.gist}”")
        return " ".join(words)
