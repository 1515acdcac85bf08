"""Reports that a project with members is a team's."""

from typing import Any

from django.db.models import QuerySet
from django.dispatch import receiver

from memory import signals
from memory.accounts.models import Membership
from memory.models import Project


@receiver(signals.team_rows_requested)
def memberships(project: Project, **kwargs: Any) -> list[QuerySet[Membership]]:
    return [Membership.objects.filter(project=project)]
