"""Reads braincontext's wiki export, which has Markdown links and two generated files."""

from collections import Counter

from memory.wiki import markup
from memory.wiki.services import PageDraft

GENERATED = {"index.md": "# wiki index", "log.md": "# wiki log"}


def is_its_export(drafts: dict[str, PageDraft]) -> bool:
    """Return whether these files are a wiki export of braincontext's."""
    return GENERATED.keys() <= drafts.keys() and all(
        not draft.front_matter and draft.text.lstrip().lower().startswith(GENERATED[path])
        if path in GENERATED
        else draft.slug
        for path, draft in drafts.items()
    )


def restore(drafts: dict[str, PageDraft]) -> None:
    """Drop the generated index and log, and turn the links back into wikilinks."""
    for path in GENERATED:
        del drafts[path]
    titles = Counter(draft.title for draft in drafts.values())
    for draft in drafts.values():
        edits = []
        for link in markup.mentions(draft.text) if draft.type != "source" else ():
            target = None if link.is_wikilink or link.is_embed else drafts.get(link.name)
            if target and markup.can_name(target.title) and titles[target.title] == 1:
                line_start = draft.text.rfind("\n", 0, link.span.start) + 1
                pipe = "\\|" if draft.text.startswith("|", line_start) else "|"
                label = pipe + link.label if link.label not in ("", target.title) else ""
                edits.append((link.span, f"[[{target.title}{label}]]"))
        draft.text = markup.spliced(draft.text, edits)
        # Export it under its title from now on, which is where Obsidian looks for a wikilink.
        if titles[draft.title] == 1:
            draft.path = ""
