"""What sets a wiki page apart from a plain entry.

Every hook loads this module, so it imports the rest of the wiki only when a page is written.
"""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from django.db.models import Q

from memory.access import viewers
from memory.access.actors import Actor
from memory.core import text
from memory.kinds import EntryKind, EntryWrite
from memory.models import Entry, Kind, Revision
from memory.wiki.models import Page


class PageKind(EntryKind):
    def normalise(self, entry: Entry) -> None:
        from memory.wiki import sidetables

        sidetables.normalise(entry)

    def fingerprint(self, entry: Entry) -> str:
        """Return a digest that includes the page's names, since many pages may have one body."""
        whole = "\0".join([entry.title, Page.of(entry).path, entry.text])
        return hashlib.sha256(whole.encode()).hexdigest()[:32]

    def details(self, entry: Entry) -> dict[str, Any]:
        return {name: getattr(Page.of(entry), name) for name in Page.REVISED}

    def set_details(self, entry: Entry, values: Mapping[str, Any]) -> None:
        for name, value in values.items():
            setattr(Page.of(entry), name, value)

    def restore(self, write: EntryWrite, revision: Revision) -> None:
        from memory.wiki import renames

        renames.restore_revision(Page.of(write.entry), revision)

    def prepare_copy(self, write: EntryWrite, stored: Entry) -> None:
        Page(entry=write.entry, **self.details(write.copy_of or stored))

    def check_new(self, entry: Entry) -> None:
        from memory.wiki import duplicates

        duplicates.check(Page.of(entry))

    @contextmanager
    def saving(self, actor: Actor, writes: Sequence[EntryWrite], action: str) -> Iterator[None]:
        from memory.wiki import sidetables

        yield
        with viewers.every_row():
            sidetables.after_save(actor, writes, action)

    def announcement(self, entry: Entry) -> str:
        if entry.pinned:
            return ""
        return f"`aisquare wiki show {entry.short_id} --peek`: {entry.title}"

    def overview(self, count: int) -> str:
        return (
            f"The wiki has {text.count(count, 'page')}: `aisquare wiki index --budget 500`, "
            "`wiki search WORDS`, `wiki show TITLE --peek`."
        )

    def search_words(self, entry: Entry) -> str:
        return entry.page.other_words() if hasattr(entry, "page") else ""

    def search_fields(self) -> list[str]:
        return ["page__aliases", "page__properties"]

    def unlisted(self) -> Q:
        return Q(kind=Kind.PAGE)
