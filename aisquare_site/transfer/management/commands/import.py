"""The `import` command, which reads other tools' memory, instruction files and exports."""

import gc
import os
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from aisquare_site.agents.hooks import deferral
from aisquare_site.agents.hooks.handlers import HANDLERS
from aisquare_site.transfer.importers import registry, services
from aisquare_site.transfer.importers.base import ImportOptions
from aisquare_site.transfer.importers.sources import aisquare_cli
from memory.cli.arguments import Arg, action, flag
from memory.cli.base import AisquareCommand
from memory.core import git
from memory.projects import scope
from memory.store import failures


class Command(AisquareCommand):
    @action(
        "Bring in another tool's memory, instruction files or an export.",
        "import .squad --dry-run",
        Arg("path", metavar="PATH", help="A file or a folder. It is only read."),
        flag("--dry-run", help="Say what would be done, and change nothing."),
        flag("--prune", help="From a Markdown store: remove entries whose files are gone."),
        flag("--trust", help="From a Markdown store: take pins, blocks and user-pool entries."),
        flag("--force", help="From a Markdown store: where both sides changed, take the file."),
        Arg(
            "--format",
            type=str.lower,
            choices=registry.NAMES,
            metavar="NAME",
            help=f"Read it as this, and only this: {', '.join(registry.NAMES)}.",
        ),
    )
    def run(self, args: Namespace) -> None:
        self.out.caller.require_own_process()
        # What is read stays in use until the end, so frequent collections only cost time.
        gc.set_threshold(2_000_000)
        here = scope.resolve()
        report = services.import_path(
            here.actor,
            here.place,
            Path(os.path.abspath(self.out.caller.path(args.path))),
            format=args.format,
            dry_run=args.dry_run,
            options=ImportOptions(args.prune, args.trust, args.force),
            progress=self.out.progress,
        )
        # Run the hooks that were deferred during the import, as an idle session has no next hook.
        with suppress(*failures.STORE_ERRORS):
            deferral.catch_up(HANDLERS)
        if (
            owner := _other_repository(Path(report.path), here)
        ) and aisquare_cli.NAME not in report.formats:
            self.out.hint(
                f"It is in {owner}, but goes to the project {here.place.project.name}, "
                "as the command was run there."
            )
        for warning in report.warnings:
            self.out.warn(warning)
        tell = self.out.show if args.dry_run else self.out.confirm
        tell(report, report.describe(every=self.out.verbose))


def _other_repository(path: Path, here: scope.Scope) -> Path | None:
    repository = git.find(Path(os.path.realpath(path if path.is_dir() else path.parent)))
    return repository.top if repository and repository.top != here.place.top else None
