"""The models for past sessions and commits, and for the work of reading them."""

from django.conf import settings
from django.db import models

from memory.access import viewers
from memory.core import limits
from memory.models.entries import Entry
from memory.models.lookup import Identified
from memory.models.projects import Project


class TurnKind(models.TextChoices):
    """What a turn is: a message from the user or the agent, or something that the agent did."""

    USER = "user"
    AGENT = "agent"
    COMMAND = "command"
    EDIT = "edit"
    PLAN = "plan"
    TODO = "todo"
    SUMMARY = "summary"
    COMMIT = "commit"


# The agent of a transcript that holds one commit's message.
GIT = "git"
# Branches that finished work lands on. Their sessions are seldom one piece of work.
TRUNKS = ("main", "master", "trunk", "develop")


class Transcript(Identified):
    """One past session, or one commit. The row outlives a purge, so that it is not read again."""

    ID_TYPE = "trn"
    SEEN = viewers.own()

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, db_index=False)
    project = models.ForeignKey(Project, models.PROTECT)
    agent = models.CharField(max_length=limits.NAME_CHARS)
    session_id = models.CharField(max_length=255)
    forked_from = models.CharField(max_length=255, blank=True)
    path = models.TextField()
    folder = models.TextField(blank=True, db_index=True)
    branch = models.CharField(max_length=255, blank=True, help_text="The one that it ended on.")
    stamp = models.CharField(max_length=255, blank=True, help_text="Its state when last read.")
    started_at = models.DateTimeField()
    ended_at = models.DateTimeField()
    size = models.PositiveIntegerField("turns", default=0)
    diary = models.OneToOneField(Entry, models.SET_NULL, null=True, blank=True)
    diary_purged = models.BooleanField(default=False)
    mined_at = models.DateTimeField(null=True, blank=True)
    purged = models.BooleanField(default=False)
    indexed_for = models.CharField(
        max_length=28, blank=True, editable=False, help_text="The project whose index has it."
    )

    class Meta:
        db_table = "memory_transcript"
        constraints = [
            models.UniqueConstraint(fields=["session_id", "agent", "owner"], name="read_once")
        ]
        indexes = [models.Index(fields=["project", "ended_at"], name="transcript_latest")]

    def __str__(self) -> str:
        return f"{self.short_id} {self.origin} of {self.started_at:%Y-%m-%d}"

    @property
    def is_commit(self) -> bool:
        return self.agent == GIT

    @property
    def origin(self) -> str:
        """Return a label such as "codex session". A commit's hash is in its `stamp`."""
        return f"commit {self.stamp[:10]}" if self.is_commit else f"{self.agent} session"

    @property
    def evidence_session_id(self) -> str:
        """Return the session id under which it counts as evidence.

        A fork repeats its parent's history, so the two count as one session.
        """
        return self.forked_from or self.session_id


class Turn(viewers.Guarded):
    """A message, a plan, a shell command, or the name of a file that was changed."""

    SEEN = viewers.own("transcript__owner_id")

    transcript = models.ForeignKey(Transcript, models.CASCADE, related_name="turns", db_index=False)
    number = models.PositiveIntegerField()
    voice = models.CharField(max_length=8, choices=TurnKind)
    at = models.DateTimeField(null=True, blank=True)
    branch = models.CharField(max_length=255, blank=True)
    failed = models.BooleanField(null=True, blank=True)
    text = models.TextField()
    error = models.TextField(blank=True, help_text="A failed command's error lines.")

    class Meta:
        db_table = "memory_turn"
        constraints = [models.UniqueConstraint(fields=["transcript", "number"], name="turn_number")]

    def __str__(self) -> str:
        return f"turn {self.number}"

    @property
    def words(self) -> str:
        return f"{self.text}\nfailed: {self.error}".rstrip(": ") if self.failed else self.text


