"""Converts between a page and its file. Front matter stays as written, except changed fields."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from django.utils.text import normalize_newlines

from memory.core import limits, text
from memory.core.errors import AisquareError
from memory.core.iterables import batches
from memory.exchange import frontmatter, slugs
from memory.models import Pool
from memory.wiki import sidetables
from memory.wiki.models import Link, LinkType, Page, PageType
from memory.wiki.properties import PREFIX
from memory.wiki.services import PageDraft


def digest(file_text: str) -> str:
    """Return a file's digest, ignoring its line ends."""
    return sidetables.digest(normalize_newlines(file_text))


def read(path: str, file_text: str) -> PageDraft:
    """Return the draft of the page that a file holds."""
    document = frontmatter.split(file_text if "\n" in file_text else file_text.replace("\r", "\n"))
    stem = text.one_line(posixpath.basename(path)[:-3]) or "Untitled"
    page_type = _string(document, "type").lower()
    return PageDraft(
        title=text.one_line(_string(document, "title"))[: limits.TITLE_CHARS] or stem,
        text=document.body,
        type=page_type if page_type in PageType.values else PageType.CONCEPT,
        pool=Pool.USER if _string(document, "pool") == Pool.USER else Pool.PROJECT,
        tags=_strings(document, "tags", limits.NAME_CHARS)[: limits.TAGS],
        aliases=_strings(document, "aliases", limits.TITLE_CHARS)[: limits.TAGS],
        files=_strings(document, "tracks", limits.PATH_CHARS)[: limits.FILES],
        uri=_string(document, "uri")[: limits.PATH_CHARS],
        links=_links(document.get(_key(document, "links"))),
        slug=document.string("slug")[: limits.NAME_CHARS],
        path=path,
        front_matter=document.head.replace("\r\n", "\n"),
        source="import",
        created_at=moment(document.string("created")),
        updated_at=moment(document.string("updated")),
    )


def write(page: Page, path: str, links: Iterable[Link]) -> str:
    """Return the text of a page's file."""
    entry, head, links = page.entry, page.front_matter, list(links)
    said, document = read(path, head), frontmatter.split(head)
    fields: dict[str, tuple[Any, Any]] = {
        "title": (said.title, entry.title),
        "type": (said.type if page.path else None, str(page.type)),
        "tags": (said.tags, entry.tags),
        "aliases": (said.aliases, page.aliases),
        "tracks": (said.files, entry.files),
        "uri": (said.uri, page.uri),
        "pool": (said.pool, entry.pool),
    }
    changes = {name: now for name, (was, now) in fields.items() if was != now}
    if not are_same(said.links, links):
        changes["links"] = list(map(_field_for, links))
    if changes or (not head and _would_read_as_front_matter(entry.text)):
        keyed = {_key_to_write(document, name): value for name, value in changes.items()}
        head = frontmatter.with_fields(head, keyed)
    return head + ("\n" if head and entry.text and not head.endswith("\n") else "") + entry.text


def links_by_page(pages: Iterable[Page]) -> defaultdict[int, list[Link]]:
    """Return each page's links made by hand, which only front matter can hold."""
    found = defaultdict(list)
    for batch in batches(pages):
        links = Link.objects.filter(origin__in=batch, written=False).select_related("target")
        for link in links.order_by("pk"):
            found[link.origin_id].append(link)
    return found


def are_same(said: Iterable[tuple[str, str]], links: list[Link]) -> bool:
    """Return whether front matter names exactly these links."""
    wanted = {(link_type, text.folded(name)) for link_type, name in said}
    held = [{(link.type, text.folded(name)) for name in _names_of(link)} for link in links]
    return all(wanted & one for one in held) and wanted <= set().union(*held)


def moment(typed: Any) -> datetime | None:
    """Return an ISO date or time in UTC, or None if it is not one."""
    with suppress(ValueError, OverflowError, TypeError):
        found = datetime.fromisoformat(typed)
        return found.astimezone(UTC) if found.tzinfo else found.replace(tzinfo=UTC)
    return None


def _names_of(link: Link) -> list[str]:
    return [link.target.title, link.target.slug, link.name] if link.target else [link.name]


def _field_for(link: Link) -> dict[str, str]:
    target = link.target
    if target and target.slug != slugs.slug_of(target.title):
        return {"type": link.type, "toSlug": target.slug}
    return {"type": link.type, "toTitle": target.title if target else link.name}


def _links(field: Any) -> list[tuple[str, str]]:
    items = [item for item in field if isinstance(item, dict)] if isinstance(field, list) else []
    pairs = [(item.get("type"), item.get("toSlug") or item.get("toTitle")) for item in items]
    return [
        (str(link_type), name)
        for link_type, name in pairs
        if link_type in LinkType.values and isinstance(name, str) and name.strip()
    ]


def _key(document: frontmatter.Document, name: str) -> str:
    return PREFIX + name if PREFIX + name in document.fields else name


def _string(document: frontmatter.Document, name: str) -> str:
    return document.string(_key(document, name))


def _strings(document: frontmatter.Document, name: str, longest: int) -> list[str]:
    if not document.fields:
        return []
    values = map(text.one_line, document.strings(_key(document, name)))
    return list(dict.fromkeys(value for value in values if 0 < len(value) <= longest))


def _key_to_write(document: frontmatter.Document, name: str) -> str:
    held = document.get(name)
    choices = {"type": PageType.values, "pool": Pool.values}.get(name)
    if name == "links":
        is_ours = len(_links(held)) == len(held or ())
    elif choices:
        is_ours = document.string(name).lower() in choices
    else:
        is_ours = isinstance(held, str) or len(document.strings(name)) == len(held or ())
    return _key(document, name) if is_ours or not held else PREFIX + name


def _would_read_as_front_matter(body: str) -> bool:
    with suppress(AisquareError):
        return body.startswith("\ufeff") or bool(frontmatter.split(body).head)
    return True
