"""The wiki's MCP tools. Their docstrings are what the agent reads."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from memory.access.roles import Capability
from memory.core import frames, limits
from memory.core.errors import AisquareError
from memory.entries.edits import EntryChanges
from memory.mcp import calls
from memory.mcp.formatting import CAVEAT, PAGE_CHARS, Offset, signature
from memory.mcp.registry import CHANGES, READS, reword, tool
from memory.models import Entry
from memory.wiki import graph, lint, patches, selectors, serializers, services
from memory.wiki.lookup import Wiki
from memory.wiki.models import Page, PageType
from memory.wiki.tables import MarkdownTable

INDEX_TOKENS = 1_500
# A peek at a page this short would save nothing.
SHORT_TOKENS = 400
LISTED = 20
HEADINGS_LISTED = 100
FINDINGS_LISTED = 40

reword(
    {
        "`aisquare wiki search` or `wiki list`": "wiki_find",
        "Give more of it, --occurrence N or --all": "Give more of it",
        "Give --caption or --table-index": "Give the heading above it as section",
    }
)


@tool(READS)
def wiki_find(query: str = "", near: str = "") -> str:
    """List wiki pages and their cost in tokens: by query, those linked with the page near, or
    else the index."""
    wiki, left_out = _wiki(), 0
    cards: Sequence[serializers.PageCardOut]
    if query.strip():
        hits = selectors.found(wiki, query, None, LISTED)
        cards = [selectors.card_of(page).as_dict() for page, _ in hits]
    elif near.strip():
        cards = graph.related(wiki, wiki.find(near), limit=LISTED * 2)
    else:
        _, kept, left_out = selectors.index(wiki.pages(), INDEX_TOKENS)
        cards = [card.as_dict() for card in kept]
    if not cards:
        return "No such pages. Add one with wiki_write."
    entries = Entry.objects.only("uid", "author", "author_kind", "teammate")
    bylines = {one.uid: one.byline for one in entries.filter(uid__in=[c["id"] for c in cards])}
    lines = [_line(card, bylines[card["id"]]) for card in cards]
    if left_out:
        lines.append(f"{left_out:,} more are left out: pass a query.")
    return _framed(lines)


@tool(READS)
def wiki_read(page: str, section: str = "", full: bool = False, offset: Offset = 0) -> str:
    """Read a page by title. A long one gives its outline: then ask for a section, or full."""
    wiki = _wiki()
    found = wiki.find(page)
    is_peek = found.tokens > SHORT_TOKENS and not (section or full or offset)
    view = selectors.peek(wiki, found) if is_peek else selectors.view(wiki, found, section=section)
    lines, end = [_heading(found), *_links(view)], offset + PAGE_CHARS
    for part in view.get("outline", [])[:HEADINGS_LISTED]:
        heading = frames.inline(part["heading"])
        lines.append(f"  > {'#' * part['level']} {heading} (~{part['tokens']:,} tokens)")
    if is_peek:
        lines.append("That is its outline. Pass section or full for more than this opening:")
    lines.append(f"  > {frames.quote(view['text'][offset:end])}")
    if end < len(view["text"]):
        lines.append(f"It goes on: pass offset={end}.")
    return _framed(lines)


@tool(CHANGES, needs=Capability.WRITE)
def wiki_write(
    page: str,
    text: str,
    section: str = "",
    find: str = "",
    row: str = "",
    col: str = "",
    type: str = "",
    revision: int = 0,
) -> str:
    """Create a Markdown page; [[Title]] links to another. To edit, name what text replaces: a
    section's body, the exact string find, or a table's cell at row and col. With revision, it
    fails if the page has changed since; replacing a whole page needs it."""
    wiki, change = _wiki(), _edit_from(text, section, find, row, col)
    if change and type:
        raise AisquareError("invalid_value", "type goes with a whole page. Leave it out.")
    if change:
        saved = services.rewrite(wiki, wiki.find(page), change, revision or None)
    elif revision:
        changes = EntryChanges(text=text, details={"type": type} if type else None)
        saved = services.edit(wiki, wiki.find(page), changes, revision)
    else:
        saved = _create(wiki, services.PageDraft(page, text, type or PageType.CONCEPT))
    wanted = [link for link in selectors.links_of(wiki, saved) if link["state"] == "wanted"]
    lines = [f"Saved {_heading(saved)}", *_link_line("Not yet written", wanted, len(wanted))]
    lines += [frames.flat(warning) for warning in wiki.warnings]
    if text.strip() not in saved.entry.text and "[redacted:" in saved.entry.text:
        lines.append("A secret was removed from the text before it was stored.")
    return "\n".join(lines)


@tool(READS)
def wiki_lint() -> str:
    """What to mend in the wiki, worst first."""
    if not (found := lint.check(_wiki())):
        return "Nothing to mend."
    lines = [
        f"- {one.kind}: {_title(one.page.title)} {frames.inline(one.detail, 500)}"
        for one in found[:FINDINGS_LISTED]
    ]
    if more := len(found) - len(lines):
        lines.append(f"{more:,} more follow once these are mended.")
    return _framed(lines)


def _edit_from(
    text: str, section: str, find: str, row: str, col: str
) -> Callable[[str], str] | None:
    """Return the edit that the arguments ask for. With a cell, `section` names the table."""
    if bool(row) != bool(col) or (find and (section or row)):
        raise AisquareError("invalid_value", "Give section, or find, or both row and col.")
    if row:
        return lambda old: MarkdownTable(old, section).set(row, col, text)
    if find:
        return lambda old: patches.replace(old, find, text)
    return (lambda old: patches.patch_section(old, section, text)) if section else None


def _create(wiki: Wiki, draft: services.PageDraft) -> Page:
    """Create a page, unless its title is already another page's name, alias or slug."""
    meant = wiki.called(draft.title)
    for known in [] if meant.heading else meant.pages:
        if known.live and known.entry.text != draft.text:
            message = f"{known.title!r} exists. Read it, then give section, find or revision."
            raise AisquareError("invalid_state", message)
    return services.create(wiki.actor, wiki.place, draft, wiki.warnings)


def _wiki() -> Wiki:
    here = calls.current_scope()
    return Wiki(here.actor, here.place)


def _heading(page: Page) -> str:
    marks = f"{page.type}, revision {page.entry.revision}, ~{page.tokens:,} tokens"
    if page.entry.clashed:
        marks += ", a teammate's other version is in its history"
    return f"{_title(page.title)} [{page.entry.short_id}] ({signature(page.entry)}, {marks})"


def _line(card: serializers.PageCardOut, byline: str) -> str:
    marks = f"{byline}, {card['type']}, ~{card['tokens']:,} tokens"
    return f"- {_title(card['title'])} ({marks}) {frames.flat(card['summary'])}".rstrip()


def _links(view: serializers.ShownPageOut) -> list[str]:
    outward = _link_line("Links to", view["links"], len(view["links"]))
    return outward + _link_line("Linked from", view["backlinks"], view["backlink_count"])


def _link_line(label: str, links: Sequence[Mapping[str, Any]], total: int) -> list[str]:
    titles = ", ".join(_title(link["title"]) for link in links[:LISTED])
    more = f" and {total - LISTED:,} more" if total > LISTED else ""
    return [f"{label}: {titles}{more}"] if links else []


def _title(title: str) -> str:
    return f"[[{frames.inline(title, limits.TITLE_CHARS)}]]"


def _framed(lines: list[str]) -> str:
    return frames.frame(frames.MEMORY_TAG, [CAVEAT, *lines])
