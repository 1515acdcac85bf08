"""Defines the REST routes that map, search and show a project's code."""

from typing import Annotated

from django.http import HttpRequest
from ninja import Query, Schema
from pydantic import Field

from aisquare_site.agents.briefing import codemap
from memory.access.roles import Capability
from memory.api.base import Json, Limit, Reply
from memory.api.callers import scope_of
from memory.api.permissions import GuardedRouter
from memory.core import limits
from snapshots import excerpts, lookup

router = GuardedRouter(tags=["code"], writes=Capability.WRITE)


class CodeSymbol(Reply):
    name: str
    qualified: str = Field(description="With what holds it, as in Cart.total.")
    kind: str
    line: int
    end_line: int
    signature: str


class PlacedSymbol(CodeSymbol):
    path: str


class Outline(Reply):
    path: str
    symbols: list[CodeSymbol]


class Estimated(Reply):
    token_count: int
    tokens_estimated: bool = Field(description="Always true: no model's tokenizer is asked.")


class CodeMap(Estimated):
    output: str = Field(description="The map as text for a model.")
    task: str | None
    budget: int
    file_count: int = Field(description="Of the whole checkout.")
    files: list[Outline] = Field(description="Best first.")


class Definitions(Reply):
    query: str
    output: str = Field(description="The answer as text for a model.")
    total: int
    symbols: list[PlacedSymbol]
    mentioned_in: list[str] = Field(description="The other files that have the name most often.")
    similar: list[str] = Field(description="Names that may have been meant, if none was found.")


class LineSpan(Reply):
    line: int
    end_line: int


class Excerpt(Outline, Estimated):
    content: str = Field(description="Redacted, with a line feed after each line.")
    spans: list[LineSpan]
    line_count: int = Field(description="Of the whole file.")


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


@router.get("snapshot/map", response=CodeMap)
def snapshot_map(request: HttpRequest, filters: Query[MapWanted]) -> Json:
    """The most important files and signatures that fit a budget of tokens."""
    return codemap.map_for(scope_of(request), filters.task, filters.budget).as_json()


@router.get("snapshot/find", response=Definitions)
def snapshot_find(request: HttpRequest, filters: Query[SymbolWanted]) -> Json:
    """Where a function, class or heading is defined."""
    return lookup.find(scope_of(request).place, filters.symbol, filters.limit).as_json()


@router.get("snapshot/show", response=Excerpt)
def snapshot_show(request: HttpRequest, filters: Query[FileWanted]) -> Json:
    """A file or a part of it. Files that are ignored or hold secrets are not found."""
    return excerpts.show(scope_of(request).place, filters.path).as_json()
