"""Plans an export, for the command and for the admin's preview."""

import os
from collections.abc import Sequence
from pathlib import Path

from aisquare_site.transfer.exporters import agentfiles, store
from aisquare_site.transfer.exporters.plans import ExportPlan, ExportRequest
from memory.core import intake
from memory.core.errors import AisquareError

TARGETS = (*agentfiles.TARGETS, store.TARGET)


def targets_for(out: Path, typed: Sequence[str]) -> tuple[str, ...]:
    """Return the targets that the user typed, or else the usual ones."""
    names = [name for words in typed for name in words.split(",") if name.strip()]
    if typed and not names:
        raise AisquareError("invalid_value", f"Name a target: {', '.join(TARGETS)}.")
    chosen = tuple(intake.choice(name, "target", TARGETS) for name in names)
    return chosen or agentfiles.usual_targets(out)


def plan(request: ExportRequest) -> ExportPlan:
    """Return what the export would write, without writing anything."""
    if os.path.lexists(request.out) and not request.out.is_dir():
        message = f"{request.out} is not a folder. Give --out a folder."
        raise AisquareError("invalid_value", message, str(request.out))
    if request.with_user or request.with_local or request.force:
        request.here.actor.require_person("export private entries, or overwrite edits")
    planned = ExportPlan()
    if set(request.targets) - {store.TARGET}:
        agentfiles.add_to(planned, request)
    if store.TARGET in request.targets:
        store.add_to(planned, request)
    return planned
