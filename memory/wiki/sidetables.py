"""Updates a page's row, names and links whenever its entry is saved or purged."""

import hashlib
import posixpath
from collections.abc import Collection, Iterator, Sequence
from itertools import count

from django.utils import timezone
from django.utils.text import normalize_newlines

from memory.access.actors import Actor
from memory.core import intake, limits, text
from memory.core.errors import AisquareError
from memory.core.iterables import batches
from memory.exchange import slugs
from memory.kinds import EntryWrite
from memory.models import Entry, Status
from memory.models.entries import scope_of
from memory.store import bulk
from memory.wiki import duplicates, names, parser, renames
from memory.wiki.models import Link, Page, PageName, PageType

IMPORTED, VERIFIED = "imported", "verified"
# The actions that refuse a duplicate name. An import or a sync may bring one, which `wiki lint`
# then reports.
NAMES_CHECKED = ("edited", "restored", "promoted", "merged", "repeated")


def digest(words: str) -> str:
    return hashlib.sha256(words.encode(errors="replace")).hexdigest()[:32]


def normalise(entry: Entry) -> None:
    """Check and clean a page's fields. Its text is not trimmed, and may be empty."""
    page = Page.of(entry)
    page.type = intake.choice(page.type, "page type", PageType.values)
    if page.type == PageType.SOURCE:
        entry.text = intake.verbatim(entry.text, "source", most=limits.SOURCE_CHARS)
    else:
        body = normalize_newlines(entry.text)
        entry.text = intake.verbatim(body, "page", most=limits.PAGE_CHARS)
    if not entry.title.strip():
        opening = entry.text.strip().partition("\n")[0].lstrip("# ")
        entry.title = text.shorten(opening, 80)
    entry.title = intake.line(entry.title, "page's title", required=True)
    page.aliases = intake.names(page.aliases, "alias", most=limits.TAGS, each=limits.TITLE_CHARS)
    page.uri = intake.line(page.uri, "address", most=limits.PATH_CHARS * 4)
    page.path = intake.verbatim(page.path, "path", most=limits.PATH_CHARS)
    most = limits.FRONT_MATTER_CHARS * 2
    page.front_matter = intake.verbatim(page.front_matter, "front matter", most=most)


def after_save(actor: Actor, writes: Sequence[EntryWrite], action: str) -> None:
    """Save the rows, names and links of these pages, in the transaction that saved them."""
    pages = [Page.of(write.entry) for write in writes]
    for page, write in zip(pages, writes, strict=True):
        if write.synced_from:
            # The other machine has rewritten links and reset `verified_at` already, and sends that.
            page.title, page.digest = page.entry.title, ""
        elif action in NAMES_CHECKED:
            duplicates.check(page)
    new = [page for page in pages if page._state.adding]
    old = [page for page in pages if not page._state.adding]
    renamed = [page for page in old if page.title != page.entry.title]
    rewriters = [renames.prepare(actor, page) for page in renamed]
    were_named = _naming_of(old)
    for page in pages:
        _fill_derived_columns(page, action)
    _assign_slugs(pages)
    Page.objects.bulk_create(new)
    for page in old:
        page.save()
    for batch in batches(old):
        Link.objects.filter(origin__in=batch, written=True).delete()
    # Relink only if a name changed: most saves change none, and a hub has many links.
    moved = [page for page in old if _naming(page) != were_named[page.pk]]
    relink(_index_names([*new, *moved], moved))
    add_links([(page, *link) for page in pages for link in parser.of(page).links], written=True)
    for rewriter in rewriters:
        rewriter.rewrite()


def forget(entry: Entry) -> None:
    """Delete an entry's page. Links that other pages wrote to it then show as wanted."""
    keys = set(PageName.objects.filter(page=entry.pk).values_list("key", flat=True))
    Link.objects.filter(target=entry.pk, written=False).delete()
    Page.objects.filter(pk=entry.pk).delete()
    relink(keys)


