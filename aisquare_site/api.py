"""The REST routes that draw on both memory and the bus: the briefing and recall."""

from typing import Annotated, Literal

from django.http import HttpRequest
from ninja import Query, Schema
from pydantic import Field

from aisquare_site.agents.briefing import compose, previews
from aisquare_site.agents.recall import selectors as recalling
from bus.api.contexts import context_of
from memory.access.roles import Capability
from memory.api.base import Json, Limit, Name
from memory.api.permissions import GuardedRouter
from memory.core import limits, text
from memory.core.schema import Out, described
from memory.entries import selectors
from memory.projects import traffic
from memory.serializers import EntryOut, Kind, Pool, Status

router = GuardedRouter(tags=["briefing and recall"], writes=Capability.WRITE)


class BriefingOut(Out):
    block: str


class RecalledEntryOut(EntryOut):
    id: Annotated[str, described("An entry's or transcript's id, or an undistilled event's.")]
    score: Annotated[float, described("Higher is better.")]
    why: Annotated[str, described("Why it matched.")]  # type: ignore[misc]
    entry_why: Annotated[str | None, described("The reason that was saved with the entry.")]


class RecallOut(Out):
    query: str
    output: Annotated[str, described("The answer as text for a model, quoted and attributed.")]
    results: list[RecalledEntryOut]


class BriefingFilters(Schema):
    role: Name = Field("", description="For a new session with this role.")
    agent: Name = Field("", description="For this agent, which is not sent its own instructions.")


class RecallFilters(Schema):
    q: Annotated[str, Field(min_length=1, max_length=limits.QUERY_CHARS, examples=["deploy"])]
    limit: Limit = Field(recalling.RESULTS, description="At most so many results.")
    pool: Pool | None = None
    kind: Kind | None = None
    status: Status | Literal["all"] | None = Field(
        None, description="By default active ones, and then superseded and failed ones."
    )
    tag: list[Name] = Field([], max_length=limits.TAGS, description="Repeat it to require several.")
    author: str | None = Field(None, description="Part of the author's name.")
    file: str | None = Field(None, description="A path from the top of the repository.")
    pinned: bool = Field(False, description="Only pinned entries.")
    transcripts: bool | None = Field(
        None, description="Only past sessions, or none. By default they follow the entries."
    )


@router.get("briefing", response=BriefingOut)
def get_briefing(request: HttpRequest, filters: Query[BriefingFilters]) -> Json:
    """What your session would be told at its start. Reading it marks nothing as delivered."""
    agent = text.one_line(filters.agent)
    ctx = previews.as_if(context_of(request), role=filters.role, agent=agent)
    return {"block": compose.briefing(ctx).text}


@router.get("recall", response=RecallOut)
def recall(request: HttpRequest, filters: Query[RecallFilters]) -> Json:
    """What best answers a question, by words and meaning, distilled yet or not."""
    narrowing = selectors.EntryFilters(
        tags=filters.tag, **filters.model_dump(exclude={"q", "tag", "limit", "transcripts"})
    )
    ctx = context_of(request)
    found = recalling.recall(
        ctx, filters.q, filters.limit, narrowing, transcripts=filters.transcripts
    )
    traffic.record_lookup(ctx, "recall", (one.entry for one in found.results))
    return found.as_json()
