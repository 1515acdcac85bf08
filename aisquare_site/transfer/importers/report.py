"""Records what an import did, or would do, item by item."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from memory.core import ids, intake, text

CREATED, UPDATED, SKIPPED = "created", "updated", "skipped"

UNCHANGED = "unchanged since the last import"
ALREADY_HERE = "already here"
REMOVED_HERE = "removed here"
PURGED_HERE = "purged here"
CHANGED_TWICE = "changed both here and in the source; the version here was kept"
RETIRED = "archived, as it is no longer current in the source"
# So many items are skipped for these that only `--verbose` names each.
ROUTINE = (UNCHANGED, ALREADY_HERE)

LABEL_CHARS = 70
SHOWN = 10


@dataclass(frozen=True)
class ImportReportLine:
    action: str
    type: str
    label: str
    uid: str = ""
    reason: str = ""

    def __str__(self) -> str:
        return " ".join(filter(None, [self.type, ids.short(self.uid), self.label]))

    def as_json(self) -> dict[str, str | None]:
        details = {"id": self.uid or None, "label": self.label, "reason": self.reason or None}
        return {"action": self.action, "type": self.type, **details}


@dataclass
class ImportReport:
    path: str
    dry_run: bool
    formats: list[str] = field(default_factory=list)
    lines: list[ImportReportLine] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def add(self, action: str, type: str, stored: str, uid: str = "", reason: str = "") -> None:
        """Add a line for an item. `stored` must already have been redacted by `intake`."""
        label = text.shorten(text.one_line(stored[: LABEL_CHARS * 4]), LABEL_CHARS)
        # What a dry run would create has no id yet.
        uid = "" if self.dry_run and action == CREATED else uid
        self.lines.append(ImportReportLine(action, type, label, uid, reason))

    def skip(self, type: str, raw: str, reason: str) -> None:
        """Add a line for an item that is not stored, and redact its text first."""
        self.add(SKIPPED, type, intake.excerpt(raw, 1_000), reason=intake.excerpt(reason, 1_000))

    def count(self, action: str) -> int:
        return sum(line.action == action for line in self.lines)

    def as_json(self) -> dict[str, object]:
        return {
            "path": self.path,
            "formats": self.formats,
            "dry_run": self.dry_run,
            **{action: self.count(action) for action in (CREATED, UPDATED, SKIPPED)},
            "items": self.lines,
            "warnings": self.warnings,
        }

    @property
    def summary(self) -> str:
        counts = ", ".join(f"{self.count(one):,} {one}" for one in (CREATED, UPDATED, SKIPPED))
        verb = "Would import" if self.dry_run else "Imported"
        return f"{verb} {self.path} ({', '.join(self.formats)}): {counts}."

    def describe(self, *, every: bool) -> Iterator[str]:
        yield self.summary
        groups: dict[tuple[str, str], list[ImportReportLine]] = {}
        for action in (CREATED, UPDATED, SKIPPED):
            for line in self.lines:
                if line.action == action:
                    groups.setdefault((action, line.reason), []).append(line)
        for (action, reason), lines in groups.items():
            types = Counter(line.type for line in lines)
            counts = ", ".join(text.count(n, type, _plural(type)) for type, n in types.items())
            yield f"  {action} {counts}" + (f": {reason}" if reason else "")
            is_routine = reason in ROUTINE or (action == CREATED and not self.dry_run)
            shown = lines if every else [] if is_routine else lines[:SHOWN]
            yield from (f"    {line}" for line in shown)
            if shown and len(shown) < len(lines):
                yield f"    and {len(lines) - len(shown):,} more; --verbose lists them"


def _plural(type: str) -> str:
    return type[:-1] + "ies" if type.endswith("y") else type + "s"
