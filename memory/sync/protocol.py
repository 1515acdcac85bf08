"""The messages that a sync client and the server exchange.

Text sizes are checked later, by the services, so that one bad entry does not fail its batch.
"""

import hashlib
from enum import StrEnum
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from memory.core import limits, stamps

# Microseconds since 1970, up to the year 2255.
Moment = Annotated[int, Field(ge=0, le=2**53 - 1)]
Count = Annotated[int, Field(ge=0, le=2**31 - 1)]
Id = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,30}$")]
Stamp = Annotated[str, Field(pattern=stamps.PATTERN)]
Token = Annotated[str, Field(pattern=r"^[0-9a-f-]{0,64}$")]

# An error has this `ref` when the server does not know the client's last edition.
RESTORED = "restored"
AUTHORSHIP = ("user", "author", "author_kind", "session_id")
_BOOKKEEPING = ("stamp", "revision", "digest", "changed_by", "overruled")


class Message(BaseModel):
    """The base of all messages. It ignores unknown fields, so machines can upgrade one by one."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    def wire(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)


class RulePart(Message):
    category: str = ""
    on_command: list[str] = []
    on_path: list[str] = []
    blocks: bool = False
    advised_by: str = ""

    @property
    def acts(self) -> bool:
        return bool(self.on_command or self.on_path)

    @property
    def reach(self) -> tuple[object, ...]:
        return self.on_command, self.on_path, self.blocks


class PagePart(Message):
    type: str
    slug: str = ""
    aliases: list[str] = []
    path: str = ""
    uri: str = ""
    front_matter: str = ""
    verified_at: Moment | None = None
    links: list[tuple[str, str]] = Field(
        default=[], description="Those made by hand: a type and a name."
    )


class FilePart(Message):
    path: str
    content: bytes = b""
    executable: bool = False
    redacted: bool = False


class SkillPart(Message):
    files: list[FilePart]
    confidence: str = "low"
    earned_by: str = ""


class OverruledVersion(Message):
    """A version of an entry that lost a conflict to a later one."""

    text: str
    attributes: dict[str, str | bool | list[str]]
    author: str


class SyncRecord(Message):
    """A whole entry. `author` is written as it is stored on the machine of `user`."""

    id: Id
    text: str
    user: str
    created_at: Moment
    updated_at: Moment
    stamp: Stamp
    kind: str = "note"
    status: str = "active"
    # Packed with the flag of a warning. See `memory.models.headings`.
    title: str = ""
    why: str = ""
    tags: list[str] = []
    files: list[str] = []
    pinned: bool = False
    superseded_by: Id | None = None
    author: str = "user"
    author_kind: str = "person"
    session_id: str = ""
    source: str = "cli"
    task_uid: str = ""
    event_uid: str = ""
    outcome: str = ""
    agent: str = ""
    action: str = ""
    chatter: bool = False
    aged: bool = False
    needs_review: bool = False
    clashed: bool = False
    rule: RulePart | None = None
    page: PagePart | None = None
    skill: SkillPart | None = None
    # Only the server fills these in.
    revision: Count = 0
    digest: Token = ""
    changed_by: str = ""
    overruled: list[OverruledVersion] = []

    @property
    def words(self) -> tuple[object, ...]:
        """Return the fields that the entry's author is responsible for."""
        return self.text, self.title, self.why, self.skill and self.skill.files

    @property
    def is_standing(self) -> bool:
        return self.pinned or (self.kind == "rule" and self.status == "active")

    def essence(self) -> str:
        """Return a digest of the content, leaving out flags that are set in passing."""
        said = self.text, self.title, self.why, self.kind, self.status, self.tags, self.files
        whole = hashlib.sha256(repr((said, self.pinned, self.superseded_by)).encode())
        if self.rule:
            whole.update(repr((self.rule.category, self.rule.reach)).encode())
        if self.page:
            whole.update(self.page.model_dump_json(exclude={"slug", "verified_at"}).encode())
        for file in self.skill.files if self.skill else ():
            whole.update(f"{file.path!r}{file.executable}{len(file.content)}".encode())
            whole.update(file.content)
        return whole.hexdigest()[:32]

    def matches(self, other: "SyncRecord", *but_for: str) -> bool:
        """Return whether the records are equal, apart from bookkeeping and the fields `but_for`."""
        ignored = dict.fromkeys((*_BOOKKEEPING, *but_for))
        return vars(self) | ignored == vars(other) | ignored

    def but(self, **changes: Any) -> "SyncRecord":
        """Return a copy with these fields changed."""
        return self.model_copy(update=changes)


