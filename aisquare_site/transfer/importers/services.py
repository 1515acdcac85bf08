"""Runs an import, in one transaction."""

from pathlib import Path

from django.db import transaction

from aisquare_site.transfer.importers import registry
from aisquare_site.transfer.importers.base import (
    ImportOptions,
    ImportRun,
    ImportSource,
    SourceContents,
)
from aisquare_site.transfer.importers.entries import EntryImporter
from aisquare_site.transfer.importers.report import ImportReport
from memory.access.actors import Actor
from memory.core.errors import AisquareError
from memory.core.progress import Progress, unwatched
from memory.models.projects import storable
from memory.projects import places
from memory.store.transactions import writing


def import_path(
    actor: Actor,
    place: places.Place,
    path: Path,
    *,
    format: str | None = None,
    dry_run: bool = False,
    options: ImportOptions | None = None,
    progress: Progress = unwatched,
) -> ImportReport:
    """Import a file or a folder, and return the report."""
    run = ImportRun(
        actor,
        place,
        path,
        ImportReport(storable(path), dry_run),
        options or ImportOptions(),
        progress,
    )
    readings = {source.name: _read(run, source) for source in registry.sources_for(run, format)}
    run.report.formats = list(readings)
    apply(run, readings, progress)
    return run.report


def apply(
    run: ImportRun, readings: dict[str, SourceContents], progress: Progress = unwatched
) -> None:
    """Save what the sources read. Checking comes before the write lock, which hooks wait for."""
    entries = EntryImporter(run)
    parts = [part for reading in readings.values() for part in reading.parts]
    with progress("Checking", sum(len(one.items) for one in readings.values())) as advance:
        for name, reading in readings.items():
            for item in reading.items:
                entries.take(name, item)
                advance(1)
        entries.sift()
    if not (entries.pending or parts):
        return
    with progress("Saving", len(entries.pending)) as advance, writing():
        entries.save(advance)
        for part in parts:
            part.apply(run)
        if run.report.dry_run:
            transaction.set_rollback(True)


def _read(run: ImportRun, source: ImportSource) -> SourceContents:
    try:
        return source.read(run)
    except AisquareError as problem:
        cause = problem.message.removeprefix(f"{run.path} ").removeprefix(f"{run.path}: ")
    except OSError as problem:
        cause = f"{problem.filename} cannot be read ({problem.strerror})."
    raise registry.refusal(run, f"cannot be read as {source.name}: {cause}")
