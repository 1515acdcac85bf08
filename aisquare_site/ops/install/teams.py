"""Stops every team for an uninstall, and removes the worktrees that hold nothing of value."""

import subprocess
from contextlib import suppress

from aisquare_site.ops.install.steps import StepReport
from bus.fleet import worktrees
from bus.fleet.models import Fleet
from bus.fleet.teams import services
from memory.core import pidfiles
from memory.core.errors import AisquareError
from memory.store import failures, location, schema


def remove(report: StepReport) -> None:
    fleets: list[Fleet] = []
    with suppress(AisquareError, *failures.STORE_ERRORS):
        if location.exists() and schema.is_current():
            fleets = list(Fleet.objects.order_by("pk"))
    for fleet in [fleet for fleet in fleets if not fleet.stopped_at]:
        with report.attempt("team"):
            if not report.dry_run:
                services.shut_down(fleet)
            report.did("team", "stop", f"the team in {fleet.root}")
    # If the store cannot be read, only their sockets tell of them.
    for socket in [] if report.dry_run else pidfiles.folder().glob("team-*.tmux"):
        with report.attempt("team"):
            subprocess.run(["tmux", "-S", socket, "kill-server"], capture_output=True)
    with report.attempt("worktree"):
        cleanup = services.clean_up(fleets, dry_run=report.dry_run)
        for folder in cleanup.removed:
            report.did("worktree", "remove", f"the worktree {folder}")
        for folder, reason in cleanup.kept.items():
            report.left("worktree", f"The worktree {folder} stays, since {reason}.")
        known = {*cleanup.removed, *cleanup.kept}
        for unknown in sorted(worktrees.home().glob("*/*")):
            if str(unknown) not in known and not report.dry_run:
                report.left("worktree", f"{unknown} stays: it may hold work that is not merged.")
