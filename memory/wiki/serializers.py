"""The JSON of pages, links and the graph, for `--json` and REST alike."""

from typing import Annotated, Any, Literal, NotRequired

from typing_extensions import TypedDict

from memory import serializers
from memory.core import text
from memory.core.schema import Out, Timestamp, described, one_of
from memory.wiki import models

PageType = Annotated[str, one_of(models.PageType.values)]
LinkType = Annotated[str, one_of(models.LinkType.values)]


class PageOut(serializers.EntryOut):
    type: PageType
    slug: str
    aliases: list[str]
    path: str | None
    uri: str | None
    properties: dict[str, Any]
    tokens: Annotated[int, described("An estimate for the whole body.")]
    freshness: Annotated[str, one_of(["unverified", "verified", "stale"])]
    verified_at: Timestamp | None


def page(row: models.Page) -> PageOut:
    return {
        **serializers.entry(row.entry),
        "type": row.type,
        "slug": row.slug,
        "aliases": row.aliases,
        "path": row.path or None,
        "uri": row.uri or None,
        "properties": row.properties,
        "tokens": row.tokens,
        "freshness": row.freshness,
        "verified_at": text.timestamp(row.verified_at),
    }


class FoundPageOut(PageOut):
    score: NotRequired[serializers.Score]


def found_page(row: models.Page, score: float) -> FoundPageOut:
    return {**page(row), "score": float(f"{score:.4g}")}


class WrittenPageOut(PageOut):
    warnings: NotRequired[serializers.Warnings]


class SavedPageOut(WrittenPageOut):
    created: Annotated[bool, described("False if this very page was there already.")]


class BacklinkOut(Out):
    type: LinkType
    id: str
    title: str
    slug: str


class LinkOut(Out):
    type: LinkType
    id: str | None
    title: str
    slug: str | None
    state: Literal["ok", "wanted", "dangling", "attachment"]


class HeadingOut(Out):
    level: int
    heading: str
    tokens: int


class ShownPageOut(PageOut):
    links: list[LinkOut]
    backlinks: list[BacklinkOut]
    backlink_count: int
    truncated: bool
    shown_tokens: int
    outline: NotRequired[Annotated[list[HeadingOut], described("Only in a peek.")]]


class PageCardOut(Out):
    id: str
    title: str
    slug: str
    type: PageType
    summary: str
    tokens: int


class PageIndexOut(Out):
    text: str
    tokens: int
    pages: list[PageCardOut]
    left_out: int


class ReachedPageOut(PageCardOut):
    link: Annotated[LinkType | None, described("The link by which this page was reached.")]
    direction: Annotated[str, one_of(["in", "out"])] | None


class NeighbourOut(ReachedPageOut):
    distance: int
    via: str


class GraphNodeOut(PageCardOut):
    inbound: int
    outbound: int


# A class cannot have a field called `from`.
GraphEdgeOut = TypedDict("GraphEdgeOut", {"from": str, "to": str, "type": LinkType})
AddedLinkOut = TypedDict(
    "AddedLinkOut",
    {
        "from": str,
        "to": Annotated[str | None, described("Null while the link is wanted.")],
        "title": str,
        "type": LinkType,
    },
)


def added_link(row: models.Link) -> AddedLinkOut:
    to = row.target.entry.uid if row.target else None
    return {"from": row.origin.entry.uid, "to": to, "title": row.name, "type": row.type}


class UnlinkedOut(Out):
    unlinked: int


class GraphOut(Out):
    pages: int
    links: int
    hubs: list[GraphNodeOut]
    orphans: list[GraphNodeOut]
    nodes: NotRequired[Annotated[list[GraphNodeOut], described("Only with `full`.")]]
    edges: NotRequired[Annotated[list[GraphEdgeOut], described("Only with `full`.")]]


class TableOut(Out):
    id: str
    revision: int
    table_index: int
    caption: str | None
    header: list[str]
    rows: list[list[str]]
