"""Reads braincontext's store export and wiki export, which are folders of Markdown files."""

import re
from contextlib import suppress
from itertools import islice

from aisquare_site.transfer.importers import folders
from aisquare_site.transfer.importers.base import ImportItem, ImportRun
from aisquare_site.transfer.importers.rows import SourceRow
from aisquare_site.transfer.importers.sources.braincontext_items import item_of
from memory.core import limits, textfiles
from memory.core.errors import AisquareError
from memory.exchange import frontmatter

MARKER = ".braincontext-export.json"
GENERATED = ("index.md", "log.md")
PAGE_TYPES = (
    *("index", "entity", "concept", "summary", "comparison"),
    *("analysis", "datatable", "view", "source"),
)
SAMPLED = 5
_LINK = re.compile(r"\[([^\[\]\n]{1,500})\]\(([^()\s/]{1,200})\.md\)")


def recognises(run: ImportRun) -> bool:
    if not run.path.is_dir():
        return False
    has_index = all((run.path / name).is_file() for name in GENERATED)
    for path in islice(filter(lambda path: path.is_file(), run.path.glob("*.md")), SAMPLED):
        with suppress(AisquareError):
            head = SourceRow(
                frontmatter.split(textfiles.read(path, limits.IMPORT_BYTES).text).fields
            )
            is_page = "slug" in head and head.word("type") in PAGE_TYPES
            if all(name in head for name in ("id", "kind", "namespace")) or (is_page and has_index):
                return True
    return (run.path / MARKER).is_file()


def items(run: ImportRun) -> list[ImportItem]:
    documents = {}
    for path in folders.files_in(run, run.path, "*.md"):
        with folders.or_skip(run, path):
            document = frontmatter.split(run.read(path))
            if path.name.lower() not in GENERATED or document.get("id"):
                documents[path.stem] = document
    titles = {stem: document.string("title") or stem for stem, document in documents.items()}
    found = (_item(run, stem, document, titles) for stem, document in documents.items())
    return list(filter(None, found))


def _item(
    run: ImportRun, stem: str, document: frontmatter.Document, titles: dict[str, str]
) -> ImportItem | None:
    """Return the item for one exported file.

    Its key differs from the store's, because an export holds less and must not overwrite it.
    """
    head, body = SourceRow(document.fields), document.body.lstrip("\n").rstrip()
    fields = head.fields | {"id": f"exported {head['id'] or stem}", "body": body}
    fields |= {"agent_source": head["agent"], "created_at": head["created"]}
    fields |= {"updated_at": head["updated"]}
    if "type" in head and "kind" not in head:
        body = _LINK.sub(lambda link: _wikilink(link, titles), body)
        fields |= {"page_type": head["type"], "metadata": head.fields, "body": body}
        fields |= {"title": titles[stem]}
    links = [
        (link["type"], titles.get(link["toSlug"]) or link["toTitle"] or link["toSlug"])
        for link in head.rows("links")
    ]
    return item_of(run, SourceRow(fields), tags=document.strings("tags"), links=links)


def _wikilink(link: re.Match[str], titles: dict[str, str]) -> str:
    """Turn a link between exported files back into the wiki link that it was."""
    label, title = link[1], titles.get(link[2])
    if not title:
        return link[0]
    return f"[[{title}]]" if label == title else f"[[{title}|{label}]]"
