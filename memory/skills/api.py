"""The REST routes that read skills."""

from base64 import b64encode
from typing import Annotated

from django.http import HttpRequest
from ninja import Query, Schema
from ninja.pagination import paginate
from pydantic import Field

from memory.access.roles import Capability
from memory.api.base import Json, Pagination, Reply
from memory.api.callers import scope_of
from memory.api.permissions import GuardedRouter
from memory.core import limits
from memory.core.schema import one_of
from memory.serializers import Pool
from memory.skills import selectors
from memory.skills.models import Confidence

router = GuardedRouter(tags=["skills"], writes=Capability.WRITE)


class FittingSkill(Reply):
    id: str | None = Field(description="Its entry. A starter has none.")
    name: str
    description: str
    starter: bool
    confidence: Annotated[str, one_of(Confidence.values)] | None
    pool: Pool | None
    stale: bool


class SkillOut(FittingSkill):
    author: str
    sessions: int = Field(description="How many sessions have used it.")


class SkillFileOut(Reply):
    path: str
    size: int
    executable: bool
    redacted: bool = Field(description="A secret was taken out of it.")


class WholeSkill(SkillOut):
    text: str = Field(description="Its SKILL.md.")
    bundle: list[SkillFileOut]


class WholeFile(SkillFileOut):
    base64: str


class SkillFilters(Schema):
    q: str = Field("", max_length=limits.QUERY_CHARS, description="Words to search for.")


@router.get("skills", response=list[SkillOut])
@paginate(Pagination)
def list_skills(request: HttpRequest, filters: Query[SkillFilters]) -> list[selectors.SkillCard]:
    """Earned skills by name, then the starters. With `q`, the best first."""
    here = scope_of(request)
    if filters.q.strip():
        return selectors.found(here.actor, here.place, filters.q)
    return selectors.listed(here.actor, here.place)


@router.get("skills/{name}", response=WholeSkill)
def get_skill(request: HttpRequest, name: str) -> Json:
    here = scope_of(request)
    return selectors.get(here.actor, here.place, name).whole()


@router.get("skills/{name}/file", response=WholeFile)
def get_skill_file(request: HttpRequest, name: str, path: str) -> Json:
    """One file of a skill, byte for byte."""
    here = scope_of(request)
    file = selectors.get(here.actor, here.place, name).file(path)
    return file.as_json() | {"base64": b64encode(file.content).decode()}
