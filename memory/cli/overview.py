"""Formats the output of `context summary`."""

from collections.abc import Iterator

from memory.cli import entries
from memory.cli.output import facts
from memory.core import text
from memory.entries.overviews import ProjectSummary


def lines(summary: ProjectSummary) -> Iterator[str]:
    yield from facts(
        [
            ("project", summary.project.name),
            ("entries", f"{summary.total:,}"),
            ("kinds", _counts(summary.kinds)),
            ("latest", summary.last_activity_at and text.ago(summary.last_activity_at)),
            ("agents", _counts(summary.agents)),
            ("top tags", _counts(summary.tags)),
            ("recent files", ", ".join(summary.files)),
        ]
    )
    for heading, rows in (
        ("Newest decisions", summary.decisions),
        ("Failed attempts", summary.failed),
        ("Newest activity", summary.activity),
    ):
        if rows:
            yield f"\n{heading}"
            yield from (f"  {entries.summary(entry)}" for entry in rows)


def _counts(counted: dict[str, int]) -> str:
    return ", ".join(f"{name} ({number:,})" for name, number in counted.items())
