"""Reads the wiki: its index, search results, pages, links and log.

Results carry their cost in tokens, so that an agent can read no more than it needs.
"""

import posixpath
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from datetime import datetime
from itertools import groupby
from typing import Any, NamedTuple

from django.db.models import QuerySet

from memory.core import limits, text
from memory.core.errors import AisquareError
from memory.core.iterables import batches
from memory.models import Entry, Revision
from memory.projects import freshness
from memory.search.keywords import search
from memory.wiki import markup, names, patches, queries, serializers
from memory.wiki.lookup import Wiki
from memory.wiki.models import CHARS_PER_TOKEN, Link, Page, PageType, tokens_in

EXCERPT_CHARS = 400
BACKLINKS_SHOWN = 200
EMBED_DEPTH = 3
MAX_EMBEDS = 100
_CARD_FIELDS = ("pk", "entry__uid", "title", "slug", "type", "chars", "summary")


class PageCard(NamedTuple):
    """Describes a page without its body."""

    pk: int
    id: str
    title: str
    slug: str
    type: str
    chars: int
    summary: str

    def as_dict(self) -> serializers.PageCardOut:
        return {
            "id": self.id,
            "title": self.title,
            "slug": self.slug,
            "type": self.type,
            "summary": self.summary,
            "tokens": tokens_in(self.chars),
        }

    @property
    def line(self) -> str:
        return f"[[{self.title}]] (~{tokens_in(self.chars):,} tokens) {self.summary}".rstrip()


class PageIndex(NamedTuple):
    text: str
    cards: list[PageCard]
    left_out: int

    def as_dict(self) -> serializers.PageIndexOut:
        return {
            "text": self.text,
            "tokens": tokens_in(len(self.text)),
            "pages": [card.as_dict() for card in self.cards],
            "left_out": self.left_out,
        }


def cards(pages: QuerySet[Page]) -> list[PageCard]:
    """Return a card for each page, without reading the bodies."""
    return [PageCard(*row) for row in pages.values_list(*_CARD_FIELDS)]


def card_of(page: Page) -> PageCard:
    return PageCard(
        page.pk, page.entry.uid, page.title, page.slug, page.type, page.chars, page.summary
    )


def cards_by_key(keys: Iterable[int]) -> dict[int, PageCard]:
    found = (cards(Page.objects.filter(pk__in=batch)) for batch in batches(keys))
    return {card.pk: card for batch in found for card in batch}


def index(pages: QuerySet[Page], budget: int | None = None) -> PageIndex:
    """Return an index that fits `budget` tokens. Sources are dropped first, then large pages."""
    every = sorted(cards(pages), key=lambda card: (card.type == PageType.SOURCE, card.chars))
    kept, types = list[PageCard](), set[str]()
    room = (budget or limits.ROWS * 1_000) * CHARS_PER_TOKEN - len(_left_out_line(len(every)))
    for card in every:
        heading = "" if card.type in types else f"## {card.type}\n"
        room -= len(f"{heading}- {card.line}\n")
        if room < 0:
            break
        kept.append(card)
        types.add(card.type)
    kept.sort(key=lambda card: (PageType.values.index(card.type), text.folded(card.title)))
    lines = []
    for page_type, group in groupby(kept, lambda card: card.type):
        lines += [f"## {page_type}", *(f"- {card.line}" for card in group)]
    if left_out := len(every) - len(kept):
        lines.append(_left_out_line(left_out))
    return PageIndex("\n".join(lines), kept, left_out)


def _left_out_line(number: int) -> str:
    return f"\n{text.count(number, 'page')} left out.\n"


def found(
    wiki: Wiki, question: str, page_type: str | None, limit: int, tags: list[str] | None = None
) -> list[tuple[Page, float]]:
    """Return the pages that best match `question`, each with its score."""
    among = wiki.entries().filter(status="active")
    if page_type or tags:
        among = among.filter(pk__in=wiki.pages(page_type, tags).values("pk"))
    hits = search(question, among, limit, wiki.place)
    pages = Page.objects.defer("statements").in_bulk([hit.entry.pk for hit in hits])
    for hit in hits:
        pages[hit.entry.pk].entry = hit.entry
    return [(pages[hit.entry.pk], hit.score) for hit in hits]


def links_of(wiki: Wiki, page: Page) -> list[serializers.LinkOut]:
    """Return the links that start at a page, each with the state of its target."""
    rows = Link.objects.filter(origin=page).order_by("pk")
    shown: dict[tuple[str, str], serializers.LinkOut] = {}
    for link_type, name, uid, title, slug, live, scope in rows.values_list(
        "type", "name", *(f"target__{n}" for n in ("entry__uid", "title", "slug", "live", "scope"))
    ):
        link: serializers.LinkOut = {
            "type": link_type,
            "id": None,
            "title": name,
            "slug": None,
            "state": "attachment" if names.is_attachment(name) else "wanted",
        }
        if scope in wiki.scopes:
            link |= {"id": uid, "title": title, "slug": slug, "state": "ok" if live else "dangling"}
        shown.setdefault((link_type, uid or text.folded(name)), link)
    return list(shown.values())


def backlinks_of(wiki: Wiki, page: Page, limit: int | None = None) -> list[serializers.BacklinkOut]:
    """Return the links that lead to a page from other active pages."""
    rows = _inbound(wiki, page).order_by("origin__title", "type")[:limit]
    return [
        {"type": link_type, "id": uid, "title": title, "slug": slug}
        for link_type, uid, title, slug in rows
    ]


