"""Extracts a page's summary, statements, links and properties when it is saved."""

from memory.core import limits, text
from memory.core.errors import AisquareError
from memory.wiki import markup, properties, statements
from memory.wiki.models import LinkType, Page, ParsedPage

SUMMARY_BYTES = 140
# The summary and the statements are taken from this many characters only.
READ_CHARS = 50_000


def of(page: Page) -> ParsedPage:
    """Return the parsed page.

    The result is cached on the page, so a call before taking the write lock saves the work under
    it.
    """
    title, _, body = read = page.entry.title, page.front_matter, page.entry.text
    if page.parsed is None or page.parsed.read != read:
        opening = body[:READ_CHARS]
        parts = markup.layout(opening)
        first = next((opening[slice(*span)] for span in parts.paragraphs), "")
        summary = text.shorten(text.one_line(markup.plain(first)), SUMMARY_BYTES)
        mentions = markup.mentions(body, parts if opening == body else None)
        links = _links(title, [*in_front_matter(page), *mentions])
        stated = statements.of(title, opening, parts)
        fields = properties.read(page.front_matter) if page.front_matter else {}
        page.parsed = ParsedPage(read, summary, stated, links, fields)
    return page.parsed


def check(page: Page) -> None:
    """Raise now if `of` would raise later. Only a page with very many brackets is parsed."""
    if page.front_matter.count("[") + page.entry.text.count("[") > limits.PAGE_LINKS:
        of(page)


def in_front_matter(page: Page) -> list[markup.Mention]:
    """Return the links in a page's front matter, which Obsidian counts as links too."""
    return list(markup.mentions_in(page.front_matter, markup.TextSpan(0, len(page.front_matter))))


def _links(title: str, mentions: list[markup.Mention]) -> list[tuple[str, str]]:
    distinct = dict.fromkeys(
        (LinkType.EMBEDS.value if one.is_embed else LinkType.REFERENCES.value, name)
        for one in mentions
        if (name := text.one_line(one.name))
    )
    if len(distinct) > limits.PAGE_LINKS:
        message = f"{title!r} has more than {limits.PAGE_LINKS:,} links. Split the page."
        raise AisquareError("invalid_value", message)
    return list(distinct)
