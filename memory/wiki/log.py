"""What has happened in a wiki, read from its pages' revisions."""

from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from memory.core import text
from memory.models import Revision
from memory.wiki.lookup import Wiki
from memory.wiki.models import Page


@dataclass(frozen=True)
class PageChange:
    """`title` and `type` are the page's as they are now."""

    id: str
    title: str
    type: str
    revision: int
    action: str
    author: str
    created_at: datetime

    @property
    def line(self) -> str:
        marks = f"{self.type}, revision {self.revision}, by {self.author}"
        return f"{text.ago(self.created_at)}: {self.action} [[{self.title}]] ({marks})"

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"created_at": text.timestamp(self.created_at)}


def latest(wiki: Wiki, limit: int, page: Page | None = None) -> list[PageChange]:
    """Newest first, with the changes to pages that have been removed."""
    revisions = Revision.objects.filter(entry__page__scope__in=wiki.scopes)
    if page:
        revisions = revisions.filter(entry=page.pk)
    of_page = ("entry__uid", "entry__page__title", "entry__page__type")
    rows = revisions.values_list(*of_page, "number", "action", "author", "created_at")
    return [PageChange(*row) for row in rows.order_by("-created_at", "-pk")[:limit]]
