"""The request bodies and filters of the routes for entries."""

from typing import Annotated

from ninja import Schema
from pydantic import Field

from memory import models
from memory.api.base import LARGEST_NUMBER, Name, Order, Patch, Signed, example
from memory.core import limits
from memory.core.schema import one_of
from memory.entries.selectors import ANY_STATUS
from memory.serializers import Kind, Outcome, Pool

RevisionNumber = Annotated[int, Field(ge=1, le=LARGEST_NUMBER)]
Tags = Annotated[list[str], Field(max_length=limits.TAGS)]
Files = Annotated[
    list[str],
    Field(max_length=limits.FILES, description="PATH[:SYMBOL], from the repository's top."),
]


class EntryQuery(Schema):
    q: str = Field("", max_length=limits.QUERY_CHARS, description="Words or a whole question.")
    pool: Pool | None = None
    kind: Kind | None = None
    status: Annotated[str, one_of([*models.Status.values, ANY_STATUS])] | None = Field(
        None, description="By default active ones, and with `q` also those archived for their age."
    )
    tag: list[Name] = Field([], max_length=limits.TAGS, description="Repeat it to require several.")
    author: str | None = Field(None, description="Part of the author's name.")
    file: str | None = Field(None, description="A path from the top of the repository.")
    agent: str | None = None
    action: str | None = None
    outcome: Outcome | None = None
    since: str | None = Field(None, description="A timestamp, a day, or a span such as 7d.")
    until: str | None = Field(None, description="The same. A day counts to its end.")
    pinned: bool = Field(False, description="Only pinned entries.")
    order: Order = Field("oldest", description="Which come first, when there is no `q`.")


class NewEntry(Signed):
    model_config = example(text="Prices are stored in cents", tags=["money"])

    text: str = Field(min_length=1)
    pool: Pool | None = Field(None, description="By default, the server's `default_pool`.")
    kind: Kind | None = None
    title: str | None = None
    tags: Tags = []
    files: Files = []
    pinned: bool = Field(False, description="Only a person can pin, so true is refused.")
    local: bool = False
    agent: str | None = Field(None, description="Who did it. The author stays the caller.")
    action: str | None = Field(None, description="What was done. It makes the kind activity.")
    why: str | None = None
    outcome: Outcome | None = None
    supersedes: str | None = Field(None, description="The id of the entry that it replaces.")


class EntryPatch(Patch):
    model_config = example(text="Staging is on port 8081", add_tags=["infra"])

    text: str | None = None
    title: str | None = None
    why: str | None = None
    kind: Kind | None = None
    pool: Pool | None = None
    tags: Tags | None = None
    add_tags: Tags | None = None
    remove_tags: Tags | None = None
    files: Files | None = None
    pinned: bool | None = None
    local: bool | None = None
    revision: RevisionNumber | None = Field(
        None, description="The revision that you read. If there is a later one, the answer is 409."
    )


class RestoreIn(Signed):
    revision: RevisionNumber | None = Field(None, description="Bring back this revision's words.")