class Episode(viewers.Guarded):
    """A commit, or a few consecutive exchanges of a session: the unit that is indexed."""

    SEEN = viewers.own("transcript__owner_id")

    transcript = models.ForeignKey(Transcript, models.CASCADE, related_name="episodes")
    at = models.DateTimeField()
    branch = models.CharField(max_length=255, blank=True, db_index=True)
    turns = models.JSONField(default=list, help_text="The ids of its most important turns.")
    files = models.JSONField(default=list, blank=True)

    class Meta:
        db_table = "memory_episode"

    def __str__(self) -> str:
        return f"episode {self.pk}"


class Posting(viewers.Guarded):
    """One row of the episodes' inverted index: a word or a file that an episode holds."""

    SEEN = viewers.own("episode__transcript__owner_id")

    key = models.BigIntegerField(help_text="A digest of the user, the project and the term.")
    episode = models.ForeignKey(Episode, models.CASCADE, related_name="postings")
    weight = models.PositiveSmallIntegerField(help_text="How much of it is about the term, in %.")

    class Meta:
        db_table = "memory_posting"
        indexes = [models.Index(fields=["key", "episode", "weight"], name="posting_lookup")]

    def __str__(self) -> str:
        return f"posting {self.pk}"


class Scan(viewers.Guarded):
    """How far the worker has read a project's past: its sessions, commits and clients' notes."""

    SEEN = viewers.own()

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, db_index=False)
    project = models.ForeignKey(Project, models.CASCADE, db_index=False)
    enabled = models.BooleanField(default=True, help_text="Off after `init --no-onboard`.")
    is_due = models.BooleanField(default=False)
    scanned_at = models.DateTimeField(null=True, blank=True)
    client_variables = models.JSONField(
        default=list, blank=True, help_text="[name, value] of variables like CODEX_HOME."
    )
    files_seen_to = models.BigIntegerField(
        default=0, help_text="Files last changed before this time, in nanoseconds, were seen."
    )
    git_stamp = models.CharField(
        max_length=64, blank=True, help_text="A digest of the branch tips."
    )
    problems = models.JSONField(default=dict, blank=True, help_text="Read errors, by path.")

    class Meta:
        db_table = "memory_scan"
        constraints = [models.UniqueConstraint(fields=["project", "owner"], name="one_scan")]

    def __str__(self) -> str:
        return f"scan of {self.project}"


class Lesson(viewers.Guarded):
    """A correction or fix that reads like a rule. Most need a second session to confirm them."""

    SEEN = viewers.own("turn__transcript__owner_id")

    turn = models.ForeignKey(Turn, models.CASCADE, related_name="lessons")
    text = models.TextField()
    rule = models.ForeignKey(Entry, models.SET_NULL, null=True, blank=True)

    class Meta:
        db_table = "memory_lesson"

    def __str__(self) -> str:
        return f"lesson {self.pk}"


class Withheld(viewers.Guarded):
    """The digest of a text that was purged, or typed with capture off, in one session or in all."""

    session_id = models.CharField(max_length=255, db_index=True)
    digest = models.CharField(max_length=16)
    length = models.PositiveIntegerField(default=0, help_text="In characters; 0 for a whole turn.")
    with_answer = models.BooleanField(default=False, help_text="What followed it stays out too.")
    purged_at = models.DateTimeField(
        null=True, blank=True, help_text="If no session is named, earlier turns lose this text."
    )
    opening = models.PositiveIntegerField(default=0, help_text="A checksum of its first letters.")

    class Meta:
        db_table = "memory_withheld"
        verbose_name_plural = "withheld texts"

    def __str__(self) -> str:
        return f"in session {self.session_id[:8]}" if self.session_id else "in every session"


class EndedSession(viewers.Guarded):
    """A transcript file that a job has yet to read. It has no session id if a scan found it."""

    SEEN = viewers.own()

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, db_index=False)
    project = models.ForeignKey(Project, models.PROTECT, db_index=False)
    session_id = models.CharField(max_length=255, blank=True)
    path = models.TextField()

    class Meta:
        db_table = "memory_endedsession"

    def __str__(self) -> str:
        return f"session {self.session_id[:8]}"
