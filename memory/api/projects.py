"""The REST routes for projects."""

from typing import Any

from django.http import HttpRequest
from ninja.pagination import paginate

from memory import serializers
from memory.access.roles import Capability
from memory.api.base import Pagination
from memory.api.callers import project_named
from memory.api.permissions import GuardedRouter
from memory.models import Project

router = GuardedRouter(tags=["projects"], writes=Capability.PROJECTS)


@router.get("projects", response=list[serializers.ProjectOut])
@paginate(Pagination)
def list_projects(request: HttpRequest) -> Any:
    return Project.objects.order_by("name", "pk")


@router.get("projects/{id}", response=serializers.ProjectOut)
def get_project(request: HttpRequest, id: str) -> serializers.ProjectOut:
    """By its name, its id, or either end of its id."""
    return serializers.project(project_named(id).project)
