"""Draws the admin's panel of a rule's evidence, with its confidence over time as inline SVG."""

import math
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from django.template.loader import render_to_string
from django.utils import timezone

from memory.admin import cells
from memory.models import Entry
from memory.playbook import confidence, ratings
from memory.playbook.models import Evidence

LEFT, RIGHT, TOP, BOTTOM = 36, 630, 10, 170
SAMPLES = 60
DOTS = 100
ROWS = 20
SHORTEST_SPAN = timedelta(days=7)


def panel(entry: Entry) -> str:
    now, rows = timezone.now(), ratings.evidence_of(entry)
    rating = ratings.of(entry, now)
    context = {
        "standing": rating,
        "marks": cells.badges(["warning" if entry.is_warning else rating.maturity.value]),
        "rows": rows[:ROWS],
        "all": len(rows) > ROWS and cells.list_link(Evidence, "All evidence", entry=entry.pk),
        "plot": rows and plot(rows, now, learned=rating.learned),
    }
    return render_to_string("admin/memory/entry/confidence.html", context)


def plot(rows: list[Evidence], now: datetime, *, learned: bool) -> dict[str, Any]:
    """Return the chart's coordinates. `rows` are newest first, and each makes a step and a dot."""
    span = max(now - rows[-1].created_at, SHORTEST_SPAN) * 1.04
    start, reports = now - span, ratings.reports(rows)

    def value_at(moment: datetime) -> float:
        known = (report for report in reports if report.when <= moment)
        return confidence.judge(known, moment, learned=learned).confidence

    values = {moment: value_at(moment) for moment in sorted(_moments(rows[:DOTS], start, now))}
    low, high = math.floor(min(0, *values.values())), math.ceil(max(1, *values.values()))

    def x(moment: datetime) -> str:
        return f"{LEFT + (RIGHT - LEFT) * ((moment - start) / span):.1f}"

    def y(value: float) -> str:
        return f"{BOTTOM - (BOTTOM - TOP) * (value - low) / (high - low):.1f}"

    # A label this close to the zero line would cover that line's own.
    levels = {0, *(level for level in (low, high) if abs(level) > (high - low) / 12)}
    return {
        "line": " ".join(f"{x(moment)},{y(value)}" for moment, value in values.items()),
        "dots": [(x(row.created_at), y(values[row.created_at]), row) for row in rows[:DOTS]],
        "levels": [(y(level), level) for level in sorted(levels)],
        "dates": [
            (LEFT, "start", start),
            (x(now - span / 2), "middle", now - span / 2),
            (RIGHT, "end", now),
        ],
        "left": LEFT,
        "right": RIGHT,
    }


def _moments(rows: list[Evidence], start: datetime, end: datetime) -> Iterator[datetime]:
    yield from (start + (end - start) * step / SAMPLES for step in range(SAMPLES + 1))
    for row in rows:
        yield from (row.created_at - timedelta(microseconds=1), row.created_at)
