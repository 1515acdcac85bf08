"""The `export` command, which writes memory to instruction files or a Markdown store."""

import math
import os
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from aisquare_site.transfer.exporters import services
from aisquare_site.transfer.exporters.plans import ExportPlan, ExportRequest, PlannedFile
from memory.cli.arguments import Arg, Either, UsageError, action, flag, positive
from memory.cli.base import AisquareCommand
from memory.core import limits, text
from memory.core.errors import AisquareError
from memory.projects import scope
from memory.store import changes, failures

# Files change without a write to the store, when a branch is switched.
WATCH_FILES_EVERY_S = 5
MAX_LISTED = 30
PENDING_LABELS = {"created": "to create", "updated": "to update", "removed": "to remove"}


class Command(AisquareCommand):
    @action(
        "Write memory into the files that agents read, or as Markdown to commit.",
        "export --out . --targets agents,cursor",
        Arg("--out", metavar="DIR", help="Where to write (default: the top of this checkout)."),
        Arg(
            "--targets",
            action="append",
            metavar="NAMES",
            help=f"Any of {','.join(services.TARGETS)} (default: the first three, "
            "and copilot and gemini if their files exist).",
        ),
        Arg(
            "--budget",
            type=positive,
            default=limits.EXPORT_TOKENS,
            metavar="TOKENS",
            help=f"At most so many tokens in each block (default {limits.EXPORT_TOKENS:,}).",
        ),
        flag("--include-user", help="Also export your user pool."),
        flag("--include-local", help="Also export entries marked local."),
        flag("--force", help="In a store, overwrite edits that were not imported."),
        Either(
            flag("--dry-run", help="Show a diff, and change nothing."),
            flag("--check", help="Write nothing, and exit 1 if a file is stale."),
            flag("-w", "--watch", help="Export again after every change, until Ctrl-C."),
        ),
    )
    def run(self, args: Namespace) -> int:
        self.out.caller.require_own_process()
        least, most = limits.EXPORT_MIN_TOKENS, limits.EXPORT_MAX_TOKENS
        if not least <= args.budget <= most:
            raise UsageError(f"Give a --budget from {least} to {most:,} tokens.")
        here = scope.resolve()
        out = Path(os.path.realpath(self.out.caller.path(args.out) if args.out else here.place.top))
        targets = services.targets_for(out, args.targets or [])
        request = ExportRequest(
            here, out, targets, args.budget, args.include_user, args.include_local, args.force
        )
        plan = services.plan(replace(request, progress=self.out.progress))
        if is_saved := not (args.dry_run or args.check):
            plan.save(self.out.progress)
        self._report(request, plan, is_saved, plan.changes.diff() if args.dry_run else None)
        if args.watch:
            with suppress(KeyboardInterrupt):
                self._watch(request, plan)
        return int(args.check and plan.is_stale)

    def _watch(self, request: ExportRequest, last: ExportPlan) -> None:
        self.out.hint("Watching for changes. Ctrl-C stops.")
        fault = ""
        for _ in changes.each_change(math.inf, WATCH_FILES_EVERY_S):
            try:
                plan = services.plan(request)
                plan.save()
            except (AisquareError, *failures.STORE_ERRORS) as problem:
                # A merge under way damages files for a while.
                if (message := failures.explain(problem).message) != fault:
                    self.out.warn(fault := message)
                continue
            if plan.changes.changed() or _held(plan) != _held(last):
                self._report(request, plan, True, None)
            last, fault = plan, ""

    def _report(
        self, request: ExportRequest, plan: ExportPlan, is_saved: bool, diff: str | None
    ) -> None:
        data = {
            "out": str(request.out),
            "targets": request.targets,
            "stale": bool(_held(plan)) if is_saved else plan.is_stale,
            "changed": [str(path) for path in plan.changes.changed()],
            "files": plan.files,
            "warnings": plan.warnings,
            "diff": diff,
        }
        tell = self.out.confirm if is_saved else self.out.show
        tell(data, [*filter(None, [diff]), *_lines(request, plan, is_saved)])
        for warning in [*plan.warnings, *(f"{f.path} {f.reason}" for f in _held(plan))]:
            self.out.warn(warning)
        self.out.caller.stdout.flush()


def _held(plan: ExportPlan) -> list[PlannedFile]:
    return [file for file in plan.files if file.action == "held"]


def _lines(request: ExportRequest, plan: ExportPlan, is_saved: bool) -> Iterator[str]:
    def said(action: str) -> str:
        return action if is_saved else PENDING_LABELS.get(action, action)

    listed = [file for file in plan.files if file.action in PENDING_LABELS or file.left_out]
    for file in listed[:MAX_LISTED]:
        facts = []
        if file.block and file.entries:
            facts.append(text.count(file.entries, "entry", "entries"))
        if file.left_out:
            facts.append(f"{file.left_out:,} left out by --budget")
        remark = f" ({', '.join(facts)})" if facts else ""
        yield f"{said(file.action):<10} {file.path.relative_to(request.out)}{remark}"
    counts = Counter(said(file.action) for file in plan.files)
    summary = ", ".join(f"{count:,} {action}" for action, count in counts.items())
    yield f"Files in {request.out}: {summary or 'none to write'}."
