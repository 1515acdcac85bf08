from base64 import b64encode
from typing import Annotated

from django.http import HttpRequest
from ninja import Query, Schema
from ninja.pagination import paginate
from pydantic import Field

from memory.accounts.roles import Capability
from memory.api.base import Json, Pages, Reply, one_of
from memory.api.callers import scope_of
from memory.api.guarding import Routes
from memory.api.schemas import Pool
from memory.core import limits
from memory.models.skills import Confidence
from memory.skills import library

router = Routes(tags=["skills"], writes=Capability.WRITE)


class FittingSkill(Reply):
    id: str | None = Field(description="Its entry. A starter has none.")
    name: str
    description: str
    starter: bool
    confidence: Annotated[str, one_of(Confidence.values)] | None
    pool: Pool | None
    stale: bool


class Skill(FittingSkill):
    author: str
    sessions: int = Field(description="How many sessions have used it.")


class SkillFile(Reply):
    path: str
    size: int
    executable: bool
    redacted: bool = Field(description="A secret was taken out of it.")


class WholeSkill(Skill):
    text: str = Field(description="Its SKILL.md.")
    bundle: list[SkillFile]


class WholeFile(SkillFile):
    base64: str


class SkillFilters(Schema):
    q: str = Field("", max_length=limits.QUERY_CHARS, description="Words to search for.")


@router.get("skills", response=list[Skill])
@paginate(Pages)
def list_skills(request: HttpRequest, filters: Query[SkillFilters]) -> list[library.Card]:
    """Earned skills by name, then the starters. With `q`, the best first."""
    here = scope_of(request)
    if filters.q.strip():
        return library.found(here.actor, here.place, filters.q)
    return library.listed(here.actor, here.place)


@router.get("skills/{name}", response=WholeSkill)
def get_skill(request: HttpRequest, name: str) -> Json:
    here = scope_of(request)
    return library.get(here.actor, here.place, name).whole()


@router.get("skills/{name}/file", response=WholeFile)
def get_skill_file(request: HttpRequest, name: str, path: str) -> Json:
    """One file of a skill, byte for byte."""
    here = scope_of(request)
    file = library.get(here.actor, here.place, name).file(path)
    return file.as_json() | {"base64": b64encode(file.content).decode()}
