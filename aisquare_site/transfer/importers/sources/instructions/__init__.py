"""Reads agents' instruction files, and the notes that Claude Code keeps for itself."""

from aisquare_site.transfer.importers.base import ImportRun, ImportSource, SourceContents
from aisquare_site.transfer.importers.sources.instructions import discovery, passages, reimport


def recognises(run: ImportRun) -> bool:
    if run.path.is_dir():
        return bool(discovery.files_in(run.path))
    return discovery.is_instructions(run.path)


def read(run: ImportRun) -> SourceContents:
    files = discovery.files_in(run.path) if run.path.is_dir() else [run.path]
    splitter = passages.Splitter(run)
    splitter.read(files)
    return reimport.reading(run, splitter)


SOURCE = ImportSource(
    reimport.SOURCE, "CLAUDE.md, AGENTS.md and other instructions for agents", recognises, read
)
