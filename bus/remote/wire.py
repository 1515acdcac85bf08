"""Which fields of a row travel between a server and its members, and how times are written."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Model

Json = dict[str, Any]

TASK = (
    *("uid", "key", "key_is_explicit", "title", "title_digest", "detail", "status", "role"),
    *("priority", "claimed_by", "claim_expires_at", "last_worker", "blocked_reason"),
    *("blocked_by_drop", "round", "check_command", "check_by", "proof", "created_by"),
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
# These are compared with the time of day. The others are history, and the same on every machine.
_RELATIVE = ("claim_expires_at", "last_seen_at", "last_edit_at", "ended_at", "edited_at", "ran_at")


def write(row: Model, fields: Iterable[str]) -> Json:
    values = {name: getattr(row, name) for name in fields}
    return {name: v.isoformat() if isinstance(v, datetime) else v for name, v in values.items()}


def read(data: Json, fields: Iterable[str], skew: timedelta) -> Json:
    """`skew` is how far this machine's clock is ahead of the server's."""
    values = {name: data[name] for name in fields}
    for name, value in values.items():
        if value and name.endswith("_at"):
            values[name] = datetime.fromisoformat(value) + skew * (name in _RELATIVE)
    return values
