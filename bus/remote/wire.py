"""Lists the fields that travel between a team server and its members, and converts their times."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Model

Json = dict[str, Any]

TASK = (
    *("uid", "key", "key_is_explicit", "title", "title_digest", "detail", "status", "role"),
    *("priority", "claimed_by", "claim_expires_at", "last_worker", "blocked_reason"),
    *("blocked_by_drop", "round", "check_command", "check_by", "proof", "code", "created_by"),
    *("created_at", "updated_at", "closed_at"),
)
EVENT = (
    *("uid", "kind", "actor_kind", "surface", "session_id", "role", "to_role", "to_session"),
    *("is_message", "forced", "created_at", "title", "note"),
)
# A session's folder, process and transcript stay on its machine.
PRESENCE = ("id", "agent", "role", "label", "focus", "branch", "state", "is_idle", "inbox_cursor")
SESSION = (
    *PRESENCE,
    *("teammate", "asking_since", "former_ids"),
    *("started_at", "last_seen_at", "last_edit_at", "ended_at"),
)
# These are compared with the clock, so they are shifted by its skew. Other times are history, and
# are the same on every machine.
_RELATIVE = ("claim_expires_at", "last_seen_at", "last_edit_at", "ended_at", "edited_at", "ran_at")


def write(row: Model, fields: Iterable[str]) -> Json:
    """Return the row's fields as JSON values."""
    values = {name: getattr(row, name) for name in fields}
    return {name: v.isoformat() if isinstance(v, datetime) else v for name, v in values.items()}


def read(data: Json, fields: Iterable[str], skew: timedelta) -> Json:
    """Return the fields as model values. `skew` is how far this clock is ahead of the server's."""
    values = {name: data[name] for name in fields}
    for name, value in values.items():
        if value and name.endswith("_at"):
            values[name] = datetime.fromisoformat(value) + skew * (name in _RELATIVE)
    return values