def _inbound(wiki: Wiki, page: Page) -> Any:
    rows = wiki.links().filter(target=page).exclude(origin=page)
    return rows.values_list(
        "type", "origin__entry__uid", "origin__title", "origin__slug"
    ).distinct()


def view(
    wiki: Wiki,
    page: Page,
    *,
    section: str | None = None,
    max_tokens: int | None = None,
    embed: bool = False,
) -> serializers.ShownPageOut:
    """Return the page with its links.

    `text` is the part asked for, and `tokens` is the cost of the whole body.
    """
    body = page.entry.text
    if section:
        body = patches.part(body, section)
    elif page.type == PageType.VIEW:
        body = _with_query_table(wiki, page, body)
    if embed:
        body = _EmbedExpander(wiki).expand(page, body, (page.pk,))
    shown = cut(body, max_tokens * CHARS_PER_TOKEN) if max_tokens else body
    return _serialize(wiki, page, shown, body)


def peek(wiki: Wiki, page: Page) -> serializers.ShownPageOut:
    """Return the page's opening, links and outline, with the cost of reading each section."""
    body = page.entry.text
    headings, ends = markup.layout(body).headings, dict.fromkeys(range(1, 7), len(body))
    outline: list[serializers.HeadingOut] = []
    for level, title, span in reversed(headings):
        size = tokens_in(ends[level] - span.start)
        outline.append({"level": level, "heading": title, "tokens": size})
        ends |= dict.fromkeys(range(level, 7), span.start)
    return _serialize(wiki, page, cut(body, EXCERPT_CHARS), body) | {"outline": outline[::-1]}


def cut(body: str, chars: int) -> str:
    """Shorten a text at the end of a paragraph, or failing that of a line or a word."""
    if len(body) <= chars:
        return body
    ends = (body.rfind(gap, 0, chars + len(gap)) for gap in ("\n\n", "\n", " "))
    return body[: next((end for end in ends if end > chars // 4), chars)]


def _serialize(wiki: Wiki, page: Page, shown: str, whole: str) -> serializers.ShownPageOut:
    freshness.look([page.entry], wiki.place)
    # mypy wants `**` to supply the optional key `outline` too.
    return {
        **serializers.page(page),  # type: ignore[typeddict-item]
        "links": links_of(wiki, page),
        "backlinks": backlinks_of(wiki, page, BACKLINKS_SHOWN),
        "backlink_count": _inbound(wiki, page).count(),
        "text": shown,
        "truncated": shown != whole,
        "shown_tokens": tokens_in(len(shown)),
    }


def _with_query_table(wiki: Wiki, page: Page, body: str) -> str:
    """Return a view page's body with the current result of its saved query."""
    if "query" not in page.properties:
        return body
    try:
        query = queries.PropertyQuery.saved_in(page.properties)
    except AisquareError as problem:
        return f"{body}\n\nIts query is not valid. {problem.message}".lstrip("\n")
    return f"{body.rstrip()}\n\n{query.table(query.among(wiki.pages()))}\n".lstrip("\n")


class _EmbedExpander:
    """Replaces each `![[…]]` with the page or section that it names."""

    def __init__(self, wiki: Wiki) -> None:
        self.wiki, self.left, self.room = wiki, MAX_EMBEDS, limits.PAGE_CHARS

    def expand(self, page: Page, body: str, within: tuple[int, ...]) -> str:
        embeds = [one for one in markup.mentions(body) if one.is_embed][: self.left]
        self.left -= len(embeds)
        resolver = names.NameResolver({names.key_of(one.name) for one in embeds}, self.wiki.scopes)
        scopes, folder = names.scopes_seen_by(page), posixpath.dirname(page.path)
        meant = ((one, resolver.meaning(one.name, scopes, folder)) for one in embeds)
        edits = [(one.span, self._text(meaning, within)) for one, meaning in meant]
        return markup.spliced(body, [(span, new) for span, new in edits if new is not None])

    def _text(self, meaning: names.NameMatch, within: tuple[int, ...]) -> str | None:
        page = next((one for one in meaning.pages if one.live), None)
        if page is None or page.pk in within or len(within) > EMBED_DEPTH or self.room < 0:
            return None
        body = Entry.objects.values_list("text", flat=True).get(pk=page.pk)
        if meaning.heading:
            try:
                body = patches.part(body, meaning.heading[1:])
            except AisquareError:
                return None
        self.room -= len(body)
        return self.expand(page, body, (*within, page.pk)).strip("\n")


@dataclass(frozen=True)
class PageChange:
    """Describes one revision of a page. `title` and `type` are the page's current ones."""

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


def latest_changes(wiki: Wiki, limit: int, page: Page | None = None) -> list[PageChange]:
    """Return the latest changes, newest first, including those to removed pages."""
    revisions = Revision.objects.filter(entry__page__scope__in=wiki.scopes)
    if page:
        revisions = revisions.filter(entry=page.pk)
    of_page = ("entry__uid", "entry__page__title", "entry__page__type")
    rows = revisions.values_list(*of_page, "number", "action", "author", "created_at")
    return [PageChange(*row) for row in rows.order_by("-created_at", "-pk")[:limit]]
