"""Rewrites links when a page is renamed, or when an old revision is restored."""

import posixpath
import re
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from urllib.parse import quote

from memory.access import viewers
from memory.access.actors import Actor
from memory.core import text
from memory.entries import storage
from memory.exchange import slugs
from memory.models import Revision
from memory.wiki import markup, names, parser
from memory.wiki.models import Link, Page, PageType

RELINKED = "relinked"
_UNQUOTABLE = re.compile(r"[\"'\\]")

# Each link that must change, with the `#heading` after the page's name.
_Found = list[tuple[markup.Mention, str]]


@dataclass
class LinkRewriter:
    """Holds the links to a page that is being renamed, to rewrite them afterwards."""

    actor: Actor
    page: Page
    # Maps each linking page's key to the links in its front matter and in its body.
    found: dict[int, tuple[_Found, _Found]] = field(default_factory=dict)

    def rewrite(self) -> None:
        """Save the linking pages. Call once the page is saved under its new names."""
        resolver = names.NameResolver(names.keys_of(self.page))
        for key, (in_head, in_body) in self.found.items():
            is_own = key == self.page.pk
            origin = self.page if is_own else Page.objects.select_related("entry").get(pk=key)
            entry, name = origin.entry, self._name_for(origin, resolver)
            before = storage.state_of(entry)
            quotable = self.page.slug if _UNQUOTABLE.search(name) else name
            origin.front_matter = self._rewritten(origin, origin.front_matter, in_head, quotable)
            entry.text = self._rewritten(origin, entry.text, in_body, name)
            if storage.state_of(entry) != before:
                storage.update(self.actor, storage.normalise(entry), RELINKED)

    def _name_for(self, origin: Page, resolver: names.NameResolver) -> str:
        """Return the name for a link from `origin`: the title, or else the path or the slug."""
        scopes, folder = names.scopes_seen_by(origin), posixpath.dirname(origin.path)
        for name in filter(None, (self.page.title, self.page.path.removesuffix(".md"))):
            meant = resolver.meaning(name, scopes, folder).pages
            if meant == [self.page] and markup.can_name(name):
                return name
        return self.page.slug

    def _rewritten(self, origin: Page, words: str, found: _Found, name: str) -> str:
        file = self.page.path or names.file_for(self.page.title)
        file = posixpath.relpath(f"/{file}", f"/{posixpath.dirname(origin.path)}")
        edits = [
            (one.name_span, name + heading if one.is_wikilink else quote(file + heading, "/#"))
            for one, heading in found
        ]
        return markup.spliced(words, edits)


def prepare(actor: Actor, page: Page) -> LinkRewriter:
    """Find the links to a page while its old names still resolve, and reset its slug and file."""
    rewriter, resolver = LinkRewriter(actor, page), _resolver_of_old_names(page)
    title, (folder, file) = page.entry.title, posixpath.split(page.path)
    if text.folded(file) == text.folded(names.file_for(page.title)):
        page.path = posixpath.join(folder, names.file_for(title))
    inbound = Link.objects.filter(target=page, written=True).values("origin_id")
    # The actor may neither change nor learn of another user's private page.
    with viewers.viewing(viewers.current()):
        origins = Page.objects.filter(pk__in=inbound).select_related("entry")
    for origin in origins:
        in_head = _links_losing_name(page, origin, parser.in_front_matter(origin), resolver)
        in_body = _links_losing_name(page, origin, markup.mentions(origin.entry.text), resolver)
        is_fixed = origin.entry.is_standing and not actor.is_person
        if origin.type == PageType.SOURCE or is_fixed or _has_wider_audience(origin, page):
            # This page's text may not be changed, so the old name stays as an alias.
            said = (one.name.removesuffix(heading) for one, heading in [*in_head, *in_body])
            page.aliases = list(dict.fromkeys([*page.aliases, *said]))
        else:
            rewriter.found[origin.pk] = in_head, in_body
    page.slug = ""
    made = Link.objects.filter(target=page, written=False).select_related("origin__entry")
    kept = {link.pk: link.name for link in made if _has_wider_audience(link.origin, page)}
    page.aliases = list(dict.fromkeys([*page.aliases, *kept.values()]))
    by_hand = made.exclude(pk__in=kept)
    storage.touch(*by_hand.values_list("origin_id", flat=True))
    by_hand.update(name=title, key=names.key_of(title))
    return rewriter


