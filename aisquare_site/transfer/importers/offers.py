"""Offers to import the Markdown stores that came with a cloned repository."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from shlex import quote

from aisquare_site.transfer.importers import report, services
from aisquare_site.transfer.markdownstore import matches, scanner
from memory.core import text
from memory.core.errors import AisquareError
from memory.projects.scope import Scope
from snapshots.files import listing

MAX_STORES = 5


def offer(here: Scope, ask: Callable[[str], bool] | None) -> list[str]:
    """Ask whether to import each store, and return the lines to print.

    With nobody to ask, only say how to import it, because these files are somebody else's text.
    """
    notes = []
    for folder in _stores_in(here.place.top):
        bring = partial(services.import_path, here.actor, here.place, folder, format=matches.SOURCE)
        try:
            trial = bring(dry_run=True)
        except AisquareError as problem:
            notes.append(problem.message)
            continue
        if not (news := trial.count(report.CREATED) + trial.count(report.UPDATED)):
            continue
        name = folder.relative_to(here.place.top)
        found = f"{name} has {text.count(news, 'entry', 'entries')} of memory that you lack."
        if ask and ask(f"{found} Import?"):
            done = bring(dry_run=False)
            notes += [done.summary, *done.warnings]
        else:
            notes.append(f"{found} To load: aisquare import {quote(str(folder))}")
    return notes


def _stores_in(top: Path) -> list[Path]:
    markers = [top / scanner.USUAL / scanner.MARKER]
    with suppress(AisquareError):
        markers += [top / n for n in listing.files_in(top) if n.endswith(f"/{scanner.MARKER}")]
    present = (marker.parent for marker in dict.fromkeys(markers) if marker.is_file())
    return [folder for folder in present if folder.resolve() == folder][:MAX_STORES]
