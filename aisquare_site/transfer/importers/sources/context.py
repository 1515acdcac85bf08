"""Reads a `context export` from aisquare or aisquare-cli, and notes in the same formats."""

from aisquare_site.transfer.importers.base import (
    ImportItem,
    ImportRun,
    ImportSource,
    SourceContents,
)
from aisquare_site.transfer.importers.details import ExportedRule
from memory.exchange import formats

SUFFIXES = (".md", ".markdown", ".txt", ".json", ".jsonl", "")


def recognises(run: ImportRun) -> bool:
    return not run.path.is_dir() and run.path.suffix.lower() in SUFFIXES


def read(run: ImportRun) -> SourceContents:
    def skip(item: str, reason: str) -> None:
        run.report.skip("entry", item, reason)

    records = formats.parse(run.text, str(run.path), skip)
    return SourceContents(
        [ImportItem(r, detail=ExportedRule(r) if r.has_rule else None) for r in records]
    )


SOURCE = ImportSource("context", "a `context export`, as Markdown or JSON", recognises, read)
