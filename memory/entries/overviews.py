"""Summarises what a project's memory holds. Every list is short and in a fixed order."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Count, QuerySet

from memory.core import text
from memory.models import Entry, Kind, Project, Tag
from memory.models.entries import OUTSIDE, Outcome

NAMES_SHOWN, ENTRIES_SHOWN = 10, 5


@dataclass(frozen=True)
class ProjectSummary:
    project: Project
    kinds: dict[str, int]
    agents: dict[str, int]
    tags: dict[str, int]
    files: list[str]
    last_activity_at: datetime | None
    decisions: list[Entry]
    failed: list[Entry]
    activity: list[Entry]

    @property
    def total(self) -> int:
        return sum(self.kinds.values())

    def as_json(self) -> dict[str, Any]:
        moment = text.timestamp(self.last_activity_at)
        return {"total": self.total, **vars(self), "last_activity_at": moment}


def summarise(project: Project, among: QuerySet[Entry]) -> ProjectSummary:
    """Count and sample the entries in `among`, leaving out text from connectors."""
    among = among.exclude(OUTSIDE)
    newest = among.order_by("-created_at", "-pk")
    holding = newest.exclude(outcome=Outcome.FAILED)
    file_lists = newest.exclude(files=[]).values_list("files", flat=True)[: NAMES_SHOWN * 10]
    return ProjectSummary(
        project,
        kinds=_commonest(among, "kind", len(Kind)),
        agents=_commonest(among.exclude(agent=""), "agent"),
        tags=_commonest(Tag.objects.filter(entry__in=among), "name"),
        files=list(dict.fromkeys(file for files in file_lists for file in files))[:NAMES_SHOWN],
        last_activity_at=newest.values_list("created_at", flat=True).first(),
        decisions=list(holding.filter(kind=Kind.DECISION)[:ENTRIES_SHOWN]),
        failed=list(newest.filter(outcome=Outcome.FAILED)[:ENTRIES_SHOWN]),
        activity=list(holding.filter(kind=Kind.ACTIVITY)[:ENTRIES_SHOWN]),
    )


def _commonest(rows: QuerySet[Any], field: str, most: int = NAMES_SHOWN) -> dict[str, int]:
    counted = rows.values_list(field).annotate(number=Count("pk"))
    return dict(counted.order_by("-number", field)[:most])
