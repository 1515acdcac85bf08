"""Making links follow a page whose title changes."""

import posixpath
import re
from dataclasses import dataclass, field
from urllib.parse import quote

from memory.access import viewers
from memory.access.actors import Actor
from memory.core import text
from memory.entries import storage
from memory.wiki import filenames, markup, names, parser
from memory.wiki.models import Link, Page, PageType

RELINKED = "relinked"
_UNQUOTABLE = re.compile(r"[\"'\\]")

# Each link that must change, with the `#heading` after the page's name.
_Found = list[tuple[markup.Mention, str]]


@dataclass
class LinkRewriter:
    actor: Actor
    page: Page
    # By the key of each page that links here: what its front matter says, and its body.
    found: dict[int, tuple[_Found, _Found]] = field(default_factory=dict)

    def rewrite(self) -> None:
        """Call once the page is saved under its new names."""
        directory = names.NameResolver(names.keys_of(self.page))
        for key, (in_head, in_body) in self.found.items():
            is_own = key == self.page.pk
            origin = self.page if is_own else Page.objects.select_related("entry").get(pk=key)
            entry, name = origin.entry, self._name_for(origin, directory)
            before = storage.state_of(entry)
            quotable = self.page.slug if _UNQUOTABLE.search(name) else name
            origin.front_matter = self._rewritten(origin, origin.front_matter, in_head, quotable)
            entry.text = self._rewritten(origin, entry.text, in_body, name)
            if storage.state_of(entry) != before:
                storage.update(self.actor, storage.normalise(entry), RELINKED)

    def _name_for(self, origin: Page, directory: names.NameResolver) -> str:
        """The title, unless a link cannot hold it or it would mean another page."""
        scopes, folder = names.scopes_seen_by(origin), posixpath.dirname(origin.path)
        for name in filter(None, (self.page.title, self.page.path.removesuffix(".md"))):
            meant = directory.meaning(name, scopes, folder).pages
            if meant == [self.page] and markup.can_name(name):
                return name
        return self.page.slug

    def _rewritten(self, origin: Page, words: str, found: _Found, name: str) -> str:
        file = self.page.path or filenames.file_for(self.page.title)
        file = posixpath.relpath(f"/{file}", f"/{posixpath.dirname(origin.path)}")
        edits = [
            (one.name_span, name + heading if one.is_wikilink else quote(file + heading, "/#"))
            for one, heading in found
        ]
        return markup.spliced(words, edits)


def prepare(actor: Actor, page: Page) -> LinkRewriter:
    """Find the links while the old names still hold, then give the page its new slug and file."""
    following, directory = LinkRewriter(actor, page), _as_it_was(page)
    title, (folder, file) = page.entry.title, posixpath.split(page.path)
    if text.folded(file) == text.folded(filenames.file_for(page.title)):
        page.path = posixpath.join(folder, filenames.file_for(title))
    inbound = Link.objects.filter(target=page, written=True).values("origin_id")
    # Another user's private page is not the actor's to change, or to hear of.
    with viewers.viewing(viewers.current()):
        origins = Page.objects.filter(pk__in=inbound).select_related("entry")
    for origin in origins:
        in_head = _meaning(page, origin, parser.in_front_matter(origin), directory)
        in_body = _meaning(page, origin, markup.mentions(origin.entry.text), directory)
        is_fixed = origin.entry.is_standing and not actor.is_person
        if origin.type == PageType.SOURCE or is_fixed or _is_wider(origin, page):
            # Its words may not change, so the page goes on answering to them.
            said = (one.name.removesuffix(heading) for one, heading in [*in_head, *in_body])
            page.aliases = list(dict.fromkeys([*page.aliases, *said]))
        else:
            following.found[origin.pk] = in_head, in_body
    page.slug = ""
    made = Link.objects.filter(target=page, written=False).select_related("origin__entry")
    kept = {link.pk: link.name for link in made if _is_wider(link.origin, page)}
    page.aliases = list(dict.fromkeys([*page.aliases, *kept.values()]))
    by_hand = made.exclude(pk__in=kept)
    storage.touch(*by_hand.values_list("origin_id", flat=True))
    by_hand.update(name=title, key=names.key_of(title))
    return following


def _is_wider(origin: Page, page: Page) -> bool:
    """Whether `origin` is read by people, or on machines, that must not learn `page`'s title."""
    if origin.entry.local:
        return False
    return page.entry.local or origin.entry.scope != page.entry.scope


def _as_it_was(page: Page) -> names.NameResolver:
    return names.NameResolver(list(page.names.values_list("key", flat=True)))


def _meaning(
    page: Page, origin: Page, written: list[markup.Mention], directory: names.NameResolver
) -> _Found:
    """Those that mean the page by a name that is going. An alias stays, and a file may."""
    scopes, folder = names.scopes_seen_by(origin), posixpath.dirname(origin.path)
    meant = ((one, directory.meaning(one.name, scopes, folder)) for one in written)
    return [
        (one, meaning.heading)
        for one, meaning in meant
        if meaning.pages[:1] == [page] and meaning.by != names.ALIAS
        if meaning.by != names.PATH or meaning.pages[0].path != page.path
    ]
