"""Renders a page's Markdown as HTML that runs no script and loads nothing."""

import posixpath
import re
from collections import Counter
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple
from urllib.parse import unquote

from django.utils.html import format_html
from django.utils.safestring import mark_safe
from markdown_it import MarkdownIt, rules_block
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from memory.core import limits, text
from memory.exchange import commonmark, slugs
from memory.wiki import names
from memory.wiki.lookup import Wiki
from memory.wiki.models import Page, PageType
from memory.wiki.views.base import address

# Prose with links and code takes about one step in ten characters.
MAX_STEPS = 100_000
_WIKILINK = re.compile(r"!?\[\[([^\[\]|\n]{1,1000}+)(?:\|([^\[\]\n]{0,1000}+))?\]\]")
_OUTSIDE = re.compile(r"https?://|mailto:", re.IGNORECASE)
_PAGE_FILE = re.compile(r"(?!//)[^#:]+\.md(?:#|$)", re.IGNORECASE)
_BOXES = {"[ ] ": "☐ ", "[x] ": "☑ ", "[X] ": "☑ "}


class _TooManySteps(Exception):
    pass


class OutlineItem(NamedTuple):
    level: int
    title: str
    anchor: str


@dataclass(frozen=True)
class RenderedPage:
    html: str
    outline: list[OutlineItem]


def rendered(wiki: Wiki, page: Page, body: str) -> RenderedPage:
    """Render `body`.

    Links are resolved from `page`, which need not be saved. A source stays plain text.
    """
    cut = 0 if page.type == PageType.SOURCE else len(body)
    if cut > limits.RENDERED_CHARS:
        cut = body.rfind("\n", 0, limits.RENDERED_CHARS) + 1
    try:
        tokens = _parser().parse(body[:cut], {"steps": MAX_STEPS})
    except _TooManySteps:
        tokens, cut = [], 0
    if tokens and tokens[0].tag == "h1" and tokens[1].content == page.title:
        del tokens[:3]
    links = [link for number in range(len(tokens)) for link in _sanitise(tokens, number)]
    _resolve_links(wiki, page, links)
    outline = _outline(tokens)
    # The parser escapes all text and attributes, and passes no HTML through.
    html = mark_safe(_parser().renderer.render(tokens, _parser().options, {}))
    if body[cut:]:
        html += format_html('<pre class="verbatim">{}</pre>', body[cut:])
    return RenderedPage(html, outline)


@cache
def _parser() -> MarkdownIt:
    parser = commonmark.with_bounded_tables(MarkdownIt("js-default"))
    parser.inline.ruler.before("text", "step", _count_step)
    parser.inline.ruler.before("link", "wikilink", _wikilink)
    parser.block.ruler.at("reference", _reference)
    return parser


def _count_step(state: StateInline, silent: bool) -> bool:
    """Count one step of the inline parser, and give up when there are too many.

    The parser tries each open bracket up to a hundred times.
    """
    state.env["steps"] -= 1
    if state.env["steps"] < 0:
        raise _TooManySteps
    return False


def _wikilink(state: StateInline, silent: bool) -> bool:
    match = _WIKILINK.match(state.src, state.pos, state.posMax)
    name = text.one_line(match[1].removesuffix("\\")) if match else ""
    if not (match and name):
        return False
    if not silent:
        opening, words = state.push("link_open", "a", 1), state.push("text", "", 0)
        words.content = match[2] or name
        opening.meta = {"name": name, "unlabelled": None if match[2] else words}
        state.push("link_close", "a", -1)
    state.pos = match.end()
    return True


