"""The `wiki` subcommands that import and export a vault."""

import gc
from argparse import Namespace

from memory.cli.arguments import Arg, action, flag
from memory.cli.base import AisquareCommand
from memory.core import text
from memory.wiki.cli import common
from memory.wiki.vault import exporter, folders, importer

FOLDER = Arg("folder", metavar="DIR", help="The vault's folder.")
FILES_NAMED = 5


class VaultCommands(AisquareCommand):
    @action(
        "Write the project's pages as an Obsidian vault.",
        "wiki export ~/vault",
        FOLDER,
        flag("--include-user", help="Also export the pages of your user pool."),
    )
    def export(self, args: Namespace) -> None:
        self._take_over_process()
        root = self.out.caller.path(args.folder)
        export = exporter.plan(common.wiki_for(args), root, include_user=args.include_user)
        with self.out.progress("Exporting", len(export.to_write)) as advance:
            export.write(advance)
        pages, written, deleted = len(export.manifest), len(export.to_write), len(export.to_delete)
        self.out.confirm(
            {"exported": args.folder, "pages": pages, "written": written, "deleted": deleted},
            f"{args.folder} holds {text.count(pages, 'page')}: "
            f"{text.count(written, 'file')} written, {deleted:,} deleted.",
        )
        if export.left_out:
            left_out = text.count(export.left_out, "page")
            self.out.hint(f"Left out {left_out} of your user pool. --include-user adds that pool.")

    @action(
        "Read an Obsidian vault, an export of ours, or one of braincontext's.",
        "wiki import ~/vault",
        FOLDER,
        flag("--dry-run", help="Say what would be done, and change nothing."),
        flag("--force", help="Let a file win over changes made here since."),
        *common.SIGNED,
    )
    def import_(self, args: Namespace) -> None:
        self._take_over_process()
        wiki, root = common.wiki_for(args), self.out.caller.path(args.folder)
        files = folders.listing(root)
        with self.out.progress("Reading", len(files.notes)) as advance:
            notes, manifest = importer.read(wiki, root, files.notes, advance)
        with self.out.progress("Saving", len(notes)) as advance:
            done = importer.save(
                wiki, notes, manifest, force=args.force, dry_run=args.dry_run, advance=advance
            )
        counts = {name: len(getattr(done, name)) for name in ("created", "updated", "unchanged")}
        left = {"behind": done.behind, "attachments": files.attachments, "skipped": files.skipped}
        self.out.confirm(
            {"imported": counts["created"] + counts["updated"], **counts, **left},
            ("Would import: " if args.dry_run else "")
            + ", ".join(f"{number:,} {name}" for name, number in counts.items())
            + ".",
        )
        redacted = [note.path for note in notes if note.was_redacted]
        for paths, what in (
            (done.behind, "Older than their pages, and left out (--force takes them)"),
            (files.attachments, "Attachments are not imported"),
            (files.skipped, "Links and special files are not followed"),
            (redacted, "Secrets were removed from the pages of"),
        ):
            if paths:
                more = len(paths) - FILES_NAMED
                named = ", ".join(paths[:FILES_NAMED]) + (f" and {more:,} more" if more > 0 else "")
                self.out.warn(f"{what}: {named}.")

    def _take_over_process(self) -> None:
        self.out.caller.require_own_process()
        # Every page stays in memory to the end, so looking for garbage among them is wasted.
        gc.set_threshold(100_000)
