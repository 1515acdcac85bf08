"""The models of a shared bus: Mirror and Outgoing for a member, Performed for the server."""

import secrets

from django.db import models
from django.utils import timezone

from bus.models.sessions import Bus
from memory.access import viewers
from memory.core.errors import AisquareError


def new_machine() -> str:
    return secrets.token_hex(3)


class Mirror(viewers.Guarded):
    """The sync state of this store's copy of a server's bus.

    It is kept when the bus goes offline.
    """

    SEEN = viewers.in_project("bus_id")

    bus = models.OneToOneField(Bus, models.CASCADE, primary_key=True, related_name="+")
    machine = models.CharField(max_length=16, default=new_machine)
    joined_at = models.DateTimeField(null=True, blank=True, help_text="Empty until it is a copy.")
    last_event = models.CharField(max_length=30, blank=True)
    last_task = models.PositiveBigIntegerField(default=0, help_text="By the server's key.")
    as_of = models.DateTimeField(null=True, blank=True, help_text="By the server's clock.")
    tried_at = models.DateTimeField(null=True, blank=True)
    away_since = models.DateTimeField(null=True, blank=True)
    away_code = models.CharField(max_length=64, blank=True)
    away_message = models.TextField(blank=True)
    hangs = models.BooleanField(default=False, help_text="The last try was slow to fail.")

    def __str__(self) -> str:
        return f"copy of {self.bus_id}"

    @property
    def trouble(self) -> AisquareError | None:
        return AisquareError(self.away_code, self.away_message) if self.away_since else None

    def was_tried_within(self, seconds: float) -> bool:
        """Return whether the server was tried this recently.

        A try in the future, by a reset clock, is not.
        """
        return bool(
            self.tried_at and 0 <= (timezone.now() - self.tried_at).total_seconds() < seconds
        )


class Outgoing(viewers.Guarded):
    """A row of the outbox: a report or note that the server has yet to receive."""

    SEEN = viewers.in_project("bus_id")

    bus = models.ForeignKey(Bus, models.CASCADE, related_name="+")
    session_id = models.CharField(max_length=255)
    call = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name = "outgoing report"

    def __str__(self) -> str:
        return f"{self.call['deed']['name']} of {self.session_id}"


class Performed(viewers.Guarded):
    """A member's call that the server carried out, with the outcome to return if it is repeated."""

    SEEN = viewers.in_project()

    id = models.CharField(primary_key=True, max_length=64)
    project_id = models.CharField(max_length=28)
    outcome = models.JSONField(default=dict)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        verbose_name = "performed call"

    def __str__(self) -> str:
        return self.id
