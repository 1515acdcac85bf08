"""The Bus and Session models."""

from typing import ClassVar

from django.conf import settings
from django.db import models
from django.utils import timezone

from bus import envvars
from memory.access import viewers
from memory.access.actors import Actor, ActorKind
from memory.core import limits
from memory.models import Project

REMOTE_PREFIXES = ("mcp:", "api:")
REVIEWING_ROLE = "runner"


class BusQuerySet(models.QuerySet["Bus"]):
    def local(self) -> "BusQuerySet":
        """Return the buses that live in this store, leaving out copies of a team server's."""
        return self.filter(is_mirror=False)


BusManager = viewers.GuardedManager.from_queryset(BusQuerySet)


class Bus(viewers.Guarded):
    """A project's team.

    Its `last_seq` numbers the events, since primary keys can commit out of order.
    """

    SEEN = viewers.in_project()

    class Mode(models.TextChoices):
        UNUSED = "unused"
        ON = "on"
        OFF = "off"

    project = models.OneToOneField(Project, models.PROTECT, primary_key=True)
    mode = models.CharField(max_length=8, choices=Mode, default=Mode.UNUSED)
    last_seq = models.PositiveBigIntegerField(default=0)
    trusted_sources = models.JSONField(
        default=list, blank=True, help_text="Remote callers and users whose work needs no approval."
    )
    distilled_seq = models.PositiveBigIntegerField(
        default=0, help_text="Every durable event up to this one has been distilled."
    )
    is_mirror = models.BooleanField(default=False, help_text="It copies a team server's bus.")

    objects: ClassVar[BusManager] = BusManager()

    class Meta:
        verbose_name_plural = "buses"

    def __str__(self) -> str:
        return self.project.name

    @property
    def is_on(self) -> bool:
        return self.mode == self.Mode.ON


class State(models.TextChoices):
    WORKING = "working"
    WAITING = "waiting"
    ATTENTION = "attention"


class SessionQuerySet(models.QuerySet["Session"]):
    def live(self) -> "SessionQuerySet":
        """Return the open sessions.

        A long silence counts as an end: a killed client reports none.
        """
        silence = max(envvars.lease(), envvars.DEFAULT_LEASE)
        return self.filter(ended_at=None, last_seen_at__gt=timezone.now() - silence)


SessionManager = viewers.GuardedManager.from_queryset(SessionQuerySet)


class Session(viewers.Guarded):
    """One conversation of an agent. It has the id that its client gave it."""

    SEEN = viewers.in_project("bus_id")

    id = models.CharField(primary_key=True, max_length=255)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, db_index=False)
    # The project whose memory it uses. Under a hub, that is not the project of its bus.
    project = models.ForeignKey(Project, models.PROTECT, db_index=False)
    bus = models.ForeignKey(Bus, models.PROTECT, related_name="sessions", db_index=False)
    agent = models.CharField(max_length=limits.NAME_CHARS)
    role = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    label = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    focus = models.CharField(max_length=limits.TITLE_CHARS, blank=True)
    state = models.CharField(max_length=16, choices=State, default=State.WORKING)
    folder = models.TextField(blank=True)
    branch = models.CharField(max_length=255, blank=True)
    transcript_path = models.TextField(blank=True)
    client_pid = models.PositiveIntegerField(null=True, blank=True)
    client_stamp = models.CharField(max_length=128, blank=True, help_text="See `core.processes`.")
    is_idle = models.BooleanField(default=False, help_text="Its model is not in a turn.")
    waiter = models.CharField(max_length=32, blank=True, help_text="The hook that may wake it.")
    asking_since = models.PositiveBigIntegerField(
        null=True, blank=True, help_text="The event of its first unanswered question to a person."
    )
    last_prompt_at = models.DateTimeField(default=timezone.now)
    last_edit_at = models.DateTimeField(null=True, blank=True)
    check_started_at = models.DateTimeField(null=True, blank=True, editable=False)
    turn_files = models.TextField(blank=True, help_text="What this turn has changed, one a line.")
    started_at = models.DateTimeField(default=timezone.now)
    last_seen_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True, blank=True)
    end_reason = models.CharField(max_length=32, blank=True)
    cursor = models.PositiveBigIntegerField(default=0, help_text="The last event that it heard of.")
    inbox_cursor = models.PositiveBigIntegerField(
        default=0, help_text="Every message for it up to this event was delivered."
    )
    revision_cursor = models.PositiveBigIntegerField(
        null=True, blank=True, help_text="What it knows of memory is right up to this revision."
    )
    erased_rules = models.JSONField(
        default=list, blank=True, help_text="Ids that it was sent, and has yet to hear are gone."
    )
    knows_team = models.BooleanField(default=False, help_text="It was told its role and the board.")
    context_since = models.DateTimeField(
        default=timezone.now, help_text="What it was sent before this is no longer in its context."
    )
    former_ids = models.JSONField(default=list, blank=True, help_text="Its ids before /clear.")
    parked = models.JSONField(default=list, blank=True, help_text="Tasks that it held at its end.")
    teammate = models.CharField(max_length=150, blank=True, help_text="Its user, if another.")
    is_elsewhere = models.BooleanField(default=False, help_text="It runs on another machine.")
    lease_s = models.FloatField(default=envvars.DEFAULT_LEASE.total_seconds())
    report_digest = models.CharField(max_length=32, blank=True, editable=False)
    knows_of_outage = models.BooleanField(default=False, help_text="Of the team server's.")

    objects: ClassVar[SessionManager] = SessionManager()

    class Meta:
        indexes = [models.Index(fields=["bus", "ended_at", "started_at"], name="session_open")]

    def __str__(self) -> str:
        return " ".join(filter(None, [whose(self.teammate), self.short_id, self.role]))

    def actor(self, surface: str) -> Actor:
        kind = kind_of(self.pk)
        return Actor(kind, surface, self.agent, self.pk, self.role, self.owner_id, self.label)

    @property
    def shown_role(self) -> str:
        """Its role, or a name such as coder-2, by which `team attach` knows it."""
        return self.label if self.label.startswith(f"{self.role}-") else self.role

    @property
    def client(self) -> str:
        return " ".join(filter(None, [whose(self.teammate), self.agent]))

    @property
    def short_id(self) -> str:
        return short_session(self.id)

    @property
    def shows_paths(self) -> bool:
        """Return whether the viewer may see its paths.

        On a team server, the host may see those of their own.
        """
        viewer = viewers.current()
        return viewer is None or (viewer.is_host and self.owner_id == viewer.user_id)


def kind_of(session_id: str) -> str:
    """Return whether an id is an agent's or a remote caller's."""
    return ActorKind.REMOTE if session_id.startswith(REMOTE_PREFIXES) else ActorKind.AGENT


def whose(teammate: str) -> str:
    return teammate and f"{teammate}'s"


def short_session(session_id: str) -> str:
    """Return enough of an id for `--as`. A name, such as `mcp:desktop`, stays whole."""
    # opencode's ids and Codex's (UUID version 7) start with the time, so many begin alike.
    length = 16 if session_id.startswith("ses_") else 13 if session_id[13:15] == "-7" else 8
    is_name = len(session_id) < 24 or ":" in session_id or "~" in session_id
    return session_id if is_name else session_id[:length]