def _has_wider_audience(origin: Page, page: Page) -> bool:
    """Return whether `origin` reaches people or machines that must not see `page`'s title."""
    if origin.entry.local:
        return False
    return page.entry.local or origin.entry.scope != page.entry.scope


def _resolver_of_old_names(page: Page) -> names.NameResolver:
    return names.NameResolver(list(page.names.values_list("key", flat=True)))


def _links_losing_name(
    page: Page, origin: Page, written: list[markup.Mention], resolver: names.NameResolver
) -> _Found:
    """Return the links that use a name which the page is losing.

    An alias is never lost, and a file's path only if the file moves.
    """
    scopes, folder = names.scopes_seen_by(origin), posixpath.dirname(origin.path)
    meant = ((one, resolver.meaning(one.name, scopes, folder)) for one in written)
    return [
        (one, meaning.heading)
        for one, meaning in meant
        if meaning.pages[:1] == [page] and meaning.by != names.ALIAS
        if meaning.by != names.PATH or meaning.pages[0].path != page.path
    ]


def restore_revision(page: Page, old: Revision) -> None:
    """Give a page the fields of an old revision, with links that lead where they led then.

    Call once the entry has that revision's text, and before it is saved.
    """
    in_use = Link.objects.filter(target=page, written=True).exclude(origin=page)
    linked_as = list(in_use.values_list("name", flat=True))
    needed = [one for one in page.aliases if any(names.is_link_to(one, n) for n in linked_as)]
    for name in old.attributes.keys() & Page.REVISED:
        setattr(page, name, old.attributes[name])
    page.aliases = [*page.aliases, *(alias for alias in needed if alias != page.entry.title)]
    if page.type != PageType.SOURCE and (renamed := _renamed_since(page, old)):
        head, body = page.front_matter, page.entry.text
        page.front_matter = _relinked(page, head, parser.in_front_matter(page), renamed)
        page.entry.text = _relinked(page, body, markup.mentions(body), renamed)


def _renamed_since(page: Page, old: Revision) -> list[tuple[str, Page]]:
    """Return the titles that other pages have lost since `old`, earliest first."""
    later = Revision.objects.filter(created_at__gt=old.created_at).values("entry_id")
    others = Page.objects.filter(scope__in=names.scopes_seen_by(page), pk__in=later)
    others = others.exclude(pk=page.pk)
    if not page.entry.local:
        # A shared page must not come to hold a private page's new title.
        others = others.filter(entry__local=False, scope=page.scope)
    pages = others.only(*names.NAMING).in_bulk()
    history = Revision.objects.filter(entry__in=others.values("pk"))
    rows = history.values_list("entry_id", "created_at", "attributes")
    old_titles = []
    for key, revisions in groupby(rows, itemgetter(0)):
        before = ""
        for _, when, attributes in revisions:
            title = attributes.get("title", "")
            if before and before not in (title, pages[key].title) and when > old.created_at:
                old_titles.append((when, before, pages[key]))
            before = str(title)
    return [(title, other) for _, title, other in sorted(old_titles, key=itemgetter(0))]


def _relinked(
    page: Page, words: str, mentions: list[markup.Mention], renamed: list[tuple[str, Page]]
) -> str:
    edits = []
    for one in mentions:
        for title, target in renamed:
            if (heading := _heading_after(title, one.name, target)) is not None:
                edits.append((one.name_span, _link_to(target, page, one, heading)))
                break
    return markup.spliced(words, edits)


def _heading_after(title: str, written: str, target: Page) -> str | None:
    """Return the `#heading` of a link that uses this former title, or else None."""
    folder = posixpath.dirname(target.path)
    file = names.file_for(title)
    former = (title, slugs.slug_of(title), posixpath.join(folder, file))
    found = (names.heading_after(name, written) for name in former)
    return next((heading for heading in found if heading is not None), None)


def _link_to(target: Page, origin: Page, mention: markup.Mention, heading: str) -> str:
    if mention.is_wikilink:
        is_plain = markup.can_name(target.title) and not set(target.title) & set("\"'\\")
        return (target.title if is_plain else target.slug) + heading
    file = target.path or names.file_for(target.title)
    file = posixpath.relpath(f"/{file}", f"/{posixpath.dirname(origin.path)}")
    return quote(file + heading, "/#")
