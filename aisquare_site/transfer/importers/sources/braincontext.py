"""Reads a braincontext store, or one of its two kinds of export."""

from collections import defaultdict
from collections.abc import Iterator

from aisquare_site.transfer.importers import databases
from aisquare_site.transfer.importers.base import (
    ImportItem,
    ImportRun,
    ImportSource,
    PastVersion,
    SourceContents,
)
from aisquare_site.transfer.importers.rows import SourceRow
from aisquare_site.transfer.importers.sources import braincontext_exports, braincontext_inbox
from aisquare_site.transfer.importers.sources.braincontext_items import NAME, item_of
from memory.exchange.bundles import BundleFile

FILES = ("store.db", ".braincontext/store.db")
TABLES = [
    *("contexts", "tags", "context_tags", "context_history", "skill_files", "links"),
    *("inbox_threads", "inbox_messages", "files"),
]
# These links are derived from a page's text, so they are not imported.
DERIVED_LINKS = ("references", "embeds")


def recognises(run: ImportRun) -> bool:
    return bool(databases.find(run, TABLES[0], *FILES)) or braincontext_exports.recognises(run)


def read(run: ImportRun) -> SourceContents:
    if run.path.is_dir() and not databases.find(run, TABLES[0], *FILES):
        return SourceContents(braincontext_exports.items(run))
    tables = databases.read(run, TABLES, *FILES)
    for row in tables["files"]:
        run.report.skip("attachment", row["filename"] or row["id"], "its content is in S3")
    return SourceContents(list(_items(run, tables)), [*braincontext_inbox.teams(run, tables)])


def _items(run: ImportRun, tables: databases.Tables) -> Iterator[ImportItem]:
    names = {row["id"]: row["name"] for row in tables["tags"]}
    slugs = {row["id"]: row["title"] or row["slug"] for row in tables["contexts"]}
    tags, files = (
        _by(tables["context_tags"], "context_id"),
        _by(tables["skill_files"], "context_id"),
    )
    links, history = _by(tables["links"], "from_id"), _by(tables["context_history"], "context_id")
    for row in tables["contexts"]:
        key = row["id"]
        made = [link for link in links[key] if link["type"] not in DERIVED_LINKS]
        item = item_of(
            run,
            row,
            tags=[names.get(tag["tag_id"], "") for tag in tags[key]],
            links=[(link["type"], slugs.get(link["to_id"]) or link["to_title"]) for link in made],
            files=[_file(file) for file in files[key]],
        )
        if item:
            item.history = _earlier(row, history[key])
            yield item


def _by(rows: list[SourceRow], column: str) -> dict[str, list[SourceRow]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row[column]].append(row)
    return groups


def _file(row: SourceRow) -> BundleFile:
    content = row.get("content")
    data = content if isinstance(content, bytes) else row["content"].encode()
    return BundleFile(row["rel_path"], data, row.flag("is_executable"))


def _earlier(row: SourceRow, changes: list[SourceRow]) -> list[PastVersion]:
    versions: list[PastVersion] = []
    for change in changes:
        if change["new_body"] and not (versions and versions[-1].text == change["new_body"]):
            author = change["agent_source"] or NAME
            versions.append(PastVersion(change["new_body"], author, change.time("changed_at")))
    return versions[:-1] if versions and versions[-1].text == row["body"] else versions


SOURCE = ImportSource(NAME, "a braincontext store, store export or wiki export", recognises, read)
