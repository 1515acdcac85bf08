"""Giving a page an earlier revision, with links that lead where they led then."""

import posixpath
from itertools import groupby
from operator import itemgetter
from urllib.parse import quote

from memory.models import Revision
from memory.wiki import filenames, markup, names, parser
from memory.wiki.models import Link, Page, PageType


def go_back(page: Page, old: Revision) -> None:
    """Call once the entry has that revision's words, and before it is saved."""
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
    """The names that other pages have given up since, each with its page. The earliest is first."""
    later = Revision.objects.filter(created_at__gt=old.created_at).values("entry_id")
    others = Page.objects.filter(scope__in=names.scopes_seen_by(page), pk__in=later)
    others = others.exclude(pk=page.pk)
    if not page.entry.local:
        # A shared page must not come to hold a private page's new title.
        others = others.filter(entry__local=False, scope=page.scope)
    pages = others.only(*names.NAMING).in_bulk()
    history = Revision.objects.filter(entry__in=others.values("pk"))
    rows = history.values_list("entry_id", "created_at", "attributes")
    given_up = []
    for key, revisions in groupby(rows, itemgetter(0)):
        before = ""
        for _, when, attributes in revisions:
            title = attributes.get("title", "")
            if before and before not in (title, pages[key].title) and when > old.created_at:
                given_up.append((when, before, pages[key]))
            before = str(title)
    return [(title, other) for _, title, other in sorted(given_up, key=itemgetter(0))]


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
    """The `#heading` of a link that names a page by this former title. None for another link."""
    folder = posixpath.dirname(target.path)
    file = filenames.file_for(title)
    former = (title, names.slug_of(title), posixpath.join(folder, file))
    found = (names.heading_after(name, written) for name in former)
    return next((heading for heading in found if heading is not None), None)


def _link_to(target: Page, origin: Page, mention: markup.Mention, heading: str) -> str:
    if mention.is_wikilink:
        is_plain = markup.can_name(target.title) and not set(target.title) & set("\"'\\")
        return (target.title if is_plain else target.slug) + heading
    file = target.path or filenames.file_for(target.title)
    file = posixpath.relpath(f"/{file}", f"/{posixpath.dirname(origin.path)}")
    return quote(file + heading, "/#")
