"""The model of an entry, with its choices and filters."""

from functools import lru_cache
from itertools import takewhile
from typing import Any, ClassVar

from django.apps import apps
from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from memory.access import viewers
from memory.access.actors import ActorKind
from memory.access.signatures import USER
from memory.core import frames, limits, stamps, text, truncation
from memory.models import headings
from memory.models.lookup import Identified
from memory.models.prepared import Prepared, Slot
from memory.models.projects import Project

# The sources of entries that no import brought in.
TYPED_SOURCES = ("cli", "mcp", "api", "admin", "web")


class Pool(models.TextChoices):
    USER = "user"
    PROJECT = "project"


class Kind(models.TextChoices):
    NOTE = "note"
    RULE = "rule"
    DECISION = "decision"
    SNIPPET = "snippet"
    ACTIVITY = "activity"
    RESULT = "result"
    HISTORY = "history"
    DIARY = "diary"
    PAGE = "page"
    SKILL = "skill"


class Status(models.TextChoices):
    ACTIVE = "active"
    PROPOSED = "proposed"
    SUPERSEDED = "superseded"
    ARCHIVED = "archived"
    DELETED = "deleted"


CURRENT = (Status.ACTIVE, Status.PROPOSED)
# These kinds record what happened, so they never go stale.
LOGS = (Kind.ACTIVITY, Kind.DIARY, Kind.HISTORY)


class Outcome(models.TextChoices):
    """How an attempt ended. What is `failed` no longer holds."""

    SUCCESS = "success"
    FAILED = "failed"
    PARTIAL = "partial"


# The activity log, and the part of it that nobody saved on purpose.
LOGGED = Q(kind=Kind.ACTIVITY, action__gt="")
AUTOMATIC = Q(chatter=True, action__gt="")
# What a connector brought in, and no person has pinned or promoted.
OUTSIDE = Q(chatter=True, author_kind=ActorKind.OUTSIDE)
# What may be in the review queue. A query must have this very filter to use its index.
FLAGGED = Q(needs_review=True) | Q(status="proposed") | Q(stale_reason__gt="")


class EntryQuerySet(models.QuerySet["Entry"]):
    def in_scope(self, user_id: int, project_id: str) -> "EntryQuerySet":
        return self.filter(scope__in=[scope_of(user_id, None), scope_of(user_id, project_id)])

    def active(self) -> "EntryQuerySet":
        return self.filter(status=Status.ACTIVE)


EntryManager = viewers.GuardedManager.from_queryset(EntryQuerySet)


def scope_of(user_id: int, project_id: str | None) -> str:
    """Return the value of `Entry.scope` for a project's pool, or else for the user's."""
    return project_id or f"user:{user_id}"


