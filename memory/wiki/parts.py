"""Reads and writes a page's own fields and its links, for sync, imports and exports."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django.db.models import Q, QuerySet

from memory.access.actors import Actor
from memory.core import intake, limits
from memory.exchange.parts import EntryParts, Part
from memory.models import Entry, Kind
from memory.wiki import services
from memory.wiki.models import Link, LinkType, Page, PageType
from memory.wiki.vault import folders

COLUMNS = (*Page.REVISED, "slug", "verified_at")


class PageParts(EntryParts):
    """A part has the `COLUMNS`, and `links`: those made by hand, each a type and a name."""

    kind = Kind.PAGE
    export_marker = folders.MANIFEST
    left_out_hint = "Wiki pages are left out. `aisquare wiki export DIR` writes them."

    def left_out(self) -> Q:
        return Q(kind=Kind.PAGE)

    def read(self, entries: Sequence[Entry]) -> dict[int, dict[str, Any]]:
        keys, links = [entry.pk for entry in entries], defaultdict(list)
        by_hand = Link.objects.filter(origin__in=keys, written=False)
        for key, link_type, name in by_hand.values_list("origin", "type", "name"):
            links[key].append((link_type, name))
        rows = Page.objects.filter(pk__in=keys).values_list("pk", *COLUMNS)
        return {
            key: dict(zip(COLUMNS, values, strict=True), links=sorted(links[key]))
            for key, *values in rows
        }

    def checked(self, entry: Entry, part: Part) -> dict[str, Any]:
        links = {
            (
                intake.choice(link_type, "link type", LinkType.values),
                intake.line(name, "link", required=True),
            )
            for link_type, name in part.get("links", [])[: limits.PAGE_LINKS]
        }
        slug = intake.line(part.get("slug", ""), "slug", most=limits.NAME_CHARS)
        self.assign(entry, part)
        return {**part, "slug": slug, "links": sorted(links)}

    def assign(self, entry: Entry, part: Part) -> None:
        page = Page.of(entry)
        for name in part.keys() & COLUMNS:
            setattr(page, name, part[name])
        page.type = page.type or PageType.CONCEPT

    def replace(self, saved: Sequence[tuple[Entry, Part]]) -> None:
        Link.objects.filter(origin__in=[entry.pk for entry, _ in saved], written=False).delete()
        services.add_links_by_name(
            [
                (Page.of(entry), link_type, name)
                for entry, part in saved
                for link_type, name in part["links"]
            ]
        )

    def add_imported(self, actor: Actor, entry: Entry, part: Part) -> None:
        page = Page.of(entry)
        known = set(page.links.values_list("type", "name"))
        new = [link for link in part["links"] if link not in known]
        services.add_links_by_name([(page, link_type, name) for link_type, name in new])

    def follow_pool(self, entry: Entry) -> None:
        Page.objects.filter(entry=entry).update(scope=entry.scope)

    def name_of(self, entry: Entry) -> str:
        return Page.of(entry).slug

    def namesakes(self, entry: Entry, name: str) -> QuerySet[Entry]:
        holders = Page.objects.filter(scope=entry.scope, live=True, slug=name)
        return Entry.objects.filter(pk__in=holders.values("pk")).exclude(pk=entry.pk)


PARTS = PageParts()
