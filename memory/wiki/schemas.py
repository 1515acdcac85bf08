"""The request and response schemas of the wiki's REST routes."""

from typing import Annotated, Literal

from ninja import Schema
from pydantic import Field

from memory.api.base import Json, Limit, Name, Number, Patch, Reply, Signed, example
from memory.api.schemas import EntryOut, Files, RevisionNumber, Score, Tags, Warnings
from memory.core import limits
from memory.core.schema import Timestamp, one_of
from memory.serializers import Pool
from memory.wiki import lint, models

PageType = Annotated[str, one_of(models.PageType.values)]
LinkType = Annotated[str, one_of(models.LinkType.values)]
Rule = Annotated[str, one_of(lint.RULES)]
Count = Annotated[int, Field(ge=1, le=limits.ROWS)]
Words = Annotated[str, Field(max_length=limits.PATH_CHARS)]
Body = Annotated[str, Field(max_length=limits.PAGE_CHARS)]


class PageOut(EntryOut):
    type: PageType
    slug: str
    aliases: list[str]
    path: str | None
    uri: str | None
    properties: Json
    tokens: int = Field(description="An estimate for the whole body.")
    freshness: Literal["unverified", "verified", "stale"]
    verified_at: Timestamp | None


class FoundPage(PageOut):
    score: Score = None


class WrittenPage(PageOut):
    warnings: Warnings = []


class SavedPage(WrittenPage):
    created: bool = Field(description="False if this very page was there already.")


class Backlink(Reply):
    type: LinkType
    id: str
    title: str
    slug: str


class LinkOut(Reply):
    type: LinkType
    id: str | None
    title: str
    slug: str | None
    state: Literal["ok", "wanted", "dangling", "attachment"]


class HeadingOut(Reply):
    level: int
    heading: str
    tokens: int


class ShownPage(PageOut):
    links: list[LinkOut]
    backlinks: list[Backlink]
    backlink_count: int
    truncated: bool
    shown_tokens: int
    outline: list[HeadingOut] = Field([], description="Only in a peek.")


class PageCardOut(Reply):
    id: str
    title: str
    slug: str
    type: PageType
    summary: str
    tokens: int


class Stop(PageCardOut):
    link: LinkType | None = Field(description="The link by which this page was reached.")
    direction: Literal["in", "out"] | None


class Neighbour(Stop):
    distance: int
    via: str


class GraphNodeOut(PageCardOut):
    inbound: int
    outbound: int


class Edge(Reply):
    origin: str = Field(alias="from")
    to: str
    type: LinkType


class Graph(Reply):
    pages: int
    links: int
    hubs: list[GraphNodeOut]
    orphans: list[GraphNodeOut]
    nodes: list[GraphNodeOut] = Field([], description="Only with `full`.")
    edges: list[Edge] = Field([], description="Only with `full`.")


class PageIndexOut(Reply):
    text: str
    tokens: int
    pages: list[PageCardOut]
    left_out: int


class LintFindingOut(Reply):
    kind: Rule
    id: str
    title: str
    slug: str
    detail: str
    other: Json | None = Field(description="The id and title of the page that says otherwise.")


class Findings(Reply):
    findings: list[LintFindingOut]
    counts: dict[str, int] = Field(description="By rule, whatever `limit` and `offset` are.")


class TableOut(Reply):
    id: str
    revision: int
    table_index: int
    caption: str | None
    header: list[str]
    rows: list[list[str]]


class Linked(Reply):
    origin: str = Field(alias="from")
    to: str | None = Field(description="Null while the link is wanted.")
    title: str
    type: LinkType


class Unlinked(Reply):
    unlinked: int


class PageFilters(Schema):
    q: str = Field("", max_length=limits.QUERY_CHARS, description="Words or a whole question.")
    type: PageType | None = None
    tag: list[Name] = Field([], max_length=limits.TAGS, description="Repeat it to require several.")


class PagePartFilters(Schema):
    peek: bool = Field(False, description="Only the outline, the opening and the links.")
    section: Words | None = Field(None, description="A heading, or `Outer > Inner`.")
    max_tokens: Count | None = None
    embed: bool = Field(False, description="Put each `![[page]]` in its place.")


class LintFilters(Schema):
    rule: list[Rule] = Field([], max_length=len(lint.RULES))
    limit: Limit = 100
    offset: Number = 0


class NewPage(Signed):
    model_config = example(title="Checkout", text="Takes the basket to the [[Gateway]].")

    title: str = Field(min_length=1)
    text: str = ""
    type: PageType | None = None
    pool: Pool | None = Field(None, description="By default the project's.")
    tags: Tags = []
    aliases: Tags = []
    files: Files = []
    uri: str = Field("", description="Where a source came from.")
    local: bool = False


class RevisionIn(Signed):
    revision: RevisionNumber | None = Field(
        None, description="The revision that you read. If there is a later one, the answer is 409."
    )


class PageChanges(Patch, RevisionIn):
    model_config = example(text="Takes the basket to the [[Gateway]], once.", revision=1)

    title: str | None = None
    text: str | None = None
    type: PageType | None = None
    tags: Tags | None = None
    add_tags: Tags | None = None
    remove_tags: Tags | None = None
    aliases: Tags | None = None
    files: Files | None = None


class RenameIn(RevisionIn):
    model_config = example(title="Payment Gateway")

    title: str


class SectionEdit(RevisionIn):
    model_config = example(section="Open points", text="None.")

    section: Words = Field(description="A heading, or `Outer > Inner`.")
    text: Body
    append: bool = False


class Replacement(RevisionIn):
    model_config = example(find="twice", replace="three times")

    find: Body = Field(description="It must be there once, unless `occurrence` or `all` is given.")
    replace: Body
    occurrence: Count | None = None
    all: bool = False


class TableEdit(RevisionIn):
    model_config = example(action="set", row="Abroad", col="Cents", value="1590")

    action: Literal["set", "add-row", "rm-row", "add-col", "rm-col", "rename-col"]
    row: Words | None = Field(None, description="Its first cell, or its number from 0.")
    col: Words | None = Field(None, description="Its header, or its number from 0.")
    value: Body | None = None
    cells: list[Body] | None = None
    name: Words | None = Field(None, description="The header, for add-col and rename-col.")
    at: Number | None = None
    align: Literal["left", "right", "center"] | None = None
    caption: Words | None = Field(None, description="Of several tables, the heading above one.")
    table_index: Number | None = None


class LinkIn(Signed):
    model_config = example(to="Gateway", type="part-of")

    to: str = Field(description="A page, or the title of one to come.")
    type: LinkType | None = None
