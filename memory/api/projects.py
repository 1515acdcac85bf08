from typing import Any

from django.http import HttpRequest
from ninja.pagination import paginate

from memory.accounts.roles import Capability
from memory.api import schemas
from memory.api.base import Json, Pages
from memory.api.callers import project_named
from memory.api.guarding import Routes
from memory.models import Project

router = Routes(tags=["projects"], writes=Capability.PROJECTS)


@router.get("projects", response=list[schemas.Project])
@paginate(Pages)
def list_projects(request: HttpRequest) -> Any:
    return Project.objects.order_by("name", "pk")


@router.get("projects/{id}", response=schemas.Project)
def get_project(request: HttpRequest, id: str) -> Json:
    """By its name, its id, or either end of its id."""
    return project_named(id).project.as_json()