class Entry(Identified):
    """Anything remembered. An app adds the behaviour of its own kind through `memory.kinds`."""

    ID_TYPE = "ctx"
    SEEN = viewers.with_entry("")

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, db_index=False)
    project = models.ForeignKey(Project, models.PROTECT, null=True, blank=True, db_index=False)
    # The project's id, or "user:ID" for the user pool, so that one index serves both pools.
    scope = models.CharField(max_length=32, editable=False)
    kind = models.CharField(max_length=16, choices=Kind, default=Kind.NOTE)
    status = models.CharField(max_length=16, choices=Status, default=Status.ACTIVE)
    pinned = models.BooleanField(default=False, help_text="Sent to every session.")
    local = models.BooleanField(default=False, help_text="Never exported.")
    needs_review = models.BooleanField(default=False)
    is_warning = models.BooleanField(
        default=False, editable=False, help_text="A rule that did harm, shown as one to avoid."
    )
    superseded_by = models.ForeignKey(
        "self", models.SET_NULL, null=True, blank=True, related_name="supersedes"
    )
    source = models.CharField(max_length=limits.NAME_CHARS, default="cli")
    origin = models.TextField(blank=True, help_text="The agent's own file that holds this text.")
    author = models.CharField(max_length=255)
    author_kind = models.CharField(max_length=8, choices=ActorKind)
    teammate = models.CharField(
        max_length=150, blank=True, default="", editable=False, help_text="If not this home's user."
    )
    session_id = models.CharField(max_length=255, blank=True)
    task_uid = models.CharField("task", max_length=30, blank=True, editable=False)
    event_uid = models.CharField("event", max_length=30, blank=True, editable=False)
    outcome = models.CharField(max_length=8, choices=Outcome, blank=True, editable=False)
    agent = models.CharField(
        max_length=limits.NAME_CHARS, blank=True, editable=False, help_text="Who did the work."
    )
    action = models.CharField(max_length=limits.NAME_CHARS, blank=True, editable=False)
    chatter = models.BooleanField(
        default=False, editable=False, help_text="Found by search, but not briefed or listed."
    )
    aged = models.BooleanField(
        default=False, editable=False, help_text="Archived for its age, and still found by search."
    )
    # The agent whose history it is in. This copies its `agent:` tag, so that it can be indexed.
    keeper = models.CharField(max_length=limits.NAME_CHARS, blank=True, editable=False)
    # Whether it ever had a conflict. If not, showing it needs no query for conflicts.
    disputed = models.BooleanField(default=False, editable=False)
    fingerprint = models.CharField(max_length=32, editable=False)
    revision = models.PositiveIntegerField(default=1)
    # New with every change, which is how sync finds what has changed.
    stamp = models.CharField(max_length=stamps.CHARS, default=stamps.UNKNOWN, editable=False)
    clashed = models.BooleanField(
        default=False, editable=False, help_text="Changed on two machines at once, and unreviewed."
    )
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)
    deleted_at = models.DateTimeField(null=True, blank=True)
    tags = models.JSONField(default=list, blank=True)
    files = models.JSONField(default=list, blank=True)
    tied_to = models.JSONField(default=list, blank=True, editable=False)
    stale_reason = models.TextField(blank=True, editable=False)
    title = models.CharField(max_length=limits.TITLE_CHARS, blank=True)
    text = models.TextField()
    why = models.TextField(blank=True, editable=False)
    # A quote comes from a prompt, so it is neither synced nor exported.
    quote = models.TextField(
        blank=True, default="", editable=False, help_text="The user's words that it rests on."
    )

    objects: ClassVar[EntryManager] = EntryManager()

    class Meta:
        verbose_name_plural = "entries"
        constraints = [
            models.UniqueConstraint(
                fields=["fingerprint", "scope"],
                condition=~Q(status="deleted"),
                name="same_text_is_one_entry",
            )
        ]
        indexes = [
            models.Index(fields=["fingerprint", "scope"], name="entry_twins"),
            models.Index(fields=["scope", "status", "updated_at"], name="entry_newest"),
            models.Index(fields=["scope", "status", "kind", "updated_at"], name="entry_by_kind"),
            models.Index(
                fields=["scope", "status", "updated_at"],
                condition=Q(chatter=False),
                name="entry_not_chatter",
            ),
            models.Index(
                fields=["task_uid", "created_at"], condition=Q(action="commit"), name="entry_commit"
            ),
            models.Index(fields=["created_at"], condition=AUTOMATIC, name="entry_automatic"),
            models.Index(
                fields=["scope", "status", "keeper"], condition=Q(keeper__gt=""), name="entry_kept"
            ),
            models.Index(fields=["scope", "local", "kind", "stamp"], name="entry_stamped"),
            models.Index(fields=["scope"], condition=FLAGGED, name="entry_flagged"),
            models.Index(fields=["event_uid"], name="entry_of_event"),
            models.Index(fields=["scope", "status"], condition=Q(pinned=True), name="entry_pinned"),
            models.Index(
                fields=["scope", "status", "source"],
                condition=Q(origin__gt=""),
                name="entry_mirrored",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.short_id} {text.shorten(text.one_line(self.heading or self.text[:400]), 80)}"

    @property
    def pool(self) -> str:
        return Pool.PROJECT.value if self.project_id else Pool.USER.value

    @property
    def is_shared(self) -> bool:
        """Whether the team sees it, if its project has one."""
        return self.project_id is not None and not self.local

    @property
    def is_standing(self) -> bool:
        """Whether every session is meant to follow this. Only a person may change such entries."""
        return self.pinned or (self.kind == Kind.RULE and self.status == Status.ACTIVE)

    @property
    def shown_author(self) -> str:
        return viewers.named(self.author)

    @property
    def byline(self) -> str:
        """Return the author as a model is shown it, saying if the user approved another's rule."""
        writer = self.writer
        return f"{writer}, approved by user" if writer != "user" and self.is_approved else writer

    @property
    def is_approved(self) -> bool:
        """Whether it is a rule that the user made stand as it now reads, or has approved since.

        Evidence, a teammate and an import can make a rule stand too, and none of those counts.
        """
        if not (self.pk and self.kind == Kind.RULE and self.status == Status.ACTIVE):
            return False
        viewer = viewers.current()
        user = viewer.name if viewer and viewers.is_guest() else USER

        def is_as_now(revision: Any) -> bool:
            state = revision.attributes.get("kind"), revision.attributes.get("status")
            return state == (Kind.RULE, Status.ACTIVE) and revision.words == self.words

        standing = list(takewhile(is_as_now, _newest_revisions(entry=self.pk)))
        approvals = [one for one in standing if one.action in ("approved", "restored")]
        # An approval on another of the user's machines arrives as the first of these revisions.
        approvals += standing[-1:] if self.source in TYPED_SOURCES else []
        return any(one.author == user for one in approvals)

    @property
    def writer(self) -> str:
        """Return the author, worded so that nobody else can pass for the user."""
        author, viewer = _inline_author(self.shown_author), viewers.current()
        is_persons = self.author_kind == ActorKind.PERSON
        if is_persons and viewer and self.teammate and self.teammate == viewer.name:
            return "user"
        is_anothers = self.teammate or (is_persons and viewers.is_guest())
        if is_anothers and self.author_kind in (ActorKind.PERSON, ActorKind.SYSTEM):
            return f"teammate {author}"
        is_other = self.author_kind in (ActorKind.AGENT, ActorKind.REMOTE, ActorKind.OUTSIDE)
        if not is_other or author.partition(" ")[0] == self.author_kind:
            return author
        return f"{self.author_kind} {author}"

    @property
    def is_outside(self) -> bool:
        return self.author_kind == ActorKind.OUTSIDE

    @property
    def heading(self) -> str:
        """Return the title as it is shown, which for a warning starts with a label."""
        return headings.heading(self.title, self.is_warning)

    @property
    def packed_title(self) -> str:
        """Return the title as files and sync hold it. Setting this sets `is_warning` too."""
        return headings.pack(self.kind, self.title, self.is_warning)

    @packed_title.setter
    def packed_title(self, packed: str) -> None:
        # Packing may cut a long title, which must not be lost when it comes back unchanged.
        if self.kind != Kind.RULE or packed != self.packed_title:
            self.title, self.is_warning = headings.unpack(self.kind, packed)

    @property
    def words(self) -> str:
        """Return all that it says: the title, the text and the reason."""
        return self.words_of(self.heading, self.text, self.why)

    @staticmethod
    def words_of(title: str, body: str, why: str) -> str:
        said = f"{title}: {body}" if title else body
        return f"{said}\nWhy: {why}" if why else said

    @property
    def moved_to(self) -> str:
        """Return the new paths of code that its words still name by an old path."""
        if not self.tied_to:
            return ""
        named = " ".join([self.words, *self.files]).replace("\\", "/")
        paths = dict.fromkeys(tied.partition(":")[0] for tied in self.tied_to)
        return ", ".join(path for path in paths if path not in named)

    @property
    def is_logged(self) -> bool:
        """Whether it is in the activity log. `LOGGED` is the same test as a filter."""
        return self.kind == Kind.ACTIVITY and bool(self.action)

    @property
    def is_automatic(self) -> bool:
        """Whether nobody saved it on purpose. `AUTOMATIC` is the same test as a filter."""
        return self.chatter and bool(self.action)

    @property
    def action_marks(self) -> list[str]:
        """Return labels for what was done, and for whether it fell short."""
        shortfall = {"failed": "FAILED ATTEMPT", "partial": "partly done"}.get(self.outcome)
        return list(filter(None, [self.action, shortfall])) if self.action else []

    @property
    def shown_quote(self) -> str:
        """Return the quote, unless the viewer is another user than the one who typed it."""
        viewer = viewers.current()
        return "" if viewer and viewer.user_id != self.owner_id else self.quote

    @property
    def quote_marks(self) -> list[str]:
        """Return a label with what the user really typed, if an agent reworded it."""
        if self.shown_quote in ("", self.words):
            return []
        said = truncation.cut(frames.flat(self.quote), 400, truncation.command_for(self.uid))
        return [f'worded by an agent from "{said}"']

    @property
    def is_occasion(self) -> bool:
        """Whether it records one occurrence, so that the same words again are a new entry."""
        return self.is_logged or (bool(self.action) and self.outcome == Outcome.FAILED)

    @property
    def successor(self) -> "Entry | None":
        """Return the entry that replaced it, unless that is hidden from the viewer."""
        if self.superseded_by_id and viewers.narrowing():
            return Entry.objects.filter(pk=self.superseded_by_id).first()
        return self.superseded_by


@Prepared
def _newest_revisions() -> models.QuerySet[Any]:
    revisions = apps.get_model("memory", "Revision").objects.filter(entry_id=Slot("entry"))
    return revisions.exclude(action="overruled").order_by("-number")


@lru_cache(maxsize=256)
def _inline_author(author: str) -> str:
    """Return the author as a safe label. A long list asks for the same few again and again."""
    return frames.inline(author, 60)
