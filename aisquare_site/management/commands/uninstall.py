"""The `uninstall` command, which removes our hooks and processes."""

from argparse import Namespace

from aisquare_site.ops.install import steps, uninstall
from memory.access import actors
from memory.cli.arguments import UsageError, action, flag
from memory.cli.base import AisquareCommand
from memory.core import paths
from memory.core.errors import AisquareError
from memory.core.system import origin


class Command(AisquareCommand):
    @action(
        "Remove every hook, plugin and process of ours. The data stays.",
        "uninstall --dry-run",
        flag("--purge", help="Also delete all memory, backups and settings in the home."),
        flag("-y", "--yes", help="With --purge, do not ask first."),
        flag("--dry-run", help="Say what would be done, and change nothing."),
        needs_store=False,
    )
    def run(self, args: Namespace) -> int:
        actor = actors.from_environment()
        uninstall.require_allowed(actor)
        if args.purge and not (args.yes or args.dry_run):
            self._confirm()
        report = steps.told_to(self.out, dry_run=args.dry_run)
        purged = uninstall.uninstall(actor, report, purge=args.purge)
        removal = origin.removal(origin.find().installer)
        if report.has_failed:
            closing = ["Not everything could be removed."]
        elif all(step.status == steps.LEFT or step.subject == "data" for step in report.steps):
            closing = ["There was no hook or process of ours to remove."]
        elif args.dry_run:
            closing = ["Nothing was changed."]
        else:
            closing = ["Restart open agent sessions: they may keep their hooks until then."]
        if not report.has_failed:
            closing.append(f"To remove the package itself: {removal}")
        data = {"home": str(paths.home()), "dry_run": args.dry_run, "purged": purged}
        data |= {"steps": report.steps, "remove_package": removal}
        self.out.confirm(data, closing)
        return int(report.has_failed)

    def _confirm(self) -> None:
        loss = f"all memory, tasks, backups and settings in {paths.home()}"
        if not self.out.can_ask:
            raise UsageError(f"--purge deletes {loss} for good. Pass --yes to confirm.")
        if not self.out.ask(f"Delete {loss}? This cannot be undone."):
            raise AisquareError("invalid_state", "Not confirmed, so nothing was changed.")
