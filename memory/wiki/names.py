"""Makes slugs and file names for pages, and resolves a name to the page that it means."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import islice
from typing import NamedTuple

from memory.core import text
from memory.core.iterables import batches
from memory.models.entries import scope_of
from memory.wiki.models import Page, PageName

# A title may hold `#`, as "C# basics" does, so a name is tried up to each of its first few.
MAX_HASHES = 4
# The `#` before a heading. In "C# basics", "Issue #12" and "F#" it belongs to the title.
HEADING_SIGN = re.compile(r"(?<!\s)#(?=\S)|(?<=\s)#(?=\s)")
TITLE, PATH, ALIAS, SLUG = range(4)
NAMING = ("scope", "live", "title", "slug", "aliases", "path")

_ATTACHMENT = re.compile(
    r"\.(?:png|jpe?g|gif|bmp|svg|webp|avif|pdf|mp[34]|m4a|wav|ogg|flac|webm|mov|mkv|canvas|base"
    r"|csv|zip|docx?|xlsx?|pptx?)(?:#|$)",
    re.IGNORECASE,
)


NAME_BYTES = 200
_REFUSED = re.compile(r'[\x00-\x1f<>:"/\\|?*#^\[\]]')
_DEVICE = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)(?=\.|$)", re.IGNORECASE)


def key_of(name: str) -> str:
    """Return the lookup key that `Note`, `folder/note.md` and `Note#heading` share."""
    return _folded(_folded(name).partition("#")[0].rpartition("/")[2])


def keys_of(page: Page) -> set[str]:
    """Return the lookup keys of the page's title, path, aliases and slug."""
    return {key_of(name) for _, name in _names_of(page)}


def heading_after(name: str, link: str) -> str | None:
    """Return the `#heading` of a link to `name`.

    The result is "" if the link has no heading, and None if it is a link to another name.
    """
    parts, own = link.split("#"), name.count("#") + 1
    if _folded("#".join(parts[:own]).strip()) != _folded(name):
        return None
    return "".join(f"#{part}" for part in parts[own:])


def is_link_to(name: str, link: str) -> bool:
    return heading_after(name, link) is not None


def is_attachment(name: str) -> bool:
    """Return whether a link names a file such as an image, and not a page."""
    return bool(_ATTACHMENT.search(name))


def scopes_seen_by(page: Page) -> tuple[str, str]:
    """Return the pools that a page may link to.

    A project's page may link to its author's user pool, but never the other way.
    """
    return page.scope, scope_of(page.entry.owner_id, None)


def _folded(name: str) -> str:
    return text.folded(name).removesuffix(".md")


def _names_of(page: Page) -> Iterator[tuple[int, str]]:
    yield TITLE, page.title
    if page.path:
        parts = page.path.split("/")
        yield from ((PATH, "/".join(parts[start:])) for start in range(len(parts)))
    yield from ((ALIAS, alias) for alias in page.aliases)
    yield SLUG, page.slug


class NameMatch(NamedTuple):
    """Holds the pages that fit a name equally well, oldest first, and the `#heading` after it."""

    pages: list[Page]
    by: int = TITLE
    heading: str = ""


class NameResolver:
    """Resolves names among the pages that have one of the given lookup keys."""

    def __init__(self, keys: Collection[str], scopes: Collection[str] | None = None) -> None:
        self._named: defaultdict[str, list[tuple[int, str, Page]]] = defaultdict(list)
        self._known: dict[tuple[str, tuple[str, ...], str], NameMatch] = {}
        pages: dict[int, Page] = {}
        for batch in batches(keys):
            holders = PageName.objects.filter(key__in=batch).values("page_id")
            pages |= {p.pk: p for p in Page.objects.filter(pk__in=holders).only(*NAMING)}
        for _, page in sorted(pages.items()):
            if scopes is None or page.scope in scopes:
                for by, name in _names_of(page):
                    self._named[_folded(name)].append((by, name, page))

    def holders(self, name: str) -> list[tuple[int, Page]]:
        """Return each page with this name, and whether as TITLE, PATH, ALIAS or SLUG."""
        return [(by, page) for by, _, page in self._named.get(_folded(name), ())]

    def meaning(self, name: str, scopes: tuple[str, ...], folder: str = "") -> NameMatch:
        """Return the pages that `name` refers to.

        `scopes` are in order of preference, and `folder` is that of the page that holds the link.
        """
        if (name, scopes, folder) not in self._known:
            found = self._best(name.strip(), scopes, folder)
            if not found.pages and "#" in name:
                cuts = [sign.start() for sign in islice(HEADING_SIGN.finditer(name), MAX_HASHES)]
                readings = (
                    self._best(name[:cut].strip(), scopes, folder)._replace(heading=name[cut:])
                    for cut in reversed(cuts)
                )
                found = next((reading for reading in readings if reading.pages), found)
            self._known[name, scopes, folder] = found
        return self._known[name, scopes, folder]

    def _best(self, name: str, scopes: tuple[str, ...], folder: str) -> NameMatch:
        named = self._named.get(_folded(name))
        if not named and name.startswith(("./", "../", "/")):
            name = posixpath.normpath(posixpath.join(folder, name)).lstrip("/")
            named = self._named.get(_folded(name))
        ranked: defaultdict[tuple[int, ...], dict[int, Page]] = defaultdict(dict)
        for by, called, page in named or ():
            if page.scope in scopes:
                is_elsewhere = posixpath.dirname(page.path) != folder
                is_exact = name in (called, called.removesuffix(".md"))
                rank = not page.live, scopes.index(page.scope), not is_exact or by == SLUG
                ranked[*rank, by > PATH, is_elsewhere, by][page.pk] = page
        if not ranked:
            return NameMatch([])
        best = min(ranked)
        return NameMatch(list(ranked[best].values()), by=best[-1])


def file_for(title: str) -> str:
    """Return a file name for a title that Linux, macOS, Windows and Obsidian all accept."""
    stem = _REFUSED.sub("-", title).encode()[:NAME_BYTES].decode(errors="ignore")
    stem = stem.strip(". ") or "page"
    return f"_{stem}.md" if _DEVICE.match(stem) else f"{stem}.md"


def stays_inside(path: str) -> bool:
    """Return whether `path` is a Markdown file below the vault, in no hidden folder."""
    is_plain = all(part and not part.startswith(".") for part in path.split("/"))
    return is_plain and path.lower().endswith(".md") and "\0" not in path
