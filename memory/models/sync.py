from django.db import models
from django.utils import timezone

from memory.core import credentials
from memory.models.projects import Project


class ServerLink(models.Model):
    """That a project of this home is online, and what the server calls it."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    profile = models.CharField(max_length=64)
    server_project = models.CharField("the server's id", max_length=28)
    # Whose link it is. Under any other login the project is offline.
    url = models.TextField()
    user = models.CharField(max_length=150)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.project_id} at {self.url}"

    def login(self) -> credentials.Login:
        return credentials.require(self.profile)

    def is_of(self, login: credentials.Login | None) -> bool:
        return login is not None and (login.url, login.user) == (self.url, self.user)
