"""Defines the REST routes that map, search and show a project's code."""

from typing import Annotated

from django.http import HttpRequest
from ninja import Query, Schema
from pydantic import Field

from memory.access.roles import Capability
from memory.api.base import Limit
from memory.api.callers import scope_of
from memory.api.permissions import GuardedRouter
from memory.core import limits
from snapshots import excerpts, lookup, maps, serializers

router = GuardedRouter(tags=["code"], writes=Capability.WRITE)


class MapWanted(Schema):
    budget: int = Field(limits.MAP_TOKENS, ge=limits.MAP_MIN_TOKENS, le=limits.MAP_MAX_TOKENS)
    task: str | None = Field(
        None,
        alias="for",
        max_length=limits.QUERY_CHARS,
        description="Rank by this task. By default, by the one that your session has claimed.",
    )


class SymbolWanted(Schema):
    symbol: Annotated[str, Field(min_length=1, max_length=limits.TITLE_CHARS, examples=["Cart"])]
    limit: Limit = lookup.LIMIT


class FileWanted(Schema):
    path: str = Field(
        min_length=1,
        max_length=limits.PATH_CHARS,
        description="From the top of the project, and perhaps :SYMBOL, :LINE or :FIRST-LAST.",
        examples=["README.md"],
    )


@router.get("snapshot/map", response=serializers.CodeMapOut)
def snapshot_map(request: HttpRequest, filters: Query[MapWanted]) -> serializers.CodeMapOut:
    """The most important files and signatures that fit a budget of tokens."""
    return serializers.code_map(maps.draw_for(scope_of(request), filters.task, filters.budget))


@router.get("snapshot/find", response=serializers.DefinitionsOut)
def snapshot_find(request: HttpRequest, filters: Query[SymbolWanted]) -> serializers.DefinitionsOut:
    """Where a function, class or heading is defined."""
    return serializers.definitions(
        lookup.find(scope_of(request).place, filters.symbol, filters.limit)
    )


@router.get("snapshot/show", response=serializers.ExcerptOut)
def snapshot_show(request: HttpRequest, filters: Query[FileWanted]) -> serializers.ExcerptOut:
    """A file or a part of it. Files that are ignored or hold secrets are not found."""
    return serializers.excerpt(excerpts.show(scope_of(request).place, filters.path))
