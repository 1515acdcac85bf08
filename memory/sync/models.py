"""The sync state: `ServerLink`, `Replica` and `Synced` on a client, and the rest on a server."""

from django.db import models
from django.utils import timezone

from memory.core import credentials, stamps
from memory.models.entries import Entry
from memory.models.projects import Project


class ServerLink(models.Model):
    """Marks a project of this home as online, and holds its id on the server."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    profile = models.CharField(max_length=64)
    server_project = models.CharField("the server's id", max_length=28)
    # The login that made the link. Under any other login the project is offline.
    url = models.TextField()
    user = models.CharField(max_length=150)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        db_table = "memory_serverlink"

    def __str__(self) -> str:
        return f"{self.project_id} at {self.url}"

    def login(self) -> credentials.Login:
        return credentials.require(self.profile)

    def is_of(self, login: credentials.Login | None) -> bool:
        return login is not None and (login.url, login.user) == (self.url, self.user)


class Replica(models.Model):
    """How far a client has synced one pool. It is kept after a disconnect and a logout."""

    profile = models.CharField(max_length=64)
    scope = models.CharField(max_length=32)
    user = models.CharField(max_length=150)
    url = models.TextField()
    cursor = models.BigIntegerField(default=0)
    edition = models.CharField(max_length=32, blank=True, help_text="The latest one heard of.")
    capabilities = models.JSONField(default=list, blank=True)
    unscrubbed = models.BooleanField(default=False, help_text="Free pages hold erased text.")
    synced_at = models.DateTimeField(null=True, blank=True)
    problem = models.JSONField(default=dict, blank=True, help_text="Why the last try failed.")

    class Meta:
        db_table = "memory_replica"
        constraints = [
            models.UniqueConstraint(fields=["profile", "scope", "user"], name="replica_once")
        ]

    def __str__(self) -> str:
        return f"{self.scope} at {self.url}"


class Synced(models.Model):
    """The version of one entry that a client and the server last agreed on."""

    class State(models.TextChoices):
        # A held row with no entry was purged here, and the server has not been told yet.
        HELD = "held"
        MISSING = "missing", "On the server, and not saved here"
        PURGED = "purged"
        LEFT = "left", "Withdrawn from here"

    replica = models.ForeignKey(Replica, models.CASCADE, related_name="rows", db_index=False)
    uid = models.CharField(max_length=30)
    entry = models.ForeignKey(Entry, models.SET_NULL, null=True, related_name="+", db_index=False)
    state = models.CharField(max_length=8, choices=State, default=State.HELD)
    stamp = models.CharField(max_length=stamps.CHARS, blank=True, help_text="The entry's, then.")
    base = models.CharField(max_length=stamps.CHARS, blank=True, help_text="The server's stamp.")
    revision = models.PositiveIntegerField(default=0, help_text="The server's.")
    digest = models.CharField(max_length=32, blank=True)
    fingerprint = models.CharField(max_length=32, blank=True)
    unanswered = models.TextField(blank=True, help_text="Marks of versions that may have arrived.")
    wanted = models.BooleanField(default=False, help_text="It is to be fetched.")
    again = models.BooleanField(default=False, help_text="The server may have lost it.")
    refused = models.CharField(max_length=stamps.CHARS, blank=True, help_text="Which version was.")
    reason = models.TextField(blank=True)

    class Meta:
        db_table = "memory_synced"
        verbose_name, verbose_name_plural = "synced entry", "synced entries"
        constraints = [models.UniqueConstraint(fields=["replica", "uid"], name="synced_once")]
        indexes = [models.Index(fields=["entry", "replica"], name="synced_entry")]

    def __str__(self) -> str:
        return self.uid


class Listing(models.Model):
    """An entry's latest position in its pool's feed on the server. It holds no text."""

    class State(models.TextChoices):
        LIVE = "live"
        WITHDRAWN = "withdrawn"
        PURGED = "purged"

    scope = models.CharField(max_length=32)
    uid = models.CharField(max_length=30)
    position = models.BigIntegerField()
    entry = models.ForeignKey(Entry, models.SET_NULL, null=True, related_name="+")
    state = models.CharField(max_length=12, choices=State, default=State.LIVE)
    stamp = models.CharField(max_length=stamps.CHARS)
    revision = models.PositiveIntegerField(default=0)
    fingerprint = models.CharField(max_length=32, blank=True)
    marks = models.TextField(blank=True, help_text="Of the latest versions that it has seen.")

    class Meta:
        db_table = "memory_listing"
        constraints = [models.UniqueConstraint(fields=["scope", "uid"], name="listed_once")]
        indexes = [
            models.Index(fields=["scope", "position"], name="listing_in_order"),
            models.Index(
                fields=["fingerprint"], condition=models.Q(state="purged"), name="listing_purged"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.position}: {self.uid}"


class Edition(models.Model):
    """A random name for one state of a feed, by which clients detect a restored server."""

    name = models.CharField(primary_key=True, max_length=32)
    scope = models.CharField(max_length=32)
    position = models.BigIntegerField()

    class Meta:
        db_table = "memory_edition"
        indexes = [models.Index(fields=["scope", "position"], name="edition_in_order")]

    def __str__(self) -> str:
        return self.name


class Part(models.Model):
    """One piece of a change that is too large for a single request, held by the server."""

    key = models.ForeignKey("accounts.ApiKey", models.CASCADE, related_name="+", db_index=False)
    number = models.PositiveSmallIntegerField()
    uid = models.CharField(max_length=30)
    data = models.TextField()

    class Meta:
        db_table = "memory_part"
        constraints = [models.UniqueConstraint(fields=["key", "number"], name="part_once")]

    def __str__(self) -> str:
        return f"part {self.number} of {self.uid}"
