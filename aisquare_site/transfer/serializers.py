"""The JSON of connectors."""

from typing import Any

from aisquare_site.transfer import models
from memory.core import text


def connector(row: models.Connector) -> dict[str, Any]:
    return {
        "name": row.name,
        "kind": row.kind,
        "target": row.target,
        "project_id": row.project_id,
        "options": row.options,
        "every_s": int(row.every.total_seconds()),
        "health": row.health,
        "error": row.error or None,
        "warnings": row.warnings,
        "entries": row.entries().count(),
        "last_run": {what: row.counts.get(what, 0) for what in models.COUNTED},
        "last_run_at": text.timestamp(row.last_run_at),
        "last_success_at": text.timestamp(row.last_success_at),
        "next_run_at": text.timestamp(row.next_run_at),
    }
