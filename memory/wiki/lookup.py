"""Defines `Wiki`, which finds the pages that an actor sees in a project."""

from dataclasses import dataclass, field

from django.db.models import QuerySet

from memory.access.actors import Actor
from memory.core import ids, intake, limits, text
from memory.core.errors import AisquareError
from memory.models import Entry, Kind, Tag
from memory.models.entries import scope_of
from memory.models.lookup import by_ref
from memory.projects import places
from memory.wiki import names
from memory.wiki.models import Link, Page, PageType

NEAR = 3


@dataclass(frozen=True)
class Wiki:
    """Holds the pages of one project together with those of the actor's user pool."""

    actor: Actor
    place: places.Place
    # What the actor should be told about the pages that were saved here.
    warnings: list[str] = field(default_factory=list, compare=False)

    @property
    def scopes(self) -> tuple[str, str]:
        return self.place.project.pk, scope_of(self.actor.user_id, None)

    def pages(self, page_type: str | None = None, tags: list[str] | None = None) -> QuerySet[Page]:
        """Return the active pages, optionally only those of a type or with all of `tags`."""
        pages = Page.objects.filter(scope__in=self.scopes, live=True)
        if page_type:
            pages = pages.filter(type=intake.choice(page_type, "page type", PageType.values))
        for tag in tags or ():
            # Obsidian takes a tag with or without its `#`.
            name = intake.line(tag, "tag").casefold().removeprefix("#")
            tagged = Tag.objects.filter(name__in=[name, f"#{name}"])
            pages = pages.filter(pk__in=tagged.values("entry_id"))
        return pages

    def entries(self) -> QuerySet[Entry]:
        """Return the pages' entries, whatever their status."""
        return Entry.objects.filter(scope__in=self.scopes, kind=Kind.PAGE)

    def links(self) -> QuerySet[Link]:
        """Return the links that start at active pages."""
        return Link.objects.filter(origin__scope__in=self.scopes, origin__live=True)

    def called(self, name: str) -> names.NameMatch:
        """Return the pages that a link to `name` would lead to."""
        name = text.one_line(name[: limits.PATH_CHARS])
        return names.NameResolver([names.key_of(name)], self.scopes).meaning(name, self.scopes)

    def find(self, ref: str, *, removed: bool = False) -> Page:
        """Return the page with this title, path, alias, slug or id.

        With `removed`, a page that is not active is returned too.
        """
        ref = text.one_line(ref[: limits.PATH_CHARS])
        name = ref[2:-2] if ref.startswith("[[") and ref.endswith("]]") else ref
        meant = self.called(name)
        found = [] if meant.heading else meant.pages
        if len(found) > 1 and found[0].live:
            by_slug = [page for page in found if page.slug == ref]
            if not by_slug:
                slugs = ", ".join(page.slug for page in found[:5])
                message = f"{ref!r} fits more than one page. Name one by its slug: {slugs}."
                raise AisquareError("ambiguous_id", message, ref)
            found = by_slug
        key = found[-1].pk if found else self._by_id(ref)
        page = Page.objects.select_related("entry").defer("statements").get(pk=key)
        if not (page.live or removed):
            state, undo = page.entry.status, f"aisquare context restore {page.entry.short_id}"
            raise AisquareError("not_found", f"{page.title!r} is {state}. Undo with `{undo}`.", ref)
        return page

    def _by_id(self, ref: str) -> int:
        """Return the key of the page with this id, or raise with similar titles.

        A short `ref` is not tried as an id, since it is more likely a mistyped title.
        """
        try:
            if len(ref) >= ids.SHORT_LENGTH - 2:
                return by_ref(self.entries().only("uid"), ref, "aisquare wiki list").pk
        except AisquareError as problem:
            if problem.code != "not_found":
                raise
        near = self.pages().filter(title__icontains=ref[:40]).values_list("title", flat=True)
        offer = " or ".join(map(repr, near[:NEAR]))
        advice = f"Did you mean {offer}?" if offer else "See `aisquare wiki search` or `wiki list`."
        raise AisquareError("not_found", f"No page is called {ref[:100]!r}. {advice}", ref)
