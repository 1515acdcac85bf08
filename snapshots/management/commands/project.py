"""Adds `onboard` to `aisquare project`, since `memory` cannot import this app."""

import math
from argparse import Namespace

from memory.background import wake_worker
from memory.cli import entries
from memory.cli.arguments import Arg, action, flag
from memory.cli.output import Output
from memory.core.errors import AisquareError
from memory.management.commands import project
from memory.projects import places, scope
from snapshots import descriptions, onboarding, services
from snapshots.models import Snapshot
from snapshots.staleness import marks


class Command(project.Command):
    @action(
        "Pack a snapshot of a project, and remember how it is built, tested and linted.",
        "project onboard --refresh",
        Arg("path", nargs="?", metavar="PATH", help="The project's folder (default: this one)."),
        flag("--refresh", help="Write it even if unchanged; retire facts whose file has gone."),
    )
    def onboard(self, args: Namespace) -> None:
        here = scope.resolve()
        place = places.locate(scope.named_folder(args.path)) if args.path else here.place
        seeded = onboarding.onboard(here.actor, place, refresh=args.refresh)
        marks.check(place.project.pk, afresh=True)
        snapshot, said = snapshot_of(place, self.out, rewrite=args.refresh)
        lines = [f"Remembered: {entries.summary(entry)}" for entry in seeded]
        if snapshot:
            lines += [said, f"It is in {snapshot.folder}."]
        else:
            self.out.warn(said)
        self.out.confirm({"seeded": seeded, "snapshot": snapshot}, lines)


def snapshot_of(
    place: places.Place, out: Output, *, rewrite: bool, seconds: float = math.inf
) -> tuple[Snapshot | None, str]:
    """Take a snapshot, and return it with its summary, or None with the reason.

    A folder that cannot be packed is no error, since it can still have a memory.
    """
    try:
        snapshot = services.take(place, rewrite=rewrite, progress=out.progress, seconds=seconds)
    except AisquareError as problem:
        if problem.code.startswith("store_"):
            raise
        return None, f"No snapshot was taken: {problem.message}"
    if snapshot.status == Snapshot.Status.PENDING:
        wake_worker()
    return snapshot, descriptions.summary(snapshot)