def _reference(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Parse a link definition, but not a footnote, which would be taken for one and vanish."""
    is_footnote = state.src.startswith("[^", state.bMarks[line] + state.tShift[line])
    return not is_footnote and rules_block.reference(state, line, end, silent)


def _sanitise(tokens: list[Token], number: int) -> list[Token]:
    """Make one block fit the content security policy, and return its links."""
    block = tokens[number]
    if style := block.attrs.pop("style", None):
        block.attrSet("class", str(style).removeprefix("text-align:"))
    if block.nesting == 1 and block.tag in ("p", "td", "th", "ul", "ol"):
        block.attrSet("dir", "auto")
    if not block.children:
        return []
    first = block.children[0]
    item, box = tokens[number - 2], _BOXES.get(first.content[:4])
    if box and item.type == "list_item_open" and first.type == "text":
        first.content = box + first.content[4:]
        item.attrSet("class", "task")
    children, depth = [], 0
    for child in block.children:
        depth += child.nesting * (child.tag == "a")
        children += _image_as_link(child, is_linked=depth > 0) if child.type == "image" else [child]
    block.children = children
    return [child for child in children if child.type == "link_open"]


def _image_as_link(image: Token, *, is_linked: bool) -> list[Token]:
    """Replace an image with a link. Loading it would tell its host who reads the page."""
    words = Token("text", "", 0, content=f"[image: {image.content or image.attrs['src']}]")
    opening = Token("link_open", "a", 1, attrs={"href": image.attrs["src"]})
    return [words] if is_linked else [opening, words, Token("link_close", "a", -1)]


def _resolve_links(wiki: Wiki, page: Page, links: list[Token]) -> None:
    """Give each link its address and its class."""
    named: list[tuple[Token, str]] = []
    for link in links:
        href = str(link.attrs.pop("href", ""))
        if _OUTSIDE.match(href):
            link.attrs |= {"href": href, "rel": "noopener noreferrer", "class": "outside"}
        elif href.startswith("#") or _PAGE_FILE.match(href):
            named.append((link, unquote(href)))
        elif link.meta:
            named.append((link, link.meta["name"]))
        else:
            link.attrSet("title", unquote(href))
    scopes = (page.scope or wiki.scopes[0], wiki.scopes[1])
    resolver = names.NameResolver({names.key_of(name) for _, name in named}, scopes)
    for link, name in named:
        meant = resolver.meaning(name, scopes, posixpath.dirname(page.path))
        link.attrs |= _attributes(wiki, name, meant)
        # A link names a page by its slug where it cannot hold the title.
        if meant.by == names.SLUG and (words := link.meta.get("unlabelled")):
            words.content = meant.pages[0].title + meant.heading


def _attributes(wiki: Wiki, name: str, meant: names.NameMatch) -> dict[str, str]:
    if meant.pages:
        target = meant.pages[0]
        place = f"#{_anchor(meant.heading.rpartition('#')[2])}" if meant.heading else ""
        state = {} if target.live else {"class": "dangling", "title": "This page was removed"}
        return {"href": address(wiki, "read", target) + place} | state
    if name.startswith("#"):
        return {"href": f"#{_anchor(name)}"}
    if names.is_attachment(name):
        return {"title": "Attachments are not shown here"}
    title = names.HEADING_SIGN.split(name)[0].strip().removesuffix(".md")
    href = address(wiki, "new", title=title)
    return {"href": href, "class": "wanted", "title": "No such page yet. Write it"}


def _outline(tokens: list[Token]) -> list[OutlineItem]:
    """Give each heading its anchor, and return the headings."""
    found, seen = [], Counter[str]()
    for number, token in enumerate(tokens):
        if token.type == "heading_open":
            title = "".join(part.content for part in tokens[number + 1].children or ())
            anchor = _anchor(title)
            seen[anchor] += 1
            if seen[anchor] > 1:
                anchor += f"_{seen[anchor]}"
            token.attrs |= {"id": anchor, "dir": "auto"}
            found.append(OutlineItem(int(token.tag[1]), title, anchor))
    return found


def _anchor(heading: str) -> str:
    """Return a heading's id. The prefix keeps it apart from the ids that our scripts use."""
    return f"h-{slugs.slug_of(heading)}"
