"""Offers to import the store that aisquare-cli left in the home."""

from pathlib import Path

from aisquare_site.transfer.importers import services
from aisquare_site.transfer.importers.sources import aisquare_cli
from aisquare_site.transfer.models import Provenance
from memory.access.actors import Actor
from memory.cli.output import Output
from memory.core import paths
from memory.core.errors import AisquareError
from memory.models.projects import storable
from memory.projects import places


def offer(out: Output, actor: Actor, folder: Path, *, yes: bool) -> list[str]:
    """Import that store once, if the user agrees, and return the lines for `init` to print.

    Only a person may agree, because an agent's import would make it the author of every entry.
    """
    old = paths.predecessor_database()
    done = Provenance.objects.filter(path__in=[storable(old), storable(old.parent)])
    if not old.is_file() or done.filter(source=aisquare_cli.NAME).exists():
        return []
    question = f"Take over aisquare-cli's memory in {old}? That file stays as it is."
    if not actor.is_person or not (yes or (out.can_ask and out.ask(question))):
        return [f"aisquare-cli's memory is here. In your own terminal, run: aisquare import {old}"]
    out.caller.require_own_process()
    try:
        report = services.import_path(
            actor, places.locate(folder), old, format=aisquare_cli.NAME, progress=out.progress
        )
    except AisquareError as problem:
        return [f"aisquare-cli's memory was not taken over. {problem.message}"]
    return [*report.describe(every=False), *report.warnings]