class PushedChange(Message):
    record: SyncRecord
    age: Moment | None = Field(
        default=None, description="In microseconds. None: `base`, sent again."
    )
    base: Stamp | None = Field(
        default=None, description="The server's version that it was made from."
    )
    base_revision: Count = 0
    base_digest: Token = ""
    unanswered: list[Token] = Field(
        default=[], description="Marks of versions sent since, with no reply."
    )
    unanswered_digests: list[Token] = []
    after_restore: bool = False
    displaces: bool = Field(
        default=False, description="Its sender took this text from another entry."
    )


class Departure(Message):
    id: Id
    how: Literal["purged", "withdrawn"]


class Result(StrEnum):
    SAVED = "saved"
    # The change conflicted with one from another machine, and was the later (PREVAILED) or the
    # earlier (OVERRULED).
    PREVAILED = "prevailed"
    OVERRULED = "overruled"
    # The server has a later version that already includes the change.
    OUTDATED = "outdated"
    MERGED = "merged"
    PURGED = "purged"
    WITHDRAWN = "withdrawn"
    REFUSED = "refused"


class ChangeOutcome(Message):
    id: Id
    result: Result
    stamp: Stamp | None = None
    digest: Token = ""
    revision: Count = Field(
        default=0, description="0 unless the server holds exactly what was sent."
    )
    into: Id | None = Field(default=None, description="The entry that it was merged into.")
    reason: str = ""
    is_policy: bool = Field(default=False, description="Refused for good: take the server's.")


class PoolRequest(Message):
    project: Id | None = Field(default=None, description="None: your user pool.")
    edition: Token = Field(default="", description="The latest that you have heard of.")


class PushRequest(PoolRequest):
    changes: list[PushedChange] = Field(default=[], max_length=limits.SYNC_BATCH)
    departures: list[Departure] = Field(default=[], max_length=limits.SYNC_BATCH)
    parts: Token = Field(default="", description="The SHA-256 of one more change, sent in parts.")


class PushResponse(Message):
    edition: Token
    outcomes: list[ChangeOutcome]


class PartRequest(PoolRequest):
    id: Id
    number: int = Field(ge=0, lt=limits.SYNC_PARTS)
    data: str = Field(max_length=limits.SYNC_PART_CHARS, pattern=r"^[ -~]*$")


class FeedRequest(PoolRequest):
    after: Moment = 0


class FeedResponse(Message):
    edition: Token
    cursor: Moment
    left: Count
    items: list[tuple[Id, str, Stamp, Count]] = Field(description="Id, state, stamp, revision.")
    capabilities: list[str]


class FetchRequest(PoolRequest):
    ids: list[Id] = Field(max_length=limits.SYNC_BATCH)


class FetchResponse(Message):
    records: list[SyncRecord]
    more: list[Id] = Field(description="Those that did not fit in this reply.")


class RepositoryIdentity(Message):
    name: str = Field(max_length=255)
    remote: str = Field(default="", max_length=limits.PATH_CHARS)
    first_commit: Token = ""
    folder: Token = Field(default="", description="The digest of a remote that is a folder.")
    project: str = Field(
        default="", max_length=255, description="Join this one, whatever its repository."
    )

    @property
    def is_recognisable(self) -> bool:
        return bool(self.remote or self.first_commit or self.folder)


def folder_digest(path: str) -> str:
    return hashlib.sha256(path.encode(errors="replace")).hexdigest()[:32]


class MatchedProject(Message):
    id: Id
    name: str
    created: bool
