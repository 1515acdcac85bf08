"""The request schemas of the wiki's REST routes."""

from typing import Annotated, Literal

from ninja import Schema
from pydantic import Field

from memory.api.base import Limit, Name, Number, Patch, Signed, example
from memory.api.schemas import Files, RevisionNumber, Tags
from memory.core import limits
from memory.serializers import Pool
from memory.wiki import lint
from memory.wiki.serializers import LinkType, PageType

Count = Annotated[int, Field(ge=1, le=limits.ROWS)]
Words = Annotated[str, Field(max_length=limits.PATH_CHARS)]
Body = Annotated[str, Field(max_length=limits.PAGE_CHARS)]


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
    rule: list[lint.RuleName] = Field([], max_length=len(lint.RULES))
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
