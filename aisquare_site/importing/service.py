"""The one service behind `import`. It applies everything or nothing."""

from pathlib import Path

from django.db import transaction

from aisquare_site.importing import registry
from aisquare_site.importing.base import Options, Reading, Run, Source
from aisquare_site.importing.entries import Entries
from aisquare_site.importing.report import Report
from memory import projects
from memory.accounts.actors import Actor
from memory.core.errors import AisquareError
from memory.core.progress import Progress, unwatched
from memory.models.projects import storable
from memory.store.transactions import writing


def import_path(
    actor: Actor,
    place: projects.Place,
    path: Path,
    *,
    format: str | None = None,
    dry_run: bool = False,
    options: Options | None = None,
    progress: Progress = unwatched,
) -> Report:
    run = Run(actor, place, path, Report(storable(path), dry_run), options or Options(), progress)
    readings = {source.name: _read(run, source) for source in registry.sources_for(run, format)}
    run.report.formats = list(readings)
    apply(run, readings, progress)
    return run.report


def apply(run: Run, readings: dict[str, Reading], progress: Progress = unwatched) -> None:
    """Reading, redacting and comparing come before the write lock, which hooks wait for."""
    entries = Entries(run)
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


def _read(run: Run, source: Source) -> Reading:
    try:
        return source.read(run)
    except AisquareError as problem:
        cause = problem.message.removeprefix(f"{run.path} ").removeprefix(f"{run.path}: ")
    except OSError as problem:
        cause = f"{problem.filename} cannot be read ({problem.strerror})."
    raise registry.refusal(run, f"cannot be read as {source.name}: {cause}")
