"""What is read from a page's text when it is saved."""

from typing import Any, NamedTuple

from memory.core import limits, text
from memory.core.errors import AisquareError
from memory.wiki import markup, statements
from memory.wiki.models import LinkType, Page

SUMMARY_BYTES = 140
# A page's first paragraph and its statements are looked for this far.
READ_CHARS = 50_000


class ParsedPage(NamedTuple):
    # The title, the front matter and the body that were read.
    read: tuple[str, str, str]
    summary: str
    statements: list[Any]
    # Each a type and a name.
    links: list[tuple[str, str]]
    properties: dict[str, Any]


def of(page: Page) -> ParsedPage:
    """It is kept on the page, so a call before the write lock is taken spares the work under it."""
    title, _, body = read = page.entry.title, page.front_matter, page.entry.text
    if page.parsed is None or page.parsed.read != read:
        opening = body[:READ_CHARS]
        parts = markup.layout(opening)
        first = next((opening[slice(*span)] for span in parts.paragraphs), "")
        summary = text.shorten(text.one_line(markup.plain(first)), SUMMARY_BYTES)
        mentions = markup.mentions(body, parts if opening == body else None)
        links = _links(title, [*in_front_matter(page), *mentions])
        stated = statements.of(title, opening, parts)
        page.parsed = ParsedPage(read, summary, stated, links, _properties(page.front_matter))
    return page.parsed


def check(page: Page) -> None:
    """Refuse now what `of` would refuse later. Hardly any page needs parsing for that."""
    if page.front_matter.count("[") + page.entry.text.count("[") > limits.PAGE_LINKS:
        of(page)


def in_front_matter(page: Page) -> list[markup.Mention]:
    """Obsidian counts a link in a property as a link."""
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


def _properties(front_matter: str) -> dict[str, Any]:
    if not front_matter:
        return {}
    from memory.wiki import properties  # It loads YAML.

    return properties.read(front_matter)