def relink(keys: Collection[str]) -> None:
    """Resolve again every link that has one of these lookup keys."""
    of_origin = ("origin__scope", "origin__entry__owner_id", "origin__path")
    for batch in batches(keys):
        links = Link.objects.filter(key__in=batch).values_list(
            "pk", "key", "name", "written", "target", "ambiguous", "target__scope", *of_origin
        )
        resolver, changed = names.NameResolver({key for _, key, *_ in links}), []
        for pk, _, name, written, target, ambiguous, target_scope, scope, owner, path in links:
            scopes = scope, scope_of(owner, None)
            # A link made by hand keeps its target, even if another page takes the name.
            if written or target_scope not in scopes:
                now = _target(resolver, name, scopes, path)
                if now != (target, ambiguous):
                    changed.append((*now, pk))
        bulk.update(Link, ["target", "ambiguous"], changed)


def add_links(wanted: Sequence[tuple[Page, str, str]], *, written: bool) -> None:
    """Insert a link for each (page, link type, target's name)."""
    keys = {name: names.key_of(name) for name in {name for *_, name in wanted}}
    resolver, rows = names.NameResolver(set(keys.values())), []
    for page, link_type, name in wanted:
        found = _target(resolver, name, names.scopes_seen_by(page), page.path)
        rows.append((page.pk, link_type, name, keys[name], written, *found))
    bulk.insert(Link, ["origin", "type", "name", "key", "written", "target", "ambiguous"], rows)


def _target(
    resolver: names.NameResolver, name: str, scopes: tuple[str, str], origin_path: str
) -> tuple[int | None, bool]:
    """Return the key of the page that `name` means, and whether another fits as well."""
    found = resolver.meaning(name, scopes, posixpath.dirname(origin_path)).pages
    return found[0].pk if found else None, len(found) > 1


def _fill_derived_columns(page: Page, action: str) -> None:
    """Fill in the page's columns that follow from its entry."""
    entry = page.entry
    # A new entry had no key when its page was made.
    page.entry = entry
    page.scope, page.live, page.title = entry.scope, entry.status == Status.ACTIVE, entry.title
    now = digest(entry.text)
    if page.digest not in ("", now):
        if page.type == PageType.SOURCE and action not in (IMPORTED, "restored"):
            message = f"{page.title!r} is a source, which stays as it came. Write a page about it."
            raise AisquareError("invalid_state", message, entry.uid)
        if action != renames.RELINKED:
            page.verified_at = None
    parsed = parser.of(page)
    page.summary, page.statements = parsed.summary, parsed.statements
    page.properties = parsed.properties
    page.digest, page.chars = now, len(entry.text)
    if action == VERIFIED:
        page.verified_at = timezone.now()


def _assign_slugs(pages: list[Page]) -> None:
    """Give each page a slug that no other active page of its pool has."""
    given: set[tuple[str, str]] = set()
    numbers: dict[str, Iterator[int]] = {}
    active = Page.objects.filter(live=True, scope__in={page.scope for page in pages})
    for batch in batches(pages):
        for page in batch:
            page.slug = slugs.slug_of(page.slug or page.title)
        others = active.exclude(pk__in=[page.pk for page in batch])
        held = others.filter(slug__in=[page.slug for page in batch])
        given.update(held.values_list("scope", "slug"))
        for page in batch:
            if page.live and (page.scope, page.slug) in given:
                stem = page.slug[: slugs.SLUG_CHARS - 8].rstrip("-")
                if stem not in numbers:
                    numbers[stem] = count(2)
                    given.update(others.filter(slug__startswith=stem).values_list("scope", "slug"))
                numbered = (f"{stem}-{number}" for number in numbers[stem])
                page.slug = next(slug for slug in numbered if (page.scope, slug) not in given)
            given.add((page.scope, page.slug))


def _naming(page: Page) -> tuple[object, ...]:
    return tuple(getattr(page, name) for name in names.NAMING)


def _naming_of(pages: list[Page]) -> dict[int, tuple[object, ...]]:
    stored = Page.objects.only(*names.NAMING).in_bulk([page.pk for page in pages])
    return {key: _naming(page) for key, page in stored.items()}


def _index_names(pages: list[Page], old: list[Page]) -> set[str]:
    """Index the pages' names, and return the old and new keys, whose links need resolving."""
    rows = [(page.pk, key) for page in pages for key in names.keys_of(page)]
    keys = {key for _, key in rows}
    for batch in batches(old):
        keys.update(PageName.objects.filter(page__in=batch).values_list("key", flat=True))
        PageName.objects.filter(page__in=batch).delete()
    bulk.insert(PageName, ["page", "key"], rows)
    return keys
