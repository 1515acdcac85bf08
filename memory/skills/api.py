"""The REST routes that read skills."""

from base64 import b64encode

from django.http import HttpRequest
from ninja import Query, Schema
from ninja.pagination import paginate
from pydantic import Field

from memory.access.roles import Capability
from memory.api.base import Pagination
from memory.api.callers import scope_of
from memory.api.permissions import GuardedRouter
from memory.core import limits
from memory.skills import selectors, serializers

router = GuardedRouter(tags=["skills"], writes=Capability.WRITE)


class SkillFilters(Schema):
    q: str = Field("", max_length=limits.QUERY_CHARS, description="Words to search for.")


@router.get("skills", response=list[serializers.SkillOut])
@paginate(Pagination)
def list_skills(request: HttpRequest, filters: Query[SkillFilters]) -> list[serializers.SkillOut]:
    """Earned skills by name, then the starters. With `q`, the best first."""
    here = scope_of(request)
    if filters.q.strip():
        cards = selectors.found(here.actor, here.place, filters.q)
    else:
        cards = selectors.listed(here.actor, here.place)
    return [serializers.skill_card(card) for card in cards]


@router.get("skills/{name}", response=serializers.WholeSkillOut)
def get_skill(request: HttpRequest, name: str) -> serializers.WholeSkillOut:
    here = scope_of(request)
    return serializers.whole_skill(selectors.get(here.actor, here.place, name))


@router.get("skills/{name}/file", response=serializers.WholeFileOut)
def get_skill_file(request: HttpRequest, name: str, path: str) -> serializers.WholeFileOut:
    """One file of a skill, byte for byte."""
    here = scope_of(request)
    file = selectors.get(here.actor, here.place, name).file(path)
    return {**serializers.skill_file(file), "base64": b64encode(file.content).decode()}
