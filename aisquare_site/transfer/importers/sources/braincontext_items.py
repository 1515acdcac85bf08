"""Turns a row of braincontext's `contexts` table, or an exported file, into an item."""

from collections.abc import Sequence
from typing import Any

from aisquare_site.transfer.importers.base import ImportItem, ImportRun
from aisquare_site.transfer.importers.details import PageDetail, RuleDetail, SkillDetail
from aisquare_site.transfer.importers.rows import SourceRow
from memory.access.actors import ActorKind
from memory.exchange import bundles, frontmatter
from memory.exchange.records import Record
from memory.models import Kind, Pool, Status

NAME = "braincontext"
PLAIN_NAMESPACES = ("global", "wiki", "")


def item_of(
    run: ImportRun,
    row: SourceRow,
    *,
    tags: Sequence[str],
    links: Sequence[tuple[str, str]] = (),
    files: Sequence[bundles.BundleFile] = (),
) -> ImportItem | None:
    if row.word("page_type") == "index":
        run.report.skip("entry", row["title"], "the wiki makes its own index")
        return None
    namespace, metadata = row["namespace"], _mapping(row.nested("metadata"))
    record = Record(
        row["body"],
        [*tags] if namespace in PLAIN_NAMESPACES else [*tags, namespace],
        Pool.USER if row.word("scope") in ("user", "global") else Pool.PROJECT,
        row.word("kind") or Kind.NOTE,
        row["title"],
        status=Status.DELETED if row["deleted_at"] else Status.ACTIVE,
        author=row["agent_source"],
        author_kind=_author_kind(row["agent_source"]),
        created_at=row.stamp("created_at") or row.stamp("updated_at"),
    )
    item = ImportItem(record, row["id"], updated_at=row.stamp("updated_at"))
    item.local = row.word("scope") == "local"
    if row["page_type"]:
        _as_page(item, row, metadata, links)
    elif record.kind == Kind.SKILL:
        record.title = bundles.slug(record.title or SourceRow(metadata)["name"])
        stated = {"name": record.title, "description": record.title} | metadata
        manifest = frontmatter.head(stated | {"name": record.title}) + row["body"].strip() + "\n"
        own = bundles.BundleFile(bundles.MANIFEST, manifest.encode(errors="replace"))
        item.detail = SkillDetail((own, *files))
    elif record.kind == Kind.RULE and (
        globs := frontmatter.Document("", "", metadata).strings("globs")
    ):
        item.detail = RuleDetail(on_path=tuple(globs))
    return item


def _as_page(
    item: ImportItem, row: SourceRow, metadata: dict[str, Any], links: Sequence[tuple[str, str]]
) -> None:
    known = SourceRow(metadata)
    item.record.kind, item.record.files = Kind.PAGE, known.strings("sources")
    view = {name: metadata[name] for name in ("query", "columns") if metadata.get(name)}
    properties = _mapping(known.get("props")) | view
    item.detail = PageDetail(
        row.word("page_type"),
        row["slug"],
        known["uri"],
        frontmatter.head(properties) if properties else "",
        known.time("verifiedAt"),
        tuple((kind.lower(), name) for kind, name in links if name),
    )


def _author_kind(label: str) -> str:
    """Return the kind of author. braincontext writes user@host for a person."""
    return label and (ActorKind.PERSON if "@" in label else ActorKind.AGENT)


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
