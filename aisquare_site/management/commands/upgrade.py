"""The `upgrade` command, which brings the store and the hooks up to the installed version."""

from argparse import Namespace
from collections.abc import Iterator

from aisquare_site import __version__
from aisquare_site.ops.install import steps, upgrade
from memory.cli.arguments import action, flag
from memory.cli.base import AisquareCommand
from memory.core.errors import AisquareError
from memory.core.system import extras, origin
from memory.embeddings import active_model


class Command(AisquareCommand):
    @action(
        "Bring the store, hooks and guides up to the installed version.\n\n"
        "It backs up first. It installs nothing, but says how to update the package.",
        "upgrade --dry-run",
        flag("--dry-run", help="Say what would be done, and change nothing."),
        needs_store=False,
    )
    def run(self, args: Namespace) -> int:
        in_use = {extras.BRAIN} if active_model.current() else set()
        package = origin.find(extras.installed() | in_use)
        report = steps.told_to(self.out, dry_run=args.dry_run)
        try:
            upgrade.upgrade(report)
        except AisquareError as problem:
            if problem.code != "store_too_new":
                raise
            how = ", then ".join(f"`{line}`" for line in package.update)
            message = f"{problem.message} Run {how}. {package.note}".strip()
            raise AisquareError(problem.code, message) from None
        is_current = all(step.subject == "backup" for step in report.steps)
        summary = [f"Everything is up to date with aisquare {__version__}."] if is_current else []
        data = {"version": __version__, "dry_run": args.dry_run, "steps": report.steps}
        self.out.confirm(data | {"package": package}, [*summary, *_how_to_update(package)])
        return int(report.has_failed)


def _how_to_update(package: origin.InstallOrigin) -> Iterator[str]:
    yield ""
    yield f"To update the package itself, which {package.installer} installed:"
    yield from (f"  {line}" for line in (*package.update, "aisquare upgrade"))
    if package.note:
        yield package.note
