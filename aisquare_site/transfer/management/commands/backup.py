"""The `backup` command, which creates, restores and lists backups."""

import os
import shlex
from argparse import Namespace
from datetime import UTC, datetime

from aisquare_site.transfer.backups import creation, restoration
from memory.access import actors
from memory.cli.arguments import Arg, action, flag
from memory.cli.base import AisquareCommand
from memory.core import text
from memory.core.errors import AisquareError
from memory.store import copies


class Command(AisquareCommand):
    help = (
        "Copy everything into one file, or restore such a copy. Agents may keep running.\n\n"
        "`aisquare backup [FILE]` is short for `aisquare backup create [FILE]`."
    )

    def with_verb(self, words: list[str]) -> list[str]:
        after = zip(["", *words], words, strict=False)
        first = next((w for flag, w in after if w[:1] != "-" and flag != "--profile"), "")
        wants_overview = not first and {"-h", "--help"} & set(words)
        has_verb = first in (verb.rstrip("_") for verb in self.actions())
        return words if has_verb or wants_overview else ["create", *words]

    @action(
        "Write the store and the settings to one private file.",
        "backup create ~/aisquare.zip",
        Arg("file", nargs="?", metavar="FILE", help="A file or a folder (default: in the home)."),
        flag("--force", help="Replace FILE even if it is not a backup."),
        needs_store=False,
    )
    def create(self, args: Namespace) -> None:
        target = self.out.caller.path(args.file) if args.file else None
        if target and args.file.endswith(("/", os.sep)) and not target.is_dir():
            message = f"There is no folder {target}. Create it, or name a file."
            raise AisquareError("invalid_file", message, args.file)
        made = creation.back_up(target, force=args.force).as_json()
        self.out.confirm(made, f"Backed up {_held(made)} to {made['path']} ({_mb(made['bytes'])}).")

    @action(
        "Replace everything with a backup, and keep a copy of what it replaces.",
        "backup restore ~/aisquare.zip",
        Arg("file", metavar="FILE", help="What `aisquare backup` wrote."),
        needs_store=False,
    )
    def restore(self, args: Namespace) -> None:
        done = restoration.restore(actors.from_environment(), self.out.caller.path(args.file))
        when = f", made {done.created_at[:16].replace('T', ' ')} UTC" if done.created_at else ""
        lines = [f"Restored {_held(done.counts)} from {done.path}{when}.", *done.notes]
        if done.previous and done.previous.is_file():
            lines.append(f"To undo it: aisquare backup restore {shlex.quote(str(done.previous))}")
        elif done.previous:
            lines.append(f"What was here before is in {done.previous}.")
        self.out.confirm(done, lines)

    @action("List the backups that this home knows of.", "backup list", needs_store=False)
    def list_(self, args: Namespace) -> None:
        rows, lines = [], []
        for file in copies.present():
            stat = file.stat()
            at = datetime.fromtimestamp(stat.st_mtime, UTC)
            rows.append({"path": file, "bytes": stat.st_size, "modified_at": text.timestamp(at)})
            lines.append(f"{text.ago(at):>8}  {_mb(stat.st_size):>9}  {file}")
        self.out.show(rows, lines or "No backups yet. Make one with `aisquare backup`.")


def _held(counts: dict[str, int]) -> str:
    entries = text.count(counts["entries"], "entry", "entries")
    tasks, projects = text.count(counts["tasks"], "task"), text.count(counts["projects"], "project")
    return f"{entries} and {tasks} in {projects}"


def _mb(size: int) -> str:
    return f"{size / 1e6:,.1f} MB"
