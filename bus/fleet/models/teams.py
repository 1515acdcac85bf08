"""The Fleet and FleetAgent models: what `team start` runs."""

from typing import ClassVar

from django.db import models
from django.db.models import Q
from django.utils import timezone

from bus.models import Bus, Session
from memory.access import viewers
from memory.core import limits
from memory.models.lookup import Identified


class FleetQuerySet(models.QuerySet["Fleet"]):
    def running(self) -> "FleetQuerySet":
        """Return those that nobody has stopped. Their processes may have died."""
        return self.filter(stopped_at=None)


FleetManager = viewers.GuardedManager.from_queryset(FleetQuerySet)


class Fleet(Identified):
    """The team that one `team start` began, with what the person asked of it."""

    ID_TYPE = "flt"
    SEEN = viewers.in_project("bus_id")

    bus = models.ForeignKey(Bus, models.CASCADE, related_name="fleets")
    root = models.TextField(help_text="The checkout in which it was started.")
    request = models.TextField(blank=True)
    into = models.CharField(max_length=255, help_text="The branch that gets the work.")
    check_command = models.TextField("check", blank=True, help_text="Without one, nothing merges.")
    setup_command = models.TextField("setup", blank=True)
    timeout = models.PositiveIntegerField(
        default=limits.CHECK_SECONDS, help_text="The seconds that a check, or a setup, may take."
    )
    needs_approval = models.BooleanField(default=False)
    max_tokens = models.PositiveBigIntegerField(null=True, blank=True)
    tokens = models.PositiveBigIntegerField(default=0, help_text="What its sessions have used.")
    fallback = models.JSONField(
        default=list, blank=True, help_text="Clients that may take over at a usage limit."
    )
    started_at = models.DateTimeField(default=timezone.now)
    stopped_at = models.DateTimeField(null=True, blank=True)

    objects: ClassVar[FleetManager] = FleetManager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["bus"], condition=Q(stopped_at=None), name="one_running_fleet"
            )
        ]

    def __str__(self) -> str:
        return f"team {self.short_id}"

    @property
    def held_because(self) -> str:
        """Return why its agents may start no new task, or ""."""
        if self.max_tokens is None or self.tokens < self.max_tokens:
            return ""
        return f"The team has used {self.tokens:,} tokens, and --max-tokens is {self.max_tokens:,}."


class AgentState(models.TextChoices):
    STARTING = "starting"
    SETUP = "setup"
    RUNNING = "running"
    LIMITED = "limited"
    EXITED = "exited"
    FAILED = "failed"
    STOPPED = "stopped"


# An agent in one of these states has a client, or will get one without a person's help.
ACTIVE = (AgentState.STARTING, AgentState.SETUP, AgentState.RUNNING, AgentState.LIMITED)


class FleetAgent(Identified):
    """One place in a team. It outlasts the sessions that fill it."""

    ID_TYPE = "agt"
    SEEN = viewers.in_project("fleet__bus_id")

    fleet = models.ForeignKey(Fleet, models.CASCADE, related_name="agents", db_index=False)
    name = models.CharField(max_length=limits.NAME_CHARS)
    role = models.CharField(max_length=limits.NAME_CHARS)
    client = models.CharField(max_length=limits.NAME_CHARS)
    folder = models.TextField()
    port = models.PositiveIntegerField(null=True, blank=True)
    state = models.CharField(max_length=8, choices=AgentState, default=AgentState.STARTING)
    trouble = models.TextField(blank=True, help_text="What keeps it from working.")
    is_set_up = models.BooleanField(default=False)
    prompt = models.TextField(blank=True, help_text="What its client has yet to be started with.")
    due_at = models.DateTimeField(default=timezone.now, help_text="When it starts, or started.")
    restarts = models.PositiveSmallIntegerField(default=0, help_text="Its crashes in a row.")
    limited_until = models.JSONField(
        default=dict, blank=True, help_text="For each client, when its usage limit ends."
    )
    has_joined = models.BooleanField(default=False, help_text="A hook of this launch has run.")
    session = models.ForeignKey(Session, models.SET_NULL, null=True, blank=True, related_name="+")
    session_ids = models.JSONField(default=list, blank=True, help_text="All that it has had.")

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["fleet", "name"], name="fleet_agent_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def is_stuck(self) -> bool:
        """Return whether it has trouble that only a person can end."""
        return bool(self.trouble) and self.state in (AgentState.RUNNING, AgentState.FAILED)

    @property
    def has_worktree(self) -> bool:
        return self.folder != self.fleet.root
